"""`lessonlab judge`."""

from collections.abc import Sequence

import click

from lessonlab.advice.judge.answers import Answers
from lessonlab.advice.judge.cases import cases_about
from lessonlab.advice.judge.context import turns_around
from lessonlab.advice.judge.labelling import (
    label_by_id,
    labels_with_ids,
    listed_labels,
)
from lessonlab.advice.judge.pointing import moment_from, moved_note
from lessonlab.advice.judge.standing import judged_precision
from lessonlab.changes.change import Change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.changes import ChangeJson
from lessonlab.cli.shapes.encoding import Reply
from lessonlab.cli.shapes.judge import (
    CasesJson,
    EstimatesJson,
    LabelIdsJson,
    LabelJson,
    LabelsJson,
    StandingJson,
)
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.session_names import SessionLine
from lessonlab.scenarios.labels import Label
from lessonlab.text import count
from lessonlab.views.elements import plain, stack
from lessonlab.views.judge import case_list, label_list, standings_view

_MOST_CASES = 200
_MOST_TURNS = 20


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
