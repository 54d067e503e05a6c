"""The lesson table: each column with its cell, its order and its help."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from lessonlab.lessons.lesson import stem_of
from lessonlab.study.precision import value_of
from lessonlab.study.table import BROAD, NOT_SEARCHED, SHADOWED, Row
from lessonlab.text import day, percent
from lessonlab.transcripts.guidance import Route
from lessonlab.views import invocations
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
    table,
)
from lessonlab.views.estimates import lesson_precision_cell, tokens_cell
from lessonlab.views.followed import UNSEEN, followed_cell

_SHORT_NAME = 24
_GAP = 2


@dataclass(frozen=True)
class SortOrder:
    """An order of the lesson table. Rows for which `key` is None come last either way."""

    name: str
    key: Callable[[Row], Any]
    ascending: bool = False


@dataclass(frozen=True, kw_only=True)
class LessonColumn(Column):
    """A column of the lesson table."""

    width: int
    cell: Callable[[Row], Text]
    has_data: Callable[[Row], object]
    """A column is shown only if this is true of some row."""
    sort: SortOrder | None = None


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


def _why_off(row: Row) -> Text:
    if row.client_loads and row.status != "active":
        return Text("still loads", WARN)
    if row.native and not row.is_replayed:
        return Text()  # The column beside it says how it loads.
    if row.silent_code in SHADOWED:
        return Text("shadowed", QUIET)
    if row.silent_code == NOT_SEARCHED:
        return Text("not loaded", QUIET)
    if row.silent:
        return Text("cannot fire", WARN)
    if row.status != "active":
        return line(row.status, QUIET)
    return Text()


def _verdict(row: Row) -> Text:
    return Text(row.verdict or "–", VERDICT_STYLES.get(row.verdict or "too-few", ""))


def _waste_order(row: Row) -> tuple[int, float] | None:
    """Until the estimates are in, tokens stand in for waste, and give much the same order."""
    if row.tokens is None:
        return None
    waste = row.tokens if row.wasted_tokens is None else row.wasted_tokens
    return waste, row.match_rate or 0.0


def _arrival(row: Row) -> Text:
    """The commoner of the two ways not to arrive whole."""
    cut = row.cut_sessions or 0
    if not (row.injected_sessions and cut + row.lost_sessions):
        return Text()
    if cut > row.lost_sessions:
        return Text(f"{percent(cut / row.injected_sessions)} cut ")
    return Text(f"{percent(row.lost_sessions / row.injected_sessions)} lost")


WASTE = LessonColumn(
    "Wasted",
    align="right",
    width=7,
    cell=lambda row: tokens_cell(row.wasted_tokens, "~"),
    has_data=attrgetter("tokens"),
    sort=SortOrder("waste", _waste_order),
    help="Tokens that reached the model at moments that look wrong, over all sessions.",
)
PRECISION = LessonColumn(
    "Precision",
    align="right",
    width=9,
    cell=lambda row: lesson_precision_cell(row.estimate),
    has_data=attrgetter("injected_sessions"),
    sort=SortOrder("estimate", lambda row: value_of(row.estimate)),
    help="Estimated share of its injections that are right, from your answers, its scenarios and "
    "its relevance. “low” is surely under half. “? ask 2” needs two answers in Judge. A dash if it "
    "is never injected.",
)
ARRIVAL = LessonColumn(
    "Cut/lost",
    align="right",
    width=9,
    cell=_arrival,
    has_data=lambda row: row.cut_sessions or row.lost_sessions,
    help="Share of its injections that the client cuts short, or drops, whichever is commoner.",
)
MATCH = LessonColumn(
    "Match",
    align="right",
    width=6,
    cell=_match,
    has_data=lambda row: row.match_rate is not None or row.journal_rate is not None,
    sort=SortOrder("match", attrgetter("match_rate")),
    help="Share of sessions in which a trigger hits text that the runtime reads. Red over 40%. ~ "
    "marks a rate in journals, which is a proxy.",
)
TREND = LessonColumn(
    "Trend",
    width=6,
    cell=lambda row: Text(invocations.trend(row), NOTE),
    has_data=invocations.trend,
    help="Match rate, or the rate of a client's own skill or rule, from the oldest sessions to the "
    "newest, scaled to its own peak.",
)
INVOKED = LessonColumn(
    "Invoked",
    align="right",
    width=11,
    cell=invocations.invoked,
    has_data=invocations.has_recorded_use,
    sort=SortOrder("invoked", invocations.invoked_order),
    help="Sessions that invoked the skill or loaded the rule, of those that could have. From the "
    "transcripts, not from a replay.",
)
BY_MODEL = LessonColumn(
    "Model",
    align="right",
    width=5,
    cell=partial(invocations.invoked_by, Route.MODEL),
    has_data=invocations.was_invoked,
    help="Sessions in which the model chose the skill.",
)
BY_USER = LessonColumn(
    "You",
    align="right",
    width=5,
    cell=partial(invocations.invoked_by, Route.USER),
    has_data=invocations.was_invoked,
    help="Sessions in which you invoked the skill by name.",
)
LOADING = LessonColumn(
    "Loading",
    width=9,
    cell=invocations.loading,
    has_data=attrgetter("native"),
    help="How its client loads the skill or rule, or why it does not.",
)
INJECT = LessonColumn(
    "Inject",
    align="right",
    width=7,
    cell=lambda row: rate_cell(row.injection_rate),
    has_data=lambda row: row.injection_rate is not None,
    sort=SortOrder("inject", attrgetter("injection_rate")),
    help="Share of sessions in which the replay injects it, after gates, word overlap, ranking "
    "and limits. Cut/lost says how much of that does not arrive whole.",
)
SCENARIOS = LessonColumn(
    "Scen.",
    align="right",
    width=5,
    cell=_precision,
    has_data=lambda row: row.tp + row.fp,
    sort=SortOrder("precision", attrgetter("precision")),
    help="Scenario precision: of the scenarios in which it fires, those that expect it.",
)
FOLLOWED = LessonColumn(
    "Followed",
    align="right",
    width=11,
    cell=lambda row: followed_cell(row.followed),
    has_data=attrgetter("followed"),
    sort=SortOrder("followed", lambda row: row.followed and row.followed.rate, ascending=True),
    help=f"Share of its check's occasions on which the rule was followed. {UNSEEN}",
)
USE = LessonColumn(
    "Use",
    align="right",
    width=4,
    cell=lambda row: rate_cell(row.use_rate),
    has_data=attrgetter("logged"),
    sort=SortOrder("use", attrgetter("use_rate")),
    help="Share of its logged injections that the agent later referred to. A lower bound.",
)
LOO = LessonColumn(
    "LOO Δ",
    align="right",
    width=6,
    cell=_loo,
    has_data=lambda row: row.loo_delta is not None,
    sort=SortOrder("loo", attrgetter("loo_delta")),
    help="Mean reward with it logged, less the mean without. With a check, the reward is the share "
    "followed: behaviour, not better work. An association; ? marks a confounded one.",
)
VERDICT = LessonColumn(
    "Verdict",
    width=13,
    cell=_verdict,
    has_data=attrgetter("verdict"),
    sort=SortOrder("verdict", attrgetter("verdict"), ascending=True),
    help="From randomized dropout: helpful, harmful, negligible or unclear; else observed-only or "
    "too-few.",
)
OFF = LessonColumn(
    "Off",
    width=12,
    cell=_why_off,
    has_data=lambda row: _why_off(row).plain,
    help="Why it is off. Its name is dim too, or yellow if a fault keeps it from firing.",
)
TOKENS = LessonColumn(
    "Tokens",
    align="right",
    width=7,
    cell=lambda row: tokens_cell(invocations.tokens(row)),
    has_data=invocations.tokens,
    sort=SortOrder("tokens", invocations.tokens),
    help="Tokens that its replayed injections, or its client's loads, cost over all sessions.",
)
START_TOKENS = LessonColumn(
    "Tokens a start",
    align="right",
    width=14,
    cell=lambda row: tokens_cell(row.start_tokens),
    has_data=attrgetter("start_tokens"),
    help="Tokens that a section costs every session, without its subsections.",
)
LAST_FIRED = LessonColumn(
    "Last fired",
    width=11,
    cell=lambda row: Text(day(invocations.last_fired(row)), QUIET),
    has_data=invocations.last_fired,
    sort=SortOrder("last", invocations.last_fired),
    help="The day of its latest replayed injection, or of its client's latest load.",
)
CATEGORY = LessonColumn(
    "Category",
    width=14,
    cell=lambda row: line(row.category, QUIET),
    has_data=lambda row: row.category and row.is_replayed,
    help="Its `category` field, else its folder.",
)

COLUMNS = (
    WASTE,
    MATCH,
    INVOKED,
    TREND,
    BY_MODEL,
    BY_USER,
    INJECT,
    PRECISION,
    ARRIVAL,
    SCENARIOS,
    FOLLOWED,
    USE,
    LOO,
    VERDICT,
    OFF,
    LOADING,
    TOKENS,
    START_TOKENS,
    LAST_FIRED,
    CATEGORY,
)
_MINOR = (CATEGORY, LAST_FIRED, BY_USER, BY_MODEL, TOKENS, TREND, START_TOKENS)
_MAJOR = (
    LOO,
    USE,
    SCENARIOS,
    LOADING,
    OFF,
    ARRIVAL,
    INJECT,
    INVOKED,
    VERDICT,
    FOLLOWED,
    PRECISION,
    WASTE,
)
"""Both in the order in which they give way."""

BY_NAME = SortOrder("name", attrgetter("lesson"), ascending=True)
SORTS = {column.sort.name: column.sort for column in COLUMNS if column.sort} | {"name": BY_NAME}
"""Every order by its name. The first is the default."""


def sort_in_effect(rows: Collection[Row], sort: SortOrder) -> SortOrder:
    """Where nothing is replayed, nothing has waste, and the most invoked come first."""
    if sort is WASTE.sort and rows and all(row.native and not row.is_replayed for row in rows):
        return SORTS["followed" if all(row.start_tokens for row in rows) else "invoked"]
    return sort


def _tie_order(row: Row) -> tuple[float, int, bool, int, str]:
    is_off = row.native is not None and not row.client_loads
    invoked = invocations.invoked_order(row) or 0
    return -(row.journal_rate or 0), -invoked, is_off, -(row.start_tokens or 0), row.lesson


def sort_rows(rows: Iterable[Row], by: str, *, reverse: bool = False) -> list[Row]:
    """The rows in the order named `by`. Ties go by journals, invocations and name."""
    sort = SORTS[by]
    rows = sorted(rows, key=_tie_order)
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
    if row.is_broken:
        return line(names[row.lesson], WARN)
    is_off = (row.silent or row.status != "active") and not row.client_loads
    return line(names[row.lesson], QUIET if is_off else "")


def columns_with_data(rows: Collection[Row]) -> list[LessonColumn]:
    return [column for column in COLUMNS if any(map(column.has_data, rows))]


def fitting_columns(
    widths: Mapping[LessonColumn, int], room: int, name_width: int, sort: SortOrder
) -> list[LessonColumn]:
    """Those that fit beside the names. Minor ones give way to whole names, others to short ones."""
    columns = list(widths)
    for column in (*_MINOR, *_MAJOR):
        wanted = name_width if column in _MINOR else min(name_width, _SHORT_NAME)
        is_tight = wanted + sum(widths[other] for other in columns) > room
        if is_tight and column in columns and column.sort is not sort:
            columns.remove(column)
    return columns


def lesson_table(
    rows: Sequence[Row], names: dict[str, str], width: int, sort: str
) -> RenderableType:
    widths = {column: column.width + _GAP for column in columns_with_data(rows)}
    widths.pop(CATEGORY, None)
    name_width = max(len(names[row.lesson]) for row in rows)
    columns = fitting_columns(widths, width, name_width, SORTS[sort])
    cells = ([name_cell(row, names), *(column.cell(row) for column in columns)] for row in rows)
    return table([LESSON, *columns], cells)
