"""BM25 with claude-hook's parameters, as a matrix."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Counts, ScoreMatrix
from lessonlab.matching.terms import Keys, keys_of, places_among

K1 = 1.2
B = 0.75
_BLOCK_DOCUMENTS = 32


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
