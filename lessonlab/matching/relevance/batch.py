"""The arithmetic of `score` for many moments at once, with the same results."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Numbers, PieceNumbers, PostingTable, Scores
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.relevance.score import Discounts, log_odds
from lessonlab.matching.relevance.texts import SEEN_WEIGHT, MomentText, Weights
from lessonlab.matching.relevance.words import EVERYDAY_WEIGHT, pair_term, split_words, word_term

POSTING = np.dtype([("term", "u4"), ("row", "i4"), ("weight", "f4")])
"""One term's weight in one moment."""
_BLOCK_MOMENTS = 128
_TEXT_BITS = 31
_WEIGHTS = np.outer([1.0, EVERYDAY_WEIGHT], [1.0, SEEN_WEIGHT]).ravel()
"""By whether a term is an everyday one, and then by whether it was only seen."""


def moments_at(corpus: Corpus, pieces: Sequence[int] | PieceNumbers) -> Iterable[MomentText]:
    """Yield the text of each of these pieces, as relevance reads it."""
    marked_pieces = corpus.sources[:, 0]
    numbers = np.asarray(pieces, marked_pieces.dtype)
    firsts = np.searchsorted(marked_pieces, numbers, "left").tolist()
    lasts = np.searchsorted(marked_pieces, numbers, "right").tolist()
    for piece, first, last in zip(numbers.tolist(), firsts, lasts, strict=True):
        yield MomentText.of(corpus.text(piece), corpus.sources[first:last, 1:].tolist())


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
    kept = occurrences.compress(np.diff(occurrences >> 1, prepend=-1) != 0)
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
    split = list(map(split_words, texts))
    text = np.repeat(np.arange(len(texts)), list(map(len, split)))
    words: Numbers = np.fromiter(map(word_term, chain.from_iterable(split)), np.int64, len(text))
    has_term = words != 0
    words = words.compress(has_term)
    text = text.compress(has_term)
    in_one_text = text[1:] == text[:-1]
    pairs = pair_term(words[:-1][in_one_text], words[1:][in_one_text])
    terms = np.append(words, pairs)
    occurrences: Numbers = terms << _TEXT_BITS | np.append(text, text[1:][in_one_text])
    return occurrences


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
