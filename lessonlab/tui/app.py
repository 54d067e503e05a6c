"""The app: a header, five tabs and a footer. The work is in `live`, `writing` and `browsing`."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Static

from lessonlab.errors import LabError
from lessonlab.text import printable
from lessonlab.tui import colours
from lessonlab.tui.base import Dialog, Tab
from lessonlab.tui.first_paint import FirstPaint
from lessonlab.tui.header import header_line, progress_text
from lessonlab.tui.jobs import SLOW_LANES
from lessonlab.tui.widgets.basic import Choices, KeyBar, Shown, described
from lessonlab.views.elements import heading
from lessonlab.workspace.root import Workspace

if TYPE_CHECKING:
    from lessonlab.scenarios.files import Scenario
    from lessonlab.tui.browsing import Browsing
    from lessonlab.tui.live import Live
    from lessonlab.tui.tabs.lessons import LessonsTab
    from lessonlab.tui.tabs.preview import PreviewTab
    from lessonlab.tui.writing import Writing

TABS = ("Lessons", "Scenarios", "Preview", "Evidence", "Review")
WINDOWS = (None, "30d", "7d", "2d")
_POLL_SECONDS = 1.5


class LessonLab(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "lessonlab"
    BINDINGS = [
        Binding("question_mark,f1", "help", "Help", tooltip="Explain this tab's keys and columns"),
        Binding("ctrl+s", "save", "Save", tooltip="Show the draft's diff, then write it"),
        *(
            Binding(str(n), f"tab({n - 1})", name, show=False, tooltip=f"Go to {name}")
            for n, name in enumerate(TABS, 1)
        ),
        Binding("D", "discard", "Discard the draft", show=False, tooltip="Discard the draft"),
        Binding("u", "undo", "Undo", show=False, tooltip="Take back the last change"),
        Binding("U", "redo", "Redo", show=False, tooltip="Make the last undone change again"),
        Binding(
            "H",
            "changes",
            "Change history",
            show=False,
            tooltip="List past changes, and their diffs",
        ),
        Binding("c", "compare", "Compare", show=False, tooltip="Compare two lesson sets"),
        Binding(
            "w",
            "window",
            "Time window",
            show=False,
            tooltip="Switch the time window: all, 30, 7 or 2 days",
        ),
        Binding(
            "i",
            "overview",
            "What was found",
            show=False,
            tooltip="Show the folders, runtimes, sessions and logs found",
        ),
        Binding("ctrl+r", "reload", "Reload", show=False, tooltip="Read everything again"),
        Binding("q", "quit", "Quit", show=False, tooltip="Quit"),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.ansi_theme_dark, self.ansi_theme_light = colours.DARK, colours.LIGHT
        self._workspace, self._first_paint = workspace, FirstPaint(workspace)
        self._tabs: dict[int, Tab] = {}
        self._choices = Choices([f"{n} {name}" for n, name in enumerate(TABS, 1)], id="tabs")
        self._header, self._progress = Shown(id="header"), Static(id="progress", markup=False)
        self._body, self._keys = Vertical(self._first_paint), KeyBar()
        self._shown_progress = ""

    @cached_property
    def live(self) -> Live:
        from lessonlab.tui.live import Live

        return Live(self._workspace, self.call_later, self.tell, self._update)

    @cached_property
    def lessons(self) -> LessonsTab:
        from lessonlab.tui.tabs.lessons import LessonsTab

        return LessonsTab(self.live)

    @property
    def is_loaded(self) -> bool:
        return bool(self._tabs)

    @property
    def tab(self) -> Tab:
        return self._tabs[self._choices.index]

    @cached_property
    def writing(self) -> Writing:
        from lessonlab.tui.writing import Writing

        return Writing(self)

    @cached_property
    def browsing(self) -> Browsing:
        from lessonlab.tui.browsing import Browsing

        return Browsing(self)

    def compose(self) -> ComposeResult:
        yield from (
            self._header,
            Horizontal(self._choices, self._progress, id="bar"),
            self._body,
            self._keys,
        )

    def on_mount(self) -> None:
        self._header.show(heading(" lessonlab"))
        self.call_after_refresh(self.call_later, self._load)

    async def _load(self) -> None:
        """Keys that are pressed meanwhile wait in the queue."""
        try:
            self.live.workbench.saved.library  # noqa: B018
        except (LabError, OSError) as error:
            self.exit(return_code=2, message=Text(f"lessonlab: {printable(str(error))}"))
            return
        with self.batch_update():
            await self._first_paint.remove()
            await self._body.mount(self.lessons)
            self._tabs[0] = self.lessons
            await self.show_tab(0)
        if not gc.isenabled():
            gc.freeze()  # Later collections then skip all of this, and never hold up a keystroke.
            gc.enable()
        self.live.begin()
        self.set_interval(_POLL_SECONDS, self.live.poll)
        self.set_interval(0.15, self._show_progress)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.is_loaded

    def on_unmount(self) -> None:
        if self.is_loaded:
            self.live.close()

    def on_resize(self) -> None:
        if self.is_loaded:
            self.call_after_refresh(self._show_header)

    def _update(self) -> None:
        self._show_header()
        self.show_keys()
        self.tab.update()

    def _show_header(self) -> None:
        self._header.show(header_line(self.live, self.size.width), layout=False)

    def show_keys(self) -> None:
        help_key, save_key = self.BINDINGS[:2]
        own = list(self.tab.keys())
        if self.live.is_typing:
            self._keys.show([Binding("f1", "", "Help"), *own])
        else:
            self._keys.show(
                [
                    help_key,
                    *[save_key] * bool(self.live.workbench.draft),
                    *own,
                    Binding("q", "", "Quit"),
                ]
            )

    def _show_progress(self) -> None:
        jobs = self.live.jobs
        text = progress_text(
            jobs.current_progress(), jobs.busy(*SLOW_LANES), self._progress.size.width
        )
        if text != self._shown_progress:
            self._shown_progress = text
            self._progress.update(text, layout=False)
        if isinstance(self.screen, Dialog):
            self.screen.show_progress(text)

    def tell(self, message: str) -> None:
        (self.screen.key_bar if isinstance(self.screen, Dialog) else self._keys).tell(message)

    async def show_tab(self, index: int, then: Callable[[], object] | None = None) -> None:
        """A tab is imported and built when it is first shown."""
        if self.lessons.editor.display and index:
            self.lessons.editor.action_close()
        if index not in self._tabs:
            module = import_module(f"lessonlab.tui.tabs.{TABS[index].lower()}")
            self._tabs[index] = getattr(module, f"{TABS[index]}Tab")()
            await self._body.mount(self._tabs[index])
        self._choices.pick(index)
        for number, tab in self._tabs.items():
            tab.display = number == index
        self._update()
        self.tab.screen.set_focus(self.tab.main_widget())
        if then:
            then()

    def preview(self, source: str | Scenario, line: int, lesson: str | None) -> None:
        self.call_later(
            self.show_tab, 2, lambda: cast("PreviewTab", self.tab).open(source, line, lesson)
        )

    def show_lesson(self, name: str, *, edit: bool = False) -> None:
        def select() -> None:
            if self.lessons.select(name) and edit:
                self.lessons.action_edit()

        self.call_later(self.show_tab, 0, select)

    async def on_choices_picked(self, event: Choices.Picked) -> None:
        await self.show_tab(event.index)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if not isinstance(screen, Dialog):
            for owner in (self.tab, self):
                for binding in described(owner.BINDINGS):
                    run = partial(self.run_action, binding.action, owner)
                    if owner is self or not (
                        self.live.is_typing or binding.action.startswith("app.")
                    ):
                        yield SystemCommand(binding.description, binding.tooltip, run)
        yield from (
            c for c in super().get_system_commands(screen) if c.title in ("Theme", "Screenshot")
        )

    async def action_tab(self, index: int) -> None:
        await self.show_tab(index)

    def action_help(self) -> None:
        self.browsing.help(TABS[self._choices.index])

    def action_save(self) -> None:
        self.writing.save(self.lessons.editor.action_close if self.live.is_typing else None)

    def action_discard(self) -> None:
        row = self.lessons.rows.current
        self.writing.discard(row.lesson if row and self.tab is self.lessons else None)

    def action_undo(self) -> None:
        self.writing.reverse("undo")

    def action_redo(self) -> None:
        self.writing.reverse("redo")

    def action_changes(self) -> None:
        self.browsing.changes()

    def action_compare(self) -> None:
        self.browsing.compare()

    def action_overview(self) -> None:
        self.browsing.overview()

    def action_window(self) -> None:
        since = self.live.workbench.workspace.settings.since
        self.live.set_window(
            WINDOWS[(WINDOWS.index(since) + 1) % len(WINDOWS)] if since in WINDOWS else None
        )

    def action_reload(self) -> None:
        self.live.reload(past=True)

    def action_interrupt(self) -> None:
        self.live.jobs.interrupt()

    async def action_quit(self) -> None:
        if any(isinstance(s, Dialog) and s.holds_typed_text for s in self.screen_stack):
            self.tell("Write or discard what you typed first.")
        elif self.live.workbench.draft:
            self.writing.leave()
        else:
            self.exit()
