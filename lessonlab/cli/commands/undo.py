"""`lessonlab undo`, `redo` and `history`."""

import click
from msgspec import Struct

from lessonlab.changes.undo_records import UndoAction
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command
from lessonlab.cli.shapes.shape import iso
from lessonlab.views.changes import history_view


@command("undo", writes=True)
@click.option("--skip", is_flag=True, help="Leave the last change in place, and pass over it.")
def undo(call: Invocation, skip: bool) -> None:
    """Take back the last change, keeping whatever others have edited since.

    \b
    lessonlab undo --dry-run
    """
    action: UndoAction = "skip" if skip else "undo"
    workbench = call.workbench
    change = workbench.reversing(action) if call.dry_run else workbench.reverse(action)
    if skip:
        outcome = "It would pass over" if call.dry_run else "Passed over"
        call.note([f"{outcome} “{change.title}”."])
    call.report(change, done="Undone: {title}.")


@command("redo", writes=True)
def redo(call: Invocation) -> None:
    """Make the last undone change again.

    \b
    lessonlab redo
    """
    workbench = call.workbench
    change = workbench.reversing("redo") if call.dry_run else workbench.reverse("redo")
    call.report(change, done="Redone: {title}.")


class PastChangeJson(Struct):
    change: str
    time: str | None
    undone: bool


class HistoryJson(Struct):
    changes: list[PastChangeJson]


@command("history")
def history(call: Invocation) -> None:
    """List the changes that can be undone or redone, newest first.

    \b
    lessonlab history
    """
    rows = call.workbench.past_changes()
    changes = [
        PastChangeJson(change=row.step.title, time=iso(row.step.time), undone=row.undone)
        for row in rows
    ]
    call.reply(HistoryJson(changes=changes), lambda: history_view(rows))
