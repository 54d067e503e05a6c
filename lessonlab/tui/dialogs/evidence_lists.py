"""The sessions and breaches behind the rows of Evidence and Review."""

import numpy as np
from rich.text import Text

from lessonlab.errors import LabError
from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.failures import Failure
from lessonlab.replay.session_names import short_id
from lessonlab.study.followed import OccasionExample, newest_breaches
from lessonlab.study.study import Study
from lessonlab.text import count, day
from lessonlab.tui.dialogs.general import Picker
from lessonlab.tui.dialogs.sessions import LabelledSessions, SessionList, SessionNote
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowPreview
from lessonlab.views.elements import QUIET, Cell, Column, line

_BREACH_COLUMNS = (Column("Day"), Column("Session"), Column("Evidence", flexible=True))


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
