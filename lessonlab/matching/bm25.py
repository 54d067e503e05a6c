"""BM25 with claude-hook's parameters, as a matrix."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from rank_bm25 import BM25

from lessonlab.matching.corpus import Array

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
        self.idf: dict[str, float] = statistics.idf
        self._numbers = {word: n for n, word in enumerate(self.idf)}
        counts = statistics.doc_freqs
        self._document = np.repeat(np.arange(len(counts)), [len(c) for c in counts])
        self._word = np.fromiter(map(self._numbers.__getitem__, chain(*counts)), np.intp)
        frequency = np.fromiter(chain(*(c.values() for c in counts)), float)
        length = np.array(statistics.doc_len)[self._document]
        damping = frequency + K1 * (1 - B + B * length / self.average_length)
        idf = np.fromiter(self.idf.values(), float)
        self._weight = idf[self._word] * (frequency * (K1 + 1) / damping)

    def matrix(self, vocabulary: Sequence[str]) -> Array:
        """(word, document) weights."""
        rows = np.full(len(self._numbers) + 1, -1)  # The last place takes the unknown words.
        rows[[self._numbers.get(word, -1) for word in vocabulary]] = np.arange(len(vocabulary))
        row = rows[self._word]
        kept = np.flatnonzero(row >= 0)
        matrix = np.zeros((len(vocabulary), len(self.documents)))
        matrix[row[kept], self._document[kept]] = self._weight[kept]
        return matrix

    def shares(self, query: Sequence[str], document: int) -> dict[str, float]:
        """Each query word's part of one document's score."""
        words = list(self.idf)
        counts = Counter(query)
        own = self._document == document
        shares = {}
        for number, weight in zip(
            self._word[own].tolist(), self._weight[own].tolist(), strict=True
        ):
            word = words[number]
            if word in counts:
                shares[word] = weight * counts[word]
        return shares
