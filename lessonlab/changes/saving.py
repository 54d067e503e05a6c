"""Turns a draft into edits of files, and says where a runtime will not see what it intends."""

from functools import partial

from lessonlab.changes import skill_index
from lessonlab.changes.archive import archive, note_if_silent
from lessonlab.changes.check_edits import (
    CheckEdit,
    apply_check_edit,
    joined,
    problem_with_check,
    written_check,
)
from lessonlab.changes.draft import (
    CHANNELS,
    Draft,
    ListEdit,
    Repair,
    TextEdit,
    problem_with,
    problem_with_text,
)
from lessonlab.changes.frontmatter import REPAIRS, Swap, drop_field, edit_list, set_field, set_title
from lessonlab.changes.hook_settings import apply_settings
from lessonlab.changes.plan import Plan
from lessonlab.changes.shared import copy_locally, is_shared, note_if_shared
from lessonlab.errors import LabError
from lessonlab.lessons.formats.match_block import MATCH_LISTS, TOOLS
from lessonlab.lessons.lesson import Lesson


def apply_edits(plan: Plan, draft: Draft, *, local: bool = False) -> dict[str, Lesson]:
    """Plan a draft's edits. Return each lesson's target by name: itself, or its local copy."""
    apply_settings(plan, draft.settings)
    targets = {}
    for name in draft.lessons:
        lesson = plan.base.library.get(name)
        if lesson is None:
            raise LabError(f"{name} has been deleted or moved. The draft is kept.")
        if local and is_shared(plan.workspace, lesson):
            lesson = copy_locally(plan, lesson)
        targets[name] = lesson
    for edit in draft.edits:
        if isinstance(edit, Repair):
            plan.rewrite(targets[edit.lesson].entry.real, REPAIRS[edit.code])
    for edit in draft.field_edits:
        if isinstance(edit, ListEdit):
            _apply_list_edit(plan, targets[edit.lesson], edit)
        elif isinstance(edit, CheckEdit):
            apply_check_edit(plan, targets[edit.lesson], edit)
        else:
            _apply_text_edit(plan, targets[edit.lesson], edit)
    return targets


def _require_editable(lesson: Lesson, field: str) -> None:
    if reason := lesson.format.why_not_editable(field):
        raise _nothing_reads(lesson, field, reason)


def _nothing_reads(lesson: Lesson, field: str, reason: str) -> LabError:
    return LabError(f"Nothing would read `{field}` in {lesson.name}: {reason}.")


def _apply_list_edit(plan: Plan, lesson: Lesson, edit: ListEdit) -> None:
    if edit.added or edit.field not in lesson.format.lists:
        _require_editable(lesson, edit.field)
    field = lesson.format.lists[edit.field]
    plan.rewrite(lesson.entry.real, partial(edit_list, field=field, swaps=edit.swaps()))
    if edit.field == "keywords":
        skill_index.swap_keywords(plan, lesson, edit.swaps())


def _apply_text_edit(plan: Plan, lesson: Lesson, edit: TextEdit) -> None:
    _require_editable(lesson, edit.field)
    if problem := problem_with_text(lesson, edit.field, edit.after):
        raise LabError(f"Cannot change the {edit.field} of {lesson.name}: {problem}.")
    current = lesson.written(edit.field)
    if current == edit.after:
        return
    if current != edit.before:
        raise LabError(
            f"The {edit.field} of {lesson.name} was changed to {current!r} after your edit. "
            "The draft is kept: edit it again to write yours."
        )
    if edit.field == "title":
        plan.rewrite(lesson.entry.real, lambda text: set_title(text, edit.after))
    elif edit.after:
        plan.rewrite(lesson.entry.real, lambda text: set_field(text, edit.field, edit.after))
    else:
        plan.rewrite(lesson.entry.real, lambda text: drop_field(text, edit.field))
    if edit.field == "description":
        skill_index.set_description(plan, lesson, edit.after)


def save_draft(plan: Plan, draft: Draft, *, local: bool = False) -> None:
    """Apply a draft, and say wherever a runtime will not see what it intends."""
    lists = [edit for edit in draft.edits if isinstance(edit, ListEdit)]
    for edit in lists:
        for item in edit.added:
            if problem := problem_with(edit.field, item):
                raise LabError(f"Cannot add {item!r} to {edit.lesson}: {problem}.")
    for check in (edit for edit in draft.edits if isinstance(edit, CheckEdit)):
        if problem := problem_with_check(check.after):
            raise LabError(f"Cannot save the check of {check.lesson}: {problem}")
    targets = apply_edits(plan, draft, local=local)
    for edit in lists:
        if edit.added:
            _require_a_reader(plan, targets[edit.lesson], edit)
    retriggered = {edit.lesson for edit in lists if edit.field in MATCH_LISTS}
    for name, target in targets.items():
        plan.intended.add(target.name)
        note_if_shared(plan, target)
        saved = plan.snapshot.library[target.name]
        is_meant_to_fire = saved.status == "active" and saved.format.needs_runtime(saved)
        if is_meant_to_fire or name in retriggered:
            note_if_silent(plan, target.name)
    for edit in lists:
        _note_list(plan, targets[edit.lesson].name, edit)


def _require_a_reader(plan: Plan, lesson: Lesson, edit: ListEdit) -> None:
    """Refuse a lesson runtime's list in a file that only its own client would read."""
    if not lesson.format.native_reader or edit.field not in MATCH_LISTS:
        return
    reasons = [_why_never_read(plan, runtime, lesson, edit) for runtime in plan.base.in_use]
    if all(reasons):
        raise _nothing_reads(lesson, edit.field, reasons[0])


def _why_never_read(plan: Plan, runtime: str, lesson: Lesson, edit: ListEdit) -> str:
    """Say why a runtime never reads a list. Empty if it does, or would after a repair."""
    skip = plan.snapshot.why_silent(runtime, lesson.name)
    if skip and skip.code == "not-searched":
        return (
            f"{lesson.format.native_reader} ignores that field, and {runtime} does not look in "
            "this folder. Add the folder to `[lessons] dirs` in gptme.toml first"
        )
    if _unseen_items(plan, runtime, lesson.name, edit):
        return lesson.format.lists_ignored_because
    return ""


def _unseen_items(plan: Plan, runtime: str, name: str, edit: ListEdit) -> set[str]:
    """Return the added triggers that a runtime misses, although it loads the lesson."""
    rule = plan.snapshot.loaded(runtime).rule(name)
    if rule is None or edit.field not in CHANNELS:
        return set()
    return set(edit.added) - set(rule.texts(CHANNELS[edit.field]))


def _note_list(plan: Plan, name: str, edit: ListEdit) -> None:
    if edit.field == "keywords" and not plan.snapshot.library[name].keywords:
        plan.notes.append(f"{name} has no keyword left. gptme-contrib's check wants at least one.")
    for runtime in plan.base.runtimes:
        if edit.field == "session_categories" and not runtime.gates_by_category:
            plan.notes.append(f"{runtime.name} ignores session_categories.")
        if unseen := _unseen_items(plan, runtime.name, name, edit):
            first = min(unseen)
            plan.notes.append(f"{runtime.name} will not see {first!r} in {name}. Run `check`.")


def merge_lessons(plan: Plan, kept_name: str, archived_name: str) -> None:
    """Plan to give one lesson the triggers and checks of another, and to archive that one."""
    lessons = plan.snapshot.library.lessons
    for name in (kept_name, archived_name):
        if name not in lessons:
            raise LabError(f"{name} has been deleted or moved.")
    kept = lessons[kept_name]
    archived = lessons[archived_name]
    edits = [ListEdit.of(kept, archived.items(name), field=name) for name in CHANNELS]
    # No categories let a lesson into every session.
    if own := kept.items("session_categories"):
        others = archived.items("session_categories")
        edits.append(ListEdit.of(kept, others, () if others else own, "session_categories"))
    check = CheckEdit.of(kept, joined(map(written_check, (kept, archived))))
    save_draft(plan, Draft().plus([*edits, check]))
    if swaps := [Swap(None, tool) for tool in TOOLS.read(archived)]:
        _require_editable(kept, "keywords")  # Whatever reads those reads `match.tools`.
        plan.rewrite(kept.entry.real, partial(edit_list, field=TOOLS, swaps=swaps))
    archive(plan, [archived], f"Merged into {kept_name}")
