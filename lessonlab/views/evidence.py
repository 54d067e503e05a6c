"""Effects, use, cost, recall, journals, and what was read to compute them."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.evidence.cost import Cost, WhatIf
from lessonlab.evidence.effects import HOW_TO_LOG, Effect, Effects
from lessonlab.evidence.inputs import Input
from lessonlab.evidence.journal_proxy import PROXY_NOTE, Proxy
from lessonlab.evidence.journals import Entry
from lessonlab.evidence.recall import GROUPS, Recall
from lessonlab.evidence.use import Usage
from lessonlab.history.history import History
from lessonlab.history.timeline import point_name
from lessonlab.text import count, day, decimal, percent, ratio
from lessonlab.views.elements import (
    QUIET,
    VERDICT_STYLES,
    WARN,
    Cell,
    heading,
    line,
    notes,
    p_value,
    plain,
    sections,
    share,
    short,
    signed,
    stack,
    table,
)

Rows = list[tuple[str, list[Cell]]]
"""Each row with its lesson's name, so that the app can open it."""
USE_COLUMNS = ("Lesson*", ">Used", ">Tokens", ">Unused tokens")
COST_COLUMNS = ("Lesson*", ">Injections", ">Tokens", ">Share")
RECALL_COLUMNS = ("Lesson*", ">Recall", "Misses by cause*")
JOURNAL_COLUMNS = ("Lesson*", ">Entries", ">Rate", ">Effectiveness Δ", ">p")


def rows_table(
    columns: Sequence[str], rows: Rows, limit: int | None = None
) -> RenderableType | None:
    more = (
        plain(f"… and {len(rows) - limit:,} more (--all)", QUIET)
        if limit and len(rows) > limit
        else None
    )
    return stack(table(columns, (cells for _, cells in rows[:limit])), more) if rows else None


def inputs_view(inputs: Sequence[Input]) -> RenderableType:
    rows = (
        [
            i.source,
            f"{i.read:,}",
            f"{i.joined:,}",
            plain("; ".join(f"{n:,} {why}" for why, n in (+i.left_out).most_common()), QUIET),
        ]
        for i in inputs
    )
    return table(["Input", ">Read", ">Joined", "Left out*"], rows)


def effects_summary(effects: Effects) -> RenderableType:
    lines = []
    if effects.sessions:
        leanings = ", ".join(
            f"{effects.leaning(way)} {way}" for way in ("higher", "lower", "confounded")
        )
        lines.append(
            heading(
                f"{count(effects.sessions, 'graded session')} · mean {effects.reward} {decimal(effects.baseline)}"
            )
        )
        lines.append(plain(f"Observed, at p < .05: {leanings}. These are associations."))
    if pooled := effects.pooled:
        verdicts = ", ".join(
            f"{sum(e.verdict == v for e in effects.lessons)} {v}" for v in ("helpful", "harmful")
        )
        lines.append(
            plain(
                f"Randomized: {verdicts}. Pooled effect {signed(pooled.effect, 3)} ({signed(pooled.low, 3)} to {signed(pooled.high, 3)})."
            )
        )
    return stack(*lines, notes(effects.missing, WARN))


def plot_reach(effects: Sequence[Effect]) -> float:
    """The axis covers most intervals. Wider ones end in an arrow."""
    ends = sorted(max(-e.randomized.low, e.randomized.high) for e in effects if e.randomized)
    return max(round(ends[int(0.8 * len(ends))] * 20 + 0.5) / 20, 0.05) if ends else 0.1


def interval_plot(effect: Effect, reach: float, width: int) -> Text:
    def place(value: float) -> int:
        return min(max(round((value / reach + 1) / 2 * (width - 1)), 0), width - 1)

    cells = [" "] * width
    cells[place(0)] = "┊"
    if (trial := effect.randomized) is None:
        return Text("".join(cells), QUIET)
    for at in range(place(trial.low), place(trial.high) + 1):
        cells[at] = "┼" if at == place(0) else "─"
    cells[0], cells[-1] = (
        "<" if trial.low < -reach else cells[0],
        ">" if trial.high > reach else cells[-1],
    )
    cells[place(trial.effect)] = "●"
    return Text("".join(cells), VERDICT_STYLES.get(effect.verdict, ""))


def effect_table(effects: Sequence[Effect], width: int) -> tuple[list[str], Rows]:
    """Decided lessons first. `!` marks an observed sign that the trial contradicts."""

    def order(effect: Effect) -> tuple[bool, float, float]:
        trial = effect.randomized
        return (
            trial is None,
            trial.p if trial else effect.observed.p or 1.0,
            -effect.observed.n_with,
        )

    reach, wide = plot_reach(effects), width >= 130
    size = 41 if wide else 15
    has_trials = any(effect.randomized for effect in effects)
    axis = f"−{reach:.2f}".ljust(size // 2) + "0" + f"+{reach:.2f}".rjust(size // 2)
    columns = [
        "Lesson*",
        *([axis, ">Effect"] if has_trials else []),
        *([">q", ">Kept", ">Withheld"] if has_trials and wide else []),
    ]
    columns += [
        "Verdict",
        ">LOO Δ",
        *([">p", ">With", ">In category", "Confounds*"] if wide or not has_trials else []),
    ]
    rows: Rows = []
    for effect in sorted(effects, key=order):
        seen, trial = effect.observed, effect.randomized
        cells: list[Cell] = [short(effect.lesson)]
        if has_trials:
            cells += [interval_plot(effect, reach, size), signed(trial and trial.effect, 3)]
            cells += (
                [
                    p_value(trial and trial.q),
                    *(
                        f"{n:,}" if n else "–"
                        for n in (trial and trial.n_kept, trial and trial.n_withheld)
                    ),
                ]
                if wide
                else []
            )
        sign = (
            "!"
            if effect.signs_disagree
            else "?"
            if effect.confounds and seen.delta is not None
            else " "
        )
        cells += [
            plain(effect.verdict, VERDICT_STYLES.get(effect.verdict, "")),
            plain(signed(seen.delta, 3) + sign, WARN if sign == "!" else ""),
        ]
        if wide or not has_trials:
            cells += [
                p_value(seen.p),
                f"{seen.n_with:,}",
                signed(seen.within_category, 3),
                line(", ".join(c.flag for c in effect.confounds), QUIET),
            ]
        rows.append((effect.lesson, cells))
    return columns, rows


EFFECT_LEGEND = "? confounded   ! the observed sign disagrees with the randomized one"


def ghost_table(effects: Effects, limit: int | None = None) -> RenderableType | None:
    rows: Rows = [
        (
            g.lesson,
            [
                line(g.lesson),
                f"{g.observed.n_with:,}",
                signed(g.observed.delta, 3),
                plain(g.confounds[0].reason, QUIET),
            ],
        )
        for g in effects.ghosts
    ]
    return rows_table(["Ghosts*", ">With", ">LOO Δ", "Why*"], rows, limit)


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
        f"The agent referred to {share(usage.total.used, usage.total.injections)} of logged injections"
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
    return (
        table(["What if*", ">Tokens saved", ">Share", ">Scenario hits lost"], rows)
        if rows
        else None
    )


def recall_summary(recall: Recall) -> RenderableType:
    if not recall.sessions:
        return plain(HOW_TO_LOG, WARN)
    labels = {
        "counted": "Recall",
        "monitoring": "Apart: monitoring",
        "unknown": "Apart: no category",
    }
    rows = (
        [
            labels[group],
            f"{recall.sessions[group]:,}",
            share(pairs.fired, pairs.should_fire),
            plain(", ".join(f"{cause} {n:,}" for cause, n in pairs.causes.most_common()), QUIET),
        ]
        for group, pairs in ((group, recall.groups[group]) for group in GROUPS)
    )
    hints = (
        [f"{count(recall.unlogged_sessions, 'session')} with no log left out."]
        if recall.unlogged_sessions
        else []
    )
    hints += (
        []
        if recall.sessions["counted"]
        else ["No session has a category. Session records give one, and so does --category."]
    )
    return stack(
        table(["Should fire, and did", ">Sessions", ">Pairs", "Misses by cause*"], rows),
        notes(hints),
    )


def recall_rows(recall: Recall) -> Rows:
    worst = sorted(
        recall.by_lesson[recall.main_group].items(), key=lambda pair: -len(pair[1].misses)
    )
    return [
        (
            name,
            [
                short(name),
                share(p.fired, p.should_fire),
                line(", ".join(f"{cause} {n:,}" for cause, n in p.causes.most_common()), QUIET),
            ],
        )
        for name, p in worst
    ]


def journal_summary(entries: Sequence[Entry]) -> RenderableType:
    if not entries:
        return plain(
            "No journal entries were found. They belong in journal/, with the date in their path.",
            WARN,
        )
    scores = [score for entry in entries if (score := entry.effectiveness) is not None]
    mean = decimal(ratio(sum(scores), len(scores)))
    return stack(
        heading(
            f"{count(len(entries), 'journal entry', 'journal entries')}, {len(scores):,} with evidence of work: mean effectiveness {mean}"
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


def effects_view(effects: Effects, width: int, limit: int | None) -> RenderableType:
    listed = rows_table(*effect_table(effects.lessons, width), limit)
    return sections(
        effects_summary(effects),
        listed and stack(listed, plain(EFFECT_LEGEND, QUIET)),
        ghost_table(effects, limit),
    )
