"""The dialog in which real hits are labelled right or wrong, with its transcript reader."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.console import RenderableType
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.judge.cases import (
    Agenda,
    Case,
    JudgingProgress,
    measure_progress,
    plan_questions,
)
from lessonlab.advice.judge.excerpts import CaseContext, turns_around
from lessonlab.advice.judge.labelling import label_of
from lessonlab.errors import LabError
from lessonlab.replay.timeline import Passage
from lessonlab.scenarios.labels import Label
from lessonlab.transcripts.masking import load_rules
from lessonlab.tui.dialogs.base import JobDialog
from lessonlab.tui.dialogs.scenario import ShareLabel
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog, Tell
from lessonlab.tui.widgets.basic import Shown
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views import timeline as views
from lessonlab.views.elements import QUIET, plain
from lessonlab.views.judge import case_screen, nothing_to_ask, progress_view

_ROWS_AHEAD = 5
_ROUNDS = 40
_ROOMY_HEIGHT = 32
_TURNS_IF_ROOMY = 4
_TURNS = 2
_NO_CONTEXT = CaseContext([], [])


class Transcript(JobDialog[None]):
    """A session's turns, with the cursor on one line and that turn in full below."""

    DEFAULT_CSS = """
    Transcript Pane { margin-top: 1; }
    """
    BINDINGS = [Binding("o,q", "close", show=False)]

    def __init__(self, live: Live, transcript: Path, line: int) -> None:
        super().__init__(live, f"Session {views.transcript_name(transcript)}")
        self._transcript = transcript
        self._line = line
        self._rows: RowList[Passage] = RowList(id, header=False, rows_ahead=_ROWS_AHEAD)

    def content(self) -> Iterable[Widget]:
        yield self._rows
        yield self.pane

    def on_mount(self) -> None:
        self.start("transcript", self._read, self._show, self.show_problem)

    def _read(self) -> list[Passage]:
        workbench = self.live.workbench
        return workbench.saved.timeline(workbench.open_session(str(self._transcript))).passages

    def _show(self, passages: list[Passage]) -> None:
        self._rows.show(views.TIMELINE_COLUMNS, passages, views.entry_cells)
        self._rows.move_to(views.place_of_line(passages, self._line))

    def on_row_list_moved(self) -> None:
        if passage := self._rows.current:
            self.pane.show(views.passage_in_full(passage))


class _Reply(NamedTuple):
    """What was said to one case. A skip has no label."""

    case: Case
    label: Label | None = None
    replaced: Label | None = None
    """An earlier label on the same case, which going back restores."""

    @property
    def verdict(self) -> bool | None:
        return self.label.should_fire if self.label else None


class Judge(JobDialog[None]):
    """Asks about one lesson or, with no name, about each in turn until it is clear.

    Each answer is saved at once, as a private label.
    """

    DEFAULT_CSS = """
    Judge #standing { height: auto; min-height: 2; }
    """
    BINDINGS = [
        Binding("y", "label(True)", "Yes"),
        Binding("n", "label(False)", "No"),
        Binding("space,right", "skip", "Skip"),
        Binding("u,left", "back", "Back"),
        Binding("o,enter", "open", "Session"),
        Binding("s", "share", "Share"),
    ]

    def __init__(self, live: Live, name: str | None = None) -> None:
        live.ready()
        self._lesson = live.workbench.find([name])[0] if name else None
        super().__init__(live, f"Judge {self._lesson.stem if self._lesson else 'the library'}")
        self._study = live.workbench.saved
        self._standing = Shown(id="standing")
        self._agenda = Agenda([], [])
        self._replies: list[_Reply] = []
        self._contexts: dict[str, CaseContext] = {}
        self._has_written = False

    def content(self) -> Iterable[Widget]:
        yield self._standing
        yield self.pane

    def commits_on(self, key: str) -> bool:
        return key in ("y", "n", "u", "left")

    def on_mount(self) -> None:
        self.pane.show(plain("Finding hits…", QUIET))
        work = partial(plan_questions, self._study, self._lesson, _ROUNDS)
        self.start("questions", work, self._got_agenda, self.show_problem)

    def on_unmount(self) -> None:
        if self._has_written:
            self.live.measure()

    def _got_agenda(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._show()
        self._estimate()
        self.ask_afresh()

    # Showing

    def _next(self) -> Case | None:
        replies = {reply.case.id: reply.verdict for reply in self._replies}
        return next(iter(self._agenda.open_cases(replies)), None)

    def _show(self) -> None:
        case = self._next()
        self.pane.show(self._screen_of(case) if case else plain(self._ending()))

    def _screen_of(self, case: Case) -> RenderableType:
        reach = _TURNS_IF_ROOMY if self.app.size.height >= _ROOMY_HEIGHT else _TURNS
        if case.id not in self._contexts:
            work = partial(turns_around, case.transcript, case.moment.line, reach)
            self.start("turns", work, partial(self._got_turns, case), lane="quick")
        return case_screen(case, self._contexts.get(case.id, _NO_CONTEXT), reach)

    def _got_turns(self, case: Case, context: CaseContext) -> None:
        self._contexts[case.id] = context
        self._show()

    def _ending(self) -> str:
        if not self._replies:
            return nothing_to_ask(self._study)
        verdicts = [reply.verdict for reply in self._replies]
        tally = f"{verdicts.count(True)} right, {verdicts.count(False)} wrong."
        ending = f"{tally} The labels stay private, on this machine."
        if len(self._agenda.rounds) == _ROUNDS or None in verdicts:
            ending += " Open Judge again for the rest."
        return ending

    def _estimate(self) -> None:
        """Measure from the saved labels, so that the figures are those that the table will show."""
        work = partial(measure_progress, self.live.workbench.saved)
        self.start("estimate", work, self._got_progress)

    def _got_progress(self, progress: JudgingProgress) -> None:
        self._standing.show(progress_view(progress, self._lesson.name if self._lesson else None))

    # Keys

    def action_label(self, should_fire: bool) -> None:
        case = self._next()
        if case is None:
            return
        try:
            label = label_of(self._study, case.scored, should_fire=should_fire)
            self.live.workbench.label([label])
        except LabError as error:
            self.post_message(Tell(str(error)))
            return
        replaced = self._study.suite.files.labels.by_id.get(label.id)
        self._replies.append(_Reply(case, label, replaced))
        self._labels_changed()

    def _labels_changed(self) -> None:
        self._has_written = True
        self._show()
        self._estimate()

    def action_skip(self) -> None:
        if case := self._next():
            self._replies.append(_Reply(case))
            self._show()

    def action_back(self) -> None:
        if not self._replies:
            return
        last = self._replies[-1]
        if last.label:
            try:
                if last.replaced:
                    self.live.workbench.label([last.replaced])
                else:
                    self.live.workbench.forget([last.label])
            except LabError as error:
                self.post_message(Tell(str(error)))
                return
        self._replies.pop()
        self._labels_changed()

    def action_open(self) -> None:
        if case := self._next():
            self.post_message(
                OpenDialog(partial(Transcript, self.live, case.transcript, case.moment.line))
            )

    def action_share(self) -> None:
        labels = [reply.label for reply in self._replies if reply.label]
        if not labels:
            self.post_message(Tell("Answer first. s then offers that answer as a scenario."))
            return
        self.start("masking", load_rules, lambda _: self._offer_to_share(labels[-1]))

    def _offer_to_share(self, label: Label) -> None:
        self.post_message(OpenDialog(partial(ShareLabel, self.live, label)))
