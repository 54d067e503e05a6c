"""Word counts of many texts as one sparse matrix, for word-overlap scores."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789"
_BLANK_THE_REST = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_FEW_TEXTS = 150
_BLOCK_BYTES = 1 << 17
"""Split into words, a text takes about twenty times its size."""
_BLOCK_CELLS = 1 << 17


class _Stretch(NamedTuple):
    """All or part of a text, with nothing but words and blanks in it."""

    row: int
    text: bytes


def _blocks(texts: Sequence[bytes]) -> Iterator[list[_Stretch]]:
    """A few short texts at a time, and a long one in several stretches."""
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


def _count(block: list[_Stretch], numbers: dict[bytes, int]) -> tuple[NDArray[Any], NDArray[Any]]:
    """A key for each text and word, and its count. `numbers` takes in the new words."""
    tokens = [stretch.text.split() for stretch in block]
    rows = np.array([stretch.row for stretch in block], np.int64)
    keys = np.repeat(rows << 32, np.fromiter(map(len, tokens), np.intp))
    keys += np.fromiter(map(numbers.__getitem__, chain.from_iterable(tokens)), np.int64, len(keys))
    return np.unique(keys, return_counts=True)


def words(text: str) -> list[str]:
    """Runs of [a-z0-9] in the lower-cased text."""
    return text.lower().encode(errors="replace").translate(_BLANK_THE_REST).decode().split()


@dataclass
class Terms:
    """Entry k says that text `row[k]` holds word `column[k]`, `weight[k]` times. Sorted by row."""

    vocabulary: list[str]
    row: NDArray[Any]
    column: NDArray[Any]
    weight: NDArray[Any]

    @classmethod
    def of(cls, lowered_texts: Sequence[bytes]) -> "Terms":
        numbers: dict[bytes, int] = defaultdict(count().__next__)
        counted = [_count(block, numbers) for block in _blocks(lowered_texts)]
        keys, counts = map(np.concatenate, zip(*counted, strict=True))
        if any(len(text) > _BLOCK_BYTES for text in lowered_texts):  # It lies in several blocks.
            keys, place = np.unique(keys, return_inverse=True)
            counts = np.bincount(place, counts)
        row, column, weight = (values.astype(np.int32) for values in (keys >> 32, keys, counts))
        return cls([word.decode() for word in numbers], row, column, weight)

    def select(self, rows: NDArray[Any], columns: NDArray[Any], vocabulary: list[str]) -> "Terms":
        """Renumber rows and columns by these maps, dropping whatever maps to -1."""
        row = rows[self.row]
        column = columns[self.column]
        kept = (row >= 0) & (column >= 0)
        return Terms(vocabulary, row[kept], column[kept], self.weight[kept])

    def of_texts(self, chosen: NDArray[np.bool_]) -> "Terms":
        """Only the texts that a mask picks, numbered afresh, and only their words."""
        if chosen.all():
            return self
        kept = np.flatnonzero(chosen.take(self.row))
        row = (np.cumsum(chosen, dtype=np.int32) - 1)[self.row[kept]]
        some = Terms(self.vocabulary, row, self.column[kept], self.weight[kept])
        return some._of_columns(np.bincount(some.column, minlength=len(self.vocabulary)) > 0)

    def of_words(self, words: Container[str]) -> "Terms":
        return self._of_columns(np.fromiter(map(words.__contains__, self.vocabulary), bool))

    def _of_columns(self, chosen: NDArray[np.bool_]) -> "Terms":
        kept = np.flatnonzero(chosen.take(self.column))
        column = (np.cumsum(chosen, dtype=np.int32) - 1)[self.column[kept]]
        vocabulary = list(compress(self.vocabulary, chosen.tolist()))
        return Terms(vocabulary, self.row[kept], column, self.weight[kept])

    def totals(self, matrix: NDArray[Any], texts: int) -> NDArray[Any]:
        """The product with a (word, score) matrix that has only a few columns."""
        product = np.empty((texts, matrix.shape[1]))
        for number, values in enumerate(matrix.T):
            product[:, number] = np.bincount(self.row, self.weight * values[self.column], texts)
        return product

    def times(self, matrix: NDArray[Any], texts: int) -> Iterator[tuple[int, NDArray[Any]]]:
        """The product with a (word, score) matrix, in blocks: (first text, scores)."""
        if texts <= _FEW_TEXTS:  # Importing SciPy would take longer than this.
            dense = np.zeros((texts, len(matrix)))
            dense[self.row, self.column] = self.weight
            yield 0, dense @ matrix
            return
        from scipy.sparse import csr_array

        starts = np.searchsorted(self.row, np.arange(texts + 1)).astype(np.int32)
        weights = self.weight.astype(matrix.dtype)
        block = _BLOCK_CELLS // matrix.shape[1] + 16
        for first in range(0, texts, block):
            bounds = starts[first : first + block + 1]
            span = slice(bounds[0], bounds[-1])
            arrays = weights[span], self.column[span], bounds - bounds[0]
            yield first, csr_array(arrays, shape=(len(bounds) - 1, len(matrix))) @ matrix
