"""How often a rule was followed, by a replay of its checks over history."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.arrays import Mask
from lessonlab.matching.corpus import Kind
from lessonlab.replay.occasions import (
    Adherence,
    Occasions,
    OccasionTable,
    explain_occasion,
    replay_checks,
)
from lessonlab.replay.shard import SessionInfo
from lessonlab.replay.tally import TREND_POINTS, EventTable, by_breach
from lessonlab.runtimes.action_table import ActionTable
from lessonlab.text import ratio
from lessonlab.transcripts.session import Session


@dataclass(frozen=True)
class OccasionCount:
    """Some occasions, and how many of them broke the rule."""

    occasions: int
    broken: int

    @property
    def rate(self) -> float | None:
        """The share that followed it."""
        return ratio(self.occasions - self.broken, self.occasions)


@dataclass(frozen=True)
class Followed(OccasionCount):
    """What a rule's checks find in history."""

    held: int
    """Calls that the hook stopped. They did not run, so they are no occasions."""
    sessions: int
    """Those with an occasion."""
    broken_sessions: int
    trend: list[float]
    """The share followed in equal runs of occasions, oldest first."""
    added: float | None
    """When git first saw the rule. The difference across that date is only an association."""
    until_added: OccasionCount | None
    since_added: OccasionCount | None
    in_time: int | None
    """The occasions before which a replay brings the lesson. None if it is not replayed."""


def measure_followed(
    found: Occasions, added: float | None = None, arrivals: EventTable | None = None
) -> Followed | None:
    """Count any rule's occasions. Return None if a check was too slow to replay.

    `arrivals` are its replayed injections that reach the model, as `Tally.arrivals_of` gives them.
    """
    if found.is_unknown:
        return None
    rows = found.having(Adherence.FOLLOWED, Adherence.BROKEN)
    is_broken = rows["verdict"] == Adherence.BROKEN
    is_early = rows["time"] < (added or 0)
    return Followed(
        occasions=len(rows),
        broken=int(is_broken.sum()),
        held=len(found.rows) - len(rows),
        sessions=count_sessions(rows),
        broken_sessions=count_sessions(rows[is_broken]),
        trend=_trend(~is_broken[np.argsort(rows["time"], kind="stable")]),
        added=added,
        until_added=None if added is None else _count(is_broken[is_early]),
        since_added=None if added is None else _count(is_broken[~is_early]),
        in_time=None if arrivals is None else _count_in_time(found, rows, arrivals),
    )


def _count(is_broken: Mask) -> OccasionCount:
    return OccasionCount(len(is_broken), int(is_broken.sum()))


def _trend(is_followed: Mask) -> list[float]:
    points = min(TREND_POINTS, len(is_followed))
    return [float(run.mean()) for run in np.array_split(is_followed, points)] if points else []


def _count_in_time(found: Occasions, rows: OccasionTable, arrivals: EventTable) -> int:
    """Count the occasions that the agent asked for after the lesson's first arrival."""
    history = found.history
    first = np.full(len(history.sessions), np.inf)
    is_by_breach = by_breach(arrivals)
    by_trigger = arrivals.compress(~is_by_breach & np.isin(arrivals["session"], rows["session"]))
    for segment in history.segments:
        sessions = by_trigger["session"]
        own = by_trigger.compress((sessions >= segment.first) & (sessions < segment.sessions.stop))
        np.minimum.at(first, own["session"], segment.corpus.pieces["line"][own["piece"]])

    # A breach's injection is filed under the nearest step, so its own line is the exact one.
    told = arrivals["session"][is_by_breach & (arrivals["kind"] != Kind.STOP)]
    breaches = found.would_hold.compress(np.isin(found.would_hold["session"], told))
    is_held = np.array([check.hold for check in found.checks], bool)[breaches["check"]]
    lines = np.where(is_held, breaches["line"] - 1, breaches["result_line"])
    np.minimum.at(first, breaches["session"], lines)
    return int((first[rows["session"]] < rows["line"]).sum())


class OccasionExample(NamedTuple):
    """An occasion of a check, with the place at which Preview opens it."""

    session: SessionInfo
    line: int
    time: float
    evidence: str
    """What it quotes of the session is masked."""

    @classmethod
    def of(cls, found: Occasions, row: np.void) -> "OccasionExample":
        session = found.history.sessions[row["session"]]
        return cls(session, int(row["line"]), float(row["time"]), found.evidence(row))


def newest_breaches(found: Occasions) -> OccasionTable:
    """Return the rows of a rule's breaches, newest first."""
    broken = found.having(Adherence.BROKEN)
    return broken.take(np.argsort(broken["time"], kind="stable")[::-1])


def latest_breaches(found: Occasions, limit: int) -> list[OccasionExample]:
    return [OccasionExample.of(found, row) for row in newest_breaches(found)[:limit]]


def latest_by_session(found: Occasions, rows: OccasionTable, limit: int) -> list[OccasionExample]:
    """Return each session's latest of some occasions, newest first."""
    rows = rows[np.argsort(-rows["time"], kind="stable")]
    firsts = np.sort(np.unique(rows["session"], return_index=True)[1])
    return [OccasionExample.of(found, row) for row in rows[firsts[:limit]]]


def count_sessions(rows: OccasionTable) -> int:
    return len(np.unique(rows["session"]))


def count_calls(rows: OccasionTable) -> int:
    return len(np.unique(rows[["session", "line"]]))


class SessionBreach(NamedTuple):
    """A rule that one session broke."""

    line: int
    lesson: str
    evidence: str


def find_session_breaches(session: Session, lessons: Iterable[Lesson]) -> list[SessionBreach]:
    """Return the breaches of the active lessons' checks, in order. No runtime bears on them."""
    checked = [lesson for lesson in lessons if lesson.checks and lesson.status == "active"]
    if not checked:
        return []
    table = ActionTable.of_session(session)
    breaches = []
    for lesson in checked:
        with suppress(TimeoutError):  # `show` says that its check is too slow.
            rows = replay_checks(table, lesson.checks)
            for row in rows[rows["verdict"] == Adherence.BROKEN]:
                evidence = explain_occasion(table, lesson.checks, row)
                breaches.append(SessionBreach(int(row["line"]), lesson.name, evidence))
    return sorted(breaches)
