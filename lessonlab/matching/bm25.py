"""BM25 with claude-hook's parameters, as a matrix."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from rank_bm25 import BM25

from lessonlab.matching.corpus import Array
from lessonlab.matching.terms import Keys, keys_of, places_among

K1 = 1.2
B = 0.75


class _Statistics(BM25):  # type: ignore[misc]
    """rank_bm25's word counts, with the hook's formula for rarity."""

    def _calc_idf(self, nd: dict[str, int]) -> None:
        size = self.corpus_size
        self.idf = {word: math.log((size - n + 0.5) / (n + 0.5) + 1) for word, n in nd.items()}


class Bm25:
    """What each word of a query adds to each document's score."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        statistics = _Statistics(documents or [[]])
        self.documents = documents
        self.average_length: float = max(statistics.avgdl, 1)
        keys = keys_of(statistics.idf)
        order = np.argsort(keys)
        self.words: Keys = keys[order]
        self.rarities: Array = np.fromiter(statistics.idf.values(), float)[order]
        numbers = dict(zip(statistics.idf, np.argsort(order).tolist(), strict=True))
        counts = statistics.doc_freqs
        self._document = np.repeat(np.arange(len(counts)), [len(c) for c in counts])
        self._word = np.fromiter(map(numbers.__getitem__, chain(*counts)), np.intp)
        frequency = np.fromiter(chain(*(c.values() for c in counts)), float)
        length = np.array(statistics.doc_len)[self._document]
        damping = frequency + K1 * (1 - B + B * length / self.average_length)
        self._weight = self.rarities[self._word] * (frequency * (K1 + 1) / damping)

    def matrix(self, words: Keys) -> Array:
        """(word, document) weights."""
        rows = np.full(len(self.words) + 1, -1)  # The last place takes the unknown words.
        rows[places_among(self.words, words)] = np.arange(len(words))
        row = rows.take(self._word)
        kept = np.flatnonzero(row >= 0)
        matrix = np.zeros((len(words), len(self.documents)))
        matrix[row.take(kept), self._document.take(kept)] = self._weight.take(kept)
        return matrix

    def shares(self, query: Sequence[str], document: int) -> dict[str, float]:
        """Each query word's part of one document's score."""
        counts = Counter(query)
        shared = [word for word in dict.fromkeys(self.documents[document]) if word in counts]
        weights = self.matrix(keys_of(shared))[:, document].tolist()
        return {word: weight * counts[word] for word, weight in zip(shared, weights, strict=True)}
