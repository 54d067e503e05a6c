"""What injected lessons cost, how often they are used, and what other settings would save."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.outcomes.effects import HOW_TO_LOG
from lessonlab.outcomes.use import Usage
from lessonlab.replay.history import History
from lessonlab.study.cost import Cost, Spend
from lessonlab.study.what_ifs import WhatIf
from lessonlab.text import count, day, decimal, percent, ratio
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

COLUMNS = (
    Column("What if", flexible=True),
    *map(number_column, ("Tokens saved", "Share", "Hits lost")),
)
_ROUTE_COLUMNS = (Column("Point"), Column("Channel"))
_SPEND_COLUMNS = tuple(map(number_column, ("Injections", "Tokens", "Share")))
USE_COLUMNS = (LESSON, *map(number_column, ("Used", "Tokens", "Unused tokens")))
COST_COLUMNS = (LESSON, *_SPEND_COLUMNS)


def cells(what_if: WhatIf) -> list[Cell]:
    lost = what_if.scenario_hits_lost
    return [
        what_if.wording or what_if.change,
        f"{what_if.tokens_saved:,}".replace("-", "−"),
        _signed_share(what_if.share_saved),
        plain(decimal(lost, "d"), WARN if lost else ""),
    ]


def _signed_share(share: float | None) -> str:
    if share is None or share >= 0:
        return percent(share)
    return f"−{-share:.0%}" if share <= -0.01 else f"−{-share:.1%}"


def explanation(what_if: WhatIf) -> Text:
    sentences = [_injections(what_if.injections_saved), _scenarios(what_if)]
    if what_if.settings:
        sentences.append("f puts it in the draft.")
    else:
        sentences.append("This runtime has no such setting. f offers lessonlab's own hook.")
    return plain(" ".join(sentences))


def _injections(saved: int) -> str:
    if not saved:
        return "As many injections as now."
    direction = "fewer" if saved > 0 else "more"
    return f"{count(abs(saved), 'injection')} {direction}."


def _scenarios(what_if: WhatIf) -> str:
    if what_if.scenario_hits_lost is None or what_if.false_hits_gone is None:
        return "Without scenarios, the hits that it loses are unknown."
    right = count(what_if.scenario_hits_lost, "right hit")
    return f"In the scenarios, it loses {right} and {count(what_if.false_hits_gone, 'false one')}."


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
    return table(COLUMNS, map(cells, what_ifs)) if what_ifs else None
