"""The arithmetic of `score` for many moments at once, with the same results."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Numbers, PieceNumbers, PostingTable, Scores
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.relevance.score import Discounts, log_odds
from lessonlab.matching.relevance.texts import SEEN_WEIGHT, MomentText, Weights
from lessonlab.matching.relevance.words import EVERYDAY_WEIGHT, pair_term, word_terms

POSTING = np.dtype([("term", "u4"), ("row", "i4"), ("weight", "f4")])
"""One term's weight in one moment."""
_BLOCK_MOMENTS = 1024
_TERM_BITS = 32


def moments_at(corpus: Corpus, pieces: Sequence[int] | PieceNumbers) -> Iterable[MomentText]:
    """Yield the text of each of these pieces, as relevance reads it."""
    marked_pieces = corpus.sources[:, 0]
    numbers = np.asarray(pieces, marked_pieces.dtype)
    firsts = np.searchsorted(marked_pieces, numbers, "left").tolist()
    lasts = np.searchsorted(marked_pieces, numbers, "right").tolist()
    for piece, first, last in zip(numbers.tolist(), firsts, lasts, strict=True):
        yield MomentText.of(corpus.text(piece), corpus.sources[first:last, 1:].tolist())


def postings_of(moments: Iterable[MomentText]) -> PostingTable:
    """Compute `moment_weights` for each moment, as one table in the order of the rows."""
    remaining = iter(moments)
    tables = [np.empty(0, POSTING)]
    first_row = 0
    while block := list(islice(remaining, _BLOCK_MOMENTS)):
        table = _block_postings(block)
        table["row"] += first_row
        tables.append(table)
        first_row += len(block)
    return np.concatenate(tables)


def _block_postings(moments: list[MomentText]) -> PostingTable:
    # Each moment is two texts: what was said, then what was seen.
    texts = [word_terms(text) for moment in moments for text in moment.shortened()]
    words: Numbers = np.fromiter(chain.from_iterable(texts), np.int64)
    text_of_word = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    in_one_text = text_of_word[1:] == text_of_word[:-1]
    pairs = pair_term(words[:-1][in_one_text], words[1:][in_one_text])
    term = np.append(words, pairs)
    row, is_seen = np.divmod(np.append(text_of_word, text_of_word[1:][in_one_text]), 2)

    # Sorting puts a term that was said before the same term seen, and only the first is kept.
    ordered = np.sort((row << _TERM_BITS | term) << 1 | is_seen)
    row_and_term, is_seen = np.divmod(ordered[np.diff(ordered >> 1, prepend=-1) != 0], 2)
    row, term = np.divmod(row_and_term, 1 << _TERM_BITS)

    weight = np.where(term & 1, EVERYDAY_WEIGHT, 1.0) * np.where(is_seen, SEEN_WEIGHT, 1.0)
    table = np.empty(len(term), POSTING)
    table["term"] = term
    table["row"] = row
    table["weight"] = weight / np.sqrt(np.bincount(row, weight**2))[row]
    return table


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
    """Moments by their terms, for scoring many lessons against the same moments."""

    def __init__(self, postings: PostingTable, moment_count: int) -> None:
        order = np.argsort(postings["term"], kind="stable")
        self._terms = postings["term"][order]
        self._rows = postings["row"][order]
        self._weights = postings["weight"][order]
        self._moment_count = moment_count

    def similarities(self, lesson: LessonVector) -> Scores:
        """One lesson's similarity to each moment."""
        starts = np.searchsorted(self._terms, lesson.terms, "left")
        ends = np.searchsorted(self._terms, lesson.terms, "right")
        spans = [slice(0), *map(slice, starts.tolist(), ends.tolist())]
        rows = np.concatenate([self._rows[span] for span in spans], dtype=np.intp)
        products = np.concatenate([self._weights[span] for span in spans], dtype=float)
        products *= np.repeat(lesson.weights, ends - starts)
        return np.bincount(rows, products, self._moment_count).astype(float)


def probabilities(similarity: Scores, specificity: Scores | float = 0.0) -> Scores:
    """Turn similarities into chances of being right, as `score.probability` does for one."""
    odds: Scores = np.exp(log_odds(similarity, specificity))  # type: ignore[arg-type]
    shares: Scores = odds / (1 + odds)
    return shares
