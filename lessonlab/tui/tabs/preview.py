"""The Preview tab: what a text, a file or a past session would trigger, with the draft applied."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.advice.edit.cases import PreviewedCase
from lessonlab.advice.failures.drafting import draft_from_step
from lessonlab.advice.search import SearchText
from lessonlab.advice.why_not import WhyNot, explain_lesson
from lessonlab.errors import LabError
from lessonlab.replay.session_names import SessionLine
from lessonlab.replay.timeline import Firing, Passage
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.labels import Label
from lessonlab.study.relevance import Explained
from lessonlab.transcripts.masking import masked
from lessonlab.transcripts.session import Source
from lessonlab.tui.dialogs.general import Picker, TextQuestion
from lessonlab.tui.dialogs.scenario import EditScenario
from lessonlab.tui.dialogs.sessions import AllSessions
from lessonlab.tui.live import Live
from lessonlab.tui.messages import DraftLesson, KeysChanged, ShowLesson
from lessonlab.tui.tabs.base import Tab
from lessonlab.tui.tabs.preview_jobs import PreviewRequest, Replayed, replay, score, should_fire_at
from lessonlab.tui.widgets.basic import Filter, Pane, Shown, TextBox, set_title
from lessonlab.tui.widgets.keys import described, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views import timeline as views
from lessonlab.views.elements import BAD, LESSON, WARN, Cell, notes, plain, stack
from lessonlab.views.followed import session_breaches_view

_ROWS_AHEAD = 2
_BREACHES_SHOWN = 1
_HOW = "Paste a text, or press ^t to type one, p to pick a past session, or ^o to open a file."
_TO_BEGIN = ("pick", "type", "open")
_FOR_A_TEXT = ("why", "edit", *_TO_BEGIN)
_FOR_A_TRANSCRIPT = ("why", "edit", "next", "pick", "find")
_WITHOUT_LESSONS = ("pick", "find", "next_failure", "make_lesson")
_NO_RUNTIME = "Past sessions are still being read; they decide the runtime. Press r to name one."


def _name_of(source: str | Scenario | None) -> str:
    if isinstance(source, Scenario):
        return source.id
    return views.transcript_name(Path(source or ""))


class PreviewTab(Tab):
    TITLE = "Preview"
    TERMS = {
        "●": "Injected. Red if it looks wrong, and yellow if it is cut or lost on its way.",
        "~": "The estimated chance that the injection is right.",
        "○": "It scored, but a rule held it back.",
        "✗": "A tool call that failed, or that the user stopped.",
        "dim text": "This runtime does not read it.",
    }
    BINDINGS = [
        offered("y", "why", "Why not?", "Ask why a lesson fires here, or why not"),
        offered("e", "edit", "Edit", "Edit the lesson in question, with this line as a case"),
        offered("right_square_bracket", "next", "Next", "Jump to the next lesson or find"),
        offered("p", "pick", "Session", "Pick a past session"),
        offered("ctrl+t", "type", "Text", "Type or paste a prompt"),
        offered("ctrl+o", "open", "File", "Open a transcript or a text file"),
        offered("slash", "find", "Find", "Find a text in this timeline; ] goes to the next"),
        offered("exclamation_mark", "next_failure", "Failure", "Jump to the next call that failed"),
        offered("n", "make_lesson", "New", "Make a lesson from this step, masked"),
        offered("J", "should_fire", "Judge", "Label: a lesson should have fired here"),
        offered("r", "runtime", "Runtime", "Replay under the next runtime"),
        offered("z", "only_firings", "Fewer", "Show only where lessons score, or everything"),
        offered("S", "scenario", "Keep", "Keep this text as a scenario, with its secrets masked"),
        Binding("escape", "back", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.text = TextBox(placeholder="What the user says. Esc leaves this box.")
        self.rows: RowList[Passage | Firing] = RowList(id, header=False, rows_ahead=_ROWS_AHEAD)
        self.find = Filter("a text in this timeline", self.rows)
        self._summary = Shown(classes="summary")
        self._answer = Shown(classes="summary")
        self._why: WhyNot | None = None
        self._detail = Pane("Step", id="step")
        self._request = PreviewRequest()
        self._replayed: Replayed | None = None
        self._relevance: dict[int, Explained] = {}
        self._jump_to_line: int | None = None

    def compose(self) -> ComposeResult:
        set_title(self.text, "Text")
        yield self.text
        yield self._summary
        yield self._answer
        yield self.rows
        yield self.find
        yield self._detail

    def main_widget(self) -> Widget:
        return self.rows

    def keys(self) -> Iterable[BindingType]:
        """Offer the keys for what is in view: nothing yet, a text or a transcript."""
        suited: tuple[str, ...] = _FOR_A_TEXT if self._replayed else _TO_BEGIN
        if self._replayed and isinstance(self._replayed.source, str):
            suited = _FOR_A_TRANSCRIPT if len(self._replayed.study.library) else _WITHOUT_LESSONS
        return [replace(key, show=key.action in suited) for key in described(self.BINDINGS)]

    def open(
        self, source: str | Scenario, line: int = 0, lesson: str | None = None, find: str = ""
    ) -> None:
        self._jump_to_line = line
        with self.find.prevent(Filter.Changed):
            self.find.value = find
        self.find.action_leave(clear=False)
        self._ask(replace(self._request, source=source, asked=lesson, runtime=None))

    def _ask(self, request: PreviewRequest) -> None:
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
            work = partial(replay, self.live.workbench, request, self.text.value)
            self.live.jobs.start("preview", "asked", work, self._show, self._clear)

    def _clear(self, problem: str = "") -> None:
        self.live.jobs.cancel("preview")
        self._replayed = None
        self._show_why(None)
        self._summary.show(plain(problem, BAD) if problem else None)
        self.rows.show([], [], views.entry_cells, empty=_HOW)

    def _show(self, replayed: Replayed) -> None:
        self._replayed = replayed
        summary = views.timeline_summary(replayed.timeline, replayed.label)
        broken = session_breaches_view(replayed.breaches, _BREACHES_SHOWN)
        self._summary.show(stack(summary, broken, notes(replayed.timeline.notes, WARN)))
        self._show_why(None)
        if (asked := self._request.asked) and asked in replayed.study.library.lessons:
            work = partial(explain_lesson, replayed.timeline, asked)
            self.live.jobs.start("why", "asked", work, self._show_why)
        self._relevance = {}
        if self.live.saved:  # Word statistics need the history, which a preview does not wait for.
            self.live.jobs.start("preview", "asked", partial(score, replayed), self._got_relevance)
        cursor = self.rows.cursor
        if (wanted := self._jump_to_line) is not None:
            cursor = views.place_of_line(replayed.entries, wanted)
            self._jump_to_line = None
        self.rows.show(
            views.TIMELINE_COLUMNS,
            replayed.entries,
            self._cells,
            empty="Nothing fires. Press z to see the text.",
            keep_cursor=False,
        )
        self.rows.move_to(cursor)
        if wanted and self._needle:  # A line can have several rows.
            self._jump(self._holds_needle, cursor)

    def _show_why(self, why: WhyNot | None) -> None:
        """Show the answer, and put the cursor on the nearest miss."""
        self.live.jobs.cancel("why")
        self._why = why
        self._answer.display = bool(why)
        if why:
            self._answer.show(views.why_view(why, self.size.width - 2))
            if miss := why.nearest:
                self._jump(lambda row: row is miss.passage, 0)

    def _got_relevance(self, relevance: dict[int, Explained]) -> None:
        self._relevance = relevance
        self.rows.move_to(self.rows.cursor)

    def _cells(self, row: Passage | Firing) -> list[Cell]:
        if isinstance(row, Firing):
            return views.entry_cells(row, self._relevance.get(id(row)))
        return views.entry_cells(self._marked(row), failed=self._is_failure(row))

    def _is_failure(self, row: Passage | Firing) -> bool:
        is_output = isinstance(row, Passage) and row.source is Source.TOOL_OUTPUT
        return is_output and self._replayed is not None and row.line in self._replayed.failed_lines

    def _marked(self, passage: Passage) -> Passage:
        """Mark the text to find, or the nearest miss, in place of the lessons' hits."""
        if self._needle and (found := self._needle.first_in(passage.text)):
            return replace(passage, hits=[found.span()])
        if self._why and self._why.nearest and self._why.nearest.passage is passage:
            return replace(passage, hits=[self._why.nearest.closest.span])
        return passage

    @property
    def _needle(self) -> SearchText | None:
        return SearchText(self.find.value) if self.find.value.strip() else None

    def _holds_needle(self, row: Passage | Firing) -> bool:
        text = row.text if isinstance(row, Passage) else row.lesson
        return bool(self._needle and self._needle.first_in(text))

    def _jump(self, is_wanted: Callable[[Passage | Firing], bool], start: int) -> bool:
        """Go to the first such row from `start` on, or else from the top, if there is one."""
        rows = self.rows.items
        for index in (*range(start, len(rows)), *range(start)):
            if is_wanted(rows[index]):
                self.rows.move_to(index)
                return True
        return False

    def on_row_list_moved(self) -> None:
        self.post_message(KeysChanged())
        row = self.rows.current
        if isinstance(row, Passage) and self._replayed:
            note = ""
            if row.read < len(row.text):
                note = f"dim text is not read by {self._replayed.timeline.runtime.name}"
            set_title(self._detail, f"Line {row.line}: {row.source.label}", note)
            self._detail.show(views.passage_in_full(self._marked(row)))
        elif isinstance(row, Firing) and self._replayed:
            set_title(self._detail, f"Line {row.line}: {row.point}", "e edits the lesson")
            timeline = self._replayed.timeline
            self._detail.show(views.firing_detail(timeline, row, self._relevance.get(id(row))))
        else:
            set_title(self._detail, "Step")
            self._detail.show(None)

    def on_row_list_chosen(self) -> None:
        if isinstance(row := self.rows.current, Firing):
            self.post_message(ShowLesson(row.lesson))

    def on_text_area_changed(self) -> None:
        self.update()

    def on_input_changed(self) -> None:
        self.rows.refresh()
        is_found = self._jump(self._holds_needle, self.rows.cursor)
        self.find.set_class(bool(self._needle) and not is_found, "in-vain")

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
        self.open_dialog(
            partial(TextQuestion, "Open a transcript or a text file", "path"), self.open
        )

    def action_why(self) -> None:
        self._pick_lesson("Why, or why not?", self._explain)

    def _explain(self, lesson: str) -> None:
        self._ask(replace(self._request, asked=lesson))

    def _pick_lesson(self, title: str, then: Callable[[str], None]) -> None:
        def picker() -> Picker[str]:
            names = sorted(self.live.workbench.saved.library.lessons)
            if not names:
                raise LabError("There are no lessons yet. n makes one from a step of a session.")
            return Picker(title, [LESSON], names, lambda name: [name])

        self.open_dialog(picker, then)

    def action_edit(self) -> None:
        row = self.rows.current
        if name := row.lesson if isinstance(row, Firing) else self._request.asked:
            self._edit(name)
        else:
            self._pick_lesson("Edit which lesson?", self._edit)

    def _edit(self, lesson: str) -> None:
        """Open the editor on a lesson, with the scenario or the line in view as its first case."""
        row = self.rows.current
        source = self._request.source
        case: Scenario | PreviewedCase | None = source if isinstance(source, Scenario) else None
        if row and self._replayed and not case:
            should_fire = not views.looks_wrong(self._relevance.get(id(row)))
            case = PreviewedCase.of(self._replayed.timeline, row, should_fire=should_fire)
            if case is None:
                self.tell("That line is never read, so no keyword can catch it.")
        self.post_message(ShowLesson(lesson, edit=True, case=case))

    def action_runtime(self) -> None:
        names = list(RUNTIMES)
        current = self._request.runtime
        if current is None and self._replayed:
            current = self._replayed.timeline.runtime.name
        index = names.index(current) + 1 if current else 0
        self._ask(replace(self._request, runtime=names[index % len(names)]))

    def action_next(self) -> None:
        if self._needle:
            self._jump_on(self._holds_needle, "The text is not in this timeline.")
        else:
            self._jump_on(lambda row: isinstance(row, Firing), "No lesson scores here.")

    def action_next_failure(self) -> None:
        self._jump_on(self._is_failure, "No call in view failed.")

    def _jump_on(self, is_wanted: Callable[[Passage | Firing], bool], if_none: str) -> None:
        if not (self.rows.items and self._jump(is_wanted, self.rows.cursor + 1)):
            self.tell(if_none)

    def action_find(self) -> None:
        self.find.open()

    def action_make_lesson(self) -> None:
        row = self.rows.current
        if row is None or self._replayed is None:
            self.tell("Open a session first, and put the cursor on a step.")
            return
        session = self._replayed.timeline.session
        work = partial(draft_from_step, self.live.workbench.saved, session, row.line)
        self.post_message(DraftLesson(work))

    def action_should_fire(self) -> None:
        row = self.rows.current
        source = self._replayed.source if self._replayed else None
        if row is None or not isinstance(source, str):
            self.tell("Only a line of a past session can be labelled. Press p to pick one.")
            return
        place = SessionLine(source, row.line)

        def label(lesson: str) -> None:
            work = partial(should_fire_at, self.live.workbench.saved, lesson, place)
            self.live.jobs.start("label", "asked", work, self._save_label)

        self._pick_lesson(f"Which lesson should have fired at line {row.line}?", label)

    def _save_label(self, pointed: tuple[Label, str]) -> None:
        label, note = pointed
        try:
            self.live.workbench.label([label])
        except (LabError, OSError) as error:
            self.tell(str(error))
            return
        self.live.measure()
        self._explain(label.moment.lesson.name)
        self.tell(f"Saved a private label. Scenarios (2) lists it. {note}")

    def action_only_firings(self) -> None:
        self._jump_to_line = 0
        self._ask(replace(self._request, only_firings=not self._request.only_firings))

    def action_scenario(self) -> None:
        if self._request.source or self._replayed is None:
            self.tell("Only a typed text can be kept. For past sessions, press J on a lesson.")
            return
        injected = [firing.lesson for firing in self._replayed.timeline.injections]
        work = partial(masked, self.text.value)
        self.live.jobs.start("masking", "asked", work, partial(self._keep, injected))

    def _keep(self, injected: list[str], masked: str) -> None:
        if self.display:
            self.open_dialog(partial(EditScenario, self.live, text=masked, expected=injected))

    def action_back(self) -> None:
        self.find.action_leave(clear=True)
        self.live.jobs.interrupt()
