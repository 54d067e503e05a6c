"""`lessonlab journals`."""

from typing import Self

from msgspec import Struct
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.outcomes import ProxyJson
from lessonlab.outcomes.journals import JournalEntry
from lessonlab.views.elements import rows_table, sections
from lessonlab.views.journals import JOURNAL_COLUMNS, journal_rows, journal_summary


class JournalEntryJson(Struct):
    path: str
    date: str
    category: str
    outcome: str | None
    commits: int
    pull_requests: int
    effectiveness: float | None

    @classmethod
    def of(cls, entry: JournalEntry) -> Self:
        return cls(
            path=entry.path,
            date=entry.date,
            category=entry.category,
            outcome=entry.outcome,
            commits=entry.commits,
            pull_requests=entry.pull_requests,
            effectiveness=entry.effectiveness,
        )


class JournalsJson(Struct):
    proxy: bool
    entries: list[JournalEntryJson]
    lessons: list[ProxyJson]


@command("journals")
@all_rows
def journals(call: Invocation, everything: bool) -> None:
    """Score journal entries, and show keyword rates in them (a proxy).

    \b
    lessonlab journals
    """
    entries = call.study.ledger.journal
    proxies = call.study.proxies
    reply = JournalsJson(
        proxy=True,
        entries=[JournalEntryJson.of(entry) for entry in entries],
        lessons=[ProxyJson.of(proxy) for proxy in proxies],
    )

    def view() -> RenderableType:
        table = rows_table(JOURNAL_COLUMNS, journal_rows(proxies), None if everything else ROWS)
        return sections(journal_summary(entries), table)

    reply_with_inputs(call, reply, view)
