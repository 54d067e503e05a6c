"""`lessonlab failures`."""

from collections.abc import Sequence
from threading import Thread
from typing import Any, Self

import click
from msgspec import Struct, field
from rich.console import RenderableType

from lessonlab.advice.failures.coverage import (
    BeforeAndAfter,
    FailureRow,
    failure_with_id,
    measured,
    recurring_failures,
)
from lessonlab.advice.failures.vocabulary import in_words
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, all_rows, command
from lessonlab.cli.shapes.shape import Shape, iso
from lessonlab.replay.calls.causes import FailureKind
from lessonlab.replay.failures import FailedCall, Failure
from lessonlab.text import count
from lessonlab.transcripts.masking import load_rules
from lessonlab.views.elements import QUIET, WARN, heading, notes, plain, sections, stack
from lessonlab.views.failures import failure_at_a_glance, failure_lists
from lessonlab.views.overview import needs_sessions

_MISTAKES_SHOWN = 15
_OTHERS_SHOWN = 3
_EXAMPLES_IN_DETAIL = 5
_MOST_LISTED = 5


class RatesJson(Shape):
    added: str | None
    failing_before: int
    sessions_before: int
    failing_after: int
    sessions_after: int

    @classmethod
    def of(cls, rates: BeforeAndAfter, /, **computed: Any) -> Self:
        return super().of(rates, added=iso(rates.added), **computed)


class TrialJson(Shape):
    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int


class CoverJson(Shape):
    lesson: str
    relevance: float
    arrives: str
    before: int
    after: int
    never: int
    why: str
    observed: RatesJson | None
    randomized: TrialJson | None


class InstanceJson(Shape):
    session: str
    line: int
    call: str
    error: str
    then: list[str]
    said: str

    @classmethod
    def of(cls, call: FailedCall, /, **computed: Any) -> Self:
        return super().of(call, session=call.session.id, **computed)


class NameJson(Shape):
    name: str
    sessions: int
    instead: str


class RecoveryJson(Struct):
    next: str
    sessions: int


class BriefFailureJson(Shape):
    id: str
    title: str = field(name="failure")
    sessions: int
    calls: int
    tokens: int
    arrives: str | None

    @classmethod
    def of(cls, row: FailureRow, /, **computed: Any) -> Self:
        arrives = row.covers[0].arrives if row.covers else None
        sessions = len(row.failure.sessions)
        return super().of(row.failure, sessions=sessions, arrives=arrives, **computed)


class FailureJson(BriefFailureJson):
    example: str
    occurrences: int
    trend: list[float]
    last_seen: str | None
    dismissed: bool
    names: list[NameJson]
    recoveries: list[RecoveryJson]
    lessons: list[CoverJson]
    examples: list[InstanceJson]


def _failure_json(row: FailureRow, most_examples: int, *, dismissed: bool) -> FailureJson:
    failure = row.failure
    examples = failure.examples(most_examples)
    recoveries = failure.recoveries[:_MOST_LISTED]
    return FailureJson.of(
        row,
        example=examples[0].error,
        trend=[round(rate, 3) for rate in row.trend],
        last_seen=iso(failure.last_seen),
        dismissed=dismissed,
        names=failure.names(_MOST_LISTED),
        recoveries=[RecoveryJson(in_words(remedy), sessions) for remedy, sessions in recoveries],
        lessons=row.covers,
        examples=examples,
    )


class FailuresJson(Struct):
    sessions: int
    failures: list[BriefFailureJson]
    stops: list[BriefFailureJson]
    routine: list[BriefFailureJson]
    not_shown: int


@command("failures", writes=True)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="At most N rows in each list.")
@click.option("--brief", is_flag=True, help="Only each row's title and figures.")
@click.option("--dismiss", multiple=True, metavar="ID", help="Do not show this one again.")
@click.option("--undismiss", multiple=True, metavar="ID", help="Show it again.")
@all_rows
def failures(
    call: Invocation,
    ids: Texts,
    limit: int | None,
    brief: bool,
    dismiss: Texts,
    undismiss: Texts,
    everything: bool,
) -> None:
    """List the failed tool calls that recur across sessions. An id shows one in detail.

    \b
    lessonlab failures
    lessonlab failures ID
    lessonlab new NAME --from ID
    """
    study = call.study
    recurring = recurring_failures(study.history)
    asked_for = [failure_with_id(recurring, given) for given in ids]
    hidden = _dismissing(call, recurring, dismiss, undismiss)
    listable = [failure for failure in recurring if everything or failure.key not in hidden]
    if limit or not everything:
        listable = _foremost(listable, limit)
    if listable:  # Their titles need the rules for masking, which load beside the replay.
        Thread(target=load_rules).start()
    rows = measured(study, asked_for or listable)
    not_shown = len(recurring) - len(rows)

    def shapes(sort: FailureKind) -> list[BriefFailureJson]:
        own = [row for row in rows if row.failure.cause.sort is sort]
        if brief:
            return list(map(BriefFailureJson.of, own))
        examples = _EXAMPLES_IN_DETAIL if ids else 1
        return [_failure_json(row, examples, dismissed=row.failure.key in hidden) for row in own]

    def detail(row: FailureRow) -> RenderableType:
        return stack(heading(row.failure.title), failure_at_a_glance(row, len(study.history)))

    def view() -> RenderableType:
        if ids:
            return sections(*map(detail, rows))
        lists = failure_lists(rows, brief=brief) if rows else None
        summary = plain(_summary(rows, not_shown, len(study.history)), QUIET)
        return sections(lists, summary, notes(needs_sessions(study), WARN))

    reply = FailuresJson(
        sessions=len(study.history),
        failures=shapes(FailureKind.MISTAKE),
        stops=shapes(FailureKind.STOP),
        routine=shapes(FailureKind.ROUTINE),
        not_shown=not_shown,
    )
    call.reply(reply, view)


def _dismissing(
    call: Invocation, recurring: list[Failure], dismiss: Texts, undismiss: Texts
) -> set[str]:
    """Dismiss and undismiss, and return the dismissed keys. One bad id changes nothing."""
    added = {failure_with_id(recurring, given).key for given in dismiss}
    removed = {failure_with_id(recurring, given).key for given in undismiss}
    if not call.dry_run:
        for key in added | removed:
            call.workbench.dismiss(key, dismissed=key not in removed)
    return (call.workbench.dismissed() | added) - removed


def _foremost(recurring: list[Failure], limit: int | None) -> list[Failure]:
    chosen = []
    for sort in FailureKind:
        usual = _MISTAKES_SHOWN if sort is FailureKind.MISTAKE else _OTHERS_SHOWN
        chosen += [failure for failure in recurring if failure.cause.sort is sort][: limit or usual]
    return chosen


def _summary(rows: Sequence[FailureRow], not_shown: int, history_size: int) -> str:
    sentences = []
    if rows:
        sentences.append("`failures ID` shows one, and `new NAME --from ID` makes it a lesson.")
    elif not not_shown:
        sentences.append(f"No failure recurs in {count(history_size, 'session')}.")
    if not_shown:
        sentences.append(f"--all shows {not_shown:,} more.")
    return " ".join(sentences)
