"""Key bindings as people read them, and the footer that offers them."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.keys import format_key
from textual.timer import Timer
from textual.widgets import Static

from lessonlab.text import printable

_LEAST_SECONDS = 2
_CHARACTERS_READ_A_SECOND = 30


def offered(key: str, action: str, name: str, explanation: str) -> Binding:
    """Make a binding for the footer, the help page and the palette."""
    return Binding(key, action, name, tooltip=explanation)


def hidden(key: str, action: str, name: str, explanation: str) -> Binding:
    """Make a binding for the help page and the palette only."""
    return Binding(key, action, name, show=False, tooltip=explanation)


def described(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.description]


def _first_key(binding: Binding) -> str:
    return binding.key.split(",")[0]


def key_name(binding: Binding) -> str:
    key = _first_key(binding)
    name = key if key == "enter" else format_key(key)  # Textual's ⏎ is easily missed.
    return binding.key_display or name.replace("ctrl+", "^")


class _Button(NamedTuple):
    key: str
    text: Text


class KeyBar(Static):
    """The footer: as many keys as fit, each of which can be clicked."""

    def __init__(self) -> None:
        super().__init__()
        self._message: Text | None = None
        self._expiry: Timer | None = None
        self._keys: list[Binding] = []

    def tell(self, message: str) -> None:
        """Put a message in the keys' place, for as long as it takes to read."""
        if self._expiry:
            self._expiry.stop()
        self._set_message(Text(printable(f" {message}"), "bold"))
        seconds = _LEAST_SECONDS + len(message) / _CHARACTERS_READ_A_SECOND
        self._expiry = self.set_timer(seconds, self._set_message)

    def _set_message(self, message: Text | None = None) -> None:
        self._message = message
        self.set_class(message is not None, "telling")
        self.refresh(layout=True)

    def show(self, bindings: Iterable[BindingType]) -> None:
        self._keys = [binding for binding in described(bindings) if binding.show]
        self.refresh()

    def _buttons(self) -> list[_Button]:
        buttons = []
        room = self.size.width
        for binding in self._keys:
            key = Text(f" {key_name(binding)}", Style(bold=True, color="cyan"))
            name = binding.description[0].lower() + binding.description[1:]
            text = Text.assemble(key, f" {name} ")
            room -= text.cell_len
            if room < 0:
                break
            buttons.append(_Button(_first_key(binding), text))
        return buttons

    def render(self) -> Text:
        return self._message or Text.assemble(*(button.text for button in self._buttons()))

    def on_click(self, event: events.Click) -> None:
        if self._message:
            return
        end = 0
        for button in self._buttons():
            end += button.text.cell_len
            if event.x < end:
                self.app.simulate_key(button.key)
                return
