"""judge, suggest and tune."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command
from lessonlab.errors import LabError
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.advice.judge.cases import Case
    from lessonlab.advice.suggest.suggestion import Suggestion
    from lessonlab.changes.draft import ListEdit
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


def _suggestion_reply(suggestion: Suggestion) -> dict[str, object]:
    from lessonlab.cli.replies import impact_reply

    own = {
        key: getattr(suggestion, key)
        for key in ("id", "kind", "lesson", "priority", "message", "edit", "action", "examples")
    }
    return own | {"impact": impact_reply(suggestion.impact) if suggestion.impact else None}


def _edit_of(suggestion: Suggestion) -> ListEdit:
    if suggestion.edit is None:
        step = f"lessonlab {suggestion.action or 'edit'} {suggestion.lesson}"
        raise LabError(f"The suggestion {suggestion.id} has no edit. Try `{step}`.")
    return suggestion.edit


@command("suggest", writes=True)
@click.argument("lessons", nargs=-1)
@click.option(
    "--apply", "applied", multiple=True, metavar="ID", help="Make this suggestion's edit."
)
@click.option("--dismiss", multiple=True, metavar="ID", help="Do not show this one again.")
@click.option("--undismiss", multiple=True, metavar="ID", help="Show it again.")
@all_rows
def suggest(
    call: Invocation,
    lessons: Texts,
    applied: Texts,
    dismiss: Texts,
    undismiss: Texts,
    everything: bool,
) -> None:
    """Rank what to fix next, each edit replayed on scenarios and history.

    \b
    lessonlab suggest
    lessonlab suggest --apply ID --dismiss ID
    """
    from lessonlab.advice.suggest.gather import suggest as gather
    from lessonlab.advice.suggest.suggestion import Dismissals
    from lessonlab.changes.draft import Draft

    study, dismissals = call.study, Dismissals(call.workspace)
    names = {study.library.find(lesson).name for lesson in lessons}
    call.note(study.scenario_problems)
    found = {s.id: s for s in gather(study) if not names or s.lesson in names}
    for own_id in applied + dismiss + undismiss:
        if own_id not in found:
            raise LabError(f"No suggestion has the id {own_id!r}. List them with the same options.")
    edits = [_edit_of(found[own_id]) for own_id in applied]
    if not call.dry_run:
        for own_id in dismiss + undismiss:
            dismissals.set(found[own_id].key, dismissed=own_id in dismiss)
    if edits:
        call.write(call.workbench.saving(Draft().plus(edits)))
        return
    hidden = set() if everything else dismissals.keys()
    open_ones = [suggestion for suggestion in found.values() if suggestion.key not in hidden]

    def view() -> RenderableType:
        from lessonlab.views.advice import suggestion_view
        from lessonlab.views.elements import WARN, heading, notes, sections
        from lessonlab.views.overview import needs

        shown = open_ones if everything else [s for s in open_ones if s.kind != "dormant"][:20]
        rest = f" --all shows {len(found) - len(shown):,} more." if len(found) > len(shown) else ""
        return sections(
            *map(suggestion_view, shown),
            heading(f"{count(len(shown), 'suggestion')}.{rest}"),
            notes(needs(study), WARN),
        )

    call.reply({"suggestions": list(map(_suggestion_reply, open_ones))}, view)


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
