"""Picks a few keywords for one lesson from a handful of labelled texts.

With four examples, the phrase that fits them best is usually an accident. So each phrase's
chances of hitting a *new* text, rightly and wrongly, are estimated from its hits and from a prior,
and the set with the best expected F1 wins. The priors' weights are rounded from a logistic fit on
model-written scenarios; docs/figures.md has the method.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

MOST_KEYWORDS = 6
_LEAST_PRECISION = 0.75
_LEAST_GAIN = 0.003
_RECALL_PRIOR_TEXTS, _NOISE_PRIOR_TEXTS = 0.5, 100
_OTHERS_PER_EXAMPLE = 15
"""However few scenarios there are, most texts are about something else."""


@dataclass(frozen=True)
class Candidate:
    """Sets of scenarios are bit masks."""

    text: str
    hits: int
    mentions: int
    """How often the lesson uses it."""
    in_code: bool
    in_symptoms: bool
    """The lesson's Context or Detection section uses it."""
    in_keywords: bool
    elsewhere: float
    """The share of other lessons that use it."""
    history_rate: float = 0.0


@dataclass(frozen=True)
class _Outlook:
    text: str
    hits: int
    recall: float
    false_hits: float
    """For each text in which the lesson should fire."""


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def _outlook(c: Candidate, right: int, wrong: int) -> _Outlook:
    hits, examples = (c.hits & right).bit_count(), right.bit_count()
    commonness = 0.4 * (math.log1p(100 * c.elsewhere) + math.log1p(50 * c.history_rate))
    shape = 0.4 * (" " in c.text) + commonness
    length = math.log(min(len(c.text), 24) / 8)
    own = bool(c.mentions or c.in_keywords)
    topical = 1.1 * math.log1p(c.mentions) + 1.2 * c.in_code + 2 * (c.in_symptoms + c.in_keywords)
    prior = _logistic(-2.7 - 2.9 * own + topical + shape - 1.1 * length)
    # It is a candidate because it hit, so its first hits prove little.
    proven = max(hits - (0.75 if own else 1.7), 0)
    recall = (proven + _RECALL_PRIOR_TEXTS * prior) / (examples + _RECALL_PRIOR_TEXTS)
    noise = _logistic(-6.9 + 0.9 * math.log1p(hits) + shape - 1.65 * length)
    noise = ((c.hits & wrong).bit_count() + _NOISE_PRIOR_TEXTS * noise) / (
        wrong.bit_count() + _NOISE_PRIOR_TEXTS
    )
    return _Outlook(
        c.text,
        c.hits & right,
        recall,
        noise * max(wrong.bit_count() / examples, _OTHERS_PER_EXAMPLE),
    )


def _is_grounded(c: Candidate, right: int) -> bool:
    """A plain word of the lesson's prose needs examples; a command or an error message does not."""
    hits = (c.hits & right).bit_count()
    if c.text.isalpha():
        return (
            hits > 1
            or (c.in_keywords and c.mentions > 1)
            or (c.in_code and c.mentions > 3 - 2 * hits)
        )
    return bool(hits or c.mentions > 1 or c.in_keywords)


def choose(candidates: Sequence[Candidate], right: int, wrong: int) -> list[str]:
    """`right` and `wrong` mask the texts where the lesson should and should not fire."""
    outlooks = (_outlook(c, right, wrong) for c in candidates if _is_grounded(c, right))
    pool = [o for o in outlooks if o.recall >= _LEAST_PRECISION * (o.recall + o.false_hits)]
    chosen: list[_Outlook] = []
    recall = false_hits = 0.0
    covered = 0

    def with_one_more(outlook: _Outlook) -> tuple[float, float]:
        """F1 and recall. It adds as much as it does not overlap with the chosen ones."""
        fresh = ((outlook.hits & ~covered).bit_count() + 1 - recall) / (
            outlook.hits.bit_count() + 1
        )
        total = min(recall + outlook.recall * fresh, 1.0)
        return 2 * total / (1 + total + false_hits + outlook.false_hits), total

    while pool and len(chosen) < MOST_KEYWORDS:
        best = max(pool, key=with_one_more)
        f1, total = with_one_more(best)
        if f1 < 2 * recall / (1 + recall + false_hits) + _LEAST_GAIN:
            break
        recall, false_hits, covered = total, false_hits + best.false_hits, covered | best.hits
        chosen = [*(other for other in chosen if best.text not in other.text), best]
        pool = [outlook for outlook in pool if not _repeats(outlook, best)]
    return [outlook.text for outlook in chosen]


def rescue(candidates: Sequence[Candidate], right: int, wrong: int, lost: int) -> list[str]:
    """The cleanest phrases that reach the `lost` texts, which only a removed keyword reached."""
    outlooks, chosen = [_outlook(candidate, right, wrong) for candidate in candidates], []
    while reaching := [outlook for outlook in outlooks if outlook.hits & lost]:
        best = max(reaching, key=lambda o: o.recall / (o.recall + o.false_hits))
        chosen.append(best.text)
        lost &= ~best.hits
    return chosen


def _repeats(outlook: _Outlook, chosen: _Outlook) -> bool:
    """It is a longer form of the chosen phrase, or another part of the same sentence."""
    shares_a_word = not set(outlook.text.split()).isdisjoint(chosen.text.split())
    return chosen.text in outlook.text or (shares_a_word and outlook.hits == chosen.hits)
