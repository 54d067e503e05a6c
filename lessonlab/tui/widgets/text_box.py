"""A text area for users' text. It is a module of its own because it is slow to import."""

from textual.widgets import TextArea

from lessonlab.text import printable


class TextBox(TextArea):
    def __init__(self, text: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(
            printable(text),
            id=id,
            compact=True,
            placeholder=placeholder,
            highlight_cursor_line=False,
        )
        self._given, self.cursor_blink = text, False

    @property
    def value(self) -> str:
        """Text that was not edited comes back as it was given, control characters and all."""
        return self._given if self.text == printable(self._given) else self.text

    def on_text_area_changed(self) -> None:
        if (safe := printable(self.text)) != self.text:
            self.text = safe
