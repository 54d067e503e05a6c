"""Whether a lesson made a failure rarer: as an association, and under dropout as an effect."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lessonlab.advice.failures.recurring import Failure
from lessonlab.outcomes.run import Run
from lessonlab.outcomes.statistics import randomized_effect
from lessonlab.outcomes.trials import LEAST_IN_ARM
from lessonlab.replay.history import History


class FailureRate(NamedTuple):
    """How many of some sessions had the failure."""

    failing: int
    sessions: int


class BeforeAndAfter(NamedTuple):
    """A failure's rate on either side of a lesson's first commit. The work changed too."""

    added: float
    before: FailureRate
    after: FailureRate


class FailureTrial(NamedTuple):
    """Failed calls a session where the first draw kept the lesson, less where it withheld it.

    Calls are counted, not sessions, because a lesson that fires on the error can only stop a
    repeat. Failures before the draw are alike in both arms, so they cancel.
    """

    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int


def before_and_after(history: History, failure: Failure, added: float) -> BeforeAndAfter:
    is_later = history.started >= added
    failing_later = int(is_later[failure.sessions].sum())
    later = int((is_later & history.counted).sum())
    before = FailureRate(len(failure.sessions) - failing_later, len(history) - later)
    return BeforeAndAfter(added, before, FailureRate(failing_later, later))


def trial(runs: Sequence[Run], failure: Failure, lesson: str) -> FailureTrial | None:
    """None if an arm is too small, or if no drawn session differs from another."""
    failed_calls = Counter(failure.rows["session"].tolist())
    outcomes = []
    draws = []
    for run in runs:
        draw = run.first_draws.get(lesson)
        if draw and run.number is not None and draw.is_random:
            outcomes.append(failed_calls[run.number])
            draws.append(draw)
    kept = np.array([draw.kept for draw in draws], bool)
    n_kept = int(kept.sum())
    n_withheld = len(draws) - n_kept
    if min(n_kept, n_withheld) < LEAST_IN_ARM or len(set(outcomes)) == 1:
        return None
    counts = np.array(outcomes, float)
    epsilon = np.array([draw.epsilon for draw in draws])
    estimate = randomized_effect(counts, kept, epsilon, float(counts.var()))
    low, high = estimate.interval
    return FailureTrial(estimate.value, low, high, estimate.p, n_kept, n_withheld)
