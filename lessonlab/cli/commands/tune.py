"""`lessonlab tune`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command
from lessonlab.errors import LabError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


@command("tune", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--apply", "applied", is_flag=True, help="Write the new keywords.")
def tune(call: Invocation, lessons: Texts, applied: bool) -> None:
    """Search for keywords that score better on the scenarios.

    \b
    lessonlab tune
    lessonlab tune commit-message-format --apply
    """
    from lessonlab.advice.keywords.tune import tune as search
    from lessonlab.changes.draft import Draft
    from lessonlab.cli.replies import impact_reply, quality

    study = call.study
    if study.suite.files.problems:
        raise LabError("\n".join(map(str, study.suite.files.problems)))
    call.note(study.scenario_problems)
    tuning = search(study, call.workbench.find(lessons) or list(study.library))
    edits = [
        {"edit": edit, "lesson": edit.lesson, "keywords": edit.after} | impact_reply(impact)
        for edit, impact in zip(tuning.edits, tuning.impacts, strict=True)
    ]
    reply = {
        "before": quality(tuning.before),
        "cross_validated": quality(tuning.cross_validated),
        "folds": tuning.folds,
    }
    reply |= {"lessons": edits, "left_alone": tuning.left_alone}

    def view() -> RenderableType:
        from lessonlab.views.advice import tuning_view
        from lessonlab.views.elements import plain, sections

        return sections(
            tuning_view(tuning),
            plain("--apply writes them.") if tuning.edits and not applied else None,
        )

    if applied:
        call.write(call.workbench.saving(Draft(tuple(tuning.edits))), reply, view)
    else:
        call.reply(reply, view)
