"""Keyword rates in journals, labelled as a proxy."""

from collections.abc import Sequence

from rich.console import RenderableType

from lessonlab.outcomes.journals import PROXY_NOTE, JournalEntry, Proxy
from lessonlab.text import count, decimal, percent, ratio
from lessonlab.views.elements import (
    LESSON,
    QUIET,
    WARN,
    Cell,
    LessonRow,
    heading,
    number_column,
    p_value,
    plain,
    short,
    signed,
    stack,
)

JOURNAL_COLUMNS = (LESSON, *map(number_column, ("Entries", "Rate", "Effectiveness Δ", "p")))


def journal_summary(entries: Sequence[JournalEntry]) -> RenderableType:
    if not entries:
        return plain(
            "No journal entries were found. They belong in journal/, with the date in their path.",
            WARN,
        )
    scores = [score for entry in entries if (score := entry.effectiveness) is not None]
    mean = decimal(ratio(sum(scores), len(scores)))
    found = count(len(entries), "journal entry", "journal entries")
    title = heading(f"{found}, {len(scores):,} with evidence of work: mean effectiveness {mean}")
    return stack(title, plain(PROXY_NOTE, QUIET))


def _proxy_cells(proxy: Proxy) -> list[Cell]:
    return [
        short(proxy.lesson),
        f"{proxy.entries:,}",
        percent(proxy.rate),
        signed(proxy.delta),
        p_value(proxy.p),
    ]


def journal_rows(proxies: Sequence[Proxy]) -> list[LessonRow]:
    return [LessonRow(proxy.lesson, _proxy_cells(proxy)) for proxy in proxies if proxy.entries]
