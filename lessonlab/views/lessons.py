"""The lesson table: each column with its cell, its order and its help."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from lessonlab.lessons.lesson import stem_of
from lessonlab.study.precision import value_of
from lessonlab.study.problems import CureRoute, problem_of
from lessonlab.study.table import BROAD, Row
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
    plain,
    signed,
    stack,
    table,
)
from lessonlab.views.estimates import lesson_precision_cell, tokens_cell
from lessonlab.views.followed import UNSEEN, followed_cell

_SHORT_NAME = 14
_ROOMY_NAME = 36


@dataclass(frozen=True)
class SortOrder:
    """An order of the lesson table. Rows for which `key` is None come last either way."""

    name: str
    title: str
    """Which lessons come first."""
    key: Callable[[Row], Any]
    ascending: bool = False


@dataclass(frozen=True, kw_only=True)
class LessonColumn(Column):
    """A column of the lesson table."""

    width: int
    cell: Callable[[Row], Text]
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


def _loo_or_need(row: Row) -> Text:
    return Text(f"{row.loo_needs} ", QUIET, justify="right") if row.loo_needs else _loo(row)


def _problem(row: Row) -> Text:
    """Show the problem, or else the fact that best explains the rest of the row."""
    if problem := problem_of(row):
        return line(problem.text, QUIET if problem.cure is CureRoute.JUDGE else WARN)
    if row.status != "active":
        return line(row.status, QUIET)
    return line("none: it helps" if row.verdict == "helpful" else "", QUIET)


def _verdict(row: Row) -> Text:
    return Text(row.verdict or "–", VERDICT_STYLES.get(row.verdict or "too-few", ""))


def _waste_order(row: Row) -> tuple[int, float] | None:
    """Until the estimates are in, tokens stand in for waste. What a trial calls helpful is none."""
    if row.tokens is None:
        return None
    if row.verdict == "helpful":
        return 0, 0.0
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


WORST = SortOrder("waste", "most wasteful", _waste_order)
MOST_BROKEN = SortOrder("broken", "broken most", lambda row: row.breaches or None)
PROBLEM = LessonColumn(
    "Problem",
    flexible=True,
    width=20,
    cell=_problem,
    sort=WORST,
    help="What is most wrong with it. Enter leads to the cure.",
)
WASTE = LessonColumn(
    "Wasted",
    align="right",
    width=7,
    cell=lambda row: tokens_cell(row.wasted_tokens, "~"),
    sort=WORST,
    help="Tokens that reached the model at moments that look wrong, over all sessions.",
)
PRECISION = LessonColumn(
    "Precision",
    align="right",
    width=9,
    cell=lambda row: lesson_precision_cell(row.estimate),
    sort=SortOrder("estimate", "most precise", lambda row: value_of(row.estimate)),
    help="Estimated share of its injections that are right, from your answers, its scenarios and "
    "its relevance. “low” is surely under half. “? ask 2” needs two answers in Judge. A dash if it "
    "is never injected.",
)
ARRIVAL = LessonColumn(
    "Cut/lost",
    align="right",
    width=9,
    cell=_arrival,
    help="Share of its injections that the client cuts short, or drops, whichever is commoner.",
)
MATCH = LessonColumn(
    "Match",
    align="right",
    width=6,
    cell=_match,
    sort=SortOrder("match", "most often matched", attrgetter("match_rate")),
    help="Share of sessions in which a trigger hits text that the runtime reads. Red over 40%. ~ "
    "marks a rate in journals, which is a proxy.",
)
TREND = LessonColumn(
    "Trend",
    width=6,
    cell=lambda row: Text(invocations.trend(row), NOTE),
    help="Match rate, or the rate of a client's own skill or rule, from the oldest sessions to the "
    "newest, scaled to its own peak.",
)
INVOKED = LessonColumn(
    "Invoked",
    align="right",
    width=11,
    cell=invocations.invoked,
    sort=SortOrder("invoked", "most invoked", invocations.invoked_order),
    help="Sessions that invoked the skill or loaded the rule, of those that could have. From the "
    "transcripts, not from a replay.",
)
BY_MODEL = LessonColumn(
    "Model",
    align="right",
    width=5,
    cell=partial(invocations.invoked_by, Route.MODEL),
    help="Sessions in which the model chose the skill.",
)
BY_USER = LessonColumn(
    "You",
    align="right",
    width=5,
    cell=partial(invocations.invoked_by, Route.USER),
    help="Sessions in which you invoked the skill by name.",
)
LOADING = LessonColumn(
    "Loading",
    width=9,
    cell=invocations.loading,
    help="How its client loads the skill or rule, or why it does not.",
)
INJECT = LessonColumn(
    "Inject",
    align="right",
    width=7,
    cell=lambda row: rate_cell(row.injection_rate),
    sort=SortOrder("inject", "most injected", attrgetter("injection_rate")),
    help="Share of sessions in which the replay injects it, after gates, word overlap, ranking "
    "and limits. Cut/lost says how much of that does not arrive whole.",
)
SCENARIOS = LessonColumn(
    "Scen.",
    align="right",
    width=5,
    cell=_precision,
    sort=SortOrder("precision", "most precise in scenarios", attrgetter("precision")),
    help="Scenario precision: of the scenarios in which it fires, those that expect it.",
)
FOLLOWED = LessonColumn(
    "Followed",
    align="right",
    width=9,
    cell=lambda row: rate_cell(row.followed.rate if row.followed else None),
    sort=SortOrder(
        "followed", "least followed", lambda row: row.followed and row.followed.rate, ascending=True
    ),
    help=f"Share of its check's occasions on which the rule was followed. {UNSEEN}",
)
USE = LessonColumn(
    "Use",
    align="right",
    width=4,
    cell=lambda row: rate_cell(row.use_rate),
    sort=SortOrder("use", "most referred to", attrgetter("use_rate")),
    help="Share of its logged injections that the agent later referred to. A lower bound.",
)
LOO = LessonColumn(
    "LOO",
    align="right",
    width=6,
    cell=_loo,
    sort=SortOrder("loo", "highest LOO", attrgetter("loo_delta")),
    help="Mean reward with it logged, less the mean without. With a check, the reward is the share "
    "followed: behaviour, not better work. An association; ? marks a confounded one.",
)
VERDICT = LessonColumn(
    "Verdict",
    width=13,
    cell=_verdict,
    sort=SortOrder("verdict", "by verdict", attrgetter("verdict"), ascending=True),
    help="From randomized dropout: helpful, harmful, negligible or unclear; else observed-only or "
    "too-few.",
)
TOKENS = LessonColumn(
    "Tokens",
    align="right",
    width=7,
    cell=lambda row: tokens_cell(invocations.tokens(row)),
    sort=SortOrder("tokens", "most tokens", invocations.tokens),
    help="Tokens that its replayed injections, or its client's loads, cost over all sessions.",
)
START_TOKENS = LessonColumn(
    "Tokens a start",
    align="right",
    width=14,
    cell=lambda row: tokens_cell(row.start_tokens),
    help="Tokens that a section costs every session, without its subsections.",
)
LAST_FIRED = LessonColumn(
    "Last fired",
    width=11,
    cell=lambda row: Text(day(invocations.last_fired(row)), QUIET),
    sort=SortOrder("last", "latest fired", invocations.last_fired),
    help="The day of its latest replayed injection, or of its client's latest load.",
)
CATEGORY = LessonColumn(
    "Category",
    width=14,
    cell=lambda row: line(row.category, QUIET),
    help="Its `category` field, else its folder.",
)

USUAL = (MATCH, PRECISION, FOLLOWED, LOO, PROBLEM)
ON_REQUEST = {
    "waste": WASTE,
    "inject": INJECT,
    "tokens": TOKENS,
    "trend": TREND,
    "arrival": ARRIVAL,
    "scenarios": SCENARIOS,
    "use": USE,
    "verdict": VERDICT,
    "invoked": INVOKED,
    "model": BY_MODEL,
    "you": BY_USER,
    "loading": LOADING,
    "start": START_TOKENS,
    "last": LAST_FIRED,
    "category": CATEGORY,
}
COLUMNS = (*USUAL, *ON_REQUEST.values())
_IN_FULL = {
    FOLLOWED: replace(FOLLOWED, width=12, cell=lambda row: followed_cell(row.followed)),
    LOO: replace(LOO, width=24, cell=_loo_or_need),
}

BY_NAME = SortOrder("name", "by name", attrgetter("lesson"), ascending=True)
_ORDERS = (WORST, MOST_BROKEN, *(column.sort for column in COLUMNS), BY_NAME)
SORTS = {sort.name: sort for sort in _ORDERS if sort}
"""Every order by its name. The first is the default."""


def _is_for_clients(rows: Collection[Row]) -> bool:
    return bool(rows) and all(row.native and not row.is_replayed for row in rows)


def sort_in_effect(rows: Collection[Row], sort: SortOrder) -> SortOrder:
    """Where nothing is replayed, nothing has waste, and the most broken or invoked come first."""
    if sort is WORST and _is_for_clients(rows):
        has_invocations = any(invocations.invoked_order(row) is not None for row in rows)
        if any(row.breaches for row in rows) or not has_invocations:
            return MOST_BROKEN
        return SORTS["invoked"]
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


def table_columns(
    rows: Collection[Row], asked: Iterable[str], sort: SortOrder, room: int
) -> list[LessonColumn]:
    """Choose the usual columns, those asked for, and the one that is sorted by.

    Where clients load everything, what they record takes the place of Match and Precision.
    """
    usual = [MATCH, PRECISION, FOLLOWED, LOO]
    if _is_for_clients(rows):
        usual[:2] = [INVOKED] if any(map(invocations.has_recorded_use, rows)) else []
        if any(row.start_tokens for row in rows):
            usual.insert(0, START_TOKENS)
    extra = [ON_REQUEST[name] for name in asked if name in ON_REQUEST]
    if sort is not WORST:
        extra += [column for column in COLUMNS if column.sort is sort]
    columns = list(dict.fromkeys([*usual, *extra, PROBLEM]))

    def spare(columns: list[LessonColumn]) -> int:
        return room - sum(column.width + 1 for column in columns)

    in_full = [_IN_FULL.get(column, column) for column in columns]
    if spare(in_full) >= _ROOMY_NAME:
        return in_full
    for column in reversed(usual):
        if extra and column not in extra and spare(columns) < _SHORT_NAME:
            columns.remove(column)
    return columns


def row_note(row: Row) -> str:
    """Say what a narrow table has no room for: the whole problem, counts, and what LOO needs."""
    problem = problem_of(row)
    parts = [problem.text] if problem else []
    if row.followed and row.followed.occasions:
        parts.append(f"followed {followed_cell(row.followed).plain}")
    if row.loo_needs:
        parts.append(f"LOO: {row.loo_needs}")
    return " · ".join(parts)


def lesson_table(
    rows: Sequence[Row], names: dict[str, str], columns: Sequence[LessonColumn]
) -> RenderableType:
    cells = ([name_cell(row, names), *(column.cell(row) for column in columns)] for row in rows)
    needs = Counter(row.loo_needs for row in rows if row.loo_needs)
    note = None
    if needs and LOO in columns:
        commonest = ", ".join(f"{need} ({lessons:,})" for need, lessons in needs.most_common(3))
        note = plain(f"Where LOO is unknown: {commonest}.", QUIET)
    return stack(table([LESSON, *columns], cells), note)
