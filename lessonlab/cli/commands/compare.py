"""`lessonlab compare`."""

from typing import Any, Self

import click

from lessonlab.advice.compare.comparison import Side, compare, masked_hits
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.edit_effect import TotalsJson
from lessonlab.cli.shapes.lessons import IntervalJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.scenarios.files import LessonNames
from lessonlab.study.precision import value_of
from lessonlab.views.compare import comparison_report, comparison_view

_LESSONS_SHOWN = 20


class SideJson(Shape):
    name: str
    lessons: int
    precision: float | None
    recall: float | None
    f1: float | None
    totals: TotalsJson
    matches: int
    injections: int
    tokens: int
    estimated_precision: float | None
    estimate: IntervalJson | None

    @classmethod
    def of(cls, side: Side, /, **computed: Any) -> Self:
        return super().of(
            side.scores,
            name=side.name,
            lessons=side.lessons,
            matches=side.matches,
            injections=side.summary.injections,
            tokens=side.summary.tokens,
            estimated_precision=value_of(side.summary.precision),
            estimate=side.summary.precision,
            **computed,
        )


class ShareJson(Shape):
    matched_sessions: int
    injections: int
    tokens: int
    tp: int
    fp: int


class BlameJson(Shape):
    lesson: str
    a: ShareJson | None
    b: ShareJson | None


class CompareJson(Shape):
    sessions: int
    scenarios: int
    a: SideJson
    b: SideJson
    lessons: list[BlameJson]


@command("compare")
@click.argument("a")
@click.argument("b", default="saved")
@click.option("--markdown", is_flag=True, help="Print a report for a pull request.")
@click.option(
    "--hits",
    default=0,
    type=click.IntRange(0, 10),
    metavar="N",
    help="With --markdown, quote N masked hits of each new keyword from your transcripts.",
)
@all_rows
def compare_sets(
    call: Invocation, a: str, b: str, markdown: bool, hits: int, everything: bool
) -> None:
    """Compare two lesson sets on this workspace's scenarios and sessions.

    Each is a workspace or lesson folder, several joined by +, a git revision, or `saved`: this
    workspace as it is, which is the default for B.

    \b
    lessonlab compare HEAD~5
    lessonlab compare HEAD --markdown
    lessonlab compare saved saved+../shared/lessons
    """
    comparison = compare(call.study, a, b)
    call.note(call.study.suite.files.problems)
    if not (comparison.sessions or comparison.scenarios):
        call.note(["There are no sessions and no scenarios to compare on. Try --sessions PATH."])
    if markdown and not call.as_json:
        quoted = masked_hits(call.study, comparison.differences, hits)
        name_of = LessonNames(call.study.library).portable
        click.echo(comparison_report(comparison, name_of, quoted))
        return
    limit = None if everything else _LESSONS_SHOWN
    call.reply(CompareJson.of(comparison), lambda: comparison_view(comparison, limit))
