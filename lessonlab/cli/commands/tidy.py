"""`lessonlab tidy` and `tune`."""

from functools import partial
from typing import Any

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tidy import Checklist
from lessonlab.advice.suggest.tune import tune
from lessonlab.changes.draft import Draft
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.changes import EditJson
from lessonlab.cli.shapes.edit_effect import GainJson, ImpactJson, ScoreJson
from lessonlab.cli.shapes.lessons import ExampleJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.errors import LabError
from lessonlab.scenarios.scoring import SuiteScores
from lessonlab.study.precision import value_of
from lessonlab.study.study import Study
from lessonlab.study.summary import ReplaySummary
from lessonlab.views.elements import plain, sections
from lessonlab.views.tidy import checklist_view, net_effect_view, ticked_view, tuning_view

_HINT = (
    "--apply writes the ticked lines, and one undo takes them back. "
    "--take ID and --leave ID change a tick, and --all ticks every line."
)


class LibraryFiguresJson(Shape):
    injections_per_session: float | None
    tokens_per_session: float | None
    estimated_precision: float | None
    likely_right: int
    overlap_share: float | None
    scenarios: ScoreJson | None


class TidyFiguresJson(Struct):
    sessions: int
    before: LibraryFiguresJson
    after: LibraryFiguresJson
    gain: GainJson


class LineJson(Shape):
    id: str
    ticked: bool
    kind: str
    lesson: str
    message: str
    edit: EditJson | None
    doubt: str | None
    comment: str | None
    examples: list[ExampleJson]


class RepairJson(Struct):
    lesson: str
    code: str


class TidiedLessonJson(Struct):
    lesson: str
    keywords: list[str]
    edit: EditJson


class TidyJson(TidyFiguresJson):
    lines: list[LineJson]
    repairs: list[RepairJson]
    lessons: list[TidiedLessonJson]
    left: list[str]
    left_alone: dict[str, str]


class BriefTidyJson(TidyFiguresJson):
    changed_lessons: int
    written: bool


def _figures_of(effect: EditEffect) -> dict[str, Any]:
    def side(summary: ReplaySummary, scores: SuiteScores) -> LibraryFiguresJson:
        precision = value_of(summary.precision)
        totals = scores.shared.totals if scores.shared.results else None
        return LibraryFiguresJson.of(summary, estimated_precision=precision, scenarios=totals)

    return {
        "sessions": effect.before.sessions,
        "before": side(effect.before, effect.scenarios.before),
        "after": side(effect.after, effect.scenarios.after),
        "gain": GainJson.of(effect),
    }


def _checklist_json(checklist: Checklist, ticks: set[str], effect: EditEffect) -> TidyJson:
    taken = checklist.select(ticks)
    draft = Draft().plus(edit for line in taken for edit in line.edits)
    edits = filter(None, (draft.list_edit(name, "keywords") for name in draft.lessons))
    return TidyJson(
        **_figures_of(effect),
        lines=[
            LineJson.of(
                line,
                ticked=line.id in ticks,
                comment=line.comment or None,
                examples=line.examples[:1],
            )
            for line in checklist.lines
        ],
        repairs=[RepairJson(each.file, each.code) for line in taken for each in line.findings],
        lessons=[TidiedLessonJson(e.lesson, list(e.after), EditJson.of(e)) for e in edits],
        left=sorted({line.lesson for line in checklist.lines if line.id not in ticks}),
        left_alone=checklist.left_alone,
    )


def _study_with_scenarios(call: Invocation) -> Study:
    """Return the study. A broken scenario file is an error, since it would guard nothing."""
    study = call.study
    if study.suite.files.problems:
        raise LabError("\n".join(map(str, study.suite.files.problems)))
    call.note(study.scenario_problems)
    return study


@command("tidy", writes=True)
@click.option("--apply", is_flag=True, help="Write the ticked lines.")
@click.option("--all", "everything", is_flag=True, help="Tick every line.")
@click.option("--take", multiple=True, metavar="ID", help="Tick this line.")
@click.option("--leave", multiple=True, metavar="ID", help="Untick this line.")
@click.option("--brief", is_flag=True, help="Show only the ticked lines and their net effect.")
def tidy_library(
    call: Invocation, apply: bool, everything: bool, take: Texts, leave: Texts, brief: bool
) -> None:
    """List the fixes as a checklist with the safe ones ticked, and make them as one change.

    \b
    lessonlab tidy
    lessonlab tidy --apply --take ID --leave ID
    """
    workbench = call.workbench
    checklist = Checklist(_study_with_scenarios(call), workbench.dismissed())
    every = {line.id for line in checklist.lines}
    for given in take + leave:
        if given not in every:
            raise LabError(f"No line has the id {given!r}. List them with the same options.")
    ticks = (every if everything else {*checklist.ticked, *take}) - set(leave)
    taken = checklist.select(ticks)
    effect = checklist.measure(ticks)
    summary = partial(net_effect_view, checklist, ticks, effect, call.study.has_own_hook)

    def preview() -> RenderableType:
        hint = plain(_HINT) if every else None
        return sections(checklist_view(checklist, ticks), summary(), hint)

    if brief:
        written = apply and not call.dry_run and bool(taken)
        outcome = "Nothing was written."
        if written:
            call.note(workbench.commit(workbench.taking(taken, "Tidy")).notes)
            outcome = "Done. `lessonlab undo` takes it back."
        changed = len({name for line in taken for name in line.lessons})
        reply = BriefTidyJson(**_figures_of(effect), changed_lessons=changed, written=written)
        call.reply(reply, lambda: sections(ticked_view(taken), summary(), plain(outcome)))
    elif apply:
        call.write(
            workbench.taking(taken, "Tidy"), _checklist_json(checklist, ticks, effect), summary
        )
    else:
        call.reply(_checklist_json(checklist, ticks, effect), preview)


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


class TuneJson(Shape):
    before: ScoreJson
    cross_validated: ScoreJson
    folds: int
    lessons: list[TunedLessonJson]
    left_alone: dict[str, str]
    refusal: str | None


@command("tune", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--apply", is_flag=True, help="Write the new keywords.")
def tune_keywords(call: Invocation, lessons: Texts, apply: bool) -> None:
    """Search for keywords that score better on the scenarios.

    \b
    lessonlab tune
    lessonlab tune commit-message-format --apply
    """
    study = _study_with_scenarios(call)
    tuning = tune(study, call.workbench.find(lessons) or list(study.library))

    def view() -> RenderableType:
        can_apply = tuning.suggestions and not (apply or tuning.refusal)
        return sections(tuning_view(tuning), plain("--apply writes them.") if can_apply else None)

    if apply and tuning.refusal:
        raise LabError(f"{tuning.refusal} Nothing was written. Tune fewer lessons at a time.")
    reply = TuneJson.of(tuning, lessons=list(map(_tuned_lesson, tuning.suggestions)))
    if apply:
        call.write(call.workbench.taking(tuning.suggestions), reply, view)
    else:
        call.reply(reply, view)
