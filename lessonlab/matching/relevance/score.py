"""The relevance of a lesson at a moment: the chance that its maintainer would call a hit right."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from lessonlab.matching.relevance import fitted
from lessonlab.matching.relevance.texts import MomentText, Weights, moment_weights
from lessonlab.matching.relevance.words import (
    spellings,
    split_words,
    term_weight,
    word_term,
)

Discounts = Mapping[int, float]
"""The word statistics: for each common term, the share of its weight that it keeps."""

LIKELY_RIGHT = 0.3
"""A hit with at least this relevance is called likely right, everywhere."""

# A term that is in this share of the moments, or of the lessons, keeps half of its weight.
_HALVING_SHARE_OF_MOMENTS = 0.15
_HALVING_SHARE_OF_LESSONS = 0.3
# Imaginary texts without the term, so that a few real ones cannot make it look common.
_IMAGINARY_MOMENTS = 100
_IMAGINARY_LESSONS = 20
_NEGLIGIBLE_COMMONNESS = 0.03
_MOST_SPECIFICITY = 3.0


def count_discounts(moments: Iterable[MomentText], lessons: Iterable[Weights]) -> dict[int, float]:
    """The word statistics of a sample of history and a library. Either may be empty."""
    from_history = _shares(map(moment_weights, moments), _IMAGINARY_MOMENTS)
    from_library = _shares(lessons, _IMAGINARY_LESSONS)
    discounts = {}
    for term in from_history | from_library:
        commonness = from_history.get(term, 0.0) / _HALVING_SHARE_OF_MOMENTS
        commonness += from_library.get(term, 0.0) / _HALVING_SHARE_OF_LESSONS
        if commonness > _NEGLIGIBLE_COMMONNESS:
            discounts[term] = 1 / (1 + commonness)
    return discounts


def _shares(texts: Iterable[Weights], imaginary: int) -> dict[int, float]:
    """The share of texts that hold each term, not counting the first."""
    counts: Counter[int] = Counter()
    total = imaginary
    for text in texts:
        counts.update(text.keys())
        total += 1
    return {term: (count - 1) / total for term, count in counts.items() if count > 1}


def contributions(moment: Weights, lesson: Weights, discounts: Discounts) -> Weights:
    """What each shared term adds to the similarity."""
    return {
        term: weight * lesson[term] * discounts.get(term, 1.0)
        for term, weight in moment.items()
        if term in lesson
    }


def similarity(moment: Weights, lesson: Weights, discounts: Discounts) -> float:
    """The sum of two cosines, with common terms discounted: from 0 to 2."""
    return sum(contributions(moment, lesson, discounts).values())


def specificity(trigger: str, hit: str, discounts: Discounts) -> float:
    """About how many telling words a trigger spells out in the text that it hit, up to 3.

    What a wildcard or a pattern's `.*` happened to cover does not count.
    """
    written = trigger.lower()
    shared = {word_term(word) for word in split_words(hit) if word in written} - {0}
    total = sum(term_weight(term) * discounts.get(term, 1.0) for term in shared)
    return min(total, _MOST_SPECIFICITY)


def log_odds(similarity: float, specificity: float = 0.0) -> float:
    """The fitted model. It also takes arrays."""
    root: float = similarity**0.5
    return fitted.INTERCEPT + fitted.SIMILARITY * root + fitted.SPECIFICITY * specificity


def probability(similarity: float, specificity: float = 0.0) -> float:
    """The relevance. Give `specificity` only where the lesson's own trigger is known to hit."""
    return 1 / (1 + math.exp(-log_odds(similarity, specificity)))


def words_behind(
    moment: MomentText, lesson: Weights, discounts: Discounts, most: int = 5
) -> list[str]:
    """The moment's words and pairs that add most to a score, none of them inside another."""
    added = contributions(moment_weights(moment), lesson, discounts)
    said, seen = moment.shortened()
    written = spellings(seen) | spellings(said)
    best = sorted(added, key=added.__getitem__, reverse=True)[: 2 * most]
    phrases = [written[term] for term in best]
    inside_pairs = {word for phrase in phrases for word in _halves(phrase)}
    return [phrase for phrase in phrases if word_term(phrase) not in inside_pairs][:most]


def _halves(phrase: str) -> list[int]:
    """The terms of a pair's two words, and nothing for a single word."""
    words = split_words(phrase)
    return [word_term(word) for word in words] if len(words) > 1 else []
