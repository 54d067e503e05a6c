"""The lists of sessions and breaches behind a figure. Picking one previews it."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from rich.text import Text

from lessonlab.advice.session_matches import matching, queries_in
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import stem_of
from lessonlab.matching.arrays import PieceBySession
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.failures import Failure
from lessonlab.replay.history import History
from lessonlab.replay.searcher import Queries
from lessonlab.replay.session_names import short_id
from lessonlab.study.followed import OccasionExample, newest_breaches
from lessonlab.study.injections import describe_injections
from lessonlab.study.study import Study
from lessonlab.text import count, day
from lessonlab.tui.dialogs.general import Picker
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowPreview
from lessonlab.views.elements import NOTE, QUIET, Cell, Column, line
from lessonlab.views.hits import hit_line
from lessonlab.views.overview import needs_sessions

_COLUMNS = (Column("Day"), Column("Session"), Column(), Column("Text", flexible=True))
_WIDEST_FRAME = 130
_BESIDE_TEXT = 40
"""The most that the frame, the other columns and the scroll bar take."""
_BREACH_COLUMNS = (Column("Day"), Column("Session"), Column("Evidence", flexible=True))


class SessionNote(NamedTuple):
    """What a list says about one session."""

    label: str
    text: Text | None = None
    """Shown in place of its first prompt."""
    line: int = 0
    """Where the preview opens."""


class SessionList(Picker[int]):
    """Sessions by their numbers in a history, newest first."""

    def __init__(self, title: str, history: History, lesson: str | None = None) -> None:
        super().__init__(title, _COLUMNS, [], self._session_cells, self._session_words)
        self._subject = title
        self._history = history
        self._lesson = lesson
        self._remark: Callable[[int], SessionNote] = lambda number: SessionNote("")

    def list_sessions(self, numbers: Collection[int], remark: Callable[[int], SessionNote]) -> None:
        """Fill the list. `remark` is asked only about the sessions that come into view."""
        self._remark = cache(remark)
        self.retitle(f"{self._subject}: {count(len(numbers), 'session')}")
        self.fill(self._history.newest_first(np.array(list(numbers), int)))

    def _session_cells(self, number: int) -> list[Cell]:
        session = self._history.sessions[number]
        remark = self._remark(number)
        return [
            Text(day(session.ended), QUIET),
            line(short_id(session.id), QUIET),
            line(remark.label, NOTE),
            remark.text or line(session.opening),
        ]

    def _session_words(self, number: int) -> str:
        session = self._history.sessions[number]
        return f"{day(session.ended)} {session.id} {session.harness} {session.raw_opening}"

    def picked(self, item: int) -> None:
        path = self._history.sessions[item].path
        self.post_message(ShowPreview(path, self._remark(item).line, self._lesson))


class AllSessions(SessionList):
    def __init__(self, live: Live) -> None:
        study = live.ready().study
        if why := needs_sessions(study, in_the_app=True):
            raise LabError(why[0])
        history = study.history
        super().__init__("History", history)
        self.list_sessions(
            history.newest_first(), lambda number: SessionNote(history.sessions[number].harness)
        )


class LabelledSessions(SessionList):
    def __init__(
        self, title: str, history: History, lesson: str, labels: Mapping[int, str]
    ) -> None:
        super().__init__(title, history, lesson)
        self.list_sessions(labels, lambda number: SessionNote(labels[number]))


class InjectedSessions(SessionList):
    """The sessions in which the replay injects a lesson."""

    def __init__(self, live: Live, lesson: str) -> None:
        study = live.ready().study
        super().__init__(f"{lesson} is injected", study.history, lesson)
        by_session = {each.session: each for each in describe_injections(study.tally, lesson)}

        def remark(number: int) -> SessionNote:
            _, piece, channel = by_session[number]
            return SessionNote(channel.in_words, line=study.history.line_at(number, piece))

        self.list_sessions(by_session, remark)


def _first_load(recorded_use: RecordedUse, number: int) -> SessionNote:
    load = recorded_use.loads[number][0]
    return SessionNote(load.route.value, line(load.prompt) if load.prompt else None, load.line)


class MatchingSessions(SessionList):
    """The sessions that a lesson matches, each with its first hit.

    For a skill or rule that only its client reads, they are those that loaded it.
    """

    def __init__(self, live: Live, lesson: str) -> None:
        figures = live.ready()
        study = figures.study
        row = figures.rows.get(lesson)
        self._jobs = live.jobs
        if row and row.recorded_use and row.is_clients_only:
            super().__init__(f"{lesson} was loaded", study.history)
            self.list_sessions(row.recorded_use.loads, partial(_first_load, row.recorded_use))
            return
        super().__init__(f"{lesson} matches", study.history, lesson)
        queries = queries_in(study, lesson)
        self.fill([], "Searching…")
        work = partial(matching, study, queries)
        found = partial(self._list_matches, study, queries)
        live.jobs.start("sessions", "quick", work, found, partial(self.fill, []))

    def on_unmount(self) -> None:
        self._jobs.cancel("sessions")

    def _list_matches(self, study: Study, queries: Queries, first_hits: PieceBySession) -> None:
        def remark(number: int) -> SessionNote:
            example = study.searcher.example(number, int(first_hits[number]), queries)
            excerpt = example.excerpt
            text = hit_line(excerpt, min(self.app.size.width, _WIDEST_FRAME) - _BESIDE_TEXT)
            return SessionNote(excerpt.source.label, text, excerpt.line)

        self.list_sessions(np.flatnonzero(first_hits >= 0).tolist(), remark)


def drawn_sessions(study: Study, name: str) -> SessionList:
    effect = study.effects.by_name[name]
    labels = {}
    for run in study.ledger.runs:
        draw = run.first_draws.get(name)
        is_involved = draw is not None or name in run.emitted or name in run.loaded
        if run.number is None or not is_involved:
            continue
        label = "kept" if draw is None or draw.kept else "withheld"
        reward = run.rewards.get(effect.reward)
        if effect.is_proxy and draw and draw.after:
            reward = draw.after.share
        labels[run.number] = label if reward is None else f"{label} {reward:.2f}"
    return LabelledSessions(f"{name} was logged, with a transcript", study.history, name, labels)


def used_sessions(study: Study, name: str) -> SessionList:
    uses = study.usage.by_lesson[name].sessions
    labels = {number: "used" if used else "not used" for number, used in uses}
    return LabelledSessions(f"{name} was logged", study.history, name, labels)


def missed_sessions(study: Study, name: str) -> SessionList:
    misses = study.recall.by_lesson[study.recall.main_group][name].misses
    labels = {number: cause for number, _, cause in misses}
    return LabelledSessions(f"{name} was missed", study.history, name, labels)


class FailingSessions(SessionList):
    """Each session with its first failing call. `lesson` is the one that is about the failure."""

    def __init__(self, study: Study, failure: Failure, lesson: str | None) -> None:
        super().__init__(failure.title, study.history, lesson)

        def remark(number: int) -> SessionNote:
            first = failure.first_in(number)
            times = count(failure.times_by_session[number], "time")
            return SessionNote(times, line(first.call or first.said), first.line)

        self.list_sessions(failure.sessions.tolist(), remark)


class Breaches(Picker[np.void]):
    """Every breach of a lesson's checks, newest first. Enter opens one in Preview."""

    def __init__(self, live: Live, lesson: str) -> None:
        found = live.ready().study.occasions.get(lesson)
        if found is None:
            raise LabError(f"{stem_of(lesson)} has no check.")
        self._found = found
        self._lesson = lesson
        rows = list(newest_breaches(found))
        title = f"{lesson} was broken: {count(len(rows), 'time')}"
        super().__init__(title, _BREACH_COLUMNS, rows, self._breach_cells, found.evidence)

    def _breach_cells(self, row: np.void) -> list[Cell]:
        breach = OccasionExample.of(self._found, row)
        session = line(short_id(breach.session.id), QUIET)
        return [Text(day(breach.time), QUIET), session, line(breach.evidence)]

    def picked(self, item: np.void) -> None:
        breach = OccasionExample.of(self._found, item)
        self.post_message(ShowPreview(breach.session.path, breach.line, self._lesson))
