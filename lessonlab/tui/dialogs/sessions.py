"""The lists of sessions behind a figure. Picking a session previews it."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from rich.text import Text

from lessonlab.advice.session_matches import matching, queries_in
from lessonlab.errors import LabError
from lessonlab.matching.arrays import PieceBySession
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.history import History
from lessonlab.replay.searcher import Queries
from lessonlab.replay.session_names import short_id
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
