"""`lessonlab undo`."""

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
