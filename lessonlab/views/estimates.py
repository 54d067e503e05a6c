"""Estimated figures in words and cells. Each carries a ~."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from lessonlab.replay.timeline import Firing
from lessonlab.study.precision import Precision
from lessonlab.study.relevance import Explained
from lessonlab.text import about_chance, count, percent
from lessonlab.views.elements import LESSON, QUIET, Cell, Column, number_column, short, table

_LOW = 0.5
_NARROW = 0.4
_RELEVANCE_COLUMNS = (
    number_column("Line"),
    LESSON,
    number_column("Relevance"),
    Column("Words in common", flexible=True),
)


class ScoredFiring(NamedTuple):
    """An injection, and how likely it is to be right."""

    firing: Firing
    relevance: Explained


def about_percent(precision: Precision | None) -> str:
    return about_chance(precision.value) if precision else "–"


def interval(precision: Precision) -> str:
    return f"{percent(precision.low).removesuffix('%')}–{percent(precision.high)}"


def with_interval(precision: Precision | None) -> str:
    """The estimate, its interval, and the number of labels if there are any."""
    if precision is None:
        return "–"
    basis = interval(precision)
    if precision.fair_labels:
        basis += f", {count(precision.fair_labels, 'label')}"
    return f"{about_percent(precision)} ({basis})"


def precision_cell(precision: Precision | None) -> Text:
    return Text(about_percent(precision), "" if precision else QUIET, justify="right")


def lesson_precision_cell(precision: Precision | None) -> Text:
    """Show a lesson's figure if it can be acted on, else "low", else "?" and the questions left."""
    if precision is None or _can_act_on(precision):
        return precision_cell(precision)
    if precision.high < _LOW:
        return Text("low", justify="right")
    return Text(f"? ask {precision.questions}", QUIET, justify="right")


def describe_lesson_precision(precision: Precision) -> str:
    """Say the same as the cell in words, with the interval and the way to settle it."""
    if _can_act_on(precision):
        return with_interval(precision)
    verdict = "low" if precision.high < _LOW else "?"
    questions = count(precision.questions, "question")
    return f"{verdict} ({interval(precision)}; {questions} in Judge would settle it)"


def _can_act_on(precision: Precision) -> bool:
    is_narrow = precision.high - precision.low <= _NARROW
    return not precision.questions or (is_narrow and precision.high >= _LOW)


def compact(tokens: int) -> str:
    """Format a count in at most five characters, below a hundred million."""
    if tokens >= 1e6:
        return f"{tokens / 1e6:.1f}M"
    if tokens >= 1e4:
        return f"{tokens / 1e3:.0f}k"
    return f"{tokens:,}"


def tokens_cell(tokens: int | None, mark: str = "") -> Text:
    if not tokens:
        return Text("–", QUIET, justify="right")
    return Text(mark + compact(tokens), justify="right")


def relevance_table(injections: Sequence[ScoredFiring]) -> RenderableType | None:
    rows: list[list[Cell]] = []
    for firing, relevance in injections:
        chance = about_chance(relevance.probability)
        rows.append([str(firing.line), short(firing.lesson), chance, ", ".join(relevance.words)])
    return table(_RELEVANCE_COLUMNS, rows) if rows else None
