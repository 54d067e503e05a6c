"""What injected lessons cost, and how often they are used."""

from collections.abc import Sequence

from rich.console import RenderableType

from lessonlab.outcomes.effects import HOW_TO_LOG
from lessonlab.outcomes.use import Usage
from lessonlab.replay.history import History
from lessonlab.study.cost import Cost, Spend, WhatIf
from lessonlab.text import day, percent, ratio
from lessonlab.views import what_if
from lessonlab.views.elements import (
    LESSON,
    QUIET,
    WARN,
    Cell,
    Column,
    LessonRow,
    heading,
    line,
    number_column,
    plain,
    share,
    short,
    stack,
    table,
)

_ROUTE_COLUMNS = (Column("Point"), Column("Channel"))
_SPEND_COLUMNS = tuple(map(number_column, ("Injections", "Tokens", "Share")))
USE_COLUMNS = (LESSON, *map(number_column, ("Used", "Tokens", "Unused tokens")))
COST_COLUMNS = (LESSON, *_SPEND_COLUMNS)


def use_summary(usage: Usage) -> RenderableType:
    left_out = "; ".join(f"{n:,} ({why})" for why, n in usage.left_out.most_common())
    note = plain(f"Left out: {left_out}.", QUIET) if left_out else None
    if not usage.total.injections:
        if not left_out:
            return plain(HOW_TO_LOG, WARN)
        return stack(
            plain("No logged injection has both a lesson and a transcript here.", WARN), note
        )
    used = share(usage.total.used, usage.total.injections)
    title = heading(f"The agent referred to {used} of logged injections")
    title.append(" (a lower bound)", "not bold")
    routes = sorted(usage.by_route.items(), key=lambda pair: -pair[1].injections)
    rows = (
        [*route, share(use.used, use.injections), f"{use.unused_tokens:,}"] for route, use in routes
    )
    columns = [*_ROUTE_COLUMNS, number_column("Used"), number_column("Unused tokens")]
    return stack(title, note, table(columns, rows))


def use_rows(usage: Usage) -> list[LessonRow]:
    """A row for each lesson, with the most unused tokens first."""
    rows = []
    for name, use in sorted(usage.by_lesson.items(), key=lambda pair: -pair[1].unused_tokens):
        used = share(use.used, use.injections)
        cells: list[Cell] = [short(name), used, f"{use.tokens:,}", f"{use.unused_tokens:,}"]
        rows.append(LessonRow(name, cells))
    return rows


def _spend_cells(spend: Spend, total: Spend) -> list[Cell]:
    return [
        f"{spend.injections:,}",
        f"{spend.tokens:,}",
        percent(ratio(spend.tokens, total.tokens)),
    ]


def cost_summary(cost: Cost, history: History) -> RenderableType:
    if not len(history):
        return plain("No sessions were found, so the cost of lessons is unknown.", WARN)
    if not cost.total.injections:
        return plain("The replay injects no lesson.", QUIET)
    title = heading(
        f"Replayed injections cost {cost.total.tokens:,} tokens, {cost.per_session:,.0f} a session"
    )
    routes = sorted(cost.by_route.items(), key=lambda pair: -pair[1].tokens)
    rows: list[list[Cell]] = [
        [cost.point_name(kind), channel.label, *_spend_cells(spend, cost.total)]
        for (kind, channel), spend in routes
    ]
    return stack(title, table([*_ROUTE_COLUMNS, *_SPEND_COLUMNS], rows))


def cost_rows(cost: Cost) -> list[LessonRow]:
    """A row for each injected lesson, the costliest first."""
    spends = sorted(cost.by_lesson.items(), key=lambda pair: -pair[1].tokens)
    return [
        LessonRow(name, [short(name), *_spend_cells(spend, cost.total)])
        for name, spend in spends
        if spend.injections
    ]


def costliest_sessions(cost: Cost, history: History, limit: int) -> RenderableType | None:
    rows: list[list[Cell]] = []
    for number in cost.costliest_sessions(limit):
        session = history.sessions[number]
        rows.append([line(session.id), day(session.ended), f"{cost.by_session[number]:,.0f}"])
    columns = [Column("Costliest sessions", flexible=True), Column("Day"), number_column("Tokens")]
    return table(columns, rows) if rows else None


def what_if_table(what_ifs: Sequence[WhatIf]) -> RenderableType | None:
    return table(what_if.COLUMNS, map(what_if.cells, what_ifs)) if what_ifs else None
