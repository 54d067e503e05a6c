"""The Preview tab: what a text, a file or a past session would trigger, with the draft applied."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.evidence.caveats import runtime_label
from lessonlab.evidence.estimates import relevance_of
from lessonlab.evidence.relevance import Explained
from lessonlab.evidence.study import Study
from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.masking import shareable
from lessonlab.transcripts.reader import from_turns
from lessonlab.tui.dialogs.general import Picker, Prompt
from lessonlab.tui.dialogs.scenario import EditScenario
from lessonlab.tui.dialogs.sessions import AllSessions
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowLesson
from lessonlab.tui.tabs.base import Tab
from lessonlab.tui.widgets.basic import Pane, Shown, set_title
from lessonlab.tui.widgets.keys import offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.tui.widgets.text_box import TextBox
from lessonlab.views import timeline as views
from lessonlab.views.elements import BAD, LESSON, NOTE, WARN, Cell, notes, plain, short, stack
from lessonlab.workbench import Workbench

_LINES_BELOW_CURSOR = 2
_HOW = "Paste a text, or press e to type one, p to pick a past session, or o to open a file."
_NO_RUNTIME = "Past sessions are still being read; they decide the runtime. Press r to name one."


@dataclass(frozen=True)
class _Request:
    """What to replay, and how."""

    source: str | Scenario | None = None
    """A file or a scenario; None for the typed text."""
    runtime: str | None = None
    asked: str | None = None
    """The lesson to explain."""
    only_firings: bool = False


@dataclass(frozen=True)
class _Replayed:
    study: Study
    timeline: Timeline
    label: str
    entries: list[Passage | Firing]
    answer: Text | None


class _Injection(NamedTuple):
    step: int
    lesson: str


def _replay(workbench: Workbench, request: _Request, text: str) -> _Replayed:
    study = workbench.current
    source = request.source
    if isinstance(source, Scenario):
        runtime = request.runtime or study.suite.runtime
        timeline = study.timeline(source.session, runtime, source.category)
    elif source:
        timeline = study.timeline(workbench.open_session(source), request.runtime)
    else:
        timeline = study.timeline(from_turns([("user", text)]), request.runtime)
    answer = None
    if request.asked and request.asked in study.library.lessons:
        name = short(request.asked, f"bold {NOTE}")
        answer = Text.assemble(name, ": ", plain(timeline.why(request.asked)))
    return _Replayed(
        study=study,
        timeline=timeline,
        label=runtime_label(study, timeline.runtime.name, [timeline.session.harness]),
        entries=views.entries(timeline, everything=not request.only_firings),
        answer=answer,
    )


def _scored(replayed: _Replayed) -> dict[_Injection, Explained]:
    timeline = replayed.timeline
    return {
        _Injection(firing.step, firing.lesson): relevance_of(replayed.study, timeline, firing)
        for firing in timeline.injections
    }


def _name_of(source: str | Scenario | None) -> str:
    if isinstance(source, Scenario):
        return source.id
    return views.name_of(Path(source or ""))


class PreviewTab(Tab):
    TITLE = "Preview"
    TERMS = {
        "●": "Injected. Yellow if it is cut or lost before it reaches the model.",
        "~": "The estimated chance that the injection is right.",
        "○": "It scored, but a rule held it back.",
        "dim text": "This runtime does not read it.",
    }
    BINDINGS = [
        offered("e", "type", "Text", "Type or paste a prompt"),
        offered("p", "pick", "Session", "Pick a past session"),
        offered("o", "open", "File", "Open a transcript or a text file"),
        offered("y", "why", "Why not?", "Ask why a lesson fires here, or why not"),
        offered("r", "runtime", "Runtime", "Replay under the next runtime"),
        offered("n", "next", "Next", "Jump to the next lesson that scores"),
        offered("f", "only_firings", "Firings", "Show only where lessons score, or everything"),
        offered("S", "scenario", "Keep", "Keep this text as a scenario, with its secrets masked"),
        Binding("escape", "back", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.text = TextBox(placeholder="What the user says. Esc leaves this box.")
        self.rows: RowList[Passage | Firing] = RowList(id, header=False)
        self._summary = Shown(classes="summary")
        self._detail = Pane("Step", id="step")
        self._request = _Request()
        self._replayed: _Replayed | None = None
        self._relevance: dict[_Injection, Explained] = {}
        self._jump_to_line: int | None = None

    def compose(self) -> ComposeResult:
        set_title(self.text, "Text")
        yield self.text
        yield self._summary
        yield self.rows
        yield self._detail

    def main_widget(self) -> Widget:
        return self.rows

    def open(self, source: str | Scenario, line: int = 0, lesson: str | None = None) -> None:
        self._jump_to_line = line
        self._ask(replace(self._request, source=source, asked=lesson, runtime=None))

    def _ask(self, request: _Request) -> None:
        self._request = request
        self.update()

    def update(self) -> None:
        request = self._request
        is_typed = request.source is None
        self.text.display = is_typed
        set_title(self.rows, "Timeline", _name_of(request.source))
        if is_typed and not self.text.value.strip():
            self._clear()
        elif is_typed and self.live.saved is None and not request.runtime:
            self._clear(_NO_RUNTIME)
        else:
            work = partial(_replay, self.live.workbench, request, self.text.value)
            self.live.jobs.start("preview", "asked", work, self._show, self._clear)

    def _clear(self, problem: str = "") -> None:
        self.live.jobs.cancel("preview")
        self._replayed = None
        self._summary.show(plain(problem, BAD) if problem else None)
        self.rows.show([], [], views.entry_cells, empty=_HOW)

    def _show(self, replayed: _Replayed) -> None:
        self._replayed = replayed
        summary = views.timeline_summary(replayed.timeline, replayed.label)
        self._summary.show(stack(summary, notes(replayed.timeline.notes, WARN), replayed.answer))
        self._relevance = {}
        if self.live.saved:  # Word statistics need the history, which a preview does not wait for.
            self.live.jobs.start(
                "preview", "asked", partial(_scored, replayed), self._got_relevance
            )
        cursor = self.rows.cursor
        if (wanted := self._jump_to_line) is not None:
            cursor = views.place_of_line(replayed.entries, wanted)
            self._jump_to_line = None
        self.rows.show(
            views.TIMELINE_COLUMNS,
            replayed.entries,
            self._cells,
            empty="Nothing fires. Press f to see the text.",
            keep_cursor=False,
        )
        self.rows.move_to(cursor + _LINES_BELOW_CURSOR)  # Scrolls what follows into view.
        self.rows.move_to(cursor)

    def _got_relevance(self, relevance: dict[_Injection, Explained]) -> None:
        self._relevance = relevance
        self.rows.move_to(self.rows.cursor)

    def _relevance_of(self, row: Passage | Firing) -> Explained | None:
        if isinstance(row, Passage):
            return None
        return self._relevance.get(_Injection(row.step, row.lesson))

    def _cells(self, row: Passage | Firing) -> list[Cell]:
        return views.entry_cells(row, self._relevance_of(row))

    def on_row_list_moved(self) -> None:
        row = self.rows.current
        if isinstance(row, Passage) and self._replayed:
            note = ""
            if row.read < len(row.text):
                note = f"dim text is not read by {self._replayed.timeline.runtime.name}"
            set_title(self._detail, f"Line {row.line}: {row.source.label}", note)
            self._detail.show(views.passage_in_full(row))
        elif isinstance(row, Firing) and self._replayed:
            note = f"score {row.score:g}; enter opens the lesson"
            set_title(self._detail, f"Line {row.line}: {row.point}", note)
            timeline = self._replayed.timeline
            self._detail.show(views.firing_detail(timeline, row, self._relevance_of(row)))
        else:
            set_title(self._detail, "Step")
            self._detail.show(None)

    def on_row_list_chosen(self) -> None:
        if isinstance(row := self.rows.current, Firing):
            self.post_message(ShowLesson(row.lesson))

    def on_text_area_changed(self) -> None:
        self.update()

    def on_paste(self, event: events.Paste) -> None:
        if not self.text.has_focus:
            self.text.text = event.text
            self._ask(replace(self._request, source=None))

    def action_type(self) -> None:
        self._ask(replace(self._request, source=None))
        self.screen.set_focus(self.text)

    def action_pick(self) -> None:
        self.open_dialog(partial(AllSessions, self.live))

    def action_open(self) -> None:
        self.open_dialog(partial(Prompt, "Open a transcript or a text file", "path"), self.open)

    def action_why(self) -> None:
        def picker() -> Picker[str]:
            names = sorted(self.live.workbench.saved.library.lessons)
            return Picker("Why, or why not?", [LESSON], names, lambda name: [name])

        self.open_dialog(picker, lambda name: self._ask(replace(self._request, asked=name)))

    def action_runtime(self) -> None:
        names = list(RUNTIMES)
        current = self._request.runtime
        if current is None and self._replayed:
            current = self._replayed.timeline.runtime.name
        index = names.index(current) + 1 if current else 0
        self._ask(replace(self._request, runtime=names[index % len(names)]))

    def action_next(self) -> None:
        firings = [n for n, row in enumerate(self.rows.items) if isinstance(row, Firing)]
        if firings:
            self.rows.move_to(next((n for n in firings if n > self.rows.cursor), firings[0]))

    def action_only_firings(self) -> None:
        self._jump_to_line = 0
        self._ask(replace(self._request, only_firings=not self._request.only_firings))

    def action_scenario(self) -> None:
        if self._request.source or self._replayed is None:
            self.tell("Only a typed text can be kept. For past sessions, press J on a lesson.")
            return
        injected = [firing.lesson for firing in self._replayed.timeline.injections]
        work = partial(shareable, self.text.value)
        self.live.jobs.start("masking", "asked", work, partial(self._keep, injected))

    def _keep(self, injected: list[str], masked: str) -> None:
        if self.display:
            self.open_dialog(partial(EditScenario, self.live, text=masked, expected=injected))

    def action_back(self) -> None:
        self.screen.set_focus(self.rows)
        self.live.jobs.interrupt()
