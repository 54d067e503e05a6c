"""Edits a lesson's lists, and shows on each keystroke what saving would do."""

from dataclasses import dataclass
from functools import partial

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input

from lessonlab.advice.impact import SessionDiff, draft_diff, item_rates
from lessonlab.changes.draft import ListEdit, problem_with
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import LIST_FIELDS, Lesson
from lessonlab.matching.pattern_guard import guard
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import percent
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field, Shown, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.changes import (
    scenario_shifts,
    scenario_summary,
    session_examples,
    session_summary,
)
from lessonlab.views.elements import BAD, GOOD, QUIET, WARN, Cell, line, notes, plain, stack
from lessonlab.views.lessons import match_style

Rates = dict[str, float | None]
_PAUSE_SECONDS = 0.5
"""Injections are replayed once typing stops for this long."""


@dataclass(eq=False)
class ListItem:
    saved: str
    """Empty for a new one."""
    text: str


class Editor(Horizontal):
    BINDINGS = [
        Binding("ctrl+s", "app.save", "Save", tooltip="Show the diff, then write the draft"),
        Binding("escape", "close", "Close", tooltip="Leave the editor and keep the draft"),
        Binding("ctrl+r", "remove", "Remove", tooltip="Remove this entry, or bring it back"),
        Binding("enter", "add", "Add", tooltip="Start a new entry", priority=True),
        Binding("up", "move(-1)", "Pick", key_display="↑↓", tooltip="Pick the entry to type in"),
        Binding("down", "move(1)", show=False),
        Binding("tab", "field(1)", "Next list", tooltip="Keywords, patterns, session categories"),
        Binding("shift+tab", "field(-1)", show=False),
    ]

    class Closed(Message):
        pass

    @dataclass
    class Measured(Message):
        lesson: str
        sessions: SessionDiff

    def __init__(self, live: Live) -> None:
        super().__init__()
        self._live, self.display = live, False
        self.rows: RowList[ListItem] = RowList(id, header=False)
        self.rows.can_focus = False
        self.input = Field(placeholder="type a new one")
        self._box, self._effect = Vertical(self.rows, self.input, id="entries"), Shown(id="effect")
        self._lesson: Lesson | None = None
        self._field, self._entries = LIST_FIELDS[0], [ListItem("", "")]
        self._rates: Rates = {}
        self._sessions: SessionDiff | None = None
        self._scenarios: ScoreDiff | None = None
        self._pause: Timer | None = None

    def compose(self) -> ComposeResult:
        set_title(self._effect, "If you save")
        yield self._box
        yield self._effect

    def open(self, lesson: Lesson, field: str = LIST_FIELDS[0]) -> None:
        self._lesson, self._field, self.display, self._live.is_typing = lesson, field, True, True
        self._sessions = self._scenarios = None
        self._rates = {}
        self._load()
        self.rows.move_to(len(self._entries))
        self._type_in_current()
        self.screen.set_focus(self.input)
        self._measure()

    def update(self) -> None:
        """Follow the file, which a save or another program may have changed."""
        lesson = self._lesson and self._live.workbench.saved.library.lessons.get(self._lesson.name)
        if lesson is None or self._lesson is None:
            self.action_close()
        elif lesson.items(self._field) != self._lesson.items(
            self._field
        ) or self._items() != self._live.workbench.draft.items(lesson, self._field):
            typing = self.rows.current
            self._lesson = lesson
            self._load()
            texts = [entry.text for entry in self._entries]
            self.rows.move_to(
                texts.index(typing.text) if typing and typing.text in texts else len(texts)
            )
            self._type_in_current()
            self._measure()
        elif self._sessions is None or lesson is not self._lesson:
            self._lesson = lesson
            self._measure()

    def _load(self) -> None:
        assert self._lesson
        saved, items = (
            self._lesson.items(self._field),
            self._live.workbench.draft.items(self._lesson, self._field),
        )
        self._entries = [ListItem(item, item if item in items else "") for item in saved]
        self._entries += [
            *(ListItem("", item) for item in items if item not in saved),
            ListItem("", ""),
        ]
        set_title(self._box, f"{self._field.replace('_', ' ').capitalize()}: {self._lesson.stem}")
        self._show_entries()

    def _items(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (entry.text.strip() for entry in self._entries))))

    def _show_entries(self) -> None:
        self.rows.show(["", "Text*", ">Rate"], self._entries, self._cells, widths=[1, 20, 4])

    def _cells(self, entry: ListItem) -> list[Cell]:
        text = entry.text.strip()
        if not text and not entry.saved:
            return ["", Text("new…", QUIET), ""]
        sign, style = (
            ("", "")
            if text == entry.saved
            else ("−", BAD)
            if not text
            else ("~" if entry.saved else "+", GOOD)
        )
        rate = self._rates.get(text or entry.saved)
        shown = Text("" if rate is None else percent(rate), match_style(rate))
        return [
            Text(sign, style),
            line(text or entry.saved, style if text else f"{style} strike"),
            shown,
        ]

    def _type_in_current(self) -> None:
        entry = self._entries[self.rows.cursor]
        with self.input.prevent(Input.Changed):
            self.input.value = entry.text
        self.input.placeholder = "removed; ^r brings it back" if entry.saved else "type a new one"
        self.input.cursor_position = len(self.input.value)

    def on_row_list_moved(self, event: RowList.Moved) -> None:
        event.stop()

    def on_row_list_chosen(self, event: RowList.Chosen) -> None:
        event.stop()

    def on_click(self) -> None:
        self._type_in_current()
        self.screen.set_focus(self.input)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._take_input()

    def _take_input(self) -> None:
        entry = self._entries[self.rows.cursor]
        if self.display and self.input.value != self.input.validate_value(entry.text):
            entry.text = self.input.value
            self._changed()

    def _changed(self) -> None:
        assert self._lesson
        edit = ListEdit(
            self._lesson.name, self._field, tuple(self._lesson.items(self._field)), self._items()
        )
        self._live.set_draft(self._live.workbench.draft.replacing(edit), measure=False)
        if self._entries[-1].text:
            self._entries.append(ListItem("", ""))
            self._show_entries()
        self._measure()
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_PAUSE_SECONDS, self._live.measure_draft)

    def _measure(self) -> None:
        """Sessions first. Scenarios need the edited file loaded, which takes longer."""
        if self._live.saved is None or self._lesson is None:
            self._effect.show(plain("Reading past sessions…", QUIET), layout=False)
            self.rows.refresh()
            return
        study, draft, jobs = self._live.saved.study, self._live.workbench.draft, self._live.jobs
        name, field, limit = self._lesson.name, self._field, max(self._effect.size.height - 3, 4)
        texts = [text for entry in self._entries if (text := entry.text.strip() or entry.saved)]

        def search() -> tuple[SessionDiff, Rates]:
            diff = draft_diff(study, draft, name, limit, jobs.checkpoint)
            return diff, item_rates(study, field, texts, jobs.checkpoint)

        jobs.cancel("typed scenarios")
        jobs.start("typed", "quick", search, partial(self._got_sessions, name))

    def _measure_scenarios(self) -> None:
        def score(study: Study) -> ScoreDiff:
            after = (
                study.score(self._live.workbench.current.snapshot)
                if study.expectations
                else study.scores
            )
            return ScoreDiff(study.scores, after)

        if self._live.saved:
            work = partial(score, self._live.saved.study)
            self._live.jobs.start("typed scenarios", "quick", work, self._got_scenarios)

    def _got_sessions(self, name: str, answer: tuple[SessionDiff, Rates]) -> None:
        if self._sessions and answer[1].keys() - self._rates.keys() <= {self.input.value.strip()}:
            self.rows.refresh_current()
        else:
            self.rows.refresh()
        self._sessions, self._rates = answer
        self._effect.show(self._effect_view(), layout=False)
        self.post_message(self.Measured(name, self._sessions))
        self.call_after_refresh(self._measure_scenarios)

    def _got_scenarios(self, diff: ScoreDiff) -> None:
        changed = self._scenarios is None or diff.shifts != self._scenarios.shifts
        self._scenarios = diff
        if changed:
            self._effect.show(self._effect_view(), layout=False)

    def _effect_view(self) -> RenderableType:
        problems = [
            f"“{item}”: {problem}"
            for item in self._items()
            if (problem := problem_with(self._field, item))
        ]
        problems += [
            f"“{item}” ran away and was stopped"
            for item in guard.runaways.intersection(self._items())
        ]
        if self._field == "session_categories":
            problems.append("Categories gate injections, not matches.")
        elif (
            self._lesson
            and self._live.saved
            and (row := self._live.saved.rows.get(self._lesson.name))
        ):
            problems += [f"It cannot match: {row.silent or f'it is {row.status}'}."] * bool(
                row.silent or row.status != "active"
            )
        scenarios, sessions = self._scenarios, self._sessions
        return stack(
            notes(problems, WARN),
            scenario_summary(scenarios) if scenarios else plain("Scenarios …\n", QUIET),
            scenario_shifts(scenarios, max((self._effect.size.height - 4) // 3, 1))
            if scenarios
            else None,
            stack(session_summary(sessions), session_examples(sessions)) if sessions else None,
        )

    def action_move(self, by: int) -> None:
        self._take_input()
        self.rows.action_move(by)
        self._type_in_current()

    def action_add(self) -> None:
        self.action_move(len(self._entries) + 1)

    def action_remove(self) -> None:
        self._take_input()
        entry = self._entries[self.rows.cursor]
        entry.text = "" if entry.text else entry.saved
        self._type_in_current()
        self._changed()

    def action_field(self, by: int) -> None:
        self._take_input()
        if self._lesson:
            self.open(
                self._lesson, LIST_FIELDS[(LIST_FIELDS.index(self._field) + by) % len(LIST_FIELDS)]
            )

    def action_close(self) -> None:
        self._take_input()
        self.display = self._live.is_typing = False
        self.post_message(self.Closed())
