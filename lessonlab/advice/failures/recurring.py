"""Ranks the failures that recur across a history by what a lesson could save."""

import numpy as np

from lessonlab.errors import LabError
from lessonlab.matching.arrays import Scores
from lessonlab.replay.failures import LEAST_SESSIONS, Failure, group_failures
from lessonlab.replay.history import History

_MOST_CALLS = 10
"""A session adds no more than this to a saving, so that one long struggle does not lead."""
_UNPROVEN = 0.25
"""The worth of a remedy that was seen once, or after which the failed call was not retried."""


def recurring_failures(history: History) -> list[Failure]:
    """List the mistakes by their saving, and then stops and routine failures by their sessions."""
    recency = np.ones(len(history.sessions))
    recency[history.newest_first()] = np.linspace(1.5, 0.5, len(history))

    def rank(failure: Failure) -> tuple[int, float, str]:
        worth = _saving(failure, recency) if failure.is_mistake else len(failure.sessions)
        return failure.cause.sort, -worth, failure.id

    return sorted(group_failures(history), key=rank)


def _saving(failure: Failure, recency: Scores) -> float:
    """Weigh the calls that were lost, as far as the cure is always the same."""
    lost = np.minimum(failure.calls_by_session, _MOST_CALLS) @ recency[failure.sessions]
    return float(lost) * _teachable_sessions(failure) / len(failure.sessions)


def _teachable_sessions(failure: Failure) -> float:
    """Count the sessions that one lesson would help: one name is wrong, or one remedy works."""
    alike = [_UNPROVEN, *(name.sessions for name in failure.raw_names)]
    for remedy, sessions in failure.recoveries:
        is_proven = remedy.retry and sessions >= LEAST_SESSIONS
        alike.append(sessions if is_proven else sessions * _UNPROVEN)
    return max(alike)


def failure_with_id(failures: list[Failure], given: str) -> Failure:
    for failure in failures:
        if failure.id == given.strip().lower():
            return failure
    raise LabError(
        f"No failure has the id {given!r}. `failures` lists them, with the same options."
    )
