"""Small widgets that the tabs and dialogs share."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Label, Static, TextArea

from lessonlab.text import one_line, printable


def set_title(widget: Widget, title: str, subtitle: str = "") -> None:
    """Title a box. A plain string would be read as markup."""
    titles = [Content(printable(one_line(text))) for text in (title, subtitle)]
    if [widget.border_title or "", widget.border_subtitle or ""] != [own.markup for own in titles]:
        widget.border_title, widget.border_subtitle = titles  # This repaints the whole box.


class Shown(Static):
    """Shows Rich renderables, and never markup."""

    def show(self, content: RenderableType | None, *, layout: bool = True) -> None:
        self.update(Group() if content is None else Group(content), layout=layout)


class TextLines(Shown):
    """Shows texts that a keystroke may change. Only a new height lays the screen out again."""

    texts: Sequence[Text] = ()

    def show_texts(self, texts: Sequence[Text]) -> None:
        if texts != self.texts:
            self.texts = texts
            width = max(self.size.width, 1)
            height = sum(len(text.wrap(self.app.console, width)) for text in texts)
            self.show(Group(*texts), layout=height != self.size.height)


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

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(printable(value), placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    @property
    def content_width(self) -> int:
        """The text's width, rounded up because each change lays out the whole screen again."""
        return (super().content_width // 32 + 1) * 32

    def validate_value(self, value: str) -> str:
        return printable(value).replace("\n", " ")


class TextBox(TextArea):
    """A text area that cannot hold a control character."""

    def __init__(self, text: str = "", placeholder: str = "") -> None:
        super().__init__(
            printable(text), compact=True, placeholder=placeholder, highlight_cursor_line=False
        )
        self._given = text
        self.cursor_blink = False

    @property
    def value(self) -> str:
        """The text. If it was not edited, it is as it was given, control characters and all."""
        return self._given if self.text == printable(self._given) else self.text

    def on_text_area_changed(self) -> None:
        if (safe := printable(self.text)) != self.text:
            self.text = safe


class Filter(Field):
    """A list's filter, hidden until `/`. Enter keeps it and Esc clears it."""

    BINDINGS = [
        Binding("escape", "leave(True)", show=False),
        Binding("enter,down", "leave(False)", show=False),
    ]

    def __init__(self, placeholder: str, target: Widget) -> None:
        super().__init__(placeholder=placeholder)
        self._target = target

    def open(self) -> None:
        self.add_class("in-use")
        self.screen.set_focus(self)

    def action_leave(self, clear: bool) -> None:
        if clear:
            self.value = ""
        self.screen.set_focus(self._target)
        self.set_class(bool(self.value), "in-use")


def labelled(label: str, widget: Widget) -> Widget:
    """Make one line of a form."""
    return Horizontal(Label(label, markup=False), widget, classes="labelled")


class Choices(Static):
    """A one-line row of tabs."""

    @dataclass
    class Picked(Message):
        index: int

    def __init__(self, labels: Sequence[str], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._labels = labels
        self.index = 0

    def render(self) -> Text:
        text = Text()
        for index, label in enumerate(self._labels):
            text.append(f" {label} ", "bold reverse" if index == self.index else "")
        return text

    def relabel(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self.refresh()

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
