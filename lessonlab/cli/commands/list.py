"""`lessonlab list`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation

_SORTS = ("match", "inject", "precision", "use", "loo", "verdict", "tokens", "last", "name")


@command("list")
@click.argument("words", nargs=-1)
@click.option("--sort", type=click.Choice(_SORTS), default="match", show_default=True)
def list_lessons(call: Invocation, words: tuple[str, ...], sort: str) -> None:
    """List lessons with their match rate, precision and evidence.

    \b
    lessonlab list --since 7d
    lessonlab list --sort tokens status:active category:git '!worktree'
    """
    from lessonlab.cli.replies import iso
    from lessonlab.evidence.table import caveats, fits_filter, runtime_labels, sort_rows, table_rows

    study = call.study
    rows = sort_rows((r for r in table_rows(study, study) if fits_filter(r, " ".join(words))), sort)
    sessions, labels, warnings = len(study.history), runtime_labels(study), caveats(study)
    call.note([*study.scenario_problems, *warnings])

    def view() -> RenderableType:
        from lessonlab.views.elements import WARN, heading, notes, stack
        from lessonlab.views.lessons import display_names, lesson_table
        from lessonlab.views.overview import needs

        title = heading(
            " · ".join([count(len(rows), "lesson"), count(sessions, "session"), *labels])
        )
        listed = lesson_table(rows, display_names(list(study.library.lessons)), call.console.width)
        return stack(title, listed if rows else None, notes(needs(study), WARN))

    lessons = [vars(row) | {"last_fired": iso(row.last_fired)} for row in rows]
    call.reply(
        {"sessions": sessions, "runtimes": labels, "caveats": warnings, "lessons": lessons}, view
    )
