"""Observed differences, and randomized effects as an interval plot."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text

from lessonlab.lessons.lesson import stem_of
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
_NARROWEST_PLOT = 15
_WIDEST_PLOT = 41
# What each group of columns takes, gaps included.
_BESIDE_NAME_AND_PLOT = 38
_TRIAL_WIDTH = 24
_OBSERVED_WIDTH = 41
_TRIAL_COLUMNS = tuple(map(number_column, ("q", "Kept", "Withheld")))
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


class EffectTable(NamedTuple):
    columns: list[Column]
    rows: list[LessonRow]


class _Fit(NamedTuple):
    """What a width has room for."""

    lesson: Column
    plot_width: int
    """Zero without randomized effects."""
    shows_arms: bool
    shows_observed: bool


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
        leanings = [f"{effects.leaning(way)} {way}" for way in ("higher", "lower", "confounded")]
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


def plot_reach(effects: Sequence[Effect]) -> float:
    """Half the axis, in steps of 0.05. It covers most intervals; wider ones end in an arrow."""
    trials = [effect.randomized for effect in effects if effect.randomized]
    if not trials:
        return 0.1
    ends = sorted(max(-trial.low, trial.high) for trial in trials)
    covered = ends[int(0.8 * len(ends))]
    return max(round(covered * 20 + 0.5) / 20, 0.05)


def interval_plot(effect: Effect, reach: float, width: int) -> Text:
    def place(value: float) -> int:
        return min(max(round((value / reach + 1) / 2 * (width - 1)), 0), width - 1)

    cells = [" "] * width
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


def _trial_cells(effect: Effect) -> list[Cell]:
    if (trial := effect.randomized) is None:
        return ["–", "–", "–"]
    arms = [f"{size:,}" if size else "–" for size in (trial.n_kept, trial.n_withheld)]
    return [p_value(trial.q), *arms]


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


def _fit(effects: Sequence[Effect], width: int) -> _Fit:
    """Whole names come first, then the trial's columns, the observed ones, and a wider plot."""
    if not any(effect.randomized for effect in effects):
        return _Fit(LESSON, plot_width=0, shows_arms=False, shows_observed=True)
    longest = max(cell_len(stem_of(effect.lesson)) for effect in effects)
    spare = width - longest - _NARROWEST_PLOT - _BESIDE_NAME_AND_PLOT
    if spare < 0:
        return _Fit(LESSON, _NARROWEST_PLOT, shows_arms=False, shows_observed=False)
    shows_arms = spare >= _TRIAL_WIDTH
    if shows_arms:
        spare -= _TRIAL_WIDTH
    shows_observed = spare >= _OBSERVED_WIDTH
    if shows_observed:
        spare -= _OBSERVED_WIDTH
    each_side = spare // 2  # Zero stays in the middle.
    plot_width = min(_NARROWEST_PLOT + 2 * each_side, _WIDEST_PLOT)
    return _Fit(Column(LESSON.title, width=longest), plot_width, shows_arms, shows_observed)


def effect_table(effects: Sequence[Effect], width: int) -> EffectTable:
    """Each lesson's effects, decided lessons first, in as many columns as fit."""
    reach = plot_reach(effects)
    fit = _fit(effects, width)
    columns = [fit.lesson]
    if fit.plot_width:
        half = fit.plot_width // 2
        axis = f"−{reach:.2f}".ljust(half) + "0" + f"+{reach:.2f}".rjust(half)
        columns += [Column(axis), number_column("Effect")]
    if fit.shows_arms:
        columns += _TRIAL_COLUMNS
    columns += [Column("Verdict"), number_column("LOO Δ")]
    if fit.shows_observed:
        columns += _OBSERVED_COLUMNS
    rows = [_effect_row(effect, reach, fit) for effect in sorted(effects, key=_decided_first)]
    return EffectTable(columns, rows)


def _effect_row(effect: Effect, reach: float, fit: _Fit) -> LessonRow:
    cells: list[Cell] = [short(effect.lesson)]
    if fit.plot_width:
        size = effect.randomized.effect if effect.randomized else None
        cells += [interval_plot(effect, reach, fit.plot_width), signed(size, 3)]
    if fit.shows_arms:
        cells += _trial_cells(effect)
    cells.append(plain(effect.verdict, VERDICT_STYLES.get(effect.verdict, "")))
    cells.append(_delta_cell(effect))
    if fit.shows_observed:
        cells += _observed_cells(effect)
    return LessonRow(effect.lesson, cells)


def ghost_table(effects: Effects, limit: int | None = None) -> RenderableType | None:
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
    return sections(summary, listed(None, by_check=False), by_check, ghost_table(effects, limit))
