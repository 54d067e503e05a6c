"""`lessonlab history`."""

from msgspec import Struct

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command
from lessonlab.cli.shapes.encoding import iso
from lessonlab.views.changes import history_view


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
