"""The lists behind Evidence's rows."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from rich.text import Text

from lessonlab.advice.failures.recurring import Failure
from lessonlab.advice.lesson_detail import JournalHit, find_journal_hits
from lessonlab.advice.what_if_sessions import TokenShift, find_shifts
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.session_names import short_id
from lessonlab.study.followed import PastBreach, newest_breaches
from lessonlab.study.study import Study
from lessonlab.study.what_ifs import WhatIf
from lessonlab.text import count, day, decimal
from lessonlab.transcripts.masking import masked
from lessonlab.tui.dialogs.general import Picker, Reader
from lessonlab.tui.dialogs.sessions import LabelledSessions, SessionList, SessionNote
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog, ShowPreview
from lessonlab.views.elements import QUIET, Cell, Column, highlighted, line, number_column, plain

_BREACH_COLUMNS = (Column("Day"), Column("Session"), Column("Evidence", flexible=True))
_JOURNAL_COLUMNS = (Column("Day"), number_column("Effectiveness"), Column("Text", flexible=True))


def drawn_sessions(study: Study, name: str) -> SessionList:
    effect = study.effects.by_name[name]
    labels = {}
    for run in study.ledger.runs:
        draw = run.first_draws.get(name)
        is_involved = draw is not None or name in run.emitted or name in run.loaded
        if run.number is None or not is_involved:
            continue
        label = "kept" if draw is None or draw.kept else "withheld"
        reward = run.rewards.get(effect.reward) if effect.reward else None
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
            own = failure.rows[failure.rows["session"] == number]
            story = study.history.segment_of(number).calls.story(int(own["story"][0]))
            call = line(masked(story.call or story.said))
            return SessionNote(count(len(own), "time"), call, int(own["line"][0]))

        self.list_sessions(failure.sessions.tolist(), remark)


class CostliestSessions(SessionList):
    """The sessions by the tokens that lessons take in them."""

    def __init__(self, study: Study) -> None:
        super().__init__("The costliest first", study.history)
        cost = study.cost
        order = cost.costliest_sessions(len(study.history.sessions))
        self.list_sessions(
            order, lambda number: SessionNote(f"{cost.by_session[number]:,.0f} tokens")
        )
        self.fill(order)


class ShiftedSessions(SessionList):
    """The sessions that a what-if changes, each with the lessons that go and come."""

    def __init__(self, live: Live, study: Study, what_if: WhatIf) -> None:
        super().__init__(f"What if: {what_if.wording or what_if.change}", study.history)
        self._jobs = live.jobs
        self._work = partial(find_shifts, study, what_if)
        self.fill([], "Replaying…")

    def on_mount(self) -> None:
        self._jobs.start("sessions", "asked", self._work, self._found, partial(self.fill, []))

    def on_unmount(self) -> None:
        self._jobs.cancel("sessions")

    def _found(self, shifts: Mapping[int, TokenShift]) -> None:
        def remark(number: int) -> SessionNote:
            shift = shifts[number]
            names = [f"−{stem_of(name)}" for name in shift.less]
            names += [f"+{stem_of(name)}" for name in shift.more]
            return SessionNote(count(len(names), "lesson"), line(" ".join(names)))

        self.list_sessions(shifts, remark)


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
        breach = PastBreach.of(self._found, row)
        session = line(short_id(breach.session.id), QUIET)
        return [Text(day(breach.time), QUIET), session, line(breach.evidence)]

    def picked(self, item: np.void) -> None:
        breach = PastBreach.of(self._found, item)
        self.post_message(ShowPreview(breach.session.path, breach.line, self._lesson))


class JournalEntries(Picker[JournalHit]):
    """The entries in which a lesson's triggers occur. Enter reads one."""

    def __init__(self, live: Live, study: Study, lesson: str) -> None:
        title = f"Journal entries that {lesson} matches"
        super().__init__(title, _JOURNAL_COLUMNS, [], _journal_cells, lambda hit: hit.entry.text)
        self._jobs = live.jobs
        self._work = partial(find_journal_hits, study, lesson)
        self.fill([], "Searching…")

    def on_mount(self) -> None:
        self._jobs.start("journals", "asked", self._work, self.fill, partial(self.fill, []))

    def on_unmount(self) -> None:
        self._jobs.cancel("journals")

    def action_accept(self) -> None:
        if hit := self.rows.current:
            self.post_message(OpenDialog(partial(Reader, hit.entry.path, plain(hit.entry.text))))


def _journal_cells(hit: JournalHit) -> list[Cell]:
    entry = hit.entry
    return [Text(entry.date, QUIET), decimal(entry.effectiveness), highlighted(hit.excerpt)]
