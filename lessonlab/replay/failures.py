"""Groups a history's failed tool calls by their cause."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import SessionNumbers
from lessonlab.matching.corpus import Kind
from lessonlab.replay.calls.causes import Cause, FailureKind
from lessonlab.replay.calls.recorder import FailureTexts, Remedy
from lessonlab.replay.calls.table import OCCURRENCE, Numbering, OccurrenceTable
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.replay.tally import EventTable
from lessonlab.transcripts.masking import masked
from lessonlab.workspace.storage import digest

LEAST_SESSIONS = 2
"""What happens in fewer does not recur."""
_ID_LENGTH = 6


class FailedCall(NamedTuple):
    """One failed call. Its texts are masked when they are read."""

    session: SessionInfo
    line: int
    raw_texts: FailureTexts

    @property
    def call(self) -> str:
        return masked(self.raw_texts.call)

    @property
    def error(self) -> str:
        return masked(self.raw_texts.error)

    @property
    def then(self) -> list[str]:
        return list(map(masked, self.raw_texts.then))

    @property
    def said(self) -> str:
        return masked(self.raw_texts.said)


class RecurringName(NamedTuple):
    """A file, command or option that the error names in several sessions. It is private."""

    name: str
    sessions: int
    instead: str
    """The similar name that worked, if one did."""


class Recovery(NamedTuple):
    """One thing that the agent did next, and in how many sessions."""

    remedy: Remedy
    sessions: int


class _Pool:
    """The occurrences of all segments, with sessions and values numbered across the history."""

    def __init__(self, history: History) -> None:
        self.history = history
        causes: Numbering[Cause] = Numbering()
        remedies: Numbering[Remedy] = Numbering()
        words: Numbering[str] = Numbering()
        tables = [np.empty(0, OCCURRENCE)]
        for segment in history.segments:
            own = segment.calls
            rows = own.occurrences.copy()
            rows["session"] += segment.first
            rows["cause"] = causes.of_all(own.causes)[rows["cause"]]
            rows["remedy"] = remedies.of_all(own.remedies)[rows["remedy"]]
            word_numbers = words.of_all(own.words)
            for column in ("action", "name", "instead"):
                rows[column] = word_numbers[rows[column]]
            tables.append(rows)
        rows = np.concatenate(tables)
        is_own = rows["line"] > history.copied_lines[rows["session"]]
        self.rows = rows[is_own & history.counted[rows["session"]]]
        self.causes = list(causes)
        self.remedies = list(remedies)
        self.words = list(words)

    def call_of(self, row: np.void) -> FailedCall:
        session = int(row["session"])
        texts = self.history.segment_of(session).calls.story(int(row["story"]))
        return FailedCall(self.history.sessions[session], int(row["line"]), texts)


class Failure:
    """The failed or stopped calls that have one cause."""

    def __init__(self, pool: _Pool, rows: OccurrenceTable) -> None:
        self._pool = pool
        self._history = pool.history
        self._rows = rows
        self._firsts = rows[np.unique(rows["session"], return_index=True)[1]]
        self.cause = pool.causes[rows["cause"][0]]
        self.is_mistake = self.cause.sort is FailureKind.MISTAKE
        self.sessions: SessionNumbers = self._firsts["session"]
        self.occurrences = len(rows)
        self.calls = int(rows["calls"].sum())
        """The failed calls, and those between each and the retry that worked."""
        self.tokens = int(rows["tokens"].sum())

    @property
    def id(self) -> str:
        """A name that depends on the cause alone, so it is the same in every history."""
        return digest(self.cause.sort.label, self.cause.form, self.cause.program)[:_ID_LENGTH]

    @property
    def key(self) -> str:
        """The key that `Workbench.dismiss` takes."""
        return f"failure:{self.id}"

    @property
    def title(self) -> str:
        _, form, program = self.cause
        if not program or form.startswith(f"{program}: "):
            return masked(form)
        joint = ": " if self.is_mistake else " "
        return masked(f"{program}{joint}{form}")

    @property
    def last_seen(self) -> float:
        return float(self._history.ended[self.sessions].max())

    @cached_property
    def times_by_session(self) -> Counter[int]:
        return Counter(self._rows["session"].tolist())

    @property
    def calls_by_session(self) -> list[float]:
        """The calls lost in each of `sessions`."""
        return list(np.bincount(self._rows["session"], self._rows["calls"])[self.sessions])

    @cached_property
    def action(self) -> str:
        """The tool or program that fails most."""
        ((number, _),) = _sessions_by(self._rows, "action").most_common(1)
        return self._pool.words[number]

    @cached_property
    def recoveries(self) -> list[Recovery]:
        """What the agent did next, the commonest first."""
        counts = _sessions_by(self._rows, "remedy").most_common()
        found = (Recovery(self._pool.remedies[number], sessions) for number, sessions in counts)
        return [recovery for recovery in found if any(recovery.remedy)]

    @cached_property
    def raw_names(self) -> list[RecurringName]:
        """The names that recur in its errors, the commonest first."""
        words = self._pool.words
        names = []
        for number, sessions in _sessions_by(self._rows, "name").most_common():
            if sessions >= LEAST_SESSIONS and words[number]:
                others = _sessions_by(self._rows[self._rows["name"] == number], "instead")
                recurring = (words[n] for n, times in others.most_common() if times > 1)
                instead = next(filter(None, recurring), "")
                names.append(RecurringName(words[number], sessions, instead))
        return names

    def names(self, most: int) -> list[RecurringName]:
        """Return the commonest names, masked."""
        return [
            RecurringName(masked(name), sessions, masked(instead))
            for name, sessions, instead in self.raw_names[:most]
        ]

    def first_in(self, session: int) -> FailedCall:
        """Return the first failing call of one of its sessions."""
        return self._pool.call_of(self._firsts[np.searchsorted(self.sessions, session)])

    def examples(self, most: int) -> list[FailedCall]:
        """Return the first failing call in each of the newest sessions."""
        return list(map(self.first_in, self._history.newest_first(self.sessions)[:most]))

    @cached_property
    def _failing_lines(self) -> dict[int, int]:
        return dict(self._firsts[["session", "line"]].tolist())

    def comes_after(self, session: int, step: int) -> bool:
        """Tell whether a lesson sent at a step is read before the first failing call is written."""
        line = self._history.line_at(session, step)
        # Only a step that runs before a reply can share the call's line and still come first.
        if self._history.kind_at(session, step) == Kind.REPLY:
            return line <= self._failing_lines[session]
        return line < self._failing_lines[session]

    def timeliness(self, arrivals: EventTable) -> dict[int, bool]:
        """Map each of its sessions that a lesson reaches to whether it comes in time."""
        own = arrivals[np.isin(arrivals["session"], self.sessions)]
        in_time: dict[int, bool] = {}
        for session, step in own[["session", "piece"]].tolist():
            in_time[session] = in_time.get(session) or self.comes_after(session, step)
        return in_time


def _sessions_by(rows: OccurrenceTable, column: str) -> Counter[int]:
    """Count the sessions that have each value of a column."""
    pairs = dict.fromkeys(rows[["session", column]].tolist())
    return Counter(value for _, value in pairs)


def find_absences(history: History) -> Iterator[tuple[str, FailedCall]]:
    """Yield each call that failed for want of a file, after that file's name."""
    pool = _Pool(history)
    causes = [number for number, cause in enumerate(pool.causes) if cause.is_absence]
    for row in pool.rows[np.isin(pool.rows["cause"], causes)]:
        yield pool.words[row["name"]], pool.call_of(row)


def group_failures(history: History) -> list[Failure]:
    """Return the failures that recur across sessions, in no particular order."""
    pool = _Pool(history)
    rows = pool.rows[np.argsort(pool.rows["cause"], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(rows["cause"])) + 1)
    failures = (Failure(pool, own) for own in groups if len(own) >= LEAST_SESSIONS)
    return [failure for failure in failures if len(failure.sessions) >= LEAST_SESSIONS]
