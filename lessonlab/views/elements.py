"""Small pieces that every view uses. Users' text enters a view only through `plain`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.searcher import Excerpt
from lessonlab.text import one_line, percent, printable

GOOD = "green"
BAD = "red"
WARN = "yellow"
NOTE = "cyan"
QUIET = "dim"
HIT = "bold reverse"
VERDICT_STYLES = {"helpful": GOOD, "harmful": BAD, "too-few": QUIET, "observed-only": QUIET}
_BARS = "▁▂▃▄▅▆"  # Taller bars would merge with the row above.
Cell = str | Text


def plain(text: str, style: str = "") -> Text:
    """Show text as it is: never markup, and never a control character."""
    return Text(printable(text), style)


def line(text: str, style: str = "") -> Text:
    """Show plain text on one line, which is cropped and never wrapped."""
    return Text(printable(one_line(text)), style, no_wrap=True, overflow="ellipsis")


def short(name: str, style: str = "") -> Text:
    """Show a lesson's name without its folders."""
    return line(stem_of(name), style)


def heading(text: str) -> Text:
    return plain(text, "bold")


def labelled(label: str, text: str) -> Text:
    return line("").append(f"{label:<10}", QUIET).append(text)


def stack(*parts: RenderableType | None) -> Group:
    return Group(*(part for part in parts if part is not None))


def sections(*parts: RenderableType | None) -> Group:
    """Stack parts with a blank line between them."""
    spaced: list[RenderableType] = []
    for part in parts:
        if part is None:
            continue
        if spaced:
            spaced.append(Text())
        spaced.append(part)
    return Group(*spaced)


def indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2), expand=False)


def notes(texts: Iterable[str], style: str = QUIET) -> Group | None:
    lines = [plain(text, style) for text in texts]
    return Group(*lines) if lines else None


def share(part: int, whole: int) -> str:
    """Format a ratio with its counts, or as a dash."""
    return f"{percent(part / whole)} ({part:,}/{whole:,})" if whole else "–"


def signed(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:+.{digits}f}".replace("-", "−")


def p_value(p: float | None) -> str:
    if p is None:
        return "–"
    if p < 0.001:
        return "<.001"
    return f"{p:.3f}".removeprefix("0")


def arrow(before: str, after: str, *, tight: bool = False) -> str:
    sign = "→" if tight else " → "
    return before if before == after else f"{before}{sign}{after}"


def sparkline(rates: Sequence[float]) -> str:
    """Draw one bar for each rate, scaled to the highest."""
    top = max(rates, default=0)
    if not top:
        return ""
    tallest = len(_BARS) - 1
    return "".join(_BARS[round(rate / top * tallest)] if rate else "·" for rate in rates)


def excerpt_in_full(excerpt: Excerpt) -> Text:
    return Text.assemble(plain(excerpt.before), plain(excerpt.hit, HIT), plain(excerpt.after))


@dataclass(frozen=True)
class Column:
    title: str = ""
    align: Literal["left", "right"] = "left"
    flexible: bool = False
    """Only flexible columns give way when space is short."""
    width: int | None = None
    """For the app's lists. Without it, the column is as wide as its cells."""
    help: str = ""


class LessonRow(NamedTuple):
    """A row's cells, with the name by which the app opens its lesson."""

    lesson: str
    cells: list[Cell]


LESSON = Column("Lesson", flexible=True)
LABEL_AND_VALUE = (Column(), Column("Value", flexible=True))


def number_column(title: str) -> Column:
    return Column(title, align="right")


def table(
    columns: Sequence[Column], rows: Iterable[Sequence[Cell]], *, header: bool = True
) -> Table:
    grid = Table(box=None, pad_edge=False, padding=(0, 1), show_header=header, header_style="bold")
    for column in columns:
        grid.add_column(plain(column.title), justify=column.align, no_wrap=not column.flexible)
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return grid


def rows_table(
    columns: Sequence[Column], rows: Sequence[LessonRow], limit: int | None = None
) -> RenderableType | None:
    """Show the first rows and count the rest. Return None if there are no rows."""
    if not rows:
        return None
    shown = table(columns, (row.cells for row in rows[:limit]))
    if limit and len(rows) > limit:
        return stack(shown, plain(f"… and {len(rows) - limit:,} more (--all)", QUIET))
    return shown
