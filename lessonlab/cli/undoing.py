"""undo, redo and history."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command
from lessonlab.errors import LabError

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


@command("undo", writes=True)
@click.option("--skip", is_flag=True, help="Leave the last change in place, and pass over it.")
def undo(call: Invocation, skip: bool) -> None:
    """Take back the last change, keeping whatever others have edited since.

    \b
    lessonlab undo --dry-run
    """
    from lessonlab.changes.change import Change

    history = call.workbench.undo_log
    if not skip:
        change = history.next_reversal("undo") if call.dry_run else history.reverse("undo")
    elif not call.dry_run:
        change = history.reverse("skip")
        call.note([f"Passed over “{change.title}”."])
    elif done := history.stacks()[0]:
        change = Change(done[-1].title, [])
        call.note([f"It would pass over “{change.title}”."])
    else:
        raise LabError("There is nothing to skip.")
    call.report(change, done="Undone: {title}.")


@command("redo", writes=True)
def redo(call: Invocation) -> None:
    """Make the last undone change again.

    \b
    lessonlab redo
    """
    history = call.workbench.undo_log
    call.report(
        history.next_reversal("redo") if call.dry_run else history.reverse("redo"),
        done="Redone: {title}.",
    )


@command("history")
def history(call: Invocation) -> None:
    """List the changes that can be undone or redone, newest first.

    \b
    lessonlab history
    """
    from lessonlab.cli.replies import iso
    from lessonlab.views.changes import history_view

    rows = call.workbench.undo_log.listing()
    changes = [
        {"change": step.title, "time": iso(step.time), "undone": is_undone}
        for step, is_undone in rows
    ]
    call.reply({"changes": changes}, lambda: history_view(rows))
