"""`lessonlab tidy` and `tune`."""

from typing import Any, Self

import click
from msgspec import Struct
from msgspec.structs import replace
from rich.console import RenderableType

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tidy import Tidying, tidy
from lessonlab.advice.suggest.tune import Tuning, tune
from lessonlab.changes.change import Change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.changes import EditJson
from lessonlab.cli.shapes.edit_effect import GainJson, ImpactJson, ScoreJson
from lessonlab.errors import LabError
from lessonlab.scenarios.scoring import Scores
from lessonlab.study.precision import value_of
from lessonlab.study.summary import ReplaySummary
from lessonlab.text import count
from lessonlab.views.elements import plain, sections
from lessonlab.views.tidy import tidying_summary, tidying_view, tuning_view


class LibraryFiguresJson(Struct):
    injections_per_session: float | None
    tokens_per_session: float | None
    estimated_precision: float | None
    likely_right: int
    overlap_share: float | None
    scenarios: ScoreJson | None

    @classmethod
    def of(cls, summary: ReplaySummary, scores: Scores) -> Self:
        return cls(
            injections_per_session=summary.injections_per_session,
            tokens_per_session=summary.tokens_per_session,
            estimated_precision=value_of(summary.precision),
            likely_right=summary.likely_right,
            overlap_share=summary.overlap_share,
            scenarios=ScoreJson.of(scores.totals) if scores.results else None,
        )


class TidyFiguresJson(Struct):
    sessions: int
    before: LibraryFiguresJson
    after: LibraryFiguresJson
    gain: GainJson

    @classmethod
    def of(cls, effect: EditEffect, **subclass_fields: Any) -> Self:
        return cls(
            sessions=effect.before.sessions,
            before=LibraryFiguresJson.of(effect.before, effect.scenarios.before),
            after=LibraryFiguresJson.of(effect.after, effect.scenarios.after),
            gain=GainJson.of(effect),
            **subclass_fields,
        )


class RepairJson(Struct):
    lesson: str
    code: str


class TidiedLessonJson(Struct):
    lesson: str
    keywords: list[str]
    edit: EditJson


class TidyJson(TidyFiguresJson):
    repairs: list[RepairJson]
    lessons: list[TidiedLessonJson]
    left: list[str]


class BriefTidyJson(TidyFiguresJson):
    changed_lessons: int
    written: bool


def _as_json(tidying: Tidying) -> TidyJson:
    fixes = tidying.fixes
    edits = filter(None, (fixes.draft.list_edit(name, "keywords") for name in fixes.draft.lessons))
    return TidyJson.of(
        tidying.effect,
        repairs=[RepairJson(finding.file, finding.code) for finding in fixes.repairs],
        lessons=[
            TidiedLessonJson(edit.lesson, list(edit.after), EditJson.of(edit)) for edit in edits
        ],
        left=sorted(suggestion.lesson for suggestion in fixes.left),
    )


@command("tidy", writes=True)
@click.option("--apply", is_flag=True, help="Write the fixes.")
@click.option("--all", is_flag=True, expose_value=False, help="Take every fix on offer.")
@click.option("--brief", is_flag=True, help="Show only the before-and-after.")
def tidy_library(call: Invocation, apply: bool, brief: bool) -> None:
    """Make all the safe repairs and keyword fixes, as one change.

    \b
    lessonlab tidy
    lessonlab tidy --apply
    """
    study = call.study
    if study.suite.files.problems:
        raise LabError("\n".join(map(str, study.suite.files.problems)))
    call.note(study.scenario_problems)
    tidying = tidy(study)

    def preview() -> RenderableType:
        hint = plain("--apply writes them, and one undo takes them back.")
        return sections(tidying_view(tidying), hint if tidying.fixes.draft else None)

    if brief:
        _briefly(call, tidying, write=apply and not call.dry_run and bool(tidying.fixes.draft))
    elif apply:
        call.write(_change(call, tidying), _as_json(tidying), lambda: tidying_summary(tidying))
    else:
        call.reply(_as_json(tidying), preview)


def _change(call: Invocation, tidying: Tidying) -> Change:
    title = f"Tidy {count(len(tidying.fixes.draft.lessons), 'lesson')}"
    return replace(call.workbench.saving(tidying.fixes.draft), title=title)


def _briefly(call: Invocation, tidying: Tidying, *, write: bool) -> None:
    outcome = "Nothing was written."
    if write:
        call.note(call.workbench.commit(_change(call, tidying)).notes)
        outcome = "Done. `lessonlab undo` takes it back."
    changed = len(tidying.fixes.draft.lessons)
    reply = BriefTidyJson.of(tidying.effect, changed_lessons=changed, written=write)
    call.reply(reply, lambda: sections(tidying_summary(tidying), plain(outcome)))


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
