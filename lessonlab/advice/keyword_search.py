"""Picks a few keywords for one lesson from a handful of labelled texts.

With four examples, the phrase that fits them best is usually an accident. So each phrase's
chance of hitting a *new* text is estimated, leaning on how much the lesson itself is about it,
and the set with the best expected F1 wins.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

MOST_KEYWORDS = 6
_PRIOR_TEXTS = 2.0
_LEAST_PRECISION = 0.4
_LEAST_GAIN = 0.01
_RARITY = 0.15


@dataclass(frozen=True)
class Candidate:
    """Sets of scenarios are bit masks."""

    text: str
    hits: int
    mentions: int
    """How often the lesson uses it."""
    in_headline: bool
    elsewhere: float
    """The share of other lessons that use it."""
    history_rate: float
    is_current: bool


@dataclass(frozen=True)
class _Outlook:
    candidate: Candidate
    recall: float
    false_hits: float


def _outlook(candidate: Candidate, right: int, wrong: int, others: int) -> _Outlook:
    c, positives = candidate, right.bit_count()
    own = bool(c.mentions or c.in_headline or c.is_current)
    prior = (0.05 * math.log1p(c.mentions) + 0.1 * c.in_headline) / math.sqrt(len(c.text.split()))
    # A phrase that was found in a scenario is bound to hit that one.
    hits = max((c.hits & right).bit_count() - (0.3 if own else 1.0), 0)
    recall = (hits + _PRIOR_TEXTS * prior) / (positives + _PRIOR_TEXTS)
    generic = _RARITY * (c.elsewhere + c.history_rate) + (0.002 if " " not in c.text else 0.0005)
    false_hits = (c.hits & wrong).bit_count() + generic * max(others, 15 * positives)
    return _Outlook(candidate, recall, false_hits / positives)


def choose(candidates: Sequence[Candidate], right: int, wrong: int, others: int) -> list[str]:
    """`right` and `wrong` mask the texts where the lesson should and should not fire."""
    outlooks = [_outlook(candidate, right, wrong, others) for candidate in candidates]
    pool = [
        o
        for o in outlooks
        if o.recall > 0 and o.recall / (o.recall + o.false_hits) >= _LEAST_PRECISION
    ]
    chosen: list[str] = []
    recall = false_hits = 0.0
    covered = 0

    def f1_with(outlook: _Outlook) -> tuple[float, float]:
        own = outlook.candidate.hits & right
        fresh = ((own & ~covered).bit_count() + 1 - recall) / (own.bit_count() + 1)
        total = min(recall + outlook.recall * fresh, 1.0)
        return 2 * total / (1 + total + false_hits + outlook.false_hits), total

    while pool and len(chosen) < MOST_KEYWORDS:
        best = max(
            pool,
            key=lambda o: (round(f1_with(o)[0], 9), o.candidate.is_current, len(o.candidate.text)),
        )
        f1, total = f1_with(best)
        if f1 < 2 * recall / (1 + recall + false_hits) + _LEAST_GAIN:
            break
        recall, false_hits, text = total, false_hits + best.false_hits, best.candidate.text
        covered |= best.candidate.hits & right
        chosen = [*(other for other in chosen if text not in other), text]
        pool = [outlook for outlook in pool if text not in outlook.candidate.text]
    return chosen
