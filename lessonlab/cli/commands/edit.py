"""`lessonlab edit`."""

import click

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command


@command("edit")
@click.argument("lesson")
def edit(call: Invocation, lesson: str) -> None:
    """Open a lesson in $EDITOR. What you save can be undone.

    \b
    lessonlab edit quote-paths
    """
    call.report(call.workbench.edit_by_hand(lesson))
