"""One run of a command: results go to standard output, progress and notes to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

from lessonlab.changes.change import Change
from lessonlab.cli.replies import change_reply, jsonable
from lessonlab.evidence.study import Study
from lessonlab.text import printable
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_QUIET_SECONDS = 0.4
_PIPED_WIDTH = 160


class Invocation:
    def __init__(self, workspace: Workspace, *, as_json: bool, dry_run: bool) -> None:
        self.workspace, self.as_json, self.dry_run = workspace, as_json, dry_run
        self._began, self._told = time.monotonic(), ""
        self.workbench = Workbench(workspace, self._progress)
        self.note(filter(None, [self.workbench.recovered]))

    @property
    def study(self) -> Study:
        return self.workbench.saved

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        return Console(
            markup=False,
            highlight=False,
            emoji=False,
            width=None if sys.stdout.isatty() else _PIPED_WIDTH,
        )

    def close(self) -> None:
        self._clear_progress()
        self.workbench.close()

    def _progress(self, what: str, done: int, total: int) -> None:
        if time.monotonic() - self._began < _QUIET_SECONDS:
            return
        if sys.stderr.isatty():
            bar = "━" * (20 * done // max(total, 1))
            click.echo(f"\r\x1b[K{what} {bar:<20} {done}/{total}", err=True, nl=False)
        elif what != self._told:
            click.echo(f"{what}…", err=True)
        self._told = what

    def _clear_progress(self) -> None:
        if self._told and sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)

    def note(self, texts: Iterable[object]) -> None:
        for text in texts:
            self._clear_progress()
            click.echo(printable(str(text)), err=True)

    def reply(self, data: dict[str, Any], view: "Callable[[], RenderableType]") -> None:
        """`view` is called only for people, so that --json need not import Rich."""
        text = json.dumps(jsonable(data), allow_nan=False) if self.as_json else self._drawn(view())
        self._clear_progress()
        click.echo(text)

    def _drawn(self, view: "RenderableType") -> str:
        with self.console.capture() as captured:
            self.console.print(view)
        return "\n".join(row.rstrip() for row in captured.get().splitlines())

    def write(
        self,
        change: Change,
        data: dict[str, Any] | None = None,
        view: "Callable[[], RenderableType | None]" = lambda: None,
    ) -> None:
        self.report(change if self.dry_run else self.workbench.commit(change), data, view)

    def report(
        self,
        change: Change,
        data: dict[str, Any] | None = None,
        view: "Callable[[], RenderableType | None]" = lambda: None,
        done: str = "Done: {title}. `lessonlab undo` takes it back.",
    ) -> None:
        def show() -> "RenderableType":
            from lessonlab.views.changes import change_view
            from lessonlab.views.elements import plain, sections

            outcome = (
                "Dry run: nothing was written." if self.dry_run else done.format(title=change.title)
            )
            body = change_view(change, self.workspace) if change.edits or change.notes else None
            return sections(view(), body, plain(outcome if change.edits else "No file changed."))

        reply = change_reply(
            change, self.workspace, written=bool(change.edits) and not self.dry_run
        )
        self.reply(reply | (data or {}), show)
