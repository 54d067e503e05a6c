"""`lessonlab undo`."""

import click

from lessonlab.changes.undo import Action
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command


@command("undo", writes=True)
@click.option("--skip", is_flag=True, help="Leave the last change in place, and pass over it.")
def undo(call: Invocation, skip: bool) -> None:
    """Take back the last change, keeping whatever others have edited since.

    \b
    lessonlab undo --dry-run
    """
    action: Action = "skip" if skip else "undo"
    workbench = call.workbench
    change = workbench.reversing(action) if call.dry_run else workbench.reverse(action)
    if skip:
        outcome = "It would pass over" if call.dry_run else "Passed over"
        call.note([f"{outcome} “{change.title}”."])
    call.report(change, done="Undone: {title}.")
