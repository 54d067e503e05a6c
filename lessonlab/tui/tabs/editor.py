"""Edits a lesson's lists. Each keystroke goes into the draft."""

from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input

from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.text import percent
from lessonlab.tui.live import Live
from lessonlab.tui.tabs.edit_effect import EditedList, EditEffect
from lessonlab.tui.widgets.basic import Field, set_title
from lessonlab.tui.widgets.keys import offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import BAD, GOOD, QUIET, Cell, Column, line
from lessonlab.views.lessons import match_style

_COLUMNS = (
    Column(width=1),
    Column("Text", flexible=True, width=20),
    Column("Rate", align="right", width=4),
)
_PAUSE_SECONDS = 0.5
"""Injections are replayed once typing stops for this long."""


@dataclass(eq=False)
class ListItem:
    """One line of the editor. A new one has no saved text, and a removed one no text."""

    saved: str = ""
    text: str = ""

    @property
    def label(self) -> str:
        return self.text.strip() or self.saved


class Editor(Horizontal):
    """The list being edited, a line to type in, and what saving would do."""

    BINDINGS = [
        offered("ctrl+s", "app.save", "Save", "Show the diff, then write the draft"),
        offered("escape", "close", "Close", "Leave the editor and keep the draft"),
        offered("ctrl+r", "remove", "Remove", "Remove this entry, or bring it back"),
        Binding("enter", "add", "Add", tooltip="Start a new entry", priority=True),
        Binding("up", "move(-1)", "Pick", key_display="↑↓", tooltip="Pick the entry to type in"),
        Binding("down", "move(1)", show=False),
        offered("tab", "field(1)", "Next list", "Keywords, patterns, session categories"),
        Binding("shift+tab", "field(-1)", show=False),
    ]

    class Closed(Message):
        """The editor has been left. The draft stays."""

    def __init__(self, live: Live) -> None:
        super().__init__()
        self.display = False
        self.rows: RowList[ListItem] = RowList(id, header=False)
        self.rows.can_focus = False
        self.input = Field(placeholder="type a new one")
        self._live = live
        self._box = Vertical(self.rows, self.input, id="entries")
        self._effect = EditEffect(live)
        self._lesson: Lesson | None = None
        self._field = "keywords"
        self._entries = [ListItem()]
        self._rates: dict[str, float | None] = {}
        self._pause: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self._box
        yield self._effect

    @property
    def lesson(self) -> Lesson:
        assert self._lesson
        return self._lesson

    def open(self, lesson: Lesson, field: str = "keywords") -> None:
        self.display = True
        self._live.is_typing = True
        self._lesson = lesson
        self._field = field
        self._rates = {}
        self._effect.forget()
        self._load(typing="")
        self.screen.set_focus(self.input)

    def update(self) -> None:
        """Follow the file, which a save or another program may have changed."""
        old = self.lesson
        new = self._live.lesson(old.name)
        if new is None:
            self.action_close()
            return
        self._lesson = new
        file_differs = new.items(self._field) != old.items(self._field)
        draft_differs = self._items() != self._live.draft.items(new, self._field)
        if file_differs or draft_differs:
            self._load(typing=self._entries[self.rows.cursor].text)
        elif new is not old or self._effect.measurement is None:
            self._measure()

    def _load(self, typing: str) -> None:
        """List the draft's items. The cursor goes to `typing`, else to the line for a new one."""
        saved = self.lesson.items(self._field)
        items = self._live.draft.items(self.lesson, self._field)
        self._entries = [ListItem(item, item if item in items else "") for item in saved]
        self._entries += [ListItem(text=item) for item in items if item not in saved]
        self._entries.append(ListItem())
        set_title(self._box, f"{self._field.replace('_', ' ').capitalize()}: {self.lesson.stem}")
        self._show_entries()
        texts = [entry.text for entry in self._entries]
        self.rows.move_to(texts.index(typing) if typing and typing in texts else len(texts))
        self._type_in_current()
        self._measure()

    def _items(self) -> tuple[str, ...]:
        texts = (entry.text.strip() for entry in self._entries)
        return tuple(dict.fromkeys(text for text in texts if text))

    def _show_entries(self) -> None:
        self.rows.show(_COLUMNS, self._entries, self._cells)

    def _cells(self, entry: ListItem) -> list[Cell]:
        if not entry.label:
            return ["", Text("new…", QUIET), ""]
        rate = self._rates.get(entry.label)
        rate_cell = Text("" if rate is None else percent(rate), match_style(rate))
        text = entry.text.strip()
        if text == entry.saved:
            return ["", line(text), rate_cell]
        if not text:
            return [Text("−", BAD), line(entry.saved, f"{BAD} strike"), rate_cell]
        return [Text("~" if entry.saved else "+", GOOD), line(text, GOOD), rate_cell]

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

    def on_edit_effect_measured(self, event: EditEffect.Measured) -> None:
        rates = event.measurement.rates
        typed = self.input.value.strip()
        if self._rates and rates.keys() - self._rates.keys() <= {typed}:
            self.rows.refresh_current()  # Drawing one line keeps the keystroke quick.
        else:
            self.rows.refresh()
        self._rates = rates
        self.call_after_refresh(self._effect.measure_scenarios)

    def _take_input(self) -> None:
        entry = self._entries[self.rows.cursor]
        if self.display and self.input.value != self.input.validate_value(entry.text):
            entry.text = self.input.value
            self._changed()

    def _changed(self) -> None:
        saved = tuple(self.lesson.items(self._field))
        edit = ListEdit(self.lesson.name, self._field, saved, self._items())
        self._live.set_draft(self._live.draft.replacing(edit), measure=False)
        if self._entries[-1].text:
            self._entries.append(ListItem())
            self._show_entries()
        self._measure()
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_PAUSE_SECONDS, self._live.measure_draft)

    def _measure(self) -> None:
        listed = [entry.label for entry in self._entries if entry.label]
        self._effect.measure(EditedList(self.lesson.name, self._field, self._items(), listed))
        if self._live.saved is None:
            self.rows.refresh()  # No measurement will come and redraw them.

    def action_move(self, by: int) -> None:
        self.rows.action_move(by)
        self._type_in_current()

    def action_add(self) -> None:
        self.action_move(len(self._entries))

    def action_remove(self) -> None:
        entry = self._entries[self.rows.cursor]
        entry.text = "" if entry.text else entry.saved
        self._type_in_current()
        self._changed()

    def action_field(self, by: int) -> None:
        if fields := self.lesson.format.editable_lists:
            index = fields.index(self._field) + by
            self.open(self.lesson, fields[index % len(fields)])

    def action_close(self) -> None:
        self._take_input()
        self.display = False
        self._live.is_typing = False
        self.post_message(self.Closed())
