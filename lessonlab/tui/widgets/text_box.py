"""A text area for users' text."""

from textual.widgets import TextArea

from lessonlab.text import printable


class TextBox(TextArea):
    """A text area that cannot hold a control character."""

    def __init__(self, text: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(
            printable(text),
            id=id,
            compact=True,
            placeholder=placeholder,
            highlight_cursor_line=False,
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
