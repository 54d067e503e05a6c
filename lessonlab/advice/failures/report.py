"""Failures with all the figures that a list or a detail shows."""

from collections.abc import Sequence
from typing import NamedTuple

from lessonlab.advice.failures.coverage import Coverage, CoveringLesson
from lessonlab.advice.failures.recurring import Failure
from lessonlab.study.study import Study


class FailureRow(NamedTuple):
    """A failure, measured against a library."""

    failure: Failure
    trend: list[float]
    """The share of sessions that have it in each period, the oldest first."""
    covers: list[CoveringLesson]


def measured(study: Study, failures: Sequence[Failure]) -> list[FailureRow]:
    covers = Coverage(study).of(failures)
    return [
        FailureRow(failure, study.tally.trend(failure.sessions), covers[failure.id])
        for failure in failures
    ]
