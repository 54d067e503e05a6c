"""The ways from a figure to what lies behind it, and the longer tools."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from lessonlab.advice.impact import lesson_queries, matching
from lessonlab.changes.undo import Step
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import caveats
from lessonlab.matching.corpus import Array
from lessonlab.replay.shard import SessionInfo
from lessonlab.runtimes.model import Channel
from lessonlab.text import count, day
from lessonlab.tui.dialogs.general import Picker, Reader
from lessonlab.tui.dialogs.help import help_page
from lessonlab.views.changes import change_view, step_cells
from lessonlab.views.elements import NOTE, QUIET, Cell, highlighted, line, notes, sections
from lessonlab.views.overview import overview

if TYPE_CHECKING:
    from lessonlab.tui.app import LessonLab

Remark = Callable[[int], tuple[str, Text | None, int]]
"""For a session: a label, a text to show in place of its first prompt, and a line to open at."""


class Browsing:
    def __init__(self, lab: "LessonLab") -> None:
        self._lab, self._live = lab, lab.live

    def _study(self) -> Study | None:
        if self._live.shown is None:
            self._lab.tell("Past sessions are still being read.")
        return self._live.shown.study if self._live.shown else None

    def sessions(
        self,
        title: str,
        study: Study,
        numbers: Sequence[int],
        remark: Remark,
        lesson: str | None = None,
    ) -> None:
        """Choosing one previews it."""
        infos, remark = study.history.sessions, cache(remark)

        def cells(number: int) -> list[Cell]:
            label, text, _ = remark(number)
            return [
                Text(day(infos[number].ended), QUIET),
                line(infos[number].id[-8:], QUIET),
                line(label, NOTE),
                text or line(infos[number].opening),
            ]

        def words(number: int) -> str:
            info: SessionInfo = infos[number]
            return f"{day(info.ended)} {info.id} {info.harness} {info.opening}"

        def chosen(number: int | None) -> None:
            if number is not None:
                self._lab.preview(infos[number].path, remark(number)[2], lesson)

        ordered = study.history.newest_first(np.array(numbers, int))
        self._lab.push_screen(
            Picker(
                f"{title}: {count(len(ordered), 'session')}",
                ["Day", "Session", "", "Text*"],
                ordered,
                cells,
                words,
            ),
            chosen,
        )

    def all_sessions(self) -> None:
        if study := self._study():
            history = study.history
            self.sessions(
                "History",
                study,
                history.newest_first(),
                lambda n: (history.sessions[n].harness, None, 0),
            )

    def matches(self, name: str) -> None:
        if (study := self._study()) is None:
            return
        queries = lesson_queries(study.snapshot, study.runtimes, name)

        def show(pieces: Array) -> None:
            def remark(number: int) -> tuple[str, Text, int]:
                excerpt = study.searcher.example(number, int(pieces[number]), queries).excerpt
                return excerpt.source.label, highlighted(excerpt, 14), excerpt.line

            self.sessions(
                f"{name} matches", study, np.flatnonzero(pieces >= 0).tolist(), remark, name
            )

        self._live.jobs.start("sessions", "quick", lambda: matching(study, queries), show)

    def injections(self, name: str) -> None:
        if study := self._study():
            rows = study.tally.injections_of(name)[["session", "piece", "channels"]].tolist()
            found = {session: (piece, channels) for session, piece, channels in rows}

            def remark(number: int) -> tuple[str, None, int]:
                piece, channels = found[number]
                return (
                    Channel.first_of(channels).label,
                    None,
                    int(study.history.segment_of(number).corpus.pieces["line"][piece]),
                )

            self.sessions(f"{name} is injected", study, list(found), remark, name)

    def labelled(self, title: str, study: Study, labels: dict[int, str], lesson: str) -> None:
        self.sessions(title, study, list(labels), lambda number: (labels[number], None, 0), lesson)

    def judge(self, name: str) -> None:
        from lessonlab.tui.dialogs.tools import Judge

        if self._live.workbench.workspace.settings.read_only:
            self._lab.tell("The workspace is open read-only, so no label could be saved.")
        elif self._study() and (lesson := self._live.workbench.saved.library.lessons.get(name)):
            self._lab.push_screen(Judge(lesson))

    def tune(self, names: Sequence[str] | None) -> None:
        from lessonlab.tui.dialogs.tools import Tune

        if self._study():
            self._lab.push_screen(Tune(names))

    def compare(self) -> None:
        from lessonlab.tui.dialogs.tools import Compare

        if self._study():
            self._lab.push_screen(Compare())

    def help(self, tab: str) -> None:
        self._lab.push_screen(
            Reader("Help", help_page(tab, self._lab.tab.keys(), self._lab.BINDINGS))
        )

    def overview(self) -> None:
        if saved := self._live.saved:
            reader = Reader("What was found", Text("…"))
            self._lab.push_screen(reader)
            self._live.jobs.start(
                "overview",
                "quick",
                lambda: sections(overview(saved.study), notes(caveats(saved.study))),
                reader.pane.show,
            )

    def changes(self) -> None:
        history, workspace = self._live.workbench.undo_log, self._live.workbench.workspace
        try:
            rows = history.listing()
        except LabError as error:
            self._lab.tell(str(error))
            return

        def chosen(row: tuple[Step, bool] | None) -> None:
            if row:
                self._lab.push_screen(
                    Reader(row[0].title, change_view(history.change_of(row[0]), workspace))
                )

        picker = Picker(
            "Changes, newest first (u undoes, U redoes)",
            ["When", "State", "Change*"],
            rows,
            lambda row: step_cells(*row),
            lambda row: row[0].title,
        )
        self._lab.push_screen(picker, chosen)
