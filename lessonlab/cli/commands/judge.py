"""`lessonlab judge`."""

from collections.abc import Sequence

import click
from msgspec import Struct

from lessonlab.advice.judge.cases import Case, JudgingProgress, list_cases, measure_progress
from lessonlab.advice.judge.excerpts import CaseContext, shown_excerpt, text_of, turns_around
from lessonlab.advice.judge.labelling import (
    ListedLabel,
    label_by_id,
    label_of,
    labels_with_ids,
    listed_labels,
    moment_from,
    moved_note,
)
from lessonlab.changes.change import Change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.changes import ChangeJson
from lessonlab.cli.shapes.shape import Reply, Shape, iso
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.session_names import SessionLine
from lessonlab.scenarios.labels import Label
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.views.elements import plain, stack
from lessonlab.views.judge import case_list, label_list, progress_view

_MOST_CASES = 200
_MOST_TURNS = 20
_SIDE_IN_JSON = 60
_DRY_RUN = "Dry run: nothing was written."


class TurnJson(Shape):
    line: int
    source: str
    text: str


class CaseJson(Shape, omit_defaults=True):
    """One question. Agents pay for each token, so what is empty or false is left out."""

    id: str
    lesson: str
    kind: str
    source: str
    hit: str
    text: str
    session: str
    line: int
    fair: bool = False
    before: list[TurnJson] = []
    after: list[TurnJson] = []


def _case_json(case: Case, context: CaseContext) -> CaseJson:
    excerpt = shown_excerpt(case.moment, case.lesson.keywords, _SIDE_IN_JSON)
    return CaseJson.of(
        case.moment,
        lesson=case.lesson.name,
        source=excerpt.source.label,
        hit=excerpt.hit,
        text=text_of(excerpt),
        fair=case.moment.kind != "near",
        before=[TurnJson.of(turn, source=turn.source.label) for turn in context.before],
        after=[TurnJson.of(turn, source=turn.source.label) for turn in context.after],
    )


class CasesJson(Struct):
    cases: list[CaseJson]
    rules: dict[str, str]
    """By lesson, so that each is given once."""


class StandingJson(Shape):
    """The precision of a lesson, or with no lesson of the library."""

    lesson: str | None
    precision: float | None = None
    low: float | None = None
    high: float | None = None
    fair_labels: int = 0
    questions: int = 0
    waiting: int = 0
    """Always 0: every answer counts at once."""
    next: str | None = None


class ProgressJson(Shape):
    """Where new labels leave the library, and their lesson if they have but one."""

    estimates: list[StandingJson]
    settled: float | None
    tokens_saved_per_session: float


def _standing_json(study: Study, progress: JudgingProgress, lesson: str | None) -> StandingJson:
    precision = progress.estimates.by_lesson.get(lesson) if lesson else progress.estimates.library
    if precision is None:
        return StandingJson(lesson)
    lessons = [study.library[lesson]] if lesson else []
    cases = list_cases(study, lessons, limit=1) if precision.questions else []
    next_id = cases[0].id if cases else None
    return StandingJson.of(
        precision, lesson=lesson, precision=precision.value, waiting=0, next=next_id
    )


class LabelJson(Shape):
    id: str
    lesson: str | None
    right: bool
    kind: str
    session: str
    line: int
    runtime: str
    drawn: str
    among: str | None
    relevance: float | None
    time: str | None
    shared: bool
    text: str


def _label_json(listed: ListedLabel) -> LabelJson:
    label = listed.label
    return LabelJson.of(
        label.moment,
        lesson=listed.lesson,
        right=label.should_fire,
        runtime=label.moment.step.runtime,
        drawn=label.draw.how,
        among=label.draw.among,
        relevance=label.relevance,
        time=iso(label.time),
        shared=listed.is_shared,
        text=text_of(listed.excerpt),
    )


class LabelsJson(Struct):
    labels: list[LabelJson]


class LabelIdsJson(Struct):
    """The labels that were saved or removed."""

    labels: list[str]


@command("judge", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--right", multiple=True, metavar="ID", help="The lesson should fire in this case.")
@click.option("--wrong", multiple=True, metavar="ID", help="It should not.")
@click.option(
    "--at", multiple=True, metavar="SESSION:LINE", help="LESSON should have fired at this line."
)
@click.option("--share", multiple=True, metavar="ID", help="Save a masked excerpt as a scenario.")
@click.option("--forget", multiple=True, metavar="ID", help="Remove a label.")
@click.option("--labelled", is_flag=True, help="List the labels.")
@click.option(
    "--context",
    "reach",
    default=0,
    type=click.IntRange(0, _MOST_TURNS),
    metavar="N",
    help="Show N turns on each side of a case.",
)
@click.option("--limit", default=10, type=click.IntRange(1, _MOST_CASES), show_default=True)
def judge(
    call: Invocation,
    lessons: Texts,
    right: Texts,
    wrong: Texts,
    at: Texts,
    share: Texts,
    forget: Texts,
    labelled: bool,
    reach: int,
    limit: int,
) -> None:
    """List real hits and likely misses, and label them. A label is private until you share it.

    With no lesson, it asks about each in turn, costliest first, until the lesson is clear: usually
    after two answers. `tidy` then turns the answers into edits.

    \b
    lessonlab judge worktree-per-task --context 2
    lessonlab judge --right ID --wrong ID --wrong ID
    lessonlab judge worktree-per-task --at SESSION:LINE
    lessonlab judge --share ID --dry-run
    """
    chosen = call.workbench.find(lessons)
    files = call.study.suite.files
    call.note([*files.problems, *files.labels.problems])
    labelling = bool(right or wrong or at or share)
    if [labelling, bool(forget), labelled].count(True) > 1:
        raise LabError("Give --forget or --labelled without the options that label or share.")
    if labelling:
        _label(call, _labels_at(call, chosen, at), right, wrong, share)
    elif forget:
        _forget(call, forget)
    elif labelled:
        _list_labels(call, chosen)
    else:
        _list_cases(call, chosen, limit, reach)


def _labels_at(call: Invocation, lessons: list[Lesson], places: Texts) -> list[Label]:
    if places and len(lessons) != 1:
        raise LabError("--at needs one lesson: lessonlab judge LESSON --at SESSION:LINE")
    labels = []
    for place in map(SessionLine.parse, places):
        scored = moment_from(call.study, lessons[0], place)
        if note := moved_note(place, scored):
            call.note([note])
        labels.append(label_of(call.study, scored, should_fire=True, is_chosen=True))
    return labels


def _list_cases(call: Invocation, lessons: list[Lesson], limit: int, reach: int) -> None:
    cases = list_cases(call.study, lessons, limit)
    contexts = [turns_around(case.transcript, case.moment.line, reach) for case in cases]
    rules = {case.lesson.name: case.lesson.summary for case in cases}
    listed = CasesJson(list(map(_case_json, cases, contexts)), rules)
    call.reply(listed, lambda: case_list(call.study, cases, contexts))


def _list_labels(call: Invocation, lessons: list[Lesson]) -> None:
    labels = listed_labels(call.study, lessons)
    call.reply(LabelsJson(labels=list(map(_label_json, labels))), lambda: label_list(labels))


def _label(
    call: Invocation, pointed: list[Label], right: Texts, wrong: Texts, share: Texts
) -> None:
    """Save and share labels. After one bad id or refused share, nothing is saved."""
    new = {label.id: label for label in pointed}
    if both := {*new, *right} & set(wrong):
        raise LabError(f"{min(both)} cannot be both right and wrong.")
    study = call.study
    new |= {given: label_by_id(study, given, should_fire=given in right) for given in right + wrong}
    labels = list(new.values())
    if share:
        to_share = [new[given] for given in new if given in share]
        to_share += labels_with_ids(study, [given for given in share if given not in new])
        change = call.workbench.sharing(to_share)
        if not call.dry_run:
            change = call.workbench.commit(change)
            call.workbench.label(labels)
        call.report(change, _ids_of(labels))
        return
    title = f"Judge {count(len(labels), 'case')}"
    if call.dry_run:
        call.reply_in_parts(_as_a_change(call, title, labels), lambda: plain(_DRY_RUN))
    else:
        call.workbench.label(labels)
        _report_saved(call, title, labels)


def _report_saved(call: Invocation, title: str, labels: Sequence[Label]) -> None:
    progress = measure_progress(call.study)
    lessons = {label.moment.lesson.name for label in labels}
    lesson = lessons.pop() if len(lessons) == 1 else None
    done = plain(f"Saved {count(len(labels), 'private label')}. --forget ID removes one.")
    subjects = [None, lesson] if lesson else [None]
    estimates = [_standing_json(call.study, progress, subject) for subject in subjects]
    parts = [*_as_a_change(call, title, labels), ProgressJson.of(progress, estimates=estimates)]
    call.reply_in_parts(parts, lambda: stack(done, progress_view(progress, lesson)))


def _forget(call: Invocation, ids: Texts) -> None:
    labels = labels_with_ids(call.study, ids)
    shared = {scenario.id for scenario in call.study.suite.files.shared}
    call.note(
        f"{label.id} was shared. `lessonlab scenario {label.id} --remove` deletes its scenario."
        for label in labels
        if label.id in shared
    )
    number = count(len(labels), "label")
    if not call.dry_run:
        call.workbench.forget(labels)
    outcome = plain(_DRY_RUN if call.dry_run else f"Removed {number}.")
    call.reply_in_parts(_as_a_change(call, f"Forget {number}", labels), lambda: outcome)


def _as_a_change(call: Invocation, title: str, labels: Sequence[Label]) -> list[Reply]:
    """Give the reply a change's fields, though no file of the workspace is touched."""
    change = ChangeJson.of(Change(title, []), call.workspace, written=not call.dry_run)
    return [change, _ids_of(labels)]


def _ids_of(labels: Sequence[Label]) -> LabelIdsJson:
    return LabelIdsJson(labels=[label.id for label in labels])
