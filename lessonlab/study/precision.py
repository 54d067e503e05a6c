"""Precision, estimated from relevance scores, and what labels do to the estimate."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from lessonlab.lessons.library import Library
from lessonlab.matching.arrays import Counts, Numbers, Scores
from lessonlab.matching.relevance.fitted import LESSON_SPREAD
from lessonlab.scenarios.labels import Label, LessonFinder

LIBRARY_SPREAD = 0.6
"""How far off the log-odds may be for a whole library. Assumed: one team's history was measured."""
SCORE_WEIGHT = 1.0
"""How many answers a lesson's score is worth. Most lessons are nearly always or never right."""
CLEAR_LEAD = 2
"""A verdict is clear when it has this many more answers than the other."""
MOST_QUESTIONS = 6
"""With no such lead after this many, the lesson is sometimes right and sometimes wrong."""
_LEAST_GROUP_SHARE = 0.2
_MIDDLING_VARIANCE = 0.16
_Z = 1.96
_TAILS = (0.025, 0.975)
_LOG_ODDS = np.linspace(-8, 8, 161)
_CHANCES = 1 / (1 + np.exp(-_LOG_ODDS))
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
    id: str = ""


class Precision(NamedTuple):
    """The share of some hits that are right, with its 95% interval."""

    value: float
    low: float
    high: float
    hits: int
    fair_labels: int = 0
    """How many of the hits have an answer."""
    questions: int = 0
    """How many more answers would settle it, if they agree."""


class AnswerCount(NamedTuple):
    """How many of some hits were answered right, were answered wrong, and have no answer."""

    right: int
    wrong: int
    unanswered: int = 0

    @classmethod
    def of(cls, verdicts: Sequence[bool]) -> Self:
        return cls(sum(verdicts), len(verdicts) - sum(verdicts))

    def plus(self, verdicts: Sequence[bool]) -> "AnswerCount":
        new = self.of(verdicts)
        left = self.unanswered - new.answered
        return AnswerCount(self.right + new.right, self.wrong + new.wrong, left)

    @property
    def answered(self) -> int:
        return self.right + self.wrong

    @property
    def hits(self) -> int:
        return self.answered + self.unanswered

    @property
    def is_right(self) -> bool:
        return self.right - self.wrong >= CLEAR_LEAD

    @property
    def is_wrong(self) -> bool:
        return self.wrong - self.right >= CLEAR_LEAD

    @property
    def questions(self) -> int:
        """How many more answers would settle it, if they agree."""
        to_a_lead = CLEAR_LEAD - abs(self.right - self.wrong)
        return max(min(to_a_lead, MOST_QUESTIONS - self.answered, self.unanswered), 0)


class InjectionGroup(NamedTuple):
    """The injections that reach a lesson one way: by its triggers, or by shared words alone.

    Its precision has a beta distribution, in which `prior` counts as SCORE_WEIGHT answers.
    """

    lesson: str
    is_triggered: bool
    answers: AnswerCount
    score: float
    """Their mean relevance, before any label."""
    prior: float
    """The score, moved by the lesson's scenarios and by its labels on other moments."""

    @property
    def right_hits(self) -> float:
        right, wrong = self._beta
        return self.answers.right + self.answers.unanswered * right / (right + wrong)

    @property
    def bounds(self) -> Counts:
        """The 95% interval of `right_hits`."""
        right, wrong = self._beta
        mass = _CHANCES**right * (1 - _CHANCES) ** wrong
        # The density falls exponentially beyond the grid, so each end cell takes that whole tail.
        step = _LOG_ODDS[1] - _LOG_ODDS[0]
        mass[0] /= -math.expm1(-right * step)
        mass[-1] /= -math.expm1(-wrong * step)
        low, high = _CHANCES[np.searchsorted(np.cumsum(mass), np.multiply(_TAILS, mass.sum()))]
        unanswered = self.answers.unanswered
        counts: Counts = np.array([math.floor(low * unanswered), math.ceil(high * unanswered)])
        return counts + self.answers.right

    @property
    def own_error(self) -> float:
        """The standard error of `right_hits`. Every answer lessens it, whatever it says."""
        variance = self.score * (1 - self.score)
        unasked = _error_of(variance, AnswerCount(0, 0, self.answers.hits))
        # An answer may belie a score near 0 or 1, so its worth is that beside a middling score.
        return min(unasked, _error_of(max(variance, _MIDDLING_VARIANCE), self.answers))

    @property
    def shared_error(self) -> float:
        """How far `right_hits` is off if the whole library's scores are, by LIBRARY_SPREAD."""
        trust = SCORE_WEIGHT / (SCORE_WEIGHT + self.answers.answered)
        return LIBRARY_SPREAD * self.score * (1 - self.score) * trust * self.answers.unanswered

    @property
    def _beta(self) -> tuple[float, float]:
        prior = min(max(self.prior, _NEAR_CERTAIN), 1 - _NEAR_CERTAIN)
        right = SCORE_WEIGHT * prior + self.answers.right
        wrong = SCORE_WEIGHT * (1 - prior) + self.answers.wrong
        return right, wrong


def _error_of(variance: float, answers: AnswerCount) -> float:
    """Return the beta-binomial error of the unanswered hits, each of which has this variance."""
    weight = SCORE_WEIGHT + answers.answered
    between_lessons = variance * SCORE_WEIGHT / (SCORE_WEIGHT + 1)
    return math.sqrt(between_lessons * answers.unanswered * (answers.unanswered + weight) / weight)


def moved_by(score: float, evidence: Sequence[Judgement]) -> float:
    """Move a score's log-odds by how much more often than scored the evidence was right."""
    if not evidence:
        return score
    surprise = sum(each.right - each.probability for each in evidence)
    # A verdict's variance is at most a quarter, so this step of Newton's never overshoots.
    shift = surprise / (len(evidence) / 4 + LESSON_SPREAD**-2)
    return float(_shifted(np.array(score), shift))


def worth_asking(groups: Sequence[InjectionGroup]) -> list[InjectionGroup]:
    """Return those of a lesson's groups that make enough of its injections to matter."""
    hits = sum(group.answers.hits for group in groups)
    return [group for group in groups if group.answers.hits >= _LEAST_GROUP_SHARE * hits]


def estimate_lesson(groups: Sequence[InjectionGroup]) -> Precision:
    """Estimate a lesson's precision. Its groups tend to err together, so their bounds add up."""
    hits = sum(group.answers.hits for group in groups)
    value = sum(group.right_hits for group in groups) / hits
    low, high = np.sum([group.bounds for group in groups], axis=0) / hits
    return Precision(
        value,
        min(float(low), value),
        max(float(high), value),
        hits,
        fair_labels=sum(group.answers.answered for group in groups),
        questions=count_questions(groups),
    )


def count_questions(groups: Sequence[InjectionGroup]) -> int:
    return sum(group.answers.questions for group in worth_asking(groups))


def estimate_library(lessons: Collection[Sequence[InjectionGroup]]) -> Precision | None:
    """Estimate the precision of all lessons' groups. Each answer narrows the interval."""
    groups = [group for own in lessons for group in own]
    hits = sum(group.answers.hits for group in groups)
    if not hits:
        return None
    value = sum(group.right_hits for group in groups) / hits
    own_errors = [sum(group.own_error for group in own) for own in lessons]
    error = math.hypot(sum(group.shared_error for group in groups), *own_errors) / hits

    # At a limit the interval slides and keeps its width, since the doubt is then on the other side.
    least = sum(group.answers.right for group in groups) / hits
    most = 1 - sum(group.answers.wrong for group in groups) / hits
    width = min(2 * _Z * error, most - least)
    low = max(min(value - width / 2, most - width), least)
    return Precision(
        value,
        min(low, value),
        max(low + width, value),
        hits,
        fair_labels=sum(group.answers.answered for group in groups),
        questions=sum(map(count_questions, lessons)),
    )


def estimate(
    probabilities: Scores, *, lessons: Numbers | None = None, weights: Scores | None = None
) -> Precision | None:
    """Estimate the precision of any hits, such as a keyword's, from their relevance alone.

    `lessons` numbers each hit's lesson, if they differ. In a sample, `weights` says how many hits
    each probability stands for.
    """
    if weights is None:
        weights = np.ones(len(probabilities))
    hits = float(weights.sum())
    if not hits:
        return None
    mean = float(weights @ probabilities) / hits
    variance = _variance(probabilities, mean, lessons, weights)
    if variance <= 0:  # Every hit is labelled.
        return Precision(mean, mean, mean, round(hits))

    # Wilson's interval, for as many labels as would be equally precise.
    count = mean * (1 - mean) / variance
    low = _wilson_bound(mean * count, count, -_Z)
    high = _wilson_bound(mean * count, count, _Z)

    # Whatever the rest are, labelled hits are known.
    surely_right = np.count_nonzero(probabilities == 1) / hits
    possibly_right = 1 - np.count_nonzero(probabilities == 0) / hits
    return Precision(mean, max(low, surely_right), min(high, possibly_right), round(hits))


def _variance(
    probabilities: Scores, mean: float, lessons: Numbers | None, weights: Scores
) -> float:
    """How far the hits' true precision may be from their mean probability."""
    # The chance variance of each hit, which is also how it moves with its log-odds.
    slopes = weights * probabilities * (1 - probabilities)
    total = float(slopes.sum())
    by_lesson = np.array([total]) if lessons is None else np.bincount(lessons, slopes)
    miscalibration = (LIBRARY_SPREAD * total) ** 2 + LESSON_SPREAD**2 * (by_lesson @ by_lesson)
    sampling = (weights * (weights - 1)) @ (probabilities - mean) ** 2
    return float((miscalibration + total + sampling) / weights.sum() ** 2)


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
    verdicts: Mapping[Occasion, bool] = field(default_factory=dict)

    def apply(self, lesson: str, probabilities: Scores) -> Scores:
        """Shift one lesson's probabilities."""
        if not self.lesson_shifts:
            return probabilities
        return _shifted(probabilities, self.shift + self.lesson_shifts.get(lesson, 0.0))


def recalibrate(labels: Sequence[Judgement]) -> Recalibration:
    """The likeliest shifts of the log-odds, each drawn towards 0 by its spread."""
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
        {label.occasion: label.right for label in labels},
    )


def _shifted(probabilities: Scores, shifts: Scores | float) -> Scores:
    raised = probabilities * np.exp(shifts)
    shifted: Scores = raised / (raised + 1 - probabilities)
    return shifted


def wasted(tokens: int, precision: Precision | None) -> int:
    """Return the part of some tokens that is spent at wrong moments."""
    if precision is None:
        return 0
    return round(tokens * (1 - precision.value))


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
        judgement = Judgement(
            Occasion(lesson, label.moment.session, label.moment.line),
            _UNKNOWN_RELEVANCE if label.relevance is None else label.relevance,
            right=label.should_fire,
            id=label.id,
        )
        found.append(judgement)
    return found
