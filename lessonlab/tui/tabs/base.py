"""What the tabs have in common."""

from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widget import Widget

from lessonlab.tui.dialogs.base import Dialog
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog, Tell
from lessonlab.tui.widgets.keys import described

Answer = TypeVar("Answer")
STILL_READING = "Reading past sessions…"
WORKING = "Working… Esc cancels."


class Tab(Vertical):
    """One of the app's pages. It is redrawn only while in view."""

    TITLE: ClassVar[str]
    TERMS: ClassVar[Mapping[str, str]]
    """Its signs and headings, as the help page explains them."""

    def __init__(self, live: Live) -> None:
        super().__init__()
        self.live = live

    def update(self) -> None:
        """Show the newest figures."""
        raise NotImplementedError

    def main_widget(self) -> Widget:
        """Return the one that gets the focus."""
        raise NotImplementedError

    def keys(self) -> Iterable[BindingType]:
        """Return the keys that the footer and the help page offer."""
        return self.BINDINGS

    def usable(self, keys: Iterable[BindingType]) -> list[Binding]:
        """Leave out the keys that have nothing to act on."""
        return [key for key in described(keys) if self.check_action(key.action, ())]

    def commands(self) -> list[Binding]:
        """Return the keys that the palette offers besides the app's own."""
        keys = [] if self.live.is_typing else self.usable(self.BINDINGS)
        return [key for key in keys if not key.action.startswith("app.")]

    def tell(self, text: str) -> None:
        self.post_message(Tell(text))

    def open_dialog(
        self, build: Callable[[], Dialog[Answer]], then: Callable[[Answer], object] | None = None
    ) -> None:
        self.post_message(OpenDialog(build, then))
