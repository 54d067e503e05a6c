"""Failures with all the figures that a list or a detail shows."""

from collections.abc import Sequence
from typing import NamedTuple

from lessonlab.advice.failures.coverage import Cover, Coverage
from lessonlab.advice.failures.recurring import Failure
from lessonlab.study.study import Study


class Row(NamedTuple):
    """A failure, measured against a library."""

    failure: Failure
    trend: list[float]
    """The share of sessions that have it in each period, the oldest first."""
    covers: list[Cover]


def measured(study: Study, failures: Sequence[Failure]) -> list[Row]:
    covers = Coverage(study).of(failures)
    return [
        Row(failure, study.tally.trend(failure.sessions), covers[failure.id])
        for failure in failures
    ]
