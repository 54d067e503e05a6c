"""Edits a lesson's lists, title and description. Each keystroke goes into the draft."""

from collections.abc import Sequence
from functools import partial

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input

from lessonlab.advice.client_effect import ClientEffect
from lessonlab.advice.edit.cases import PreviewedCase
from lessonlab.changes.draft import Repair
from lessonlab.changes.frontmatter import KEYWORDS_ONLY
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.scenarios.files import Scenario
from lessonlab.text import percent
from lessonlab.tui.dialogs.lesson import Archive
from lessonlab.tui.dialogs.scenario import AddCase
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog, Tell
from lessonlab.tui.tabs.edit_effect import EffectPane
from lessonlab.tui.tabs.edit_fields import Entries, Entry, Offer, TextEntry, entries_of
from lessonlab.tui.widgets.basic import Field, Shown, set_title
from lessonlab.tui.widgets.keys import hidden, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import BAD, GOOD, NOTE, QUIET, Cell, Column, line, plain
from lessonlab.views.lessons import match_style

_COLUMNS = (
    Column(width=1),
    Column("Text", flexible=True, width=20),
    Column("Rate", align="right", width=4),
)
_OFFER_KEYS = ("F2", "F3", "F4")
_KEYWORDS_ONLY = ("F5", "Fire on keywords only", "")
_OWN_HOOK = ("F6", "Try lessonlab's hook", "")
_ARCHIVE = ("F7", "Archive the lesson", "")
_PAUSE_SECONDS = 0.25
"""Slower work shares the processor with the next keystroke, so it waits for a pause this long."""


class Editor(Horizontal):
    """The field being edited, a line to type in, and what saving would do."""

    DEFAULT_CSS = """
    Editor #whole-text { height: 1fr; }
    Editor #offers { height: auto; }
    """
    BINDINGS = [
        offered("ctrl+s", "app.save", "Save", "Show the diff, then write the draft"),
        offered("escape", "close", "Close", "Leave the editor and keep the draft"),
        offered("tab", "field(1)", "Next field", "Go to its check, other lists and texts"),
        offered("ctrl+n", "add_case", "Add case", "Add a scenario for this lesson"),
        offered("ctrl+r", "remove", "Remove", "Remove this entry, or bring it back"),
        Binding("shift+tab", "field(-1)", show=False),
        Binding("enter", "add", "Add", tooltip="Start a new entry", priority=True),
        Binding("up", "move(-1)", "Pick", key_display="↑↓", tooltip="Pick the entry to type in"),
        Binding("down", "move(1)", show=False),
        hidden(
            "f2", "take(0)", "Take an offer", "Add the first keyword on offer; F3 and F4 the next"
        ),
        Binding("f3", "take(1)", show=False),
        Binding("f4", "take(2)", show=False),
        hidden("f5", "keywords_only", "Keywords only", "Stop it firing by shared words or name"),
        hidden("f6", "app.hook", "Our hook", "See what lessonlab's own hook would do"),
        hidden("f7", "archive", "Archive", "Archive this lesson"),
    ]

    class Closed(Message):
        """The editor has been left. The draft stays."""

    def __init__(self, live: Live) -> None:
        super().__init__()
        self.display = False
        self.rows: RowList[Entry] = RowList(id, header=False)
        self.rows.can_focus = False
        self.input = Field()
        self._live = live
        self._whole_text = Shown(id="whole-text")
        self._offer_lines = Shown(id="offers")
        self._box = Vertical(
            self.rows, self._whole_text, self._offer_lines, self.input, id="entries"
        )
        self._effect = EffectPane(live)
        self._open_entries: Entries | None = None
        self._offers: Sequence[Offer] = ()
        self._rates: dict[str, float | None] = {}
        self._timer: Timer | None = None
        self._needs_replay = False

    def compose(self) -> ComposeResult:
        yield self._box
        yield self._effect

    @property
    def _entries(self) -> Entries:
        assert self._open_entries
        return self._open_entries

    @property
    def lesson(self) -> Lesson:
        return self._entries.lesson

    @property
    def _current(self) -> Entry:
        return self._entries.lines[self.rows.cursor]

    def lead_with(self, case: Scenario | PreviewedCase | None) -> None:
        """Put a case above the others, until the editor is closed."""
        self._effect.first_case = case

    def open(self, lesson: Lesson, field: str | None = None) -> None:
        """Start editing a field, or the format's first if the lesson cannot have that one."""
        fields = lesson.format.editable_fields
        field = field or self._deciding_field(lesson)
        self.display = True
        self._live.is_typing = True
        self._rates = {}
        self._effect.forget()
        self._load(lesson, field if field in fields else fields[0], typing="")
        self.screen.set_focus(self.input)

    def _deciding_field(self, lesson: Lesson) -> str:
        client = ClientEffect.of(self._live.workbench.saved, lesson.name)
        return client.field if client and not lesson.keywords else "keywords"

    def update(self) -> None:
        """Follow the file, which a save or another program may have changed, and the replay."""
        entries = self._entries
        lesson = self._live.lesson(entries.lesson.name)
        if lesson is None:
            self.action_close()
            return
        if entries.is_outdated(lesson, self._live.draft):
            self._load(lesson, entries.field, typing=self._current.text)
        elif lesson is not entries.lesson or self._effect.is_outdated:
            entries.lesson = lesson
            self._measure()
        elif self._timer is None and self._effect.shows_replay:
            self._effect.relevance.measure(lesson.name)

    # Showing

    def _load(self, lesson: Lesson, field: str, typing: str) -> None:
        """List the draft's lines. The cursor goes to `typing`, else to the last."""
        self._open_entries = entries_of(lesson, field, self._live.draft)
        is_text = isinstance(self._entries, TextEntry)
        self.rows.display = not is_text
        self._whole_text.display = is_text
        set_title(self._box, f"{field.replace('_', ' ').capitalize()}: {lesson.stem}")
        self._show_entries()
        texts = [entry.text for entry in self._entries.lines]
        self.rows.move_to(texts.index(typing) if typing and typing in texts else len(texts))
        self._type_in_current()
        self._show_offers()
        self._measure()

    def _show_entries(self) -> None:
        self.rows.show(_COLUMNS, self._entries.lines, self._cells)

    def _cells(self, entry: Entry) -> list[Cell]:
        if not entry.label:
            return ["", Text("new…", QUIET), ""]
        rate_cell = Text()
        if entry.label in self._rates:
            rate = self._rates[entry.label]
            rate_cell = Text(percent(rate), match_style(rate))
        text = entry.text.strip()
        if text == entry.saved:
            return ["", line(text), rate_cell]
        if not text:
            return [Text("−", BAD), line(entry.saved, f"{BAD} strike"), rate_cell]
        return [Text("~" if entry.saved else "+", GOOD), line(text, GOOD), rate_cell]

    def _type_in_current(self) -> None:
        entry = self._current
        with self.input.prevent(Input.Changed):
            self.input.value = entry.text
        self.input.placeholder = "removed; ^r brings it back" if entry.saved else "type a new one"
        self.input.cursor_position = len(self.input.value)

    def _show_offers(self) -> None:
        """List the keywords on offer, and the other cures if no keyword can stop the lesson."""
        self._offers = self._entries.offers(self._current, self._effect.relevance.offers)
        rows = [(key, *offer) for key, offer in zip(_OFFER_KEYS, self._offers, strict=False)]
        effect = self._effect.relevance.effect
        if effect and effect.lesson and effect.lesson.after.injections:
            lesson = self._live.workbench.current.library[self.lesson.name]
            if effect.lesson.after.by_overlap or not (lesson.keywords or lesson.items("patterns")):
                rows += [_KEYWORDS_ONLY if self._has_own_hook else _OWN_HOOK, _ARCHIVE]
        grid = Table.grid(padding=(0, 1), expand=True)
        grid.add_column(style=f"bold {NOTE}")
        grid.add_column(ratio=1)
        grid.add_column(justify="right", style=QUIET)
        for row in rows:
            grid.add_row(*map(line, row))
        self._offer_lines.display = bool(rows)
        self._offer_lines.show(grid)

    @property
    def _has_own_hook(self) -> bool:
        return self._live.saved is not None and OWN_HOOK.name in self._live.saved.study.runtimes

    # Measuring

    def _take_input(self) -> None:
        entry = self._current
        if self.display and self.input.value != self.input.validate_value(entry.text):
            entry.text = self.input.value
            self._changed()

    def _changed(self) -> None:
        self._live.set_draft(self._entries.staged(self._live.draft), measure=False)
        if self._entries.keep_a_free_line():
            self._show_entries()
        self._needs_replay = True
        self._measure()

    def _measure(self) -> None:
        if self._whole_text.display:
            entry = self._current
            self._whole_text.show(plain(entry.text, "" if entry.text == entry.saved else GOOD))
        self._effect.measure(self._entries.edited())
        if self._live.saved is None:
            self.rows.refresh()  # No measurement will come and redraw them.
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_PAUSE_SECONDS, self._paused)

    def _paused(self) -> None:
        self._timer = None
        if self._needs_replay:
            self._needs_replay = False
            self._live.measure_draft()
        elif self.display:
            self.update()

    # Messages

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

    def on_effect_pane_measured(self, event: EffectPane.Measured) -> None:
        rates = event.measurement.rates
        typed = self.input.value.strip()
        if self._rates and rates.keys() - self._rates.keys() <= {typed}:
            self.rows.refresh_current()  # Drawing one line keeps the keystroke quick.
        else:
            self.rows.refresh()
        self._rates = rates
        self.call_after_refresh(self._effect.measure_scenarios)

    def on_effect_pane_relevance_changed(self) -> None:
        self._show_offers()

    # Keys

    def action_move(self, by: int) -> None:
        self.rows.action_move(by)
        self._type_in_current()

    def action_add(self) -> None:
        self.action_move(len(self._entries.lines))

    def action_remove(self) -> None:
        entry = self._current
        entry.text = "" if entry.text else entry.saved
        self._type_in_current()
        self._changed()

    def action_take(self, number: int) -> None:
        if number < len(self._offers):
            cursor = self._entries.take(self._offers[number].text, self.rows.cursor)
            self._show_entries()
            self.rows.move_to(cursor)
            self._type_in_current()
            self._changed()
            self._show_offers()

    def action_field(self, by: int) -> None:
        fields = self.lesson.format.editable_fields
        index = fields.index(self._entries.field) + by
        self.open(self.lesson, fields[index % len(fields)])

    def action_add_case(self) -> None:
        case = self._effect.first_case
        self.post_message(OpenDialog(partial(AddCase, self._live, self.lesson, case)))

    def action_keywords_only(self) -> None:
        if self._has_own_hook:
            self._live.set_draft(self._live.draft.plus([Repair(self.lesson.name, KEYWORDS_ONLY)]))
            self._measure()
        else:
            self.post_message(Tell("Only lessonlab's hook reads keywords_only. F6 shows it."))

    def action_archive(self) -> None:
        archive = partial(Archive, self._live, [self.lesson.name])
        self.post_message(OpenDialog(archive, lambda _: self.action_close()))

    def action_close(self) -> None:
        self._take_input()
        self.lead_with(None)
        self._effect.forget()
        self.display = False
        self._live.is_typing = False
        self.post_message(self.Closed())
