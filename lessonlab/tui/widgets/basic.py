"""Small widgets that the tabs and dialogs share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from rich.console import Group, RenderableType
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input, Static

from lessonlab.text import one_line, printable


def set_title(widget: Widget, title: str, subtitle: str = "") -> None:
    """A plain string would be read as markup."""
    widget.border_title = Content(printable(one_line(title)))
    widget.border_subtitle = Content(printable(one_line(subtitle)))


class Shown(Static):
    """Shows Rich renderables, and never markup."""

    def show(self, content: RenderableType | None, *, layout: bool = True) -> None:
        self.update(Group() if content is None else Group(content), layout=layout)


class Pane(VerticalScroll):
    """A titled box that scrolls."""

    BINDINGS = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
    ]

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        self._body = Shown()
        super().__init__(self._body, id=id)
        set_title(self, title)

    def show(self, content: RenderableType | None) -> None:
        self._body.show(content)


class Field(Input):
    """An input that cannot hold a control character."""

    def __init__(self, value: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(printable(value), placeholder, id=id, compact=True, select_on_focus=False)
        self.cursor_blink = False

    @property
    def content_width(self) -> int:
        """Rounded up, because each change of it lays out the whole screen again."""
        return (super().content_width // 32 + 1) * 32

    def validate_value(self, value: str) -> str:
        return printable(value).replace("\n", " ")


class Filter(Field):
    """Hidden until `/`. Enter keeps the filter and Esc clears it; both go back to the list."""

    BINDINGS = [
        Binding("escape", "leave(True)", show=False),
        Binding("enter,down", "leave(False)", show=False),
    ]

    def __init__(self, placeholder: str, target: Widget) -> None:
        super().__init__(placeholder=placeholder)
        self._target, self.display = target, False

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def action_leave(self, clear: bool) -> None:
        self.value = "" if clear else self.value
        self.screen.set_focus(self._target)
        self.display = bool(self.value)


class Choices(Static):
    """A one-line row of tabs."""

    @dataclass
    class Picked(Message):
        index: int

    def __init__(self, labels: Sequence[str], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._labels, self.index = labels, 0

    def render(self) -> Text:
        styles = ("bold reverse" if n == self.index else "" for n in range(len(self._labels)))
        return Text.assemble(
            *((f" {label} ", s) for label, s in zip(self._labels, styles, strict=True))
        )

    def pick(self, index: int) -> None:
        self.index = index % len(self._labels)
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        end = 0
        for index, label in enumerate(self._labels):
            end += len(label) + 2
            if event.x < end:
                self.post_message(self.Picked(index))
                return


def described(bindings: Iterable[BindingType]) -> list[Binding]:
    return [b for b in bindings if isinstance(b, Binding) and b.description]


def key_name(binding: Binding) -> str:
    first = binding.key.split(",")[0]
    names = {"question_mark": "?", "slash": "/", "escape": "esc", "left": "←", "right": "→"}
    return binding.key_display or names.get(first, first.replace("ctrl+", "^"))


class KeyBar(Static):
    """The footer: as many keys as fit, each of which can be clicked."""

    def __init__(self) -> None:
        super().__init__()
        self._message: Text | None = None
        self._expiry: Timer | None = None
        self._keys: list[Binding] = []

    def tell(self, message: str | None) -> None:
        """A message takes the keys' place for a few seconds."""
        if self._expiry:
            self._expiry.stop()
        self._message = Text(printable(f" {message}"), "bold") if message else None
        self._expiry = (
            self.set_timer(2 + len(message) / 30, partial(self.tell, None)) if message else None
        )
        self.set_class(bool(message), "telling")
        self.refresh(layout=True)

    def show(self, bindings: Iterable[BindingType]) -> None:
        self._keys = [binding for binding in described(bindings) if binding.show]
        self.refresh()

    def _entries(self) -> list[tuple[Binding, Text]]:
        entries, room = [], self.size.width
        for binding in self._keys:
            key = Text(f" {key_name(binding)}", Style(bold=True, color="cyan"))
            text = Text.assemble(key, f" {binding.description.lower().replace('soul', 'SOUL')} ")
            if (room := room - text.cell_len) >= 0:
                entries.append((binding, text))
        return entries

    def render(self) -> Text:
        return self._message or Text.assemble(*(text for _, text in self._entries()))

    def on_click(self, event: events.Click) -> None:
        end = 0
        for binding, text in () if self._message else self._entries():
            end += text.cell_len
            if event.x < end:
                self.app.simulate_key(binding.key.split(",")[0])
                return
