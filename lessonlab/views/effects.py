"""Observed differences, and randomized effects as an interval plot."""

from collections import Counter
from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.outcomes.effects import Effect, Effects
from lessonlab.outcomes.rewards import FOLLOWED
from lessonlab.text import count, decimal
from lessonlab.views.elements import (
    LESSON,
    QUIET,
    VERDICT_STYLES,
    WARN,
    Cell,
    Column,
    LessonRow,
    heading,
    line,
    notes,
    number_column,
    p_value,
    plain,
    rows_table,
    sections,
    short,
    signed,
    stack,
)

EFFECT_LEGEND = "? confounded   ! the observed sign disagrees with the randomized one"
_PLOT_WIDTH = 15
_WIDE_FROM = 134
"""The width that has room for the plot and for all the figures."""
_OBSERVED_COLUMNS = (
    *map(number_column, ("p", "With", "In category")),
    Column("Confounds", flexible=True),
)
_GHOST_COLUMNS = (
    Column("Ghosts", flexible=True),
    number_column("With"),
    number_column("LOO Δ"),
    Column("Why", flexible=True),
)


def _reward_line(effects: Effects) -> str:
    mean = decimal(effects.baseline)
    if effects.reward == FOLLOWED:
        return f"{count(effects.sessions, 'session')} with an occasion · share followed {mean}"
    if effects.is_proxy:
        return f"{count(effects.sessions, 'session')} · mean tool success {mean} (a proxy)"
    return f"{count(effects.sessions, 'graded session')} · mean {effects.reward} {mean}"


def effects_summary(effects: Effects) -> RenderableType:
    lines = []
    if effects.sessions:
        lines.append(heading(_reward_line(effects)))
        leanings = [f"{lessons} {way}" for way, lessons in effects.leanings.items()]
        lines.append(plain(f"Observed associations at p < .05: {', '.join(leanings)}."))
    if any(effect.randomized for effect in effects.lessons) or effects.pooled:
        verdicts = Counter(effect.verdict for effect in effects.lessons)
        decided = f"{verdicts['helpful']} helpful, {verdicts['harmful']} harmful"
        lines.append(plain(f"Randomized: {decided}.{_pooled_sentence(effects)}"))
    return stack(*lines)


def _pooled_sentence(effects: Effects) -> str:
    if (pooled := effects.pooled) is None:
        return ""
    among = " of lessons with no check" if effects.on_scale(by_check=True) else ""
    size = f"{signed(pooled.effect, 3)} ({signed(pooled.low, 3)} to {signed(pooled.high, 3)})"
    return f" Pooled effect{among} {size}."


def _plot_reach(effects: Sequence[Effect]) -> float:
    """Choose half the axis, in steps of 0.05, to cover most intervals. Others end in an arrow."""
    trials = [effect.randomized for effect in effects if effect.randomized]
    if not trials:
        return 0.1
    ends = sorted(max(-trial.low, trial.high) for trial in trials)
    covered = ends[int(0.8 * len(ends))]
    return max(round(covered * 20 + 0.5) / 20, 0.05)


def _interval_plot(effect: Effect, reach: float) -> Text:
    def place(value: float) -> int:
        return min(max(round((value / reach + 1) / 2 * (_PLOT_WIDTH - 1)), 0), _PLOT_WIDTH - 1)

    cells = [" "] * _PLOT_WIDTH
    cells[place(0)] = "┊"
    if (trial := effect.randomized) is None:
        return Text("".join(cells), QUIET)
    for at in range(place(trial.low), place(trial.high) + 1):
        cells[at] = "┼" if at == place(0) else "─"
    if trial.low < -reach:
        cells[0] = "<"
    if trial.high > reach:
        cells[-1] = ">"
    cells[place(trial.effect)] = "●"
    return Text("".join(cells), VERDICT_STYLES.get(effect.verdict, ""))


def _decided_first(effect: Effect) -> tuple[bool, float, float]:
    trial = effect.randomized
    p = trial.p if trial else effect.observed.p or 1.0
    return trial is None, p, -effect.observed.n_with


def _delta_cell(effect: Effect) -> Text:
    delta = signed(effect.observed.delta, 3)
    if effect.signs_disagree:
        return plain(f"{delta}!", WARN)
    if effect.confounds and effect.observed.delta is not None:
        return plain(f"{delta}?")
    return plain(f"{delta} ")


def _observed_cells(effect: Effect) -> list[Cell]:
    return [
        p_value(effect.observed.p),
        f"{effect.observed.n_with:,}",
        signed(effect.observed.within_category, 3),
        line(", ".join(confound.flag for confound in effect.confounds), QUIET),
    ]


def effect_table(effects: Sequence[Effect], width: int) -> tuple[list[Column], list[LessonRow]]:
    """Lay out each lesson's effects, decided lessons first. A narrow table has fewer figures."""
    has_trial = any(effect.randomized for effect in effects)
    is_wide = width >= _WIDE_FROM or not has_trial
    reach = _plot_reach(effects)
    columns = [LESSON]
    if has_trial:
        half = _PLOT_WIDTH // 2
        axis = f"−{reach:.2f}".ljust(half) + "0" + f"+{reach:.2f}".rjust(half)
        columns += [Column(axis), number_column("Effect"), number_column("q")]
    columns += [Column("Verdict"), number_column("LOO Δ")]
    if is_wide:
        columns += _OBSERVED_COLUMNS

    def row(effect: Effect) -> LessonRow:
        cells: list[Cell] = [short(effect.lesson)]
        if has_trial:
            trial = effect.randomized
            figures = [signed(trial.effect, 3), p_value(trial.q)] if trial else ["–", "–"]
            cells += [_interval_plot(effect, reach), *figures]
        cells.append(plain(effect.verdict, VERDICT_STYLES.get(effect.verdict, "")))
        cells.append(_delta_cell(effect))
        if is_wide:
            cells += _observed_cells(effect)
        return LessonRow(effect.lesson, cells)

    return columns, list(map(row, sorted(effects, key=_decided_first)))


def _ghost_table(effects: Effects, limit: int | None) -> RenderableType | None:
    rows = []
    for ghost in effects.ghosts:
        cells: list[Cell] = [
            line(ghost.lesson),
            f"{ghost.observed.n_with:,}",
            signed(ghost.observed.delta, 3),
            plain(ghost.confounds[0].reason, QUIET),
        ]
        rows.append(LessonRow(ghost.lesson, cells))
    return rows_table(_GHOST_COLUMNS, rows, limit)


def effects_view(effects: Effects, width: int, limit: int | None) -> RenderableType:
    def listed(title: str | None, *, by_check: bool) -> RenderableType | None:
        columns, rows = effect_table(effects.on_scale(by_check=by_check), width)
        if not rows:
            return None
        top = heading(title) if title else None
        return stack(top, rows_table(columns, rows, limit), plain(EFFECT_LEGEND, QUIET))

    by_check = listed("By the share of occasions followed", by_check=True)
    summary = stack(effects_summary(effects), notes(effects.missing))
    return sections(summary, listed(None, by_check=False), by_check, _ghost_table(effects, limit))
