"""Observed differences, and randomized effects as an interval plot."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.evidence.effects import Effect, Effects
from lessonlab.text import count, decimal
from lessonlab.views.elements import (
    QUIET,
    VERDICT_STYLES,
    WARN,
    Cell,
    Rows,
    heading,
    line,
    notes,
    p_value,
    plain,
    rows_table,
    sections,
    short,
    signed,
    stack,
)


def effects_summary(effects: Effects) -> RenderableType:
    lines = []
    if effects.sessions:
        leanings = ", ".join(
            f"{effects.leaning(way)} {way}" for way in ("higher", "lower", "confounded")
        )
        lines.append(
            heading(
                f"{count(effects.sessions, 'graded session')} · mean {effects.reward} "
                f"{decimal(effects.baseline)}"
            )
        )
        lines.append(plain(f"Observed associations at p < .05: {leanings}."))
    if pooled := effects.pooled:
        verdicts = ", ".join(
            f"{sum(e.verdict == v for e in effects.lessons)} {v}" for v in ("helpful", "harmful")
        )
        lines.append(
            plain(
                f"Randomized: {verdicts}. Pooled effect {signed(pooled.effect, 3)} "
                f"({signed(pooled.low, 3)} to {signed(pooled.high, 3)})."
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
            cells += [
                interval_plot(effect, reach, size),
                signed(trial.effect if trial else None, 3),
            ]
            cells += (
                [
                    p_value(trial.q if trial else None),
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


def effects_view(effects: Effects, width: int, limit: int | None) -> RenderableType:
    listed = rows_table(*effect_table(effects.lessons, width), limit)
    return sections(
        effects_summary(effects),
        listed and stack(listed, plain(EFFECT_LEGEND, QUIET)),
        ghost_table(effects, limit),
    )
