"""What injected lessons cost, and how often they are used."""

from collections.abc import Sequence

from rich.console import RenderableType

from lessonlab.evidence.cost import Cost, WhatIf
from lessonlab.evidence.effects import HOW_TO_LOG
from lessonlab.evidence.use import Usage
from lessonlab.replay.history import History
from lessonlab.replay.timeline import point_name
from lessonlab.text import day, percent, ratio
from lessonlab.views.elements import (
    QUIET,
    WARN,
    Rows,
    heading,
    line,
    plain,
    share,
    short,
    signed,
    stack,
    table,
)

USE_COLUMNS = ("Lesson*", ">Used", ">Tokens", ">Unused tokens")
COST_COLUMNS = ("Lesson*", ">Injections", ">Tokens", ">Share")


def use_summary(usage: Usage) -> RenderableType:
    left_out = "; ".join(f"{n:,} ({why})" for why, n in usage.left_out.most_common())
    note = plain(f"Left out: {left_out}.", QUIET) if left_out else None
    if not usage.total.injections:
        return stack(
            plain(
                "No logged injection has both a lesson and a transcript here."
                if left_out
                else HOW_TO_LOG,
                WARN,
            ),
            note,
        )
    routes = sorted(usage.by_route.items(), key=lambda pair: -pair[1].injections)
    rows = (
        [*route, share(use.used, use.injections), f"{use.unused_tokens:,}"] for route, use in routes
    )
    title = heading(
        f"The agent referred to {share(usage.total.used, usage.total.injections)} of logged "
        "injections"
    )
    return stack(
        title.append(" (a lower bound)", "not bold"),
        note,
        table(["Point", "Channel", ">Used", ">Unused tokens"], rows),
    )


def use_rows(usage: Usage) -> Rows:
    worst = sorted(usage.by_lesson.items(), key=lambda pair: -pair[1].unused_tokens)
    return [
        (
            name,
            [
                short(name),
                share(use.used, use.injections),
                f"{use.tokens:,}",
                f"{use.unused_tokens:,}",
            ],
        )
        for name, use in worst
    ]


def cost_summary(cost: Cost, history: History) -> RenderableType:
    if not cost.total.injections:
        return plain(
            "The replay injects nothing, so nothing is spent."
            if len(history)
            else "No sessions were found, so no cost is known.",
            WARN,
        )
    total = cost.total
    routes = sorted(cost.by_route.items(), key=lambda pair: -pair[1].tokens)
    rows = (
        [
            point_name(kind),
            channel.label,
            f"{s.injections:,}",
            f"{s.tokens:,}",
            percent(ratio(s.tokens, total.tokens)),
        ]
        for (kind, channel), s in routes
    )
    title = heading(
        f"Replayed injections cost {total.tokens:,} tokens, {cost.per_session:,.0f} a session"
    )
    return stack(title, table(["Point", "Channel", ">Injections", ">Tokens", ">Share"], rows))


def cost_rows(cost: Cost) -> Rows:
    spends = sorted(cost.by_lesson.items(), key=lambda pair: -pair[1].tokens)
    return [
        (
            name,
            [
                short(name),
                f"{s.injections:,}",
                f"{s.tokens:,}",
                percent(ratio(s.tokens, cost.total.tokens)),
            ],
        )
        for name, s in spends
        if s.injections
    ]


def costliest_sessions(cost: Cost, history: History, limit: int) -> RenderableType | None:
    infos = [(history.sessions[n], cost.by_session[n]) for n in cost.costliest_sessions(limit)]
    rows = [[line(info.id), day(info.ended), f"{tokens:,.0f}"] for info, tokens in infos]
    return table(["Costliest sessions*", "Day", ">Tokens"], rows) if rows else None


def what_if_table(what_ifs: Sequence[WhatIf]) -> RenderableType | None:
    rows = [
        [
            w.change,
            f"{w.tokens_saved:,}",
            signed(w.share_saved and 100 * w.share_saved, 0).lstrip("+") + "%",
            plain(str(w.scenario_hits_lost), WARN if w.scenario_hits_lost else ""),
        ]
        for w in what_ifs
    ]
    return table(["What if*", ">Tokens saved", ">Share", ">Hits lost"], rows) if rows else None
