"""Keyword rates in journals, labelled as a proxy."""

from collections.abc import Sequence

from rich.console import RenderableType

from lessonlab.evidence.journal_proxy import PROXY_NOTE, Proxy
from lessonlab.evidence.journals import JournalEntry
from lessonlab.text import count, decimal, percent, ratio
from lessonlab.views.elements import (
    WARN,
    Rows,
    heading,
    p_value,
    plain,
    short,
    signed,
    stack,
)

JOURNAL_COLUMNS = ("Lesson*", ">Entries", ">Rate", ">Effectiveness Δ", ">p")


def journal_summary(entries: Sequence[JournalEntry]) -> RenderableType:
    if not entries:
        return plain(
            "No journal entries were found. They belong in journal/, with the date in their path.",
            WARN,
        )
    scores = [score for entry in entries if (score := entry.effectiveness) is not None]
    mean = decimal(ratio(sum(scores), len(scores)))
    return stack(
        heading(
            f"{count(len(entries), 'journal entry', 'journal entries')}, {len(scores):,} with "
            f"evidence of work: mean effectiveness {mean}"
        ),
        plain(PROXY_NOTE, WARN),
    )


def journal_rows(proxies: Sequence[Proxy]) -> Rows:
    return [
        (
            p.lesson,
            [short(p.lesson), f"{p.entries:,}", percent(p.rate), signed(p.delta), p_value(p.p)],
        )
        for p in proxies
        if p.entries
    ]
