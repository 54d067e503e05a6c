"""`lessonlab list`."""

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.lessons import RowJson
from lessonlab.evidence.caveats import caveats, runtime_labels
from lessonlab.evidence.table import Row, fits_filter, table_rows
from lessonlab.text import count
from lessonlab.views.elements import WARN, heading, notes, stack
from lessonlab.views.lessons import SORTS, display_names, lesson_table, sort_rows
from lessonlab.views.overview import needs


class ListJson(Struct):
    sessions: int
    runtimes: list[str]
    caveats: list[str]
    lessons: list[RowJson]


@command("list")
@click.argument("words", nargs=-1)
@click.option("--sort", type=click.Choice(list(SORTS)), default="match", show_default=True)
def list_lessons(call: Invocation, words: Texts, sort: str) -> None:
    """List lessons with their match rate, precision and evidence.

    \b
    lessonlab list --since 7d
    lessonlab list --sort tokens status:active category:git '!worktree'
    """
    study = call.study
    query = " ".join(words)
    fitting = [row for row in table_rows(study, study) if fits_filter(row, query)]
    rows = sort_rows(fitting, sort)
    reply = ListJson(
        sessions=len(study.history),
        runtimes=runtime_labels(study),
        caveats=caveats(study),
        lessons=[RowJson.of(row) for row in rows],
    )
    call.note([*study.scenario_problems, *reply.caveats])
    call.reply(reply, lambda: _view(call, rows, reply.runtimes))


def _view(call: Invocation, rows: list[Row], runtimes: list[str]) -> RenderableType:
    study = call.study
    facts = [count(len(rows), "lesson"), count(len(study.history), "session"), *runtimes]
    names = display_names(list(study.library.lessons))
    table = lesson_table(rows, names, call.console.width) if rows else None
    return stack(heading(" · ".join(facts)), table, notes(needs(study), WARN))
