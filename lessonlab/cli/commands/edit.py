"""`lessonlab edit`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


@command("edit")
@click.argument("lesson")
def edit(call: Invocation, lesson: str) -> None:
    """Open a lesson in $EDITOR. What you save can be undone.

    \b
    lessonlab edit quote-paths
    """
    call.report(call.workbench.edit_by_hand(lesson))
