"""`lessonlab tune`."""

from typing import Self

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tune import Tuning, tune
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.changes import EditJson
from lessonlab.cli.shapes.edit_effect import GainJson
from lessonlab.cli.shapes.scores import ImpactJson, ScoreJson
from lessonlab.errors import LabError
from lessonlab.views.elements import plain, sections
from lessonlab.views.tidy import tuning_view


class TunedLessonJson(ImpactJson):
    lesson: str
    keywords: list[str]
    edit: EditJson
    gain: GainJson


def _tuned_lesson(suggestion: Suggestion) -> TunedLessonJson:
    assert suggestion.edit
    assert suggestion.effect
    return TunedLessonJson.of(
        suggestion.effect,
        lesson=suggestion.lesson,
        keywords=list(suggestion.edit.after),
        edit=EditJson.of(suggestion.edit),
        gain=GainJson.of(suggestion.effect),
    )


class TuneJson(Struct):
    before: ScoreJson
    cross_validated: ScoreJson
    folds: int
    lessons: list[TunedLessonJson]
    left_alone: dict[str, str]
    refusal: str | None

    @classmethod
    def of(cls, tuning: Tuning) -> Self:
        return cls(
            before=ScoreJson.of(tuning.before),
            cross_validated=ScoreJson.of(tuning.cross_validated),
            folds=tuning.folds,
            lessons=list(map(_tuned_lesson, tuning.suggestions)),
            left_alone=tuning.left_alone,
            refusal=tuning.refusal,
        )


@command("tune", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--apply", is_flag=True, help="Write the new keywords.")
def tune_keywords(call: Invocation, lessons: Texts, apply: bool) -> None:
    """Search for keywords that score better on the scenarios.

    \b
    lessonlab tune
    lessonlab tune commit-message-format --apply
    """
    study = call.study
    if study.suite.files.problems:
        raise LabError("\n".join(map(str, study.suite.files.problems)))
    call.note(study.scenario_problems)
    tuning = tune(study, call.workbench.find(lessons) or list(study.library))

    def view() -> RenderableType:
        can_apply = tuning.suggestions and not (apply or tuning.refusal)
        return sections(tuning_view(tuning), plain("--apply writes them.") if can_apply else None)

    if apply and tuning.refusal:
        raise LabError(f"{tuning.refusal} Nothing was written. Tune fewer lessons at a time.")
    if apply:
        change = call.workbench.saving(tuning.draft)
        call.write(change, TuneJson.of(tuning), view)
    else:
        call.reply(TuneJson.of(tuning), view)
