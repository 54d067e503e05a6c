"""General dialogs: reading, picking, asking, and confirming a change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from rich.console import RenderableType
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input, Label

from lessonlab.changes.change import Change
from lessonlab.errors import LabError
from lessonlab.tui.base import Dialog
from lessonlab.tui.widgets.basic import Field, Pane, Shown
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.changes import change_view
from lessonlab.views.elements import BAD, Cell, plain, sections

Item = TypeVar("Item")


def labelled(label: str, widget: Widget) -> Widget:
    return Horizontal(Label(label, markup=False), widget, classes="labelled")


class Reader(Dialog[None]):
    BINDINGS = [Binding("q,question_mark", "close", show=False)]

    def __init__(self, title: str, text: RenderableType) -> None:
        super().__init__(title)
        self.pane = Pane()
        self.pane.show(text)

    def content(self) -> Iterable[Widget]:
        yield self.pane


class Question(Dialog[str]):
    """Answers with the key that was pressed."""

    def __init__(self, title: str, text: str, answers: Mapping[str, str]) -> None:
        super().__init__(title)
        self._text, self._answers = text, answers
        self.add_class("small")

    def content(self) -> Iterable[Widget]:
        yield (body := Shown())
        body.show(plain(self._text + "\n"))

    def keys(self) -> Iterable[BindingType]:
        return [
            *(Binding(key, "", label) for key, label in self._answers.items()),
            *Dialog.BINDINGS,
        ]

    def on_key(self, event: events.Key) -> None:
        if event.key in self._answers:
            event.stop()
            self.close(event.key)


class Prompt(Dialog[str]):
    BINDINGS = [Binding("enter", "accept", "OK", priority=True)]

    def __init__(self, title: str, placeholder: str) -> None:
        super().__init__(title)
        self._field = Field(placeholder=placeholder)
        self.add_class("small")

    def content(self) -> Iterable[Widget]:
        yield self._field

    def action_accept(self) -> None:
        self.close(self._field.value.strip() or None)


class Picker(Dialog[Item], Generic[Item]):
    """Typing narrows the list."""

    BINDINGS = [
        Binding("enter", "accept", "Open", priority=True),
        Binding("down", "move(1)", show=False, priority=True),
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("pagedown", "move(15)", show=False, priority=True),
        Binding("pageup", "move(-15)", show=False, priority=True),
    ]

    def __init__(
        self,
        title: str,
        columns: Sequence[str],
        items: Sequence[Item],
        cells: Callable[[Item], Sequence[Cell]],
        words: Callable[[Item], str] = str,
    ) -> None:
        super().__init__(title)
        self._columns, self._items, self._cells, self._words = columns, items, cells, words
        self.rows: RowList[Item] = RowList(id)

    def content(self) -> Iterable[Widget]:
        yield Field(placeholder="Type to filter")
        yield self.rows

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def _narrow(self, query: str) -> None:
        wanted = query.lower().split()
        items = [i for i in self._items if all(word in self._words(i).lower() for word in wanted)]
        self.rows.show(self._columns, items, self._cells, empty="There is none.", keep_cursor=False)

    def action_move(self, by: int) -> None:
        self.rows.action_move(by)

    def action_accept(self) -> None:
        self.close(self.rows.current)

    def on_row_list_chosen(self) -> None:
        self.action_accept()


class Confirm(Dialog[Change]):
    """Shows a change's diff, and writes exactly that on confirmation.

    `plan` is told whether the option is on, and is asked again whenever a field changes.
    """

    BINDINGS = [
        Binding("ctrl+s", "confirm", priority=True),
        Binding("y", "confirm"),
        Binding("ctrl+o", "option", priority=True),
    ]

    def __init__(
        self,
        title: str,
        plan: Callable[[bool], Change],
        *,
        fields: Mapping[str, Widget] | None = None,
        intro: RenderableType | None = None,
        option: str | None = None,
        write: Callable[[Change], object] | None = None,
        start_in_fields: bool = False,
    ) -> None:
        super().__init__(title)
        self._plan, self._fields, self._intro, self._write = plan, fields or {}, intro, write
        self._option, self._option_on, self._start_in_fields = option, False, start_in_fields
        self._change: Change | None = None
        self._pause: Timer | None = None
        self.pane = Pane()

    def content(self) -> Iterable[Widget]:
        yield from (labelled(label, widget) for label, widget in self._fields.items())
        yield self.pane

    def keys(self) -> Iterable[BindingType]:
        yield Binding("ctrl+s", "", "Write", key_display="^s" if self._start_in_fields else "y/^s")
        if self._fields:
            yield Binding("tab", "", "Next field")
        if self._option:
            yield Binding("ctrl+o", "", self._option)
        yield Binding("escape", "", "Cancel")

    def on_mount(self) -> None:
        self._replan()
        self._first_values = self._values()
        self.set_focus(next(iter(self._fields.values())) if self._start_in_fields else self.pane)

    def _values(self) -> list[object]:
        return [getattr(widget, "value", None) for widget in self._fields.values()]

    def on_input_changed(self) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(0.15, self._replan)

    on_text_area_changed = on_input_changed

    def on_input_submitted(self) -> None:
        self.focus_next()

    def _replan(self, problem: str | None = None) -> None:
        self._pause = None
        try:
            self._change = self._plan(self._option_on)
            body = change_view(self._change, self.lab.live.workbench.workspace)
            outcome = None if self._change.edits else plain("No file would change.")
        except (LabError, OSError) as error:
            self._change, body, outcome = None, plain(str(error), BAD), None
        self.pane.show(
            sections(plain(problem, BAD) if problem else None, self._intro, body, outcome)
        )

    def action_option(self) -> None:
        self._option_on = bool(self._option) and not self._option_on
        self._replan()

    def action_confirm(self) -> None:
        if not self.is_active:
            return
        shown, typed_ahead = self._change, self._pause is not None
        self._replan()
        if self._change is None:
            return
        if not typed_ahead and (shown is None or shown.edits != self._change.edits):
            self._replan("The files have changed. This is the new diff.")
            return
        try:
            (self._write or self.lab.live.commit)(self._change)
        except LabError as error:
            self._replan(str(error))
            return
        self.close(self._change)

    @property
    def holds_typed_text(self) -> bool:
        return self._values() != self._first_values

    def action_close(self) -> None:
        if not self.holds_typed_text:
            self.close(None)
        else:
            question = Question(
                "Discard what you typed?", "It has not been written.", {"d": "Discard"}
            )
            self.app.push_screen(question, self._discard)

    def _discard(self, key: str | None) -> None:
        if key:
            self.call_later(self.close, None)
