"""The arithmetic of `score` for many moments at once, with the same results."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import (
    Counts,
    NumberPairs,
    Numbers,
    PieceNumbers,
    PostingTable,
    ScoreMatrix,
    Scores,
)
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.relevance.score import Discounts, log_odds
from lessonlab.matching.relevance.texts import SEEN_WEIGHT, MomentText, Weights
from lessonlab.matching.relevance.words import EVERYDAY_WEIGHT, pair_term, spaced_words, word_term
from lessonlab.matching.search import distinct
from lessonlab.matching.terms import places_among
from lessonlab.matching.word_numbers import number_words

POSTING = np.dtype([("term", "u4"), ("row", "i4"), ("weight", "f4")])
"""One term's weight in one moment."""
_BLOCK_MOMENTS = 2048
_BLOCK_LESSONS = 64
_FEW_MOMENTS = 1000
"""Scoring this many takes less time than importing SciPy."""
_TEXT_BITS = 31
_WEIGHTS = np.outer([1.0, EVERYDAY_WEIGHT], [1.0, SEEN_WEIGHT]).ravel()
"""By whether a term is an everyday one, and then by whether it was only seen."""


def moments_at(corpus: Corpus, pieces: Sequence[int] | PieceNumbers) -> Iterable[MomentText]:
    """Yield the text of each of these pieces, as relevance reads it."""
    marked_pieces = corpus.sources[:, 0]
    marks = corpus.sources[:, 1:]
    numbers = np.asarray(pieces, marked_pieces.dtype)
    firsts = np.searchsorted(marked_pieces, numbers, "left").tolist()
    lasts = np.searchsorted(marked_pieces, numbers, "right").tolist()
    for text, first, last in zip(corpus.texts(numbers), firsts, lasts, strict=True):
        yield MomentText.of(text, marks[first:last].tolist())


def postings_of(moments: Iterable[MomentText]) -> PostingTable:
    """Compute `moment_weights` for each moment, as one table that is sorted by term."""
    remaining = iter(moments)
    blocks = [np.empty(0, np.int64)]
    first_text = 0
    while block := list(islice(remaining, _BLOCK_MOMENTS)):
        # Each moment is two texts: what was said, then what was seen.
        texts = [text for moment in block for text in moment.shortened()]
        blocks.append(_occurrences(texts) + first_text)
        first_text += len(texts)
    occurrences = np.concatenate(blocks)
    blocks.clear()

    # Sorting puts a term that was said before the same term seen, and only the first is kept.
    occurrences.sort()
    is_first = np.ones(len(occurrences), bool)
    is_first[1:] = (occurrences[1:] ^ occurrences[:-1]) > 1
    kept = occurrences.compress(is_first)
    term = kept >> _TEXT_BITS
    text = kept & (1 << _TEXT_BITS) - 1
    row = text >> 1
    weight = _WEIGHTS.take((term & 1) * 2 + (text & 1))

    table = np.empty(len(term), POSTING)
    table["term"] = term
    table["row"] = row
    table["weight"] = weight / np.sqrt(np.bincount(row, weight**2)).take(row)
    return table


def _occurrences(texts: list[str]) -> Numbers:
    """Return each word and pair of each text, as its term followed by the text's number."""
    text, words = number_words(list(map(spaced_words, texts)), _encoded_word_term)
    has_term = words != 0
    words = words.compress(has_term)
    text = text.compress(has_term)
    in_one_text = text[1:] == text[:-1]
    pairs = pair_term(words[:-1][in_one_text], words[1:][in_one_text])
    terms = np.append(words, pairs)
    occurrences: Numbers = terms << _TEXT_BITS | np.append(text, text[1:][in_one_text])
    return occurrences


@lru_cache(maxsize=1 << 16)
def _encoded_word_term(word: bytes) -> int:
    return word_term(word.decode())


class LessonVector(NamedTuple):
    """A lesson's terms in rising order, and their weights with the discounts applied."""

    terms: Numbers
    weights: Scores

    @classmethod
    def of(cls, lesson: Weights, discounts: Discounts) -> "LessonVector":
        terms = sorted(lesson)
        weights = [lesson[term] * discounts.get(term, 1.0) for term in terms]
        return cls(np.array(terms, np.uint32), np.array(weights, float))


def similarities(moments: Iterable[MomentText], count: int, lesson: LessonVector) -> Scores:
    """One lesson's similarity to each moment."""
    postings = postings_of(moments)
    places = np.searchsorted(lesson.terms, postings["term"])
    is_shared = np.append(lesson.terms, [0])[places] == postings["term"]
    products = postings["weight"][is_shared] * lesson.weights[places[is_shared]]
    return np.bincount(postings["row"][is_shared], products, count).astype(float)


class MomentIndex:
    """Moments by their terms, for scoring many lessons against the same moments.

    Each similarity is summed in the order of terms, as the live hook sums it.
    """

    def __init__(self, postings: PostingTable, moment_count: int) -> None:
        order = np.argsort(postings["term"], kind="stable")
        self._terms = postings["term"].take(order)
        self._rows = postings["row"].take(order)
        self._weights = postings["weight"].take(order)
        self._moment_count = moment_count

    def similarities(self, lesson: LessonVector) -> Scores:
        """One lesson's similarity to each moment."""
        rows, products, sizes = self._postings_of(lesson.terms)
        products *= np.repeat(lesson.weights, sizes)
        return np.bincount(rows, products, self._moment_count).astype(float)

    def _postings_of(self, terms: Numbers) -> tuple[Numbers, Scores, Counts]:
        """Return the rows and weights of one term after another, and how many each term has."""
        starts = np.searchsorted(self._terms, terms, "left")
        ends = np.searchsorted(self._terms, terms, "right")
        is_held = starts < ends
        spans = [slice(0), *map(slice, starts[is_held].tolist(), ends[is_held].tolist())]
        rows = np.concatenate([self._rows[span] for span in spans], dtype=np.intp)
        weights = np.concatenate([self._weights[span] for span in spans], dtype=float)
        return rows, weights, ends - starts

    def similar_pairs(
        self, lessons: Sequence[LessonVector], least: float
    ) -> tuple[NumberPairs, Scores]:
        """Return the sorted (lesson, moment) pairs that reach a similarity, and their values."""
        pairs = [np.empty(0, np.int64)]
        values = [np.empty(0)]
        for first, scores in self._score_blocks(lessons):
            own, moments = np.divmod(np.flatnonzero((scores >= least).T), self._moment_count)
            pairs.append(((first + own) << 32) + moments)
            values.append(scores[moments, own])
        return np.concatenate(pairs), np.concatenate(values)

    def _score_blocks(self, lessons: Sequence[LessonVector]) -> Iterator[tuple[int, ScoreMatrix]]:
        """Yield blocks of (first lesson, scores), so that a large library fits in memory."""
        if self._moment_count <= _FEW_MOMENTS or not lessons:
            for number, lesson in enumerate(lessons):
                yield number, self.similarities(lesson)[:, np.newaxis]
            return
        from scipy.sparse import csc_array

        wanted = distinct(np.concatenate([lesson.terms for lesson in lessons]))
        terms = wanted[places_among(self._terms, wanted) >= 0]
        rows, weights, sizes = self._postings_of(terms)
        bounds = np.append([0], np.cumsum(sizes))
        moments = csc_array((weights, rows, bounds), (self._moment_count, len(terms))).tocsr()
        for first in range(0, len(lessons), _BLOCK_LESSONS):
            yield first, moments @ _matrix(lessons[first : first + _BLOCK_LESSONS], terms)


def _matrix(lessons: Sequence[LessonVector], terms: Numbers) -> ScoreMatrix:
    """Return the lessons' weights, with a row for each of these terms."""
    matrix = np.zeros((len(terms) + 1, len(lessons)))  # The last row takes all other terms.
    for column, lesson in enumerate(lessons):
        matrix[places_among(terms, lesson.terms), column] = lesson.weights
    return matrix[:-1]


def probabilities(similarity: Scores, specificity: Scores | float = 0.0) -> Scores:
    """Turn similarities into chances of being right, as `score.probability` does for one."""
    odds: Scores = np.exp(log_odds(similarity, specificity))  # type: ignore[arg-type]
    shares: Scores = odds / (1 + odds)
    return shares
