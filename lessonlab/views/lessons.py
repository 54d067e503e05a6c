"""The lesson table: each column with its cell, its order and its help."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from lessonlab.evidence.table import BROAD, Row
from lessonlab.lessons.lesson import stem_of
from lessonlab.text import day, percent
from lessonlab.views.elements import (
    BAD,
    LESSON,
    NOTE,
    QUIET,
    VERDICT_STYLES,
    WARN,
    Column,
    line,
    signed,
    sparkline,
    table,
)

_WIDE = 115
"""From this width on, `list` shows the extra columns too."""


@dataclass(frozen=True)
class Sort:
    """An order of the lesson table. Rows for which `key` is None come last either way."""

    name: str
    key: Callable[[Row], Any]
    ascending: bool = False


@dataclass(frozen=True, kw_only=True)
class LessonColumn(Column):
    """A column of the lesson table."""

    width: int
    cell: Callable[[Row], Text]
    sort: Sort | None = None


def rate_cell(rate: float | None, style: str = "") -> Text:
    return Text(percent(rate), style if rate else QUIET, justify="right")


def match_style(rate: float | None) -> str:
    return BAD if (rate or 0) > BROAD else ""


def _match(row: Row) -> Text:
    if row.match_rate is None and row.journal_rate is not None:
        return Text(f"~{percent(row.journal_rate)}", QUIET, justify="right")
    return rate_cell(row.match_rate, match_style(row.match_rate))


def _precision(row: Row) -> Text:
    fired = row.tp + row.fp
    if not fired:
        return Text("–", QUIET, justify="right")
    return Text(f"{row.tp}/{fired}", WARN if row.fp else "", justify="right")


def _loo(row: Row) -> Text:
    if row.loo_delta is None:
        return Text("– ", QUIET, justify="right")
    if row.confounded:
        return Text(f"{signed(row.loo_delta)}?", QUIET, justify="right")
    return Text(f"{signed(row.loo_delta)} ", justify="right")


def _verdict(row: Row) -> Text:
    if row.silent_code in ("overridden", "shadowed", "same-file"):
        return Text("shadowed", QUIET)
    if row.silent_code == "not-searched":
        return Text("Claude picks" if ".claude/skills/" in row.lesson else "not loaded", QUIET)
    if row.silent:
        return Text("cannot fire", WARN)
    if row.status != "active":
        return line(row.status, QUIET)
    return Text(row.verdict or "–", VERDICT_STYLES.get(row.verdict or "too-few", ""))


def _tokens(row: Row) -> Text:
    if not row.tokens:
        return Text("–", QUIET, justify="right")
    if row.tokens >= 1e6:
        return Text(f"{row.tokens / 1e6:.1f}M", justify="right")
    if row.tokens >= 1e4:
        return Text(f"{row.tokens / 1e3:.0f}k", justify="right")
    return Text(f"{row.tokens:,}", justify="right")


MATCH = LessonColumn(
    "Match",
    align="right",
    width=6,
    cell=_match,
    sort=Sort("match", attrgetter("match_rate")),
    help="Share of sessions in which a trigger hits text that the runtime reads. Red over 40%. ~ "
    "marks a rate in journals, which is a proxy.",
)
TREND = LessonColumn(
    "Trend",
    width=6,
    cell=lambda row: Text(sparkline(row.trend), NOTE),
    help="Match rate from the oldest sessions to the newest, scaled to its own peak.",
)
INJECT = LessonColumn(
    "Inject",
    align="right",
    width=7,
    cell=lambda row: rate_cell(row.delivery_rate),
    sort=Sort("inject", attrgetter("delivery_rate")),
    help="Share of sessions in which the replay delivers it, after gates, word overlap, ranking "
    "and limits.",
)
PRECISION = LessonColumn(
    "Prec",
    align="right",
    width=5,
    cell=_precision,
    sort=Sort("precision", attrgetter("precision")),
    help="Precision: of the scenarios in which it fires, those that expect it.",
)
USE = LessonColumn(
    "Use",
    align="right",
    width=4,
    cell=lambda row: rate_cell(row.use_rate),
    sort=Sort("use", attrgetter("use_rate")),
    help="Share of its logged injections that the agent later referred to. A lower bound.",
)
LOO = LessonColumn(
    "LOO Δ",
    align="right",
    width=6,
    cell=_loo,
    sort=Sort("loo", attrgetter("loo_delta")),
    help="Mean reward with it logged, less the mean without. An association; ? marks a confounded "
    "one.",
)
VERDICT = LessonColumn(
    "Verdict",
    width=13,
    cell=_verdict,
    sort=Sort("verdict", attrgetter("verdict"), ascending=True),
    help="From randomized dropout: helpful, harmful, negligible or unclear; else observed-only or "
    "too-few. Or why it is off.",
)
TOKENS = LessonColumn(
    "Tokens",
    align="right",
    width=7,
    cell=_tokens,
    sort=Sort("tokens", attrgetter("tokens")),
    help="Tokens that its replayed injections cost over all sessions.",
)
LAST_FIRED = LessonColumn(
    "Last fired",
    width=11,
    cell=lambda row: Text(day(row.last_fired), QUIET),
    sort=Sort("last", attrgetter("last_fired")),
    help="The day of its latest replayed injection.",
)
CATEGORY = LessonColumn(
    "Category",
    width=14,
    cell=lambda row: line(row.category, QUIET),
    help="Its `category` field, else its folder.",
)

MAIN_COLUMNS = (MATCH, TREND, INJECT, PRECISION, USE, LOO, VERDICT)
EXTRA_COLUMNS = (TOKENS, LAST_FIRED, CATEGORY)
COLUMNS = (*MAIN_COLUMNS, *EXTRA_COLUMNS)

BY_NAME = Sort("name", attrgetter("lesson"), ascending=True)
SORTS = {column.sort.name: column.sort for column in COLUMNS if column.sort} | {"name": BY_NAME}
"""Every order by its name. The first is the default."""


def sort_rows(rows: Iterable[Row], by: str, *, reverse: bool = False) -> list[Row]:
    """The rows in the order named `by`. Ties go by the rate in journals, then by name."""
    sort = SORTS[by]
    rows = sorted(rows, key=lambda row: (-(row.journal_rate or 0), row.lesson))
    known = [row for row in rows if sort.key(row) is not None]
    unknown = [row for row in rows if sort.key(row) is None]
    known.sort(key=sort.key, reverse=reverse if sort.ascending else not reverse)
    return known + unknown


def display_names(names: Iterable[str]) -> dict[str, str]:
    """Each lesson's stem. Namesakes get the first folder in which they differ."""
    by_stem: dict[str, list[str]] = defaultdict(list)
    for name in names:
        by_stem[stem_of(name)].append(name)
    shown: dict[str, str] = {}
    for stem, namesakes in by_stem.items():
        shown |= _told_apart(stem, namesakes)
    return shown


def _told_apart(stem: str, namesakes: list[str]) -> dict[str, str]:
    if len(namesakes) == 1:
        return {namesakes[0]: stem}
    levels = zip(*(name.split("/") for name in namesakes), strict=False)
    folders = next((level for level in levels if len(set(level)) > 1), ())
    if len(set(folders)) < len(namesakes):
        return {name: name for name in namesakes}
    return {
        name: f"{stem} ({folder or '/'})" for name, folder in zip(namesakes, folders, strict=True)
    }


def name_cell(row: Row, names: dict[str, str]) -> Text:
    return line(names[row.lesson], "" if row.status == "active" else QUIET)


def lesson_table(rows: Sequence[Row], names: dict[str, str], width: int) -> RenderableType:
    columns = list(MAIN_COLUMNS)
    if width >= _WIDE:
        columns += [TOKENS, LAST_FIRED]
    cells = ([name_cell(row, names), *(column.cell(row) for column in columns)] for row in rows)
    return table([LESSON, *columns], cells)
