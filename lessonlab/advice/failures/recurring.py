"""The failures that recur across a history, ranked by what a lesson could save."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lessonlab.errors import LabError
from lessonlab.matching.arrays import Scores, SessionNumbers
from lessonlab.replay.calls.causes import Cause, FailureKind
from lessonlab.replay.calls.recorder import FailureTexts, Remedy
from lessonlab.replay.calls.table import OCCURRENCE, Numbering, OccurrenceTable
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.transcripts.masking import masked
from lessonlab.workspace.storage import digest

LEAST_SESSIONS = 2
"""What happens in fewer does not recur."""
_MOST_CALLS = 10
"""A session adds no more than this to a saving, so that one long struggle does not lead."""
_UNPROVEN = 0.25
"""The worth of a remedy that was seen once, or after which the failed call was not retried."""
_ID_LENGTH = 6


class FailedCall(NamedTuple):
    """One failed call."""

    session: SessionInfo
    line: int
    story: FailureTexts

    @property
    def place(self) -> str:
        """The session and line, as `new --from` takes them."""
        return f"{self.session.id}:{self.line}"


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

    @cached_property
    def recency(self) -> Scores:
        """A weight for each session, from 1.5 for the newest to 0.5 for the oldest."""
        order = self.history.newest_first()
        weights = np.ones(len(self.history.sessions))
        weights[order] = np.linspace(1.5, 0.5, len(order))
        return weights

    def by_cause(self) -> Iterator[OccurrenceTable]:
        rows = self.rows[np.argsort(self.rows["cause"], kind="stable")]
        if len(rows):
            yield from np.split(rows, np.flatnonzero(np.diff(rows["cause"])) + 1)


class Failure:
    """The failed or stopped calls that have one cause. `rows` are by session, then by line."""

    def __init__(self, pool: _Pool, rows: OccurrenceTable) -> None:
        self._pool = pool
        self.rows = rows
        self.cause = pool.causes[rows["cause"][0]]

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
        sort, form, program = self.cause
        if not program or form.startswith(f"{program}: "):
            return masked(form)
        joint = ": " if sort is FailureKind.MISTAKE else " "
        return masked(f"{program}{joint}{form}")

    @cached_property
    def firsts(self) -> OccurrenceTable:
        """The first row of each session."""
        _, places = np.unique(self.rows["session"], return_index=True)
        return self.rows[places]

    @property
    def sessions(self) -> SessionNumbers:
        return self.firsts["session"]

    @property
    def calls(self) -> int:
        """The failed calls, and those between each and the retry that worked."""
        return int(self.rows["calls"].sum())

    @property
    def tokens(self) -> int:
        return int(self.rows["tokens"].sum())

    @property
    def last_seen(self) -> float:
        return float(self._pool.history.ended[self.sessions].max())

    @cached_property
    def saving(self) -> float:
        """The calls that a lesson could save: those lost, as far as the cure is always the same."""
        lost = np.bincount(self.rows["session"], self.rows["calls"])[self.sessions]
        weighted = float(np.minimum(lost, _MOST_CALLS) @ self._pool.recency[self.sessions])
        return weighted * self._teachable / len(self.sessions)

    @property
    def _teachable(self) -> float:
        """The sessions that one lesson would help: the same name is wrong, or one remedy works."""
        alike = [_UNPROVEN, *(name.sessions for name in self.names)]
        for remedy, sessions in self.recoveries:
            is_proven = remedy.retry and sessions >= LEAST_SESSIONS
            alike.append(sessions if is_proven else sessions * _UNPROVEN)
        return max(alike)

    @cached_property
    def action(self) -> str:
        """The tool or program that fails most."""
        ((number, _),) = _sessions_by(self.rows, "action").most_common(1)
        return self._pool.words[number]

    @cached_property
    def recoveries(self) -> list[Recovery]:
        """The commonest first."""
        counts = _sessions_by(self.rows, "remedy").most_common()
        found = (Recovery(self._pool.remedies[number], sessions) for number, sessions in counts)
        return [recovery for recovery in found if any(recovery.remedy)]

    @cached_property
    def names(self) -> list[RecurringName]:
        """The commonest first."""
        words = self._pool.words
        names = []
        for number, sessions in _sessions_by(self.rows, "name").most_common():
            if sessions >= LEAST_SESSIONS and words[number]:
                others = _sessions_by(self.rows[self.rows["name"] == number], "instead")
                recurring = (words[n] for n, times in others.most_common() if times > 1)
                instead = next(filter(None, recurring), "")
                names.append(RecurringName(masked(words[number]), sessions, masked(instead)))
        return names

    def instances(self, most: int) -> list[FailedCall]:
        """The first in each of the newest sessions, with their texts as they were logged."""
        history = self._pool.history
        newest = np.argsort(-history.ended[self.sessions], kind="stable")[:most]
        found = []
        for session, line, story in self.firsts[newest][["session", "line", "story"]].tolist():
            told = history.segment_of(session).calls.story(story)
            found.append(FailedCall(history.sessions[session], line, told))
        return found

    def examples(self, most: int) -> list[FailedCall]:
        """Instances for the user's screen, without credentials."""
        return [found._replace(story=_for_screen(found.story)) for found in self.instances(most)]


def _sessions_by(rows: OccurrenceTable, column: str) -> Counter[int]:
    """Count the sessions that have each value of a column."""
    pairs = dict.fromkeys(rows[["session", column]].tolist())
    return Counter(value for _, value in pairs)


def _for_screen(story: FailureTexts) -> FailureTexts:
    return FailureTexts(
        call=masked(story.call),
        error=masked(story.error),
        prompt=masked(story.prompt),
        leading=story.leading,
        then=list(map(masked, story.then)),
        said=masked(story.said),
    )


def recurring_failures(history: History) -> list[Failure]:
    """Mistakes first, the largest saving on top. Stops and routine failures follow, by sessions."""
    pool = _Pool(history)
    groups = (rows for rows in pool.by_cause() if len(rows) >= LEAST_SESSIONS)
    failures = (Failure(pool, rows) for rows in groups)
    recurring = [failure for failure in failures if len(failure.sessions) >= LEAST_SESSIONS]
    return sorted(recurring, key=lambda failure: (failure.cause.sort, -_worth(failure), failure.id))


def _worth(failure: Failure) -> float:
    return failure.saving if failure.cause.sort is FailureKind.MISTAKE else len(failure.sessions)


def failure_with_id(failures: list[Failure], given: str) -> Failure:
    for failure in failures:
        if failure.id == given.strip().lower():
            return failure
    raise LabError(
        f"No failure has the id {given!r}. `failures` lists them, with the same options."
    )
