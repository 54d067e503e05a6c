"""Precision, estimated from relevance scores, and what labels do to the estimate."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.library import Library
from lessonlab.matching.corpus import Array
from lessonlab.matching.relevance.fitted import LESSON_SPREAD
from lessonlab.scenarios.labels import Label, LessonFinder

LIBRARY_SPREAD = 0.6
"""How far off the log-odds may be for a whole library. Assumed: one team's history was measured."""
ENOUGH_FAIR_LABELS = 20
"""From this many on, the interval rests on the fair labels alone."""
_Z = 1.96
_LEAST_SCORE_WEIGHT = 4.0
"""In labels. It keeps 0 right of 20 from reading as a precision of exactly 0."""
_NEWTON_STEPS = 50
_NEAR_CERTAIN = 1e-4
_UNKNOWN_RELEVANCE = 0.5


class Occasion(NamedTuple):
    """A lesson at one line of a session."""

    lesson: str
    session: str
    line: int


class Judgement(NamedTuple):
    """What a label says about one hit."""

    occasion: Occasion
    probability: float
    """The hit's relevance when it was labelled, before any recalibration."""
    right: bool
    fair: bool
    """Drawn uniformly at random from the hits being estimated, or from a wider set of hits."""
    fair_for_library: bool = False
    """Drawn from all injections. A draw among one lesson's is fair for that lesson alone."""


class Precision(NamedTuple):
    """The share of some hits that are right, with its 95% interval."""

    value: float
    low: float
    high: float
    hits: int
    fair_labels: int


def estimate(
    probabilities: Array,
    labels: Sequence[Judgement] = (),
    *,
    lessons: Array | None = None,
    weights: Array | None = None,
) -> Precision | None:
    """The precision of a set of hits, or None if there are none.

    `labels` are those on this set. Only the fair ones count here; the others act through the
    probabilities, by way of `recalibrate`. `lessons` numbers each hit's lesson, if they differ.
    In a sample, `weights` says how many hits each probability stands for.
    """
    if weights is None:
        weights = np.ones(len(probabilities))
    hits = float(weights.sum())
    if not hits:
        return None
    mean = float(weights @ probabilities) / hits
    fair = [label.right for label in labels if label.fair]
    variance = _variance(probabilities, mean, lessons, weights)
    if variance <= 0:  # Every hit is labelled.
        return Precision(mean, mean, mean, round(hits), len(fair))

    # The scores stand in for as many labels as would be equally precise, until real ones come.
    trust = max(0.0, 1 - len(fair) / ENOUGH_FAIR_LABELS)
    score_weight = trust * mean * (1 - mean) / variance
    low, high = _interval(mean, score_weight, fair)

    # Whatever the rest are, labelled hits are known.
    surely_right = np.count_nonzero(probabilities == 1) / hits
    possibly_right = 1 - np.count_nonzero(probabilities == 0) / hits
    low = min(max(low, surely_right), possibly_right)
    high = max(min(high, possibly_right), surely_right)

    score_weight = max(score_weight, _LEAST_SCORE_WEIGHT)
    value = (score_weight * mean + sum(fair)) / (score_weight + len(fair))
    return Precision(min(max(value, low), high), low, high, round(hits), len(fair))


def _variance(probabilities: Array, mean: float, lessons: Array | None, weights: Array) -> float:
    """How far the hits' true precision may be from their mean probability."""
    # The chance variance of each hit, which is also how it moves with its log-odds.
    slopes = weights * probabilities * (1 - probabilities)
    total = float(slopes.sum())
    by_lesson = np.array([total]) if lessons is None else np.bincount(lessons, slopes)
    miscalibration = (LIBRARY_SPREAD * total) ** 2 + LESSON_SPREAD**2 * (by_lesson @ by_lesson)
    sampling = (weights * (weights - 1)) @ (probabilities - mean) ** 2
    return float((miscalibration + total + sampling) / weights.sum() ** 2)


def _interval(mean: float, score_weight: float, fair: Sequence[bool]) -> tuple[float, float]:
    """Wilson's interval. Real labels come in whole numbers, and get a continuity correction."""
    count = score_weight + len(fair)
    right = score_weight * mean + sum(fair)
    correction = 0.5 * len(fair) / count
    low = _wilson_bound(max(right - correction, 0.0), count, -_Z)
    high = _wilson_bound(min(right + correction, count), count, _Z)
    return max(low, 0.0), min(high, 1.0)


def _wilson_bound(right: float, count: float, z: float) -> float:
    spread = math.sqrt(right * (count - right) / count + z**2 / 4)
    return (right + z**2 / 2 + z * spread) / (count + z**2)


@dataclass(frozen=True)
class Recalibration:
    """What labels say about the scores. The default changes nothing."""

    shift: float = 0.0
    """Added to every log-odds."""
    lesson_shifts: Mapping[str, float] = field(default_factory=dict)
    """Added as well, for each lesson that has labels."""
    lesson_information: Mapping[str, float] = field(default_factory=dict)
    """How firmly its labels fix each lesson's shift: an inverse variance."""
    verdicts: Mapping[Occasion, bool] = field(default_factory=dict)

    def shift_of(self, lesson: str) -> float:
        return self.shift + self.lesson_shifts.get(lesson, 0.0)

    def apply(self, lessons: str | Iterable[str], probabilities: Array) -> Array:
        """The shifted probabilities of one lesson, or of the lesson beside each."""
        if not self.lesson_shifts:
            return probabilities
        if isinstance(lessons, str):
            return _shifted(probabilities, self.shift_of(lessons))
        return _shifted(probabilities, np.array([self.shift_of(lesson) for lesson in lessons]))

    def would_teach(self, lessons: Sequence[str], probabilities: Array) -> Array:
        """For each hit, how much a label is expected to cut the variance of its lesson's shift.

        Most for a doubtful hit of a lesson with few labels, and 0 for a hit that has a label.
        Multiply by what is at stake, such as the lesson's tokens.
        """
        known = np.array([self.lesson_information.get(lesson, 0.0) for lesson in lessons])
        variance = 1 / (LESSON_SPREAD**-2 + known)
        gained = probabilities * (1 - probabilities)
        reduction: Array = variance**2 * gained / (1 + variance * gained)
        return reduction


def recalibrate(labels: Sequence[Judgement]) -> Recalibration:
    """The likeliest shifts of the log-odds, each drawn towards 0 by its spread.

    Labels chosen for their scores are as good here as fair ones, since the fit is given the score.
    """
    if not labels:
        return Recalibration()
    names = sorted({label.occasion.lesson for label in labels})
    numbers = {name: number for number, name in enumerate(names)}
    lesson = np.array([numbers[label.occasion.lesson] for label in labels])
    right = np.array([label.right for label in labels], float)
    scores = np.clip([label.probability for label in labels], _NEAR_CERTAIN, 1 - _NEAR_CERTAIN)

    shift = 0.0
    own = np.zeros(len(names))
    for _ in range(_NEWTON_STEPS):
        fit = _shifted(scores, shift + own[lesson])
        information = np.bincount(lesson, fit * (1 - fit))
        surprise = np.bincount(lesson, right - fit)
        # A Newton step for all shifts at once: the common one first, with the others solved for.
        own_gradient = surprise - own / LESSON_SPREAD**2
        own_curvature = information + LESSON_SPREAD**-2
        absorbed = information / own_curvature
        gradient = surprise.sum() - shift / LIBRARY_SPREAD**2 - absorbed @ own_gradient
        curvature = information.sum() + LIBRARY_SPREAD**-2 - absorbed @ information
        step = float(gradient / curvature)
        own_step = own_gradient / own_curvature - absorbed * step
        # Far from the answer a full step overshoots.
        damping = max(1.0, abs(step), np.abs(own_step).max())
        shift += step / damping
        own += own_step / damping
    return Recalibration(
        float(shift),
        dict(zip(names, own.tolist(), strict=True)),
        dict(zip(names, information.tolist(), strict=True)),
        {label.occasion: label.right for label in labels},
    )


def _shifted(probabilities: Array, shifts: Array | float) -> Array:
    raised = probabilities * np.exp(shifts)
    shifted: Array = raised / (raised + 1 - probabilities)
    return shifted


def value_of(precision: Precision | None) -> float | None:
    return precision.value if precision else None


def judgements(labels: Collection[Label], library: Library) -> list[Judgement]:
    """One for each label, shared or not, under its lesson's name today."""
    follower = LessonFinder(library)
    found = []
    for label in labels:
        lesson = follower.name_now(label.moment.lesson)
        if lesson is None:
            continue
        is_fair = label.draw.how == "fair"
        judgement = Judgement(
            Occasion(lesson, label.moment.session, label.moment.line),
            _UNKNOWN_RELEVANCE if label.relevance is None else label.relevance,
            right=label.should_fire,
            fair=is_fair,
            fair_for_library=is_fair and label.draw.among == "library",
        )
        found.append(judgement)
    return found
