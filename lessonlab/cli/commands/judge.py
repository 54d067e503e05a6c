"""`lessonlab judge`."""

from collections.abc import Sequence
from typing import Self

import click
from msgspec import Struct

from lessonlab.advice.judge.answers import Answers, JudgedPrecision, judged_precision
from lessonlab.advice.judge.cases import Case, Question, cases_about
from lessonlab.advice.judge.context import CaseContext, ContextTurn, turns_around
from lessonlab.advice.judge.excerpts import brief_excerpt, text_of
from lessonlab.advice.judge.labelling import (
    ListedLabel,
    label_by_id,
    labels_with_ids,
    listed_labels,
)
from lessonlab.advice.judge.pointing import moment_from, moved_note
from lessonlab.changes.change import Change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.changes import ChangeJson
from lessonlab.cli.shapes.encoding import Reply, iso
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.session_names import SessionLine
from lessonlab.scenarios.labels import Label
from lessonlab.study.precision import value_of
from lessonlab.text import count
from lessonlab.views.elements import plain, stack
from lessonlab.views.judge import case_list, label_list, standings_view

_LONGEST_RULE = 110
_MOST_CASES = 200
_MOST_TURNS = 20


class QuestionJson(Struct, omit_defaults=True):
    """A further lesson that fires on a case's line."""

    id: str
    lesson: str
    hit: str
    fair: bool = False

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(
            id=question.moment.id,
            lesson=question.lesson.name,
            hit=question.excerpt.hit,
            fair=question.is_fair,
        )


class TurnJson(Struct):
    line: int
    source: str
    text: str

    @classmethod
    def of(cls, turn: ContextTurn) -> Self:
        return cls(line=turn.line, source=turn.source.label, text=turn.text)


class CaseJson(Struct, omit_defaults=True):
    """Agents pay for each token, so what is empty or false is left out."""

    id: str
    lesson: str
    kind: str
    source: str
    hit: str
    text: str
    session: str
    line: int
    fair: bool = False
    also: list[QuestionJson] = []
    before: list[TurnJson] = []
    after: list[TurnJson] = []

    @classmethod
    def of(cls, case: Case, context: CaseContext) -> Self:
        first = case.questions[0]
        excerpt = brief_excerpt(first.moment, first.lesson.keywords)
        return cls(
            id=case.id,
            lesson=first.lesson.name,
            kind=case.kind,
            source=excerpt.source.label,
            hit=excerpt.hit,
            text=text_of(excerpt),
            session=case.session,
            line=excerpt.line,
            fair=first.is_fair,
            also=list(map(QuestionJson.of, case.questions[1:])),
            before=list(map(TurnJson.of, context.before)),
            after=list(map(TurnJson.of, context.after)),
        )


class CasesJson(Struct):
    cases: list[CaseJson]
    rules: dict[str, str]
    """By lesson, so that each is given once."""

    @classmethod
    def of(cls, cases: Sequence[Case], contexts: Sequence[CaseContext]) -> Self:
        questions = (question for case in cases for question in case.questions)
        return cls(
            cases=list(map(CaseJson.of, cases, contexts)),
            rules={own.lesson.name: _shortened(own.rule) for own in questions},
        )


def _shortened(rule: str) -> str:
    return rule if len(rule) <= _LONGEST_RULE else f"{rule[:_LONGEST_RULE]}…"


class StandingJson(Struct):
    lesson: str | None
    precision: float | None
    low: float | None
    high: float | None
    fair_labels: int
    waiting: int
    next: str | None

    @classmethod
    def of(cls, standing: JudgedPrecision) -> Self:
        precision = standing.precision
        return cls(
            lesson=standing.lesson,
            precision=value_of(precision),
            low=precision.low if precision else None,
            high=precision.high if precision else None,
            fair_labels=precision.fair_labels if precision else 0,
            waiting=standing.sample.waiting,
            next=standing.sample.next_id,
        )


class EstimatesJson(Struct):
    """Where new labels leave the library's precision, and their lesson's if they have but one."""

    estimates: list[StandingJson]


class LabelJson(Struct):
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

    @classmethod
    def of(cls, listed: ListedLabel) -> Self:
        label = listed.label
        return cls(
            id=label.id,
            lesson=listed.lesson,
            right=label.should_fire,
            kind=label.moment.kind,
            session=label.moment.session,
            line=label.moment.line,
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

    With no lesson, the cases come from the whole library, and most are drawn at random. Answer
    each of those: about 20 make the estimate of precision honest.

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
        _label(call, right + _ids_at(call, chosen, at), wrong, share)
    elif forget:
        _forget(call, forget)
    elif labelled:
        _list_labels(call, chosen)
    else:
        _list_cases(call, chosen, limit, reach)


def _ids_at(call: Invocation, lessons: list[Lesson], places: Texts) -> Texts:
    if places and len(lessons) != 1:
        raise LabError("--at needs one lesson: lessonlab judge LESSON --at SESSION:LINE")
    ids = []
    for place in map(SessionLine.parse, places):
        scored = moment_from(call.study, lessons[0], place)
        if note := moved_note(place, scored):
            call.note([note])
        ids.append(scored.moment.id)
    return tuple(ids)


def _list_cases(call: Invocation, lessons: list[Lesson], limit: int, reach: int) -> None:
    cases = cases_about(Answers(call.study), lessons, limit)
    contexts = [turns_around(case.transcript, case.excerpt.line, reach) for case in cases]
    call.reply(CasesJson.of(cases, contexts), lambda: case_list(call.study, cases, contexts))


def _list_labels(call: Invocation, lessons: list[Lesson]) -> None:
    labels = listed_labels(call.study, lessons)
    call.reply(LabelsJson(labels=list(map(LabelJson.of, labels))), lambda: label_list(labels))


def _label(call: Invocation, right: Texts, wrong: Texts, share: Texts) -> None:
    """One bad id or refused share, and nothing is saved."""
    if both := set(right) & set(wrong):
        raise LabError(f"{min(both)} cannot be both right and wrong.")
    study = call.study
    new = {given: label_by_id(study, given, should_fire=given in right) for given in right + wrong}
    labels = list(new.values())
    to_save = Answers(study).take(labels).saved if labels else []
    if share:
        to_share = [new[given] for given in new if given in share]
        to_share += labels_with_ids(study, [given for given in share if given not in new])
        change = call.workbench.sharing(to_share)
        if not call.dry_run:
            change = call.workbench.commit(change)
            call.workbench.label(to_save)
        call.report(change, _ids_of(labels))
        return
    title = f"Judge {count(len(labels), 'case')}"
    if call.dry_run:
        _report_dry_run(call, title, labels)
    else:
        call.workbench.label(to_save)
        _report_saved(call, title, labels)


def _report_saved(call: Invocation, title: str, labels: Sequence[Label]) -> None:
    answers = Answers(call.study)
    standings = [judged_precision(answers, None)]
    lessons = {label.moment.lesson.name for label in labels}
    if len(lessons) == 1:
        standings.append(judged_precision(answers, lessons.pop()))
    done = plain(f"Saved {count(len(labels), 'private label')}. --forget ID removes one.")
    estimates = EstimatesJson(list(map(StandingJson.of, standings)))
    parts = [*_as_a_change(call, title, labels), estimates]
    call.reply_in_parts(parts, lambda: stack(done, standings_view(standings)))


def _forget(call: Invocation, ids: Texts) -> None:
    labels = labels_with_ids(call.study, ids)
    shared = {scenario.id for scenario in call.study.suite.files.shared}
    call.note(
        f"{label.id} was shared. `lessonlab scenario {label.id} --remove` deletes its scenario."
        for label in labels
        if label.id in shared
    )
    number = count(len(labels), "label")
    if call.dry_run:
        _report_dry_run(call, f"Forget {number}", labels)
    else:
        call.workbench.forget(labels)
        parts = _as_a_change(call, f"Forget {number}", labels)
        call.reply_in_parts(parts, lambda: plain(f"Removed {number}."))


def _report_dry_run(call: Invocation, title: str, labels: Sequence[Label]) -> None:
    parts = _as_a_change(call, title, labels)
    call.reply_in_parts(parts, lambda: plain("Dry run: nothing was written."))


def _as_a_change(call: Invocation, title: str, labels: Sequence[Label]) -> list[Reply]:
    """The answer has a change's fields, though no file of the workspace is touched."""
    change = ChangeJson.of(Change(title, []), call.workspace, written=not call.dry_run)
    return [change, _ids_of(labels)]


def _ids_of(labels: Sequence[Label]) -> LabelIdsJson:
    return LabelIdsJson(labels=[label.id for label in labels])
