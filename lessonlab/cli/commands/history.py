"""`lessonlab history`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessonlab.cli.options import command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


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
