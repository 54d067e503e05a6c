"""What injected lessons cost, how often they are used, and what other settings would save."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.outcomes.effects import HOW_TO_LOG
from lessonlab.outcomes.use import Usage
from lessonlab.replay.history import History
from lessonlab.study.cost import Cost, Spend
from lessonlab.study.what_ifs import WhatIf
from lessonlab.text import count, decimal, percent, ratio
from lessonlab.views.elements import (
    LESSON,
    QUIET,
    WARN,
    Cell,
    Column,
    LessonRow,
    heading,
    number_column,
    plain,
    share,
    short,
    stack,
    table,
)

WHAT_IF_COLUMNS = (
    Column("What if", flexible=True),
    *map(number_column, ("Tokens saved", "Share", "Hits lost")),
)
_ROUTE_COLUMNS = (Column("Point"), Column("Channel"))
_SPEND_COLUMNS = tuple(map(number_column, ("Injections", "Tokens", "Share")))
USE_COLUMNS = (LESSON, *map(number_column, ("Used", "Tokens", "Unused tokens")))
COST_COLUMNS = (LESSON, *_SPEND_COLUMNS)


def what_if_cells(what_if: WhatIf) -> list[Cell]:
    lost = what_if.scenario_hits_lost
    return [
        what_if.wording,
        f"{what_if.tokens_saved:,}".replace("-", "−"),
        _signed_share(what_if.share_saved),
        plain(decimal(lost, "d"), WARN if lost else ""),
    ]


def _signed_share(share: float | None) -> str:
    if share is None or share >= 0:
        return percent(share)
    return f"−{-share:.0%}" if share <= -0.01 else f"−{-share:.1%}"


def explain_what_if(what_if: WhatIf) -> Text:
    saved = what_if.injections_saved
    sentences = [f"{count(abs(saved), 'injection')} {'more' if saved < 0 else 'fewer'}."]
    if what_if.scenario_hits_lost is None or what_if.false_hits_gone is None:
        sentences.append("Without scenarios, the hits that it loses are unknown.")
    else:
        right = count(what_if.scenario_hits_lost, "right hit")
        false = count(what_if.false_hits_gone, "false one")
        sentences.append(f"In the scenarios, it loses {right} and {false}.")
    return plain(" ".join(sentences))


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
    return stack(title, note)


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
        [cost.point_name(kind), channel.in_words, *_spend_cells(spend, cost.total)]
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


def what_if_table(what_ifs: Sequence[WhatIf]) -> RenderableType | None:
    return table(WHAT_IF_COLUMNS, map(what_if_cells, what_ifs)) if what_ifs else None
