"""BM25 with claude-hook's parameters, as a matrix."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from rank_bm25 import BM25

from lessonlab.matching.corpus import Array
from lessonlab.matching.terms import Terms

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
        self.size = len(documents)
        self.idf: dict[str, float] = statistics.idf
        self._numbers = {word: n for n, word in enumerate(self.idf)}
        counts = statistics.doc_freqs
        self._document = np.repeat(np.arange(len(counts)), [len(c) for c in counts])
        self._word = np.fromiter(map(self._numbers.__getitem__, chain(*counts)), np.intp)
        frequency = np.fromiter(chain(*(c.values() for c in counts)), float)
        length = np.array(statistics.doc_len)[self._document]
        damping = frequency + K1 * (1 - B + B * length / max(statistics.avgdl, 1))
        idf = np.fromiter(self.idf.values(), float)
        self._weight = idf[self._word] * (frequency * (K1 + 1) / damping)

    def matrix(self, vocabulary: Sequence[str]) -> Array:
        """(word, document) weights, for words that some document holds."""
        rows = np.full(len(self._numbers), -1)
        rows[[self._numbers[word] for word in vocabulary]] = np.arange(len(vocabulary))
        kept = rows[self._word] >= 0
        matrix = np.zeros((len(vocabulary), self.size))
        matrix[rows[self._word[kept]], self._document[kept]] = self._weight[kept]
        return matrix

    def known_terms(self, terms: Terms, rows: Array) -> Terms:
        """`terms` without the words that no document holds, its texts renumbered by `rows`."""
        known = np.fromiter((word in self.idf for word in terms.vocabulary), bool)
        columns = np.where(known, np.cumsum(known) - 1, -1).astype(np.int32)
        return terms.select(rows, columns, [w for w in terms.vocabulary if w in self.idf])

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
