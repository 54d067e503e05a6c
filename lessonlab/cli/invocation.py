"""One run of a command: results go to standard output, progress and notes to standard error."""

import sys
import time
from collections.abc import Callable, Iterable
from functools import cached_property

import click
from rich.console import Console, RenderableType

from lessonlab.changes.change import Change
from lessonlab.cli.shapes.changes import ChangeJson
from lessonlab.cli.shapes.shape import Reply, as_json
from lessonlab.study.study import Study
from lessonlab.text import printable
from lessonlab.views.changes import change_view
from lessonlab.views.elements import plain, sections
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace

View = Callable[[], RenderableType | None]
"""Builds the output for people. It is not called under --json."""
_QUIET_SECONDS = 0.4
_PIPED_PROGRESS_SECONDS = 3
"""Whoever reads a pipe pays for each line."""
_PIPED_WIDTH = 160
_BAR_WIDTH = 20
_CLEAR_LINE = "\r\x1b[K"


class Invocation:
    """What a command works with: the open workbench, and the ways to answer."""

    def __init__(self, workspace: Workspace, *, as_json: bool, dry_run: bool) -> None:
        self.workspace = workspace
        self.as_json = as_json
        self.dry_run = dry_run
        self._began = time.monotonic()
        self._has_bar = False
        self._next_line_due = self._began + _QUIET_SECONDS
        self.workbench = Workbench(workspace, self._progress)
        if self.workbench.recovered:
            self.note([self.workbench.recovered])

    @property
    def study(self) -> Study:
        return self.workbench.saved

    @cached_property
    def console(self) -> Console:
        width = None if sys.stdout.isatty() else _PIPED_WIDTH
        return Console(markup=False, highlight=False, emoji=False, width=width)

    def close(self) -> None:
        self._clear_progress()
        self.workbench.close()

    def note(self, texts: Iterable[object]) -> None:
        for text in texts:
            self._clear_progress()
            click.echo(printable(str(text)), err=True)

    def reply(self, data: Reply, view: View) -> None:
        self.reply_in_parts([data], view)

    def reply_in_parts(self, parts: list[Reply], view: View) -> None:
        """Print the view, or one JSON object with the fields of all the parts."""
        text = as_json(*parts) if self.as_json else self._drawn(view())
        self._clear_progress()
        click.echo(text)

    def write(self, change: Change, data: Reply | None = None, view: View | None = None) -> None:
        """Commit a change, unless this is a dry run, and report it."""
        if not self.dry_run:
            change = self.workbench.commit(change)
        self.report(change, data, view)

    def report(
        self,
        change: Change,
        data: Reply | None = None,
        view: View | None = None,
        done: str = "Done: {title}. `lessonlab undo` takes it back.",
    ) -> None:
        """Print a change that has been made, or that a dry run would make."""

        def whole_view() -> RenderableType:
            diff = change_view(change, self.workspace) if change.edits or change.notes else None
            return sections(view() if view else None, diff, plain(self._outcome(change, done)))

        written = bool(change.edits) and not self.dry_run
        parts: list[Reply] = [ChangeJson.of(change, self.workspace, written=written)]
        if data is not None:
            parts.append(data)
        self.reply_in_parts(parts, whole_view)

    def _outcome(self, change: Change, done: str) -> str:
        if not change.edits:
            return "No file changed."
        if self.dry_run:
            return "Dry run: nothing was written."
        return done.format(title=change.title)

    def _drawn(self, view: RenderableType | None) -> str:
        if view is None:
            return ""
        with self.console.capture() as captured:
            self.console.print(view)
        return "\n".join(row.rstrip() for row in captured.get().splitlines())

    def _progress(self, what: str, done: int, total: int) -> None:
        if time.monotonic() - self._began < _QUIET_SECONDS:
            return
        if sys.stderr.isatty():
            bar = "━" * (_BAR_WIDTH * done // max(total, 1))
            line = f"{what} {bar:<{_BAR_WIDTH}} {done}/{total}"
            click.echo(_CLEAR_LINE + line, err=True, nl=False)
            self._has_bar = True
        elif time.monotonic() >= self._next_line_due:
            click.echo(f"{what}… {done}/{total}", err=True)
            self._next_line_due = time.monotonic() + _PIPED_PROGRESS_SECONDS

    def _clear_progress(self) -> None:
        if self._has_bar:
            click.echo(_CLEAR_LINE, err=True, nl=False)
