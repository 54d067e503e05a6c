"""The Preview tab: what a text, a file or a past session would trigger, with the draft applied."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.evidence.table import runtime_label
from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.scenarios.files import Scenario
from lessonlab.transcripts.reader import from_turns
from lessonlab.tui.base import Tab
from lessonlab.tui.dialogs.general import Picker, Prompt
from lessonlab.tui.widgets.basic import Pane, Shown, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.tui.widgets.text_box import TextBox
from lessonlab.views import timeline as views
from lessonlab.views.elements import BAD, NOTE, QUIET, Cell, plain, short, stack
from lessonlab.workspace.settings import RUNTIMES

_DETAIL_CHARACTERS = 3000
_HOW = "Paste a text, or press e to type one, p to pick a past session, or o to open a file."


@dataclass(frozen=True)
class _Replayed:
    timeline: Timeline
    label: str
    entries: list[Passage | Firing]
    answer: str | None


class PreviewTab(Tab):
    BINDINGS = [
        Binding("e", "type", "Text", tooltip="Type or paste a prompt"),
        Binding("p", "pick", "Session", tooltip="Pick a past session"),
        Binding("o", "open", "File", tooltip="Open a transcript or a text file"),
        Binding("y", "why", "Why not?", tooltip="Ask why a lesson fires here, or why not"),
        Binding("r", "runtime", "Runtime", tooltip="Replay under the next runtime"),
        Binding("n", "next", "Next", tooltip="Jump to the next lesson that scores"),
        Binding(
            "f", "only_firings", "Firings", tooltip="Show only where lessons score, or everything"
        ),
        Binding("S", "scenario", "Keep", tooltip="Keep this text as a scenario"),
        Binding("escape", "back", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.text = TextBox(placeholder="What the user says. Esc leaves this box.")
        self.rows: RowList[Passage | Firing] = RowList(id, header=False)
        self._summary, self._detail = Shown(classes="summary"), Pane("Step", id="step")
        self._source: str | Scenario | None = None
        """A file or a scenario; None for the typed text."""
        self._runtime: str | None = None
        self._asked: str | None = None
        self._jump: int | None = None
        self._only_firings = False
        self._replayed: _Replayed | None = None

    def compose(self) -> ComposeResult:
        set_title(self.text, "Text")
        yield from (self.text, self._summary, self.rows, self._detail)

    def main_widget(self) -> Widget:
        return self.rows

    def open(self, source: str | Scenario, line: int = 0, lesson: str | None = None) -> None:
        self._source, self._jump, self._asked, self._runtime = source, line, lesson, None
        self.update()

    def update(self) -> None:
        source, text = self._source, self.text.value
        self.text.display = source is None
        set_title(
            self.rows,
            "Timeline",
            source.id
            if isinstance(source, Scenario)
            else "/".join(Path(source or "").parts[-2:])
            .removesuffix("/conversation.jsonl")
            .rpartition("/")[2],
        )
        if source is None and not text.strip():
            self._fail("")
        elif self.live.saved is None and source is None and not self._runtime:
            self._fail(
                "Past sessions are still being read; they decide the runtime. Press r to name one."
            )
        else:
            work = partial(
                self._replay, source, text, self._runtime, self._asked, self._only_firings
            )
            self.live.jobs.start("preview", "asked", work, self._show, self._fail)

    def _replay(
        self,
        source: str | Scenario | None,
        text: str,
        runtime: str | None,
        asked: str | None,
        only_firings: bool,
    ) -> _Replayed:
        study = self.live.workbench.current
        if isinstance(source, Scenario):
            timeline = study.timeline(
                source.session, runtime or study.suite.runtime, source.category
            )
        else:
            timeline = study.timeline(
                study.past.open_session(source) if source else from_turns([("user", text)]), runtime
            )
        label = runtime_label(study, timeline.runtime.name, [timeline.session.harness])
        answer = timeline.why(asked) if asked and asked in study.library.lessons else None
        return _Replayed(
            timeline, label, views.entries(timeline, everything=not only_firings), answer
        )

    def _fail(self, problem: str) -> None:
        self.live.jobs.cancel("preview")
        self._replayed = None
        self._summary.show(plain(problem, BAD) if problem else None)
        self.rows.show([], [], self._cells, empty=_HOW)

    def _show(self, replayed: _Replayed) -> None:
        self._replayed, cursor = replayed, self.rows.cursor
        answer = None
        if replayed.answer and self._asked:
            answer = Text.assemble(short(self._asked, f"bold {NOTE}"), ": ", plain(replayed.answer))
        self._summary.show(stack(views.timeline_summary(replayed.timeline, replayed.label), answer))
        self.rows.show(
            [">Line", "Source", "Text*"],
            replayed.entries,
            self._cells,
            widths=[4, 11, 40],
            empty="Nothing fires. Press f to see the text.",
            keep_cursor=False,
        )
        if self._jump is not None:
            cursor = next(
                (n for n, row in enumerate(replayed.entries) if row.line >= self._jump), 0
            )
        self._jump = None
        self.rows.move_to(cursor + 2)
        self.rows.move_to(cursor)

    def _cells(self, row: Passage | Firing) -> list[Cell]:
        if isinstance(row, Firing):
            return ["", "", views.firing_line(row)]
        return [Text(str(row.line), QUIET), views.source_label(row), views.passage_text(row)]

    def on_row_list_moved(self) -> None:
        row = self.rows.current
        if isinstance(row, Passage) and self._replayed:
            set_title(
                self._detail,
                f"Line {row.line}: {row.source.label}",
                ""
                if row.read >= len(row.text)
                else f"dim text is not read by {self._replayed.timeline.runtime.name}",
            )
            self._detail.show(views.passage_text(row, _DETAIL_CHARACTERS))
        elif isinstance(row, Firing):
            set_title(
                self._detail,
                f"Line {row.line}: {row.point}",
                f"score {row.score:g}; enter opens the lesson",
            )
            self._detail.show(views.firing_line(row))
        else:
            set_title(self._detail, "Step")
            self._detail.show(None)

    def on_row_list_chosen(self) -> None:
        if isinstance(row := self.rows.current, Firing):
            self.lab.show_lesson(row.lesson)

    def on_text_area_changed(self) -> None:
        self.update()

    def on_paste(self, event: events.Paste) -> None:
        if not self.text.has_focus:
            self._source, self.text.text = None, event.text
            self.update()

    def action_type(self) -> None:
        self._source = None
        self.update()
        self.screen.set_focus(self.text)

    def action_pick(self) -> None:
        self.lab.browsing.all_sessions()

    def action_open(self) -> None:
        self.app.push_screen(
            Prompt("Open a transcript or a text file", "path"),
            lambda path: self.open(path) if path else None,
        )

    def action_why(self) -> None:
        def chosen(name: str | None) -> None:
            self._asked = name or self._asked
            self.update()

        names = sorted(self.live.workbench.saved.library.lessons)
        self.app.push_screen(
            Picker("Why, or why not?", ["Lesson*"], names, lambda name: [name]), chosen
        )

    def action_runtime(self) -> None:
        now = self._runtime or (
            self._replayed.timeline.runtime.name if self._replayed else RUNTIMES[-1]
        )
        self._runtime = RUNTIMES[(RUNTIMES.index(now) + 1) % len(RUNTIMES)]
        self.update()

    def action_next(self) -> None:
        firings = [n for n, row in enumerate(self.rows.items) if isinstance(row, Firing)]
        if firings:
            self.rows.move_to(next((n for n in firings if n > self.rows.cursor), firings[0]))

    def action_only_firings(self) -> None:
        self._only_firings, self._jump = not self._only_firings, 0
        self.update()

    def action_scenario(self) -> None:
        if self._source is None and self._replayed:
            self.lab.writing.edit_scenario(
                None, self.text.value, [f.lesson for f in self._replayed.timeline.injections]
            )
        else:
            self.lab.tell("Only a typed text can be kept. For past sessions, press J on a lesson.")

    def action_back(self) -> None:
        self.screen.set_focus(self.rows)
        self.lab.action_interrupt()
