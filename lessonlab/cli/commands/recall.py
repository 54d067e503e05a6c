"""`lessonlab recall`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessonlab.cli.measuring import ROWS, pairs_reply, reply_with_inputs
from lessonlab.cli.options import all_rows, command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


@command("recall")
@all_rows
def recall(call: Invocation, everything: bool) -> None:
    """Compare the lessons that should have fired with those that were logged.

    \b
    lessonlab recall --since 7d
    """
    from lessonlab.views import recall as views
    from lessonlab.views.elements import rows_table

    found, sessions = call.study.recall, call.study.history.sessions
    groups = {
        group: pairs_reply(pairs) | {"sessions": found.sessions[group]}
        for group, pairs in found.groups.items()
    }
    reply = {
        **groups.pop("counted"),
        "apart": groups,
        "unlogged_sessions": found.unlogged_sessions,
        "lessons": [
            {"lesson": name} | pairs_reply(pairs)
            for name, pairs in found.by_lesson["counted"].items()
        ],
        "misses": [
            {"session": sessions[n].id, "lesson": name, "cause": cause, "group": group}
            for group, pairs in found.groups.items()
            for n, name, cause in pairs.misses
        ],
    }
    reply_with_inputs(
        call,
        reply,
        views.recall_summary(found),
        rows_table(views.RECALL_COLUMNS, views.recall_rows(found), None if everything else ROWS),
    )
