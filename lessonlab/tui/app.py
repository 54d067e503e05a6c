"""The app: a header, five tabs and a footer. It answers the messages of tabs and dialogs."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from multiprocessing import resource_tracker
from threading import Thread
from typing import Any

from rich.terminal_theme import TerminalTheme
from rich.traceback import Traceback
from textual.app import ComposeResult, SuspendNotSupported, SystemCommand
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Static

from lessonlab.advice.failures.drafting import LessonDraft
from lessonlab.errors import LabError
from lessonlab.transcripts.masking import load_rules
from lessonlab.tui.dialogs.base import Dialog
from lessonlab.tui.dialogs.draft import DiscardDraft, QuitWithDraft, SaveDraft
from lessonlab.tui.dialogs.hook import hook_dialog
from lessonlab.tui.dialogs.lesson import DraftedLesson
from lessonlab.tui.dialogs.reports import Compare, Overview, help_page
from lessonlab.tui.dialogs.search import Search
from lessonlab.tui.dialogs.table import SetRuntime, pick_runtime
from lessonlab.tui.dialogs.undo import PastChanges, Reverse
from lessonlab.tui.headline import header_line, progress_text
from lessonlab.tui.live import Live
from lessonlab.tui.messages import DraftLesson, OpenDialog, ShowLesson, ShowPreview, Tell
from lessonlab.tui.tabs.base import Tab
from lessonlab.tui.tabs.evidence import EvidenceTab
from lessonlab.tui.tabs.lessons import LessonsTab
from lessonlab.tui.tabs.preview import PreviewTab
from lessonlab.tui.tabs.review import ReviewTab
from lessonlab.tui.tabs.scenarios import ScenariosTab
from lessonlab.tui.typeahead import TypeaheadApp
from lessonlab.tui.widgets.basic import Choices, Shown
from lessonlab.tui.widgets.keys import KeyBar, described, hidden, key_name
from lessonlab.workspace.root import Workspace

_TICK_SECONDS = 0.15
_FOOTER_KEYS = 6
_HELP = Binding("question_mark,f1", "help", "Help", tooltip="Explain this tab's keys and columns")
_SAVE = Binding("ctrl+s", "save", "Save", tooltip="Show the draft's diff, then write it")
_ON_DARK = "#1a1a1a #ff7b72 #7ee787 #e3b341 #79c0ff #d2a8ff #6cb6d9 #e0e0e0"
_ON_LIGHT = "#1f1f1f #b3121f #116329 #7d4e00 #0550ae #6639ba #05607a #f5f5f5"


def _ansi_theme(background: str, foreground: str, colours: str) -> TerminalTheme:
    """Define the views' black, red, green, yellow, blue, magenta, cyan and white."""
    eight = [Color.parse(code).rgb for code in colours.split()]
    return TerminalTheme(Color.parse(background).rgb, Color.parse(foreground).rgb, eight, eight)


class LessonLab(TypeaheadApp):
    """The app. Making it raises LabError if the workspace's lessons cannot be read."""

    CSS_PATH = "app.tcss"
    TITLE = "lessonlab"
    BINDINGS = [
        _HELP,
        _SAVE,
        hidden("1", "tab(0)", "Lessons", "Go to Lessons"),
        hidden("2", "tab(1)", "Scenarios", "Go to Scenarios"),
        hidden("3", "tab(2)", "Preview", "Go to Preview"),
        hidden("4", "tab(3)", "Evidence", "Go to Evidence"),
        hidden("5", "tab(4)", "Review", "Go to Review"),
        hidden("D", "discard", "Discard the draft", "Discard the draft"),
        hidden("u", "undo", "Undo", "Take back the last change"),
        hidden("U", "redo", "Redo", "Make the last undone change again"),
        hidden("H", "changes", "Change history", "List past changes, and their diffs"),
        hidden("c", "compare", "Compare", "Compare two lesson sets"),
        hidden("ctrl+f", "search", "Search", "Search all sessions for a text"),
        hidden("P", "hook", "Install or remove the hook", "Plug in lessonlab's hook, or remove it"),
        hidden("w", "window", "Time window", "Switch the time window: all, 30, 7 or 2 days"),
        hidden("i", "overview", "What was found", "Show the folders, sessions, logs and warnings"),
        hidden("R", "runtime", "Set the runtime", "Say for good what brings lessons to your agent"),
        hidden("ctrl+l", "reload", "Reload", "Read everything again"),
        hidden("q", "quit", "Quit", "Quit"),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        if os.name == "posix":
            resource_tracker.ensure_running()  # It cannot start once Textual has standard error.
        self.ansi_theme_dark = _ansi_theme("#121212", "#e0e0e0", _ON_DARK)
        self.ansi_theme_light = _ansi_theme("#e0e0e0", "#1f1f1f", _ON_LIGHT)
        self.live = Live(workspace, self.call_later, self.tell, self._update)
        self.lessons = LessonsTab(self.live)
        self.preview = PreviewTab(self.live)
        self._tabs = (
            self.lessons,
            ScenariosTab(self.live),
            self.preview,
            EvidenceTab(self.live),
            ReviewTab(self.live),
        )
        labels = [f"{number} {tab.TITLE}" for number, tab in enumerate(self._tabs, 1)]
        self._choices = Choices(labels, id="tabs")
        self._header = Shown(id="header")
        self._progress = Static(id="progress", markup=False)
        self._body = Vertical()
        self._keys = KeyBar()
        self.is_loaded = False
        """Whether the first table is drawn and the figures are under way."""

    @property
    def tab(self) -> Tab:
        return self._tabs[self._choices.index]

    def compose(self) -> ComposeResult:
        yield self._header
        yield Horizontal(self._choices, self._progress, id="bar")
        yield self._body
        yield self._keys

    async def on_mount(self) -> None:
        await self._show_tab(self.lessons)
        self.live.recover()
        self.call_after_refresh(self._begin)

    def _begin(self) -> None:
        self.live.measure()
        Thread(target=load_rules, daemon=True).start()  # So that no keystroke waits for them.
        self.set_interval(_TICK_SECONDS, self._tick)
        self.is_loaded = True

    def on_unmount(self) -> None:
        self.live.close()

    def _fatal_error(self) -> None:
        """Report a crash without the local variables, which hold lessons and transcripts."""
        self.panic(Traceback(width=None))

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_header)

    # Showing

    def _update(self) -> None:
        self._show_header()
        self._show_keys()
        self.tab.update()

    def _show_header(self) -> None:
        self._header.show(header_line(self.live, self.size.width), layout=False)

    def _show_keys(self) -> None:
        if self.live.is_typing:
            self._keys.show([Binding("f1", "", "Help"), *self.tab.keys()])
            return
        keys: list[BindingType] = [_HELP]
        if self.live.draft:
            keys.append(_SAVE)
        keys += (key for key in self.tab.usable(self.tab.keys()) if key.show)
        self._keys.show([*keys[:_FOOTER_KEYS], Binding("ctrl+p", "", "More")])

    def _tick(self) -> None:
        if not self.is_running:  # Textual closes the screens before it stops this timer.
            return
        self.live.catch_up()
        text = progress_text(self.live.jobs, self._progress.size.width)
        if text != self._progress.content:
            self._progress.update(text, layout=False)
        if isinstance(self.screen, Dialog):
            self.screen.show_progress(text)

    async def _show_tab(self, wanted: Tab) -> None:
        """Show a tab, and mount it the first time."""
        if wanted is not self.lessons:
            self.lessons.close_editor()
        if not wanted.is_mounted:
            await self._body.mount(wanted)
        self._choices.pick(self._tabs.index(wanted))
        for tab in self._tabs:
            tab.display = tab is wanted
        self._update()
        wanted.screen.set_focus(wanted.main_widget())

    def tell(self, text: str) -> None:
        footer = self.screen.key_bar if isinstance(self.screen, Dialog) else self._keys
        footer.tell(text)

    def _open(
        self, build: Callable[[], Screen[Any]], then: Callable[[Any], object] | None = None
    ) -> None:
        def closed(answer: object) -> None:
            if then and answer is not None:
                then(answer)

        try:
            dialog = build()
        except (LabError, OSError) as error:
            self.tell(str(error))
            return
        self.push_screen(dialog, closed)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if not isinstance(screen, Dialog):
            own = [(key, self.tab) for key in self.tab.commands()]
            for key, owner in [*own, *((key, self) for key in described(self.BINDINGS))]:
                run = partial(self.run_action, key.action, owner)
                yield SystemCommand(f"{key.description} ({key_name(key)})", key.tooltip, run)
        for command in super().get_system_commands(screen):
            if command.title in ("Theme", "Screenshot"):
                yield command

    # Messages

    def on_tell(self, message: Tell) -> None:
        self.tell(message.text)

    def on_open_dialog(self, message: OpenDialog) -> None:
        self._open(message.build, message.then)

    def on_keys_changed(self) -> None:
        self._show_keys()

    async def on_choices_picked(self, message: Choices.Picked) -> None:
        await self.action_tab(message.index)

    async def on_show_preview(self, message: ShowPreview) -> None:
        await self._show_tab(self.preview)
        self.preview.open(message.source, message.line, message.lesson, message.find)

    async def on_show_lesson(self, message: ShowLesson) -> None:
        await self._show_tab(self.lessons)
        self.lessons.show_lesson(message)

    def on_draft_lesson(self, message: DraftLesson) -> None:
        asking = self.tab

        def drafted(draft: LessonDraft) -> None:
            if self.tab is asking and not isinstance(self.screen, Dialog):
                self._open(lambda: DraftedLesson(self.live, draft))

        self.live.jobs.start("drafting", "asked", message.work, drafted)

    def on_lessons_tab_edit_by_hand(self, message: LessonsTab.EditByHand) -> None:
        try:
            with self.suspend():
                self.live.edit_by_hand(message.name)
        except SuspendNotSupported:
            self.tell("This terminal cannot hand over to an editor.")

    # Keys

    async def action_tab(self, index: int) -> None:
        await self._show_tab(self._tabs[index])

    def action_help(self) -> None:
        tab = self.tab
        self._open(lambda: help_page(tab.TITLE, tab.keys(), tab.TERMS, self.BINDINGS))

    def action_save(self) -> None:
        self._open(lambda: SaveDraft(self.live), lambda _: self.lessons.close_editor())

    def action_discard(self) -> None:
        row = self.lessons.rows.current
        lesson = row.lesson if row and self.tab is self.lessons else None
        self._open(lambda: DiscardDraft(self.live.draft, lesson), self.live.set_draft)

    def action_undo(self) -> None:
        self._open(lambda: Reverse(self.live, "undo"))

    def action_redo(self) -> None:
        self._open(lambda: Reverse(self.live, "redo"))

    def action_changes(self) -> None:
        self._open(lambda: PastChanges(self.live.workbench))

    def action_compare(self) -> None:
        self._open(lambda: Compare(self.live))

    def action_overview(self) -> None:
        self._open(lambda: Overview(self.live))

    def action_search(self) -> None:
        self._open(lambda: Search(self.live, self.preview.find.value))

    def action_hook(self) -> None:
        self._open(lambda: hook_dialog(self.live))

    def action_runtime(self) -> None:
        def confirm(runtime: str) -> None:
            self._open(lambda: SetRuntime(self.live, runtime))

        self._open(lambda: pick_runtime(self.live), confirm)

    def action_window(self) -> None:
        self.live.next_window()

    def action_reload(self) -> None:
        self.live.reload(past=True)

    def action_interrupt(self) -> None:
        self.live.jobs.interrupt()

    async def action_quit(self) -> None:
        dialogs = [screen for screen in self.screen_stack if isinstance(screen, Dialog)]
        if any(dialog.holds_typed_text for dialog in dialogs):
            self.tell("Write or discard what you typed first.")
        elif not self.live.draft:
            self.exit()
        elif not isinstance(self.screen, QuitWithDraft):
            self._open(lambda: QuitWithDraft(self.live.draft), self._quit_with_draft)

    def _quit_with_draft(self, choice: str) -> None:
        if choice == "save":
            self._open(lambda: SaveDraft(self.live), lambda _: self.exit())
            return
        if choice == "discard":
            self.live.discard_draft()
        self.exit()
