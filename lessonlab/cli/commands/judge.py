"""`lessonlab judge`."""

from collections.abc import Sequence

import click

from lessonlab.advice.judge.cases import cases_about
from lessonlab.advice.judge.context import turns_around
from lessonlab.advice.judge.labelling import (
    label_by_id,
    labels_with_ids,
    listed_labels,
)
from lessonlab.changes.change import Change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.changes import ChangeJson
from lessonlab.cli.shapes.judge import CaseJson, CasesJson, LabelIdsJson, LabelJson, LabelsJson
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.labels import Label
from lessonlab.text import count
from lessonlab.views.elements import plain
from lessonlab.views.judge import case_list, label_list

_MOST_CASES = 200
_MOST_TURNS = 20
_LESSONS_OFFERED = 3


@command("judge", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--right", multiple=True, metavar="ID", help="The lesson should fire in this case.")
@click.option("--wrong", multiple=True, metavar="ID", help="It should not.")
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
    share: Texts,
    forget: Texts,
    labelled: bool,
    reach: int,
    limit: int,
) -> None:
    """List real hits and likely misses, and label them. A label is private until you share it.

    With no lesson, it offers the three that match most.

    \b
    lessonlab judge worktree-per-task --context 2
    lessonlab judge --right ID --wrong ID --wrong ID
    lessonlab judge --share ID --dry-run
    """
    chosen = call.workbench.find(lessons)
    files = call.study.suite.files
    call.note([*files.problems, *files.labels.problems])
    labelling = bool(right or wrong or share)
    if [labelling, bool(forget), labelled].count(True) > 1:
        raise LabError("Give --forget or --labelled without the options that label or share.")
    if labelling:
        _label(call, right, wrong, share)
    elif forget:
        _forget(call, forget)
    elif labelled:
        _list_labels(call, chosen)
    else:
        _list_cases(call, chosen or _busiest(call.study), limit, reach)


def _busiest(study: Study) -> list[Lesson]:
    active = (lesson for lesson in study.library if lesson.status == "active")
    by_matches = sorted(active, key=lambda lesson: -len(study.tally.matched(lesson.name)))
    return by_matches[:_LESSONS_OFFERED]


def _list_cases(call: Invocation, lessons: list[Lesson], limit: int, reach: int) -> None:
    cases = cases_about(call.study, lessons, limit)
    contexts = [turns_around(case.transcript, case.excerpt.line, reach) for case in cases]
    reply = CasesJson(cases=list(map(CaseJson.of, cases, contexts)))
    call.reply(reply, lambda: case_list(call.study, cases, contexts))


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
    if not share:
        if not call.dry_run:
            call.workbench.label(labels)
        done = f"Saved {count(len(labels), 'private label')}. --forget ID removes one."
        _report(call, f"Judge {count(len(labels), 'case')}", labels, done)
        return
    to_share = [new[given] for given in new if given in share]
    to_share += labels_with_ids(study, [given for given in share if given not in new])
    change = call.workbench.sharing(to_share)
    if not call.dry_run:
        change = call.workbench.commit(change)
        call.workbench.label(labels)
    call.report(change, _ids_of(labels))


def _forget(call: Invocation, ids: Texts) -> None:
    labels = labels_with_ids(call.study, ids)
    shared = {scenario.id for scenario in call.study.suite.files.shared}
    call.note(
        f"{label.id} was shared. `lessonlab scenario {label.id} --remove` deletes its scenario."
        for label in labels
        if label.id in shared
    )
    if not call.dry_run:
        call.workbench.forget(labels)
    number = count(len(labels), "label")
    _report(call, f"Forget {number}", labels, f"Removed {number}.")


def _report(call: Invocation, title: str, labels: Sequence[Label], done: str) -> None:
    """Answers as for a change, though no file of the workspace is touched."""
    change = ChangeJson.of(Change(title, []), call.workspace, written=not call.dry_run)
    outcome = "Dry run: nothing was written." if call.dry_run else done
    call.reply_in_parts([change, _ids_of(labels)], lambda: plain(outcome))


def _ids_of(labels: Sequence[Label]) -> LabelIdsJson:
    return LabelIdsJson(labels=[label.id for label in labels])
