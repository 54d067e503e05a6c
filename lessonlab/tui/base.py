"""What the tabs and the dialogs have in common."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from lessonlab.tui.widgets.basic import KeyBar, set_title

if TYPE_CHECKING:
    from lessonlab.tui.app import LessonLab
    from lessonlab.tui.live import Live

Answer = TypeVar("Answer")


class Tab(Vertical):
    """It is redrawn only while in view."""

    @property
    def lab(self) -> "LessonLab":
        return cast("LessonLab", self.app)

    @property
    def live(self) -> "Live":
        return self.lab.live

    def update(self) -> None:
        """Show the newest figures."""
        raise NotImplementedError

    def main_widget(self) -> Widget:
        raise NotImplementedError

    def keys(self) -> Iterable[BindingType]:
        return self.BINDINGS


class Dialog(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close")]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.frame, self.key_bar = Vertical(classes="frame"), KeyBar()
        self._title, self._progress = title, ""
        set_title(self.frame, title)

    def show_progress(self, text: str) -> None:
        if text != self._progress:
            self._progress = text
            set_title(self.frame, self._title, text)

    @property
    def lab(self) -> "LessonLab":
        return cast("LessonLab", self.app)

    @property
    def holds_typed_text(self) -> bool:
        return False

    def content(self) -> Iterable[Widget]:
        raise NotImplementedError

    def keys(self) -> Iterable[BindingType]:
        return [*vars(type(self)).get("BINDINGS", []), *Dialog.BINDINGS]

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.content()
            self.key_bar.show(self.keys())
            yield self.key_bar

    def action_close(self) -> None:
        self.close(None)

    def close(self, answer: Answer | None) -> None:
        if self.is_active:  # A second key can arrive before the first has closed it.
            self.dismiss(answer)
