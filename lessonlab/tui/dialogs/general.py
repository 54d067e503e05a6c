"""General dialogs: for reading, asking and picking."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from rich.console import RenderableType
from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.tui.dialogs.base import CLOSE, Dialog
from lessonlab.tui.widgets.basic import Field, Pane, Shown
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import Cell, Column, plain

Item = TypeVar("Item")
STEERING = (
    Binding("down", "move(1)", show=False, priority=True),
    Binding("up", "move(-1)", show=False, priority=True),
    Binding("pagedown", "move(15)", show=False, priority=True),
    Binding("pageup", "move(-15)", show=False, priority=True),
)
"""Keys that move a list's cursor while a field has the focus."""


class Reader(Dialog[None]):
    """A text that scrolls."""

    BINDINGS = [Binding("q,question_mark", "close", show=False)]

    def __init__(self, title: str, text: RenderableType) -> None:
        super().__init__(title)
        self.pane = Pane()
        self.pane.show(text)

    def content(self) -> Iterable[Widget]:
        yield self.pane


class Choice(NamedTuple, Generic[Item]):
    key: str
    label: str
    answer: Item


class KeyQuestion(Dialog[Item]):
    """A question that one key answers."""

    def __init__(self, title: str, text: str, choices: Sequence[Choice[Item]]) -> None:
        super().__init__(title)
        self._text = Shown()
        self._text.show(plain(f"{text}\n"))
        self._choices = {choice.key: choice for choice in choices}
        self.add_class("small")

    def content(self) -> Iterable[Widget]:
        yield self._text

    def keys(self) -> Iterable[BindingType]:
        for choice in self._choices.values():
            yield Binding(choice.key, "", choice.label)
        yield CLOSE

    def commits_on(self, key: str) -> bool:
        return key in self._choices

    def on_key(self, event: events.Key) -> None:
        if choice := self._choices.get(event.key):
            event.stop()
            self.close(choice.answer)


class TextQuestion(Dialog[str]):
    """A question that one line of text answers."""

    BINDINGS = [Binding("enter", "accept", "Ok", priority=True)]

    def __init__(self, title: str, placeholder: str) -> None:
        super().__init__(title)
        self._field = Field(placeholder=placeholder)
        self.add_class("small")

    def content(self) -> Iterable[Widget]:
        yield self._field

    def action_accept(self) -> None:
        self.close(self._field.value.strip() or None)


class Picker(Dialog[Item]):
    """A list to pick one item from. Typing narrows it to those whose `words` fit."""

    BINDINGS = [Binding("enter", "accept", "Open", priority=True), *STEERING]

    def __init__(
        self,
        title: str,
        columns: Sequence[Column],
        items: Sequence[Item],
        cells: Callable[[Item], Sequence[Cell]],
        words: Callable[[Item], str] = str,
    ) -> None:
        super().__init__(title)
        self._columns = columns
        self._items = items
        self._cells = cells
        self._words = words
        self._empty = "There is none."
        self._filter = Field(placeholder="Type to filter")
        self.rows: RowList[Item] = RowList(id)

    def content(self) -> Iterable[Widget]:
        yield self._filter
        yield self.rows

    def on_mount(self) -> None:
        self._narrow()

    def on_input_changed(self) -> None:
        self._narrow()

    def fill(self, items: Sequence[Item], empty: str = "There is none.") -> None:
        self._items = items
        self._empty = empty
        if self.is_mounted:
            self._narrow()

    def _narrow(self) -> None:
        wanted = self._filter.value.lower().split()

        def fits(item: Item) -> bool:
            return all(word in self._words(item).lower() for word in wanted)

        items = list(filter(fits, self._items))
        self.rows.show(self._columns, items, self._cells, empty=self._empty, keep_cursor=False)

    def picked(self, item: Item) -> None:
        """Act on the item, just before the dialog closes. For subclasses."""

    def action_move(self, by: int) -> None:
        self.rows.action_move(by)

    def action_accept(self) -> None:
        item = self.rows.current
        if item is not None:
            self.picked(item)
        self.close(item)

    def on_row_list_chosen(self) -> None:
        self.action_accept()
