"""What the dialogs have in common."""

from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.screen import ModalScreen
from textual.widget import Widget

from lessonlab.tui.jobs import Lane
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Pane, set_title
from lessonlab.tui.widgets.keys import KeyBar
from lessonlab.views.elements import BAD, plain

Answer = TypeVar("Answer")
Result = TypeVar("Result")
CLOSE = Binding("escape", "close", "Close")


class Dialog(ModalScreen[Answer | None]):
    """A titled frame with its own footer. Its answer is None if it is closed with Esc."""

    BINDINGS: ClassVar[list[BindingType]] = [CLOSE, Binding("ctrl+c", "copy_or_quit", show=False)]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.frame = Vertical(classes="frame")
        self.key_bar = KeyBar()
        self.drawn_at: float | None = None
        """When the user could first read what it asks, on the clock that stamps keys."""
        self._progress = ""
        self.retitle(title)

    def content(self) -> Iterable[Widget]:
        raise NotImplementedError

    def keys(self) -> Iterable[BindingType]:
        """Return the keys that the footer offers."""
        return [*(binding for binding in self.BINDINGS if binding is not CLOSE), CLOSE]

    def commits_on(self, key: str) -> bool:
        """Tell whether this key would now write to the workspace, or throw the user's work away."""
        return False

    @property
    def holds_typed_text(self) -> bool:
        return False

    def compose(self) -> ComposeResult:
        self.key_bar.show(self.keys())
        with self.frame:
            yield from self.content()
            yield self.key_bar

    def on_mount(self) -> None:
        self.ask_afresh()

    def ask_afresh(self) -> None:
        """Take no consent from keys that are pressed before the next repaint."""

        def drawn() -> None:
            self.drawn_at = Message().time

        self.drawn_at = None
        self.call_after_refresh(drawn)

    def ignores(self, event: events.Event) -> bool:
        """Tell whether this key would consent to something that had not yet been shown."""
        if self.drawn_at is not None and event.time >= self.drawn_at:
            return False
        return isinstance(event, events.Key) and self.commits_on(event.key)

    def retitle(self, title: str) -> None:
        self._title = title
        set_title(self.frame, title, self._progress)

    def show_progress(self, text: str) -> None:
        if text != self._progress:
            self._progress = text
            set_title(self.frame, self._title, text)

    async def action_copy_or_quit(self) -> None:
        """Copy the selection, or else quit, as Ctrl+C does on the main screen."""
        if self.get_selected_text():
            self.action_copy_text()
        else:
            await self.app.action_quit()

    def action_close(self) -> None:
        self.close(None)

    def close(self, answer: Answer | None) -> None:
        if self.is_active:
            self.dismiss(answer)


class JobDialog(Dialog[Answer]):
    """A dialog with a pane and background jobs, which stop when it closes."""

    def __init__(self, live: Live, title: str) -> None:
        super().__init__(title)
        self.live = live
        self.pane = Pane()
        self._job_names: set[str] = set()

    def content(self) -> Iterable[Widget]:
        yield self.pane

    def start(
        self,
        name: str,
        work: Callable[[], Result],
        then: Callable[[Result], None],
        failed: Callable[[str], None] | None = None,
        lane: Lane = "asked",
    ) -> None:
        """Queue `work`, in place of any job of this name. Without `failed`, the footer tells."""
        self._job_names.add(name)
        self.live.jobs.start(name, lane, work, then, failed)

    def show_problem(self, problem: str) -> None:
        self.pane.show(plain(problem, BAD))

    def on_unmount(self) -> None:
        for name in self._job_names:
            self.live.jobs.cancel(name)
