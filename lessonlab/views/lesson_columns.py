"""The columns of the lesson table, each with its cell, its order and its help."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, Literal

from rich.text import Text

from lessonlab.study.precision import value_of
from lessonlab.study.problems import CureRoute, problem_of
from lessonlab.study.table import BROAD, Row
from lessonlab.text import day, percent
from lessonlab.transcripts.guidance import Route
from lessonlab.views import invocations
from lessonlab.views.elements import (
    BAD,
    NOTE,
    QUIET,
    VERDICT_STYLES,
    WARN,
    Column,
    line,
    signed,
)
from lessonlab.views.estimates import lesson_precision_cell, tokens_cell
from lessonlab.views.followed import UNSEEN, followed_cell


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
    align: Literal["left", "right"] = "right"
    cell: Callable[[Row], Text]
    sort: SortOrder | None = None


def rate_cell(rate: float | None, style: str = "") -> Text:
    return Text(percent(rate), style if rate else QUIET)


def match_style(rate: float | None) -> str:
    return BAD if (rate or 0) > BROAD else ""


def _match(row: Row) -> Text:
    if row.match_rate is None and row.journal_rate is not None:
        return Text(f"~{percent(row.journal_rate)}", QUIET)
    return rate_cell(row.match_rate, match_style(row.match_rate))


def _scenario_precision(row: Row) -> Text:
    fired = row.tp + row.fp
    if not fired:
        return Text("–", QUIET)
    return Text(f"{row.tp}/{fired}", WARN if row.fp else "")


def _loo(row: Row) -> Text:
    if row.loo_delta is None:
        return Text("– ", QUIET)
    if row.confounded:
        return Text(f"{signed(row.loo_delta)}?", QUIET)
    return Text(f"{signed(row.loo_delta)} ")


def _loo_or_need(row: Row) -> Text:
    return Text(f"{row.loo_needs} ", QUIET) if row.loo_needs else _loo(row)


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
    """Rank by waste, or by tokens until that is estimated. A lesson proven helpful has none."""
    if row.tokens is None:
        return None
    if row.verdict == "helpful":
        return 0, 0.0
    waste = row.tokens if row.wasted_tokens is None else row.wasted_tokens
    return waste, row.match_rate or 0.0


def _arrival(row: Row) -> Text:
    """Show the commoner of the two ways not to arrive whole."""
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
    align="left",
    flexible=True,
    width=20,
    cell=_problem,
    sort=WORST,
    help="What is most wrong with it. Enter leads to the cure.",
)
WASTE = LessonColumn(
    "Wasted",
    width=7,
    cell=lambda row: tokens_cell(row.wasted_tokens, "~"),
    sort=WORST,
    help="Tokens that reached the model at moments that look wrong, over all sessions.",
)
PRECISION = LessonColumn(
    "Precision",
    width=9,
    cell=lambda row: lesson_precision_cell(row.estimate),
    sort=SortOrder("estimate", "most precise", lambda row: value_of(row.estimate)),
    help="Estimated share of its injections that are right, from your answers, its scenarios and "
    "its relevance. “low” is surely under half. “? ask 2” needs two answers in Judge. A dash if it "
    "is never injected.",
)
MATCH = LessonColumn(
    "Match",
    width=6,
    cell=_match,
    sort=SortOrder("match", "most often matched", attrgetter("match_rate")),
    help="Share of sessions in which a trigger hits text that the runtime reads. Red over 40%. ~ "
    "marks a rate in journals, which is a proxy.",
)
INVOKED = LessonColumn(
    "Invoked",
    width=11,
    cell=invocations.invoked,
    sort=SortOrder("invoked", "most invoked", invocations.invoked_order),
    help="Sessions that invoked the skill or loaded the rule, of those that could have. From the "
    "transcripts, not from a replay.",
)
FOLLOWED = LessonColumn(
    "Followed",
    width=9,
    cell=lambda row: rate_cell(row.followed.rate if row.followed else None),
    sort=SortOrder(
        "followed", "least followed", lambda row: row.followed and row.followed.rate, ascending=True
    ),
    help=f"Share of its check's occasions on which the rule was followed. {UNSEEN}",
)
LOO = LessonColumn(
    "LOO",
    width=6,
    cell=_loo,
    sort=SortOrder("loo", "highest LOO", attrgetter("loo_delta")),
    help="Mean reward with it logged, less the mean without. With a check, the reward is the share "
    "followed: behaviour, not better work. An association; ? marks a confounded one.",
)
START_TOKENS = LessonColumn(
    "Tokens a start",
    width=15,
    cell=lambda row: tokens_cell(row.start_tokens),
    sort=SortOrder("start", "largest", attrgetter("start_tokens")),
    help="Tokens that a section costs every session, without its subsections.",
)
ON_REQUEST = {
    "waste": WASTE,
    "inject": LessonColumn(
        "Inject",
        width=7,
        cell=lambda row: rate_cell(row.injection_rate),
        sort=SortOrder("inject", "most injected", attrgetter("injection_rate")),
        help="Share of sessions in which the replay injects it, after gates, word overlap, ranking "
        "and limits. Cut/lost says how much of that does not arrive whole.",
    ),
    "tokens": LessonColumn(
        "Tokens",
        width=7,
        cell=lambda row: tokens_cell(invocations.tokens(row)),
        sort=SortOrder("tokens", "most tokens", invocations.tokens),
        help="Tokens that its replayed injections, or its client's loads, cost over all sessions.",
    ),
    "trend": LessonColumn(
        "Trend",
        align="left",
        width=6,
        cell=lambda row: Text(invocations.trend(row), NOTE),
        help="Its rate from the oldest sessions to the newest, scaled to its own peak.",
    ),
    "arrival": LessonColumn(
        "Cut/lost",
        width=9,
        cell=_arrival,
        help="Share of its injections that the client cuts short, or drops, whichever is commoner.",
    ),
    "scenarios": LessonColumn(
        "Scen.",
        width=5,
        cell=_scenario_precision,
        sort=SortOrder("precision", "most precise in scenarios", attrgetter("precision")),
        help="Scenario precision: of the scenarios in which it fires, those that expect it.",
    ),
    "use": LessonColumn(
        "Use",
        width=4,
        cell=lambda row: rate_cell(row.use_rate),
        sort=SortOrder("use", "most referred to", attrgetter("use_rate")),
        help="Share of its logged injections that the agent later referred to. A lower bound.",
    ),
    "verdict": LessonColumn(
        "Verdict",
        align="left",
        width=13,
        cell=_verdict,
        sort=SortOrder("verdict", "by verdict", attrgetter("verdict"), ascending=True),
        help="From randomized dropout: helpful, harmful, negligible or unclear; "
        "else observed-only or too-few.",
    ),
    "invoked": INVOKED,
    "model": LessonColumn(
        "Model",
        width=5,
        cell=partial(invocations.invoked_by, Route.MODEL),
        help="Sessions in which the model chose the skill.",
    ),
    "you": LessonColumn(
        "You",
        width=5,
        cell=partial(invocations.invoked_by, Route.USER),
        help="Sessions in which you invoked the skill by name.",
    ),
    "loading": LessonColumn(
        "Loading",
        align="left",
        width=9,
        cell=invocations.loading,
        help="How its client loads the skill or rule, or why it does not.",
    ),
    "start": START_TOKENS,
    "last": LessonColumn(
        "Last fired",
        align="left",
        width=11,
        cell=lambda row: Text(day(invocations.last_fired(row)), QUIET),
        sort=SortOrder("last", "latest fired", invocations.last_fired),
        help="The day of its latest replayed injection, or of its client's latest load.",
    ),
    "category": LessonColumn(
        "Category",
        align="left",
        width=14,
        cell=lambda row: line(row.category, QUIET),
        help="Its `category` field, else its folder.",
    ),
}
COLUMNS = (MATCH, PRECISION, FOLLOWED, LOO, PROBLEM, *ON_REQUEST.values())
IN_FULL = {
    FOLLOWED: replace(FOLLOWED, width=12, cell=lambda row: followed_cell(row.followed)),
    LOO: replace(LOO, width=24, cell=_loo_or_need),
}
"""The columns that say more where there is room."""

BY_NAME = SortOrder("name", "by name", attrgetter("lesson"), ascending=True)
_ORDERS = (WORST, MOST_BROKEN, *(column.sort for column in COLUMNS), BY_NAME)
SORTS = {sort.name: sort for sort in _ORDERS if sort}
"""Every order by its name. The first is the default."""
