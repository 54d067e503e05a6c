"""Two lesson sets side by side."""

from collections.abc import Sequence

from rich.console import RenderableType

from lessonlab.advice.compare.comparison import Comparison, LessonShare, LessonShift, Side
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
    table,
)
from lessonlab.views.summary import before_after_table, summary_figures

_NO_LABELS = "Your private labels are left out here, so that every machine gives the same figures."


def comparison_view(comparison: Comparison, limit: int | None) -> RenderableType:
    """The totals, then the `limit` lessons that differ most."""
    a, b = comparison.a, comparison.b
    totals = before_after_table(
        side_figures(a, comparison),
        side_figures(b, comparison),
        f"On {count(comparison.sessions, 'session')} and {count(comparison.scenarios, 'scenario')}",
        (f"A: {a.name[-20:]}", f"B: {b.name[-20:]}"),
    )
    caveat = plain(_NO_LABELS, QUIET) if comparison.leaves_out_labels else None
    return sections(totals, caveat, _blame_table(comparison.lessons[:limit]))


def side_figures(side: Side, comparison: Comparison) -> dict[str, str]:
    """Return one lesson set's figures as text, by name."""
    figures = {"Active lessons": f"{side.lessons:,}"}
    if comparison.sessions:
        figures["Matches"] = f"{side.matches:,}"
    figures |= summary_figures(side.summary)
    if comparison.scenarios:
        figures["Scenario precision"] = decimal(side.precision)
        figures["Scenario recall"] = decimal(side.recall)
        figures["Scenario F1"] = decimal(side.f1)
    return figures


def _move(old: int, new: int) -> str:
    return arrow(f"{old:,}", f"{new:,}", tight=True)


def _blame_cells(blame: LessonShift) -> list[Cell]:
    name = short(blame.lesson)
    if blame.b is None:
        name.append(" (A only)", QUIET)
    elif blame.a is None:
        name.append(" (B only)", QUIET)
    a = blame.a or LessonShare()
    b = blame.b or LessonShare()
    return [
        name,
        _move(a.fp, b.fp),
        _move(a.matched_sessions, b.matched_sessions),
        _move(a.injections, b.injections),
        _move(a.tokens, b.tokens),
    ]


def _blame_table(blames: Sequence[LessonShift]) -> RenderableType:
    if not blames:
        return plain("No lesson behaves differently.")
    columns = [
        Column("Lesson, noisiest first", flexible=True),
        *map(number_column, ("False", "Matched", "Injected", "Tokens")),
    ]
    return table(columns, map(_blame_cells, blames))
