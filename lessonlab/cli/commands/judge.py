"""`lessonlab judge`."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command
from lessonlab.errors import LabError
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.advice.judge.cases import Case
    from lessonlab.cli.invocation import Invocation
    from lessonlab.lessons.lesson import Lesson

Texts = tuple[str, ...]

_MOST_CASES = 200

_LESSONS_OFFERED = 3


@command("judge", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--right", multiple=True, metavar="ID", help="The lesson should fire in this case.")
@click.option("--wrong", multiple=True, metavar="ID", help="It should not.")
@click.option("--limit", default=10, type=click.IntRange(1, _MOST_CASES), show_default=True)
def judge(call: Invocation, lessons: Texts, right: Texts, wrong: Texts, limit: int) -> None:
    """List real hits and likely misses to label, and save labels as scenarios.

    With no lesson, it offers the three that match most.

    \b
    lessonlab judge worktree-per-task
    lessonlab judge --right ID --wrong ID --wrong ID
    """
    from lessonlab.advice.judge.cases import cases_for

    study = call.study
    chosen = call.workbench.find(lessons)
    call.note(study.suite.files.problems)
    if right or wrong:
        _save_labels(call, chosen, right, wrong)
        return
    if not chosen:
        active = (lesson for lesson in study.library if lesson.status == "active")
        busiest = sorted(active, key=lambda lesson: -len(study.tally.matched(lesson.name)))
        chosen = busiest[:_LESSONS_OFFERED]
    cases = [case for lesson in chosen for case in cases_for(study, lesson, limit)]

    def view() -> RenderableType:
        from lessonlab.views.advice import case_view, indented
        from lessonlab.views.elements import WARN, heading, notes, plain, sections, stack
        from lessonlab.views.overview import needs

        if not cases:
            nothing = plain("There is nothing to judge in these sessions.")
            return sections(nothing, notes(needs(study), WARN))
        hint = (
            "Should the lesson fire there? Answer with --right ID or --wrong ID. The text is "
            "saved as shown."
        )
        listed = (stack(heading(case.id), indented(case_view(case))) for case in cases)
        return sections(*listed, plain(hint))

    call.reply({"cases": list(map(_case_reply, cases))}, view)


def _save_labels(call: Invocation, lessons: list[Lesson], right: Texts, wrong: Texts) -> None:
    from lessonlab.advice.judge.cases import id_prefix, record, unjudged_cases

    if both := set(right) & set(wrong):
        raise LabError(f"{min(both)} cannot be both right and wrong.")
    ids = list(dict.fromkeys(right + wrong))
    found: dict[str, Case] = {}
    for lesson in lessons or call.study.library:
        wanted = {own_id for own_id in ids if own_id.rpartition("-")[0] == id_prefix(lesson)}
        for case in islice(unjudged_cases(call.study, lesson), _MOST_CASES if wanted else 0):
            found[case.id] = case
            if wanted <= found.keys():
                break
    plan = call.workbench.plan()
    for own_id in ids:
        if own_id not in found:
            raise LabError(
                f"No unjudged case has the id {own_id!r}. List them with the same options."
            )
        record(plan, found[own_id], should_fire=own_id in right)
    call.write(plan.change(f"Judge {count(len(ids), 'case')}"))


def _case_reply(case: Case) -> dict[str, object]:
    return {
        "id": case.id,
        "lesson": case.lesson,
        "kind": case.kind,
        "session": case.session,
        "source": case.excerpt.source.label,
        "hit": case.excerpt.hit,
        "text": case.text,
    }
