"""Word counts of many texts as one sparse matrix, and BM25 over them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import stringzilla
from numpy.typing import NDArray

from lessonlab.matching.arrays import Counts, NumberPairs, Numbers, Offsets, ScoreMatrix
from lessonlab.matching.word_numbers import number_words

Keys = NDArray[np.uint64]
"""A 64-bit hash for each of some texts, so that thousands can be looked up at once."""
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789"
_BLANK_THE_REST = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_FEW_TEXTS = 150
_FEW_WORDS = 150
_BLOCK_BYTES = 1 << 19
"""Split into words, a text takes about twenty times its size."""
_BLOCK_CELLS = 1 << 17
K1 = 1.2
B = 0.75
_BLOCK_DOCUMENTS = 32


class _Stretch(NamedTuple):
    """All or part of a text, with nothing but words and blanks in it."""

    row: int
    text: bytes


def _blocks(texts: Sequence[bytes]) -> Iterator[list[_Stretch]]:
    """Yield a few short texts at a time, and a long one in several stretches."""
    block = []
    size = 0
    for row, text in enumerate(texts):
        blanked = text.translate(_BLANK_THE_REST)
        start = 0
        while start < len(blanked):
            end = blanked.find(b" ", start + _BLOCK_BYTES) + 1 or len(blanked)
            block.append(_Stretch(row, blanked[start:end]))
            size += end - start
            start = end
            if size > _BLOCK_BYTES:
                yield block
                block = []
                size = 0
    yield block


def _count(block: list[_Stretch], numbers: dict[bytes, int]) -> tuple[NumberPairs, Counts]:
    """Count each word in each text of a block. `numbers` takes in the new words."""
    found = number_words([stretch.text for stretch in block], numbers.__getitem__)
    rows = np.array([stretch.row for stretch in block], np.int64).take(found.rows)
    return np.unique((rows << 32) + found.numbers, return_counts=True)


def words(text: str) -> list[str]:
    """Split a text into its runs of [a-z0-9], in lower case."""
    return text.lower().encode(errors="replace").translate(_BLANK_THE_REST).decode().split()


def keys_of(texts: Collection[str] | Collection[bytes]) -> Keys:
    return np.fromiter(map(stringzilla.hash, texts), np.uint64, len(texts))


def places_among(sorted_keys: Keys, wanted: Keys) -> NDArray[np.intp]:
    """Find each wanted key among the sorted ones, or -1. It is quickest if both are sorted."""
    if not len(sorted_keys):
        return np.full(len(wanted), -1)
    places = np.searchsorted(sorted_keys, wanted)
    return np.where(sorted_keys.take(places, mode="clip") == wanted, places, -1)


@dataclass
class Terms:
    """Entry k says that a text holds the word `words[column[k]]`, `weight[k]` times."""

    words: Keys
    """Sorted."""
    bounds: Offsets
    """Where each text's entries start, and then where the last one's end."""
    column: Numbers
    weight: Counts

    @classmethod
    def of(cls, lowered_texts: Sequence[bytes]) -> "Terms":
        numbers: dict[bytes, int] = defaultdict(count().__next__)
        counted = [_count(block, numbers) for block in _blocks(lowered_texts)]
        entries, counts = map(np.concatenate, zip(*counted, strict=True))
        if any(len(text) > _BLOCK_BYTES for text in lowered_texts):  # It lies in several blocks.
            entries, place = np.unique(entries, return_inverse=True)
            counts = np.bincount(place, counts)
        words, columns = np.unique(keys_of(numbers), return_inverse=True)
        bounds = np.searchsorted(entries, np.arange(len(lowered_texts) + 1) << 32)
        column = columns[entries.astype(np.int32)]
        return cls(words, *(values.astype(np.int32) for values in (bounds, column, counts)))

    def __len__(self) -> int:
        """The number of texts."""
        return len(self.bounds) - 1

    @property
    def row(self) -> Numbers:
        """Each entry's text."""
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))

    def of_texts(self, chosen: NDArray[np.bool_]) -> "Terms":
        """Keep the texts that a mask picks, numbered afresh."""
        if chosen.all():
            return self
        starts = self.bounds[:-1][chosen]
        sizes = self.bounds[1:][chosen] - starts
        bounds = np.append([0], np.cumsum(sizes))
        kept = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], sizes)
        return Terms(self.words, bounds, self.column.take(kept), self.weight.take(kept))

    def of_words(self, wanted: Keys) -> "Terms":
        """Keep the wanted words that some text holds."""
        places = places_among(self.words, wanted)
        is_wanted = np.zeros(len(self.words), bool)
        is_wanted[places[places >= 0]] = True
        kept = np.flatnonzero(is_wanted.take(self.column))
        column = self.column.take(kept).astype(np.intp)
        is_held = np.zeros(len(self.words), bool)
        is_held[column] = True
        return Terms(
            words=self.words[is_held],
            bounds=np.searchsorted(kept, self.bounds),
            column=(np.cumsum(is_held) - 1).take(column),
            weight=self.weight.take(kept),
        )

    def times(self, matrix: ScoreMatrix) -> Iterator[tuple[int, ScoreMatrix]]:
        """Multiply by a (word, score) matrix, and yield blocks of (first text, scores)."""
        if len(self) <= _FEW_TEXTS or len(self.words) <= _FEW_WORDS:
            return self._dense_times(matrix)  # Importing SciPy would take longer than this.
        return self._sparse_times(matrix)

    def _dense_times(self, matrix: ScoreMatrix) -> Iterator[tuple[int, ScoreMatrix]]:
        for first, block in self._blocks(max(matrix.shape)):
            dense = np.zeros((len(block), len(self.words)), matrix.dtype)
            dense[block.row, block.column] = block.weight
            yield first, dense @ matrix

    def _sparse_times(self, matrix: ScoreMatrix) -> Iterator[tuple[int, ScoreMatrix]]:
        from scipy.sparse import csr_array

        for first, block in self._blocks(matrix.shape[1]):
            arrays = block.weight.astype(matrix.dtype), block.column, block.bounds
            yield first, csr_array(arrays, shape=(len(block), len(self.words))) @ matrix

    def _blocks(self, cells_for_each_text: int) -> Iterator[tuple[int, "Terms"]]:
        """Yield as many texts at a time as the processor's cache has room for."""
        size = _BLOCK_CELLS // max(cells_for_each_text, 1) + 16
        for first in range(0, len(self), size):
            bounds = self.bounds[first : first + size + 1]
            span = slice(bounds[0], bounds[-1])
            yield first, Terms(self.words, bounds - bounds[0], self.column[span], self.weight[span])


class _Counts(NamedTuple):
    """The distinct words of some documents, one document's after another's."""

    sizes: Counts
    words: Keys
    frequencies: Counts


@lru_cache(maxsize=1024)
def _counts_of(block: tuple[tuple[str, ...], ...]) -> _Counts:
    """Count a block's words. It is kept, so that a keystroke recounts only the edited block."""
    counts = list(map(Counter, block))
    return _Counts(
        sizes=np.array([len(own) for own in counts]),
        words=keys_of(list(chain(*counts))),
        frequencies=np.fromiter(chain(*(own.values() for own in counts)), float),
    )


class Bm25:
    """What each word of a query adds to each document's score."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self.documents = documents
        texts = tuple(map(tuple, documents)) or ((),)
        starts = range(0, len(texts), _BLOCK_DOCUMENTS)
        blocks = [_counts_of(texts[start : start + _BLOCK_DOCUMENTS]) for start in starts]
        sizes, words, frequency = map(np.concatenate, zip(*blocks, strict=True))
        self._document = np.repeat(np.arange(len(texts)), sizes)
        self.words, self._word, holders = np.unique(words, return_inverse=True, return_counts=True)
        rarities = np.log((len(texts) - holders + 0.5) / (holders + 0.5) + 1)
        lengths = np.bincount(self._document, frequency, len(texts))
        self.average_length = max(float(lengths.mean()), 1)
        damping = frequency + K1 * (1 - B + B * lengths[self._document] / self.average_length)
        self._weight = rarities[self._word] * (frequency * (K1 + 1) / damping)

    def matrix(self, words: Keys) -> ScoreMatrix:
        """Return the weights, with a row for each of these words and a column for each document."""
        rows = np.full(len(self.words) + 1, -1)  # The last place takes the unknown words.
        rows[places_among(self.words, words)] = np.arange(len(words))
        row = rows.take(self._word)
        kept = np.flatnonzero(row >= 0)
        matrix = np.zeros((len(words), len(self.documents)))
        matrix[row.take(kept), self._document.take(kept)] = self._weight.take(kept)
        return matrix

    def shares(self, query: Sequence[str], document: int) -> dict[str, float]:
        """Return each query word's part of one document's score."""
        counts = Counter(query)
        shared = [word for word in dict.fromkeys(self.documents[document]) if word in counts]
        weights = self.matrix(keys_of(shared))[:, document].tolist()
        return {word: weight * counts[word] for word, weight in zip(shared, weights, strict=True)}
