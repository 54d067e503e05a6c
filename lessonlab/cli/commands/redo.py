"""`lessonlab redo`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessonlab.cli.options import command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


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
