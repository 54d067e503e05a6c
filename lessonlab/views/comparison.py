"""Two lesson sets side by side."""

from collections.abc import Sequence

from rich.console import RenderableType

from lessonlab.advice.compare.comparison import Blame, Comparison, Share
from lessonlab.text import count, decimal
from lessonlab.views.elements import (
    QUIET,
    Cell,
    Column,
    arrow,
    number_column,
    plain,
    sections,
    short,
    signed,
    table,
)
from lessonlab.views.estimates import with_interval


def comparison_view(comparison: Comparison, limit: int | None) -> RenderableType:
    """The totals, then the `limit` lessons that differ most."""
    estimates = None
    if comparison.sessions:
        a = with_interval(comparison.a.estimate)
        b = with_interval(comparison.b.estimate)
        estimates = plain(f"Injections that look right: {a} in A, {b} in B.")
    blame = _blame_table(comparison.lessons[:limit])
    return sections(_totals(comparison), estimates, blame)


def _score_row(label: str, old: float | None, new: float | None) -> list[Cell]:
    change = None if old is None or new is None else new - old
    return [label, decimal(old), decimal(new), signed(change)]


def _count_row(label: str, old: int, new: int) -> list[Cell]:
    return [label, f"{old:,}", f"{new:,}", f"{new - old:+,}".replace("-", "−")]


def _totals(comparison: Comparison) -> RenderableType:
    a = comparison.a
    b = comparison.b
    rows = []
    if comparison.scenarios:
        rows.append(_score_row("Precision", a.precision, b.precision))
        rows.append(_score_row("Recall", a.recall, b.recall))
        rows.append(_score_row("F1", a.f1, b.f1))
    rows.append(_count_row("Active lessons", a.lessons, b.lessons))
    if comparison.sessions:
        rows.append(_count_row("Matches", a.matches, b.matches))
        rows.append(_count_row("Injections", a.injections, b.injections))
        rows.append(_count_row("Tokens", a.tokens, b.tokens))
    sessions = count(comparison.sessions, "session")
    scenarios = count(comparison.scenarios, "scenario")
    columns = [
        Column(f"On {sessions} and {scenarios}"),
        number_column(f"A: {a.name[-20:]}"),
        number_column(f"B: {b.name[-20:]}"),
        number_column("Change"),
    ]
    return table(columns, rows)


def _move(old: int, new: int) -> str:
    return arrow(f"{old:,}", f"{new:,}", tight=True)


def _blame_cells(blame: Blame) -> list[Cell]:
    name = short(blame.lesson)
    if blame.b is None:
        name.append(" (A only)", QUIET)
    elif blame.a is None:
        name.append(" (B only)", QUIET)
    a = blame.a or Share()
    b = blame.b or Share()
    return [
        name,
        _move(a.fp, b.fp),
        _move(a.matched_sessions, b.matched_sessions),
        _move(a.injections, b.injections),
        _move(a.tokens, b.tokens),
    ]


def _blame_table(blames: Sequence[Blame]) -> RenderableType:
    if not blames:
        return plain("No lesson behaves differently.")
    columns = [
        Column("Lesson, noisiest first", flexible=True),
        *map(number_column, ("False", "Matched", "Injected", "Tokens")),
    ]
    return table(columns, map(_blame_cells, blames))
