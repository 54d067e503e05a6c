"""Edits a lesson's lists, check, title and description. Each keystroke goes into the draft."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text
from textual import on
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
from lessonlab.lessons.sections import SectionRule
from lessonlab.scenarios.files import Scenario
from lessonlab.study.study import Study
from lessonlab.tui.dialogs.lesson import Archive
from lessonlab.tui.dialogs.scenario import AddCase
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog
from lessonlab.tui.tabs.edit_check import CheckEntries
from lessonlab.tui.tabs.edit_check_effect import CheckPane
from lessonlab.tui.tabs.edit_effect import EffectPane
from lessonlab.tui.tabs.edit_fields import Entry, ListEntries, TextEntry, TypedOffer
from lessonlab.tui.widgets.basic import Field, Shown, TextLines, set_title
from lessonlab.tui.widgets.keys import described, hidden, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.edit_effect import offer_figures
from lessonlab.views.elements import NOTE, QUIET, line

_OFFER_KEYS = ("F2", "F3", "F4")
_CURES = {"F5": "Fire on keywords only", "F6": "Try lessonlab's hook", "F7": "Archive the lesson"}
_PAUSE_SECONDS = 0.25
"""Slower work shares the processor with the next keystroke, so it waits for a pause this long."""
_AnyEntries = ListEntries | TextEntry | CheckEntries


class Editor(Horizontal):
    """The field being edited, a line to type in, and what saving would do."""

    BINDINGS = [
        offered("ctrl+s", "app.save", "Save", "Show the diff, then write the draft"),
        offered("escape", "close", "Close", "Leave the editor and keep the draft"),
        offered("tab", "field(1)", "Next", "Go to its check, other lists and texts"),
        offered("ctrl+n", "add_case", "Add case", "Add a scenario for this lesson"),
        offered("ctrl+r", "remove", "Remove", "Remove this entry, or bring it back"),
        Binding("shift+tab", "field(-1)", show=False),
        Binding("enter", "add", "Add", False, priority=True, tooltip="Start the next entry"),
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
        self._offer_lines = TextLines()
        self._box = Vertical(
            self.rows, self._whole_text, self._offer_lines, self.input, id="entries"
        )
        self._effect = EffectPane(live)
        self._check = CheckPane(live)
        self._open_entries: _AnyEntries | None = None
        self._offers: Sequence[TypedOffer] = ()
        self._rates: dict[str, float | None] = {}
        self._timer: Timer | None = None
        self._needs_replay = False
        self._measured: Study | None = None

    def compose(self) -> ComposeResult:
        yield self._box
        yield self._effect
        yield self._check

    @property
    def _entries(self) -> _AnyEntries:
        assert self._open_entries
        return self._open_entries

    @property
    def lesson(self) -> Lesson:
        return self._entries.lesson

    @property
    def _current(self) -> Entry:
        return self._entries.lines[self.rows.cursor]

    @property
    def _saved_study(self) -> Study | None:
        return self._live.saved.study if self._live.saved else None

    def keys(self) -> list[Binding]:
        return [key for key in described(self.BINDINGS) if self.check_action(key.action, ())]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Keep a section from the actions that need a lesson."""
        return action not in ("add_case", "archive") or not isinstance(self.lesson, SectionRule)

    def lead_with(self, case: Scenario | PreviewedCase | None) -> None:
        """Put a case above the others, until the editor is closed."""
        self._effect.first_case = case

    def open(self, lesson: Lesson, field: str | None = None) -> None:
        """Start editing a field, or the format's first if the lesson cannot have that one."""
        fields = _fields_of(lesson)
        field = field or self._deciding_field(lesson)
        self.display = True
        self._live.is_typing = True
        self._rates = {}
        self._effect.forget()
        self._check.forget()
        self._load(lesson, field if field in fields else fields[0], typing="")
        self.screen.set_focus(self.input)
        self.call_after_refresh(self._scroll_input)

    def _scroll_input(self) -> None:
        """Show as much of the line as fits. It had no width while the editor was hidden."""
        self.input.scroll_to(self.input.cursor_position + 1 - self.input.size.width, animate=False)

    def _deciding_field(self, lesson: Lesson) -> str:
        if self._live.draft.field_edit(lesson.name, "check") or not lesson.format.editable_fields:
            return "check"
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
        elif lesson is not entries.lesson or self._saved_study is not self._measured:
            entries.lesson = lesson
            self._measure()
        elif self._timer is None and self._effect.display and self._effect.shows_replay:
            self._effect.relevance.measure(lesson.name)

    # Showing

    def _load(self, lesson: Lesson, field: str, typing: str) -> None:
        """List the draft's lines. The cursor goes to `typing`, else to where one would start."""
        draft = self._live.draft
        is_check = field == "check"
        if is_check:
            self._open_entries = CheckEntries(lesson, draft)
        elif field in lesson.format.texts:
            self._open_entries = TextEntry(lesson, field, draft)
        else:
            self._open_entries = ListEntries(lesson, field, draft)
        self._check.display = is_check
        self._effect.display = not is_check
        self.rows.display = self._entries.whole_text() is None
        self._whole_text.display = not self.rows.display
        self.input.restrict = "^$" if self._entries.is_locked else None
        self._show_entries()
        texts = [entry.text for entry in self._entries.lines]
        start = 0 if is_check else len(texts)
        self.rows.move_to(texts.index(typing) if typing and typing in texts else start)
        self._type_in_current()
        self._show_offers()
        self._measure()

    def _field_after(self, by: int) -> str:
        fields = _fields_of(self.lesson)
        return fields[(fields.index(self._entries.field) + by) % len(fields)]

    def _show_title(self) -> None:
        field = self._entries.field
        following = self._entries.line_after(self.rows.cursor, 1) or self._field_after(1)
        title = f"{field.replace('_', ' ').capitalize()}: {self.lesson.stem}"
        hint = "" if following == field else f"tab: {following.replace('_', ' ')}"
        set_title(self._box, title, hint)

    def _show_entries(self) -> None:
        entries = self._entries
        self.rows.show(entries.COLUMNS, entries.lines, lambda own: entries.cells(own, self._rates))

    def _type_in_current(self) -> None:
        entry = self._current
        with self.input.prevent(Input.Changed):
            self.input.value = entry.text
        self.input.placeholder = self._entries.hint(entry)
        self.input.cursor_position = len(self.input.value)

    def _show_offers(self) -> None:
        self._offers = self._check.offers
        if self._entries.field == "keywords":
            typed = {entry.text.strip() for entry in self._entries.lines}
            new = (own for own in self._effect.relevance.offers if own.text not in typed)
            self._offers = [TypedOffer(own.text, f"{offer_figures(own)} right") for own in new]
        offers = dict(zip(_OFFER_KEYS, self._offers, strict=False))
        offers |= {key: TypedOffer(_CURES[key], "") for key in self._cures()}
        width = self._box.size.width
        self._offer_lines.show_texts([_offer_line(*pair, width) for pair in offers.items()])

    def _cures(self) -> list[str]:
        """Return the keys that can stop the lesson, if some of its injections have no keyword."""
        effect = self._effect.relevance.effect
        if not (self._measured and effect and effect.lesson and effect.lesson.after.injections):
            return []
        lists = (self._live.draft.items(self.lesson, field) for field in ("keywords", "patterns"))
        if any(lists) and not effect.lesson.after.by_overlap:
            return []
        return ["F5" if self._measured.has_own_hook else "F6", "F7"]

    # Measuring

    def _take_input(self) -> None:
        entry = self._current
        if self.display and self.input.value != self.input.validate_value(entry.text):
            entry.text = self.input.value
            if self._check.is_picking:
                self._check.pick(False)
            self._changed()

    def _changed(self) -> None:
        self._live.set_draft(self._entries.staged(self._live.draft), measure=False)
        if self._entries.keep_a_free_line():
            self._show_entries()
        self._needs_replay = True
        self._measure()

    def _measure(self) -> None:
        entries = self._entries
        self._measured = self._saved_study
        self._show_title()
        if self._whole_text.display:
            self._whole_text.show(entries.whole_text())
        if isinstance(entries, CheckEntries):
            self._check.measure(entries.lesson, entries.value, entries.command_typed(self._current))
        else:
            self._effect.measure(entries.edited())
        if self._live.saved is None or self._check.display:
            self.rows.refresh_current()  # No rate will come and redraw it.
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

    def on_resize(self) -> None:
        if self._open_entries:
            self._show_offers()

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

    @on(EffectPane.RelevanceChanged)
    @on(CheckPane.Measured)
    def _got_offers(self) -> None:
        self._show_offers()

    # Keys

    def action_move(self, by: int) -> None:
        """Move the cursor, which goes on from a check's last line to its examples."""
        check = self._check
        is_last = self._entries.is_locked or self._current is self._entries.lines[-1]
        if check.is_picking and check.rows.cursor + by >= 0:
            check.rows.action_move(by)
        elif check.is_picking or (is_last and by > 0 and check.rows.items):
            check.pick(not check.is_picking)
        else:
            self.rows.action_move(by)
            self._type_in_current()
            if check.display:  # Each line has its own completions.
                self._measure()

    def action_add(self) -> None:
        if self._check.is_picking:
            self._check.rows.action_choose()
        else:
            self.action_move(self._entries.next_line(self.rows.cursor) - self.rows.cursor)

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
        if self._entries.line_after(self.rows.cursor, by):
            self._check.pick(False)
            self.action_move(by)
        else:
            self.open(self.lesson, self._field_after(by))

    def action_add_case(self) -> None:
        case = self._effect.first_case
        self.post_message(OpenDialog(partial(AddCase, self._live, self.lesson, case)))

    def action_keywords_only(self) -> None:
        if "F5" in self._cures():
            self._live.set_draft(self._live.draft.plus([Repair(self.lesson.name, KEYWORDS_ONLY)]))
            self._measure()

    def action_archive(self) -> None:
        archive = partial(Archive, self._live, [self.lesson.name])
        self.post_message(OpenDialog(archive, lambda _: self.action_close()))

    def action_close(self) -> None:
        self._take_input()
        self.lead_with(None)
        self._effect.forget()
        self._check.forget()
        self.display = False
        self._live.is_typing = False
        self.post_message(self.Closed())


def _fields_of(lesson: Lesson) -> list[str]:
    """Return the fields in the order of Tab. Any rule can have a check, which comes second."""
    fields = list(lesson.format.editable_fields)
    fields.insert(1, "check")
    return fields


def _offer_line(key: str, offer: TypedOffer, width: int) -> Text:
    """Show an offer on one line, on which its text gives way to its figure."""
    text = line("").append(f"{key} ", f"bold {NOTE}").append_text(line(offer.text))
    text.truncate(max(width - len(offer.figure) - 1, 1), overflow="ellipsis", pad=True)
    return text.append(f" {offer.figure}", QUIET)
