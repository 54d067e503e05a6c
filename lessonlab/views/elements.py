"""Small pieces that every view uses. Users' text enters a view only through `plain`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from lessonlab.lessons.lesson import stem_of
from lessonlab.text import day, one_line, percent, printable

if TYPE_CHECKING:  # The first paint uses this module, and must not wait for NumPy.
    from lessonlab.replay.searcher import Example, Excerpt

GOOD, BAD, WARN, NOTE, QUIET, HIT = "green", "red", "yellow", "cyan", "dim", "bold reverse"
VERDICT_STYLES = {"helpful": GOOD, "harmful": BAD, "too-few": QUIET, "observed-only": QUIET}
_BARS = "▁▂▃▄▅▆"  # Taller bars would merge with the row above.
Cell = str | Text


def plain(text: str, style: str = "") -> Text:
    """Never markup, and never a control character."""
    return Text(printable(text), style)


def line(text: str, style: str = "") -> Text:
    return Text(printable(one_line(text)), style, no_wrap=True, overflow="ellipsis")


def short(name: str, style: str = "") -> Text:
    return line(stem_of(name), style)


def heading(text: str) -> Text:
    return plain(text, "bold")


def stack(*parts: RenderableType | None) -> Group:
    return Group(*(part for part in parts if part is not None))


def sections(*parts: RenderableType | None) -> Group:
    """With a blank line between."""
    present = [part for part in parts if part is not None]
    return Group(*[item for part in present for item in (Text(), part)][1:])


def notes(texts: Iterable[str], style: str = QUIET) -> Group | None:
    lines = [plain(text, style) for text in texts]
    return Group(*lines) if lines else None


def table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, header: bool = True
) -> Table:
    """A column named `>X` is right-aligned; only those named `X*` give way when space is short."""
    grid = Table(box=None, pad_edge=False, padding=(0, 1), show_header=header, header_style="bold")
    for column in columns:
        name, flexible = column.strip(">*"), column.endswith("*")
        grid.add_column(
            plain(name), justify="right" if column.startswith(">") else "left", no_wrap=not flexible
        )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(str(cell)) for cell in row))
    return grid


def share(part: int, whole: int) -> str:
    """A ratio with its counts, or a dash."""
    return f"{percent(part / whole)} ({part:,}/{whole:,})" if whole else "–"


def signed(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:+.{digits}f}".replace("-", "−")


def p_value(p: float | None) -> str:
    return "–" if p is None else "<.001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def arrow(before: str, after: str, *, tight: bool = False) -> str:
    sign = "→" if tight else " → "
    return before if before == after else f"{before}{sign}{after}"


def sparkline(rates: Sequence[float]) -> str:
    top = max(rates, default=0)
    return (
        "".join(_BARS[round(rate / top * (len(_BARS) - 1))] if rate else "·" for rate in rates)
        if top
        else ""
    )


def highlighted(excerpt: Excerpt, before: int = 24) -> Text:
    """One line, with the hit near its start so that cropping never hides it."""
    left = " ".join(f"{excerpt.before}.".split())[:-1]
    right = " ".join(f".{excerpt.after}".split())[1:]
    text = line("")
    text.append(printable(f"…{left[-before:]}" if len(left) > before else left))
    text.append(printable(one_line(excerpt.hit)), HIT)
    text.append(printable(right))
    return text


def example_lines(
    examples: Iterable[Example], sign: str = "", style: str = "", *, full: bool = False
) -> Group:
    """With `full`, each hit has a line of its own that names the transcript."""
    lines = []
    for example in examples:
        session, excerpt = example.session, example.excerpt
        text = line("")
        text.append(sign, style)
        text.append(f"{day(session.ended)[0 if full else 5 :]} ", QUIET)
        text.append(f"{excerpt.source.label:<11} ", NOTE)
        if full:
            lines.append(text.append(printable(f"{session.id}:{excerpt.line}"), QUIET))
            text = line("").append("  ")
        lines.append(text.append_text(highlighted(excerpt, 30 if full else 14)))
    return Group(*lines)


Rows = list[tuple[str, list[Cell]]]
"""Each row with its lesson's name, so that the app can open it."""


def rows_table(
    columns: Sequence[str], rows: Rows, limit: int | None = None
) -> RenderableType | None:
    more = (
        plain(f"… and {len(rows) - limit:,} more (--all)", QUIET)
        if limit and len(rows) > limit
        else None
    )
    return stack(table(columns, (cells for _, cells in rows[:limit])), more) if rows else None
