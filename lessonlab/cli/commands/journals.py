"""`lessonlab journals`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


@command("journals")
@all_rows
def journals(call: Invocation, everything: bool) -> None:
    """Score journal entries, and show keyword rates in them (a proxy).

    \b
    lessonlab journals
    """
    from lessonlab.views import journals as views
    from lessonlab.views.elements import rows_table

    entries, proxies = call.study.ledger.journal, call.study.proxies
    keys = "path", "date", "category", "outcome", "commits", "pull_requests", "effectiveness"
    reply = {
        "proxy": True,
        "entries": [{key: getattr(e, key) for key in keys} for e in entries],
        "lessons": proxies,
    }
    reply_with_inputs(
        call,
        reply,
        views.journal_summary(entries),
        rows_table(
            views.JOURNAL_COLUMNS, views.journal_rows(proxies), None if everything else ROWS
        ),
    )
