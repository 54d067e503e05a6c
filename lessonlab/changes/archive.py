"""Retiring lessons so that they really stop firing, and bringing them back."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import NamedTuple

from lessonlab.changes import skill_index
from lessonlab.changes.change import Change
from lessonlab.changes.frontmatter import drop_field, set_field
from lessonlab.changes.merge import Conflict, rebased
from lessonlab.changes.plan import Plan
from lessonlab.changes.shared import copy_locally, is_shared, note_if_shared
from lessonlab.changes.splice import Bare
from lessonlab.errors import LabError
from lessonlab.lessons.files import RETIRED_SUFFIX
from lessonlab.lessons.formats.interface import Switch
from lessonlab.lessons.formats.match_block import STATUS
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import one_line


class _Marked(NamedTuple):
    """A lesson whose switch has been turned off, which may not be enough to stop it."""

    lesson: Lesson
    target: Lesson
    """The lesson itself, or its local copy."""
    touched: set[str]
    """The files changed so far."""


def loaded_by(snapshot: Snapshot, name: str) -> list[str]:
    return [runtime for runtime in snapshot.in_use if snapshot.loaded(runtime).rule(name)]


def copies_of(snapshot: Snapshot, lesson: Lesson) -> list[Lesson]:
    """The same lesson in folders that load later, and the files that it hides."""
    library = snapshot.library
    later = library.folders_after(lesson.folder)
    hidden = {
        name
        for runtime in snapshot.in_use
        for name, skip in snapshot.loaded(runtime).skipped.items()
        if skip.by == lesson.name
    }
    return [
        other
        for other in library
        if (other.name in hidden and other.format.owns_folder)
        or (other.stem == lesson.stem and other.folder in later and _alike(other, lesson))
    ]


def _alike(one: Lesson, other: Lesson) -> bool:
    return one.entry.parts == other.entry.parts or one.title == other.title


def archive(
    plan: Plan, lessons: Sequence[Lesson], reason: str = "", *, local: bool = False
) -> None:
    marked: list[_Marked] = []
    for lesson in lessons:
        known = set(plan.edits)
        if local and is_shared(plan.workspace, lesson):
            target = copy_locally(plan, lesson)
        else:
            target = lesson
            note_if_shared(plan, lesson)
        _mark(plan, target, reason)
        marked.append(_Marked(lesson, target, plan.edits.keys() - known))
    # Judged on one reload: renaming a file cannot start another of these.
    reloaded = plan.snapshot
    for lesson, target, touched in marked:
        known = set(plan.edits)
        is_active = reloaded.library[target.name].status == "active"
        if is_active or loaded_by(reloaded, target.name) or reloaded.client_loads(target.name):
            if target is not lesson:
                raise LabError(
                    f"`status` would not stop {lesson.name}, so a local copy cannot silence it. "
                    "Archive it in place."
                )
            _rename_away(plan, target)
        for copy in copies_of(plan.base, lesson):
            if loaded_by(plan.snapshot, copy.name):
                _silence_copy(plan, copy, reason)
        paths = sorted(touched | (plan.edits.keys() - known))
        for name in (lesson.name, target.name):
            plan.retired[name] = [os.fsencode(path) for path in paths]
        if not paths and lesson.status == "archived":
            plan.notes.append(f"{lesson.name} is already archived.")
    for lesson in lessons:
        if runtimes := loaded_by(plan.snapshot, lesson.name):
            raise LabError(f"Refused: {runtimes[0]} would still load {lesson.name}.")
        _note_namesakes(plan, lesson)


def _note_namesakes(plan: Plan, lesson: Lesson) -> None:
    """Mention a client's other skill of the same name, which is the user's to keep or not."""
    archived = {(view.home.client, view.handle) for view in plan.base.natives.get(lesson.name, [])}
    for name, views in plan.snapshot.natives.items():
        for view in views:
            if (
                view.is_skill
                and view.mode.is_loaded
                and (view.home.client, view.handle) in archived
            ):
                client = view.home.client.title
                plan.notes.append(f"{client} still has a skill named {view.handle}: {name}.")


def _switched_off(text: str, switch: Switch, reason: str) -> str:
    text = set_field(text, switch.key, _unquoted(switch.retired))
    if reason:
        text = set_field(text, "archived_reason", one_line(reason))
    return set_field(text, "archived_date", date.today().isoformat())


def _switched_on(text: str, switch: Switch) -> str:
    text = set_field(text, switch.key, _unquoted(switch.active))
    text = drop_field(text, "archived_reason")
    return drop_field(text, "archived_date")


def _unquoted(value: str | bool) -> Bare | bool:
    return Bare(value) if isinstance(value, str) else value


def _mark(plan: Plan, lesson: Lesson, reason: str) -> None:
    plan.intended.add(lesson.name)
    if lesson.status != "archived" and (switch := lesson.format.switch):
        with suppress(LabError):  # A file that cannot be edited is renamed instead.
            plan.rewrite(lesson.entry.real, partial(_switched_off, switch=switch, reason=reason))
    skill_index.set_status(plan, lesson, "archived")


def _rename_away(plan: Plan, lesson: Lesson) -> None:
    marked = plan.edits.get(lesson.entry.real)
    # Any other edit to that file belongs to a lesson that this one links to.
    if marked and marked.after is not None and lesson.format.switch:
        plan.discard(lesson.entry.real)
    plan.rename(lesson.entry.path, lesson.entry.path + RETIRED_SUFFIX)
    cause = f"`status` would not stop {lesson.name}"
    if native := plan.base.native(lesson.name):
        cause = f"{native.home.client.title} would load {lesson.name} whatever its `status`"
    plan.notes.append(f"{cause}, so it is renamed to end in {RETIRED_SUFFIX}.")


def _silence_copy(plan: Plan, copy: Lesson, reason: str) -> None:
    plan.notes.append(f"{copy.name} is a copy that would take over, so it is archived too.")
    if is_shared(plan.workspace, copy) and copy.format.switch and not copy.yaml_problem:
        with suppress(LabError):  # Where no local file can override it, it is changed in place.
            copy = copy_locally(plan, copy)
    _mark(plan, copy, reason)
    if loaded_by(plan.snapshot, copy.name):
        _rename_away(plan, copy)


def restore(plan: Plan, lessons: Sequence[Lesson], past: Iterable[Change]) -> None:
    """Restore lessons, with their old bytes if `past` (newest first) holds the archiving."""
    changes = list(past)
    for lesson in lessons:
        plan.intended.add(lesson.name)
        archiving = next((change for change in changes if change.retired.get(lesson.name)), None)
        if not (archiving and _reverse(plan, lesson, archiving)):
            _unmark(plan, lesson)
    # Only now, since a reversal replaces a whole index.json that other skills may share.
    for lesson in lessons:
        skill_index.set_status(plan, lesson, "active")
    for lesson in lessons:
        back = plan.snapshot.library.lessons.get(lesson.name)
        if back is None:
            continue
        native = plan.snapshot.native(back.name)
        if native and not native.mode.is_loaded:
            client = native.home.client.title
            plan.notes.append(f"{client} will not load {back.name}. `lessonlab check` says why.")
        if plan.snapshot.runtimes_for(back):
            note_if_silent(plan, lesson.name)


def _reverse(plan: Plan, lesson: Lesson, archiving: Change) -> bool:
    paths = archiving.retired[lesson.name]
    own = [edit for edit in archiving.edits if edit.raw_path in paths]
    if any(others != paths for others in archiving.retired.values()):
        # Skills that were archived with this one must keep their status there.
        own = [edit for edit in own if not edit.path.endswith("index.json")]
    try:
        edits = [rebased(edit.reversed()) for edit in own]
    except Conflict:
        return False
    if any(edit.before == edit.after for edit in edits):
        return False
    for edit in edits:
        plan.add(edit)
    plan.intended |= {plan.workspace.name_of(edit.path) for edit in edits}
    back = plan.snapshot.library.documents.get(lesson.name)
    if back and back.status != "active":
        _unmark(plan, back)
    return True


def _unmark(plan: Plan, lesson: Lesson) -> None:
    if lesson.renamed_away:
        plan.rename(lesson.entry.path, lesson.entry.path.removesuffix(RETIRED_SUFFIX))
        lesson = plan.snapshot.library[lesson.name]
    elif lesson.status == "active":
        plan.notes.append(f"{lesson.name} is already active.")
    if lesson.status != "active":
        # A format without a switch can still have a `status`, which its author wrote in vain.
        switch = lesson.format.switch or STATUS
        plan.rewrite(lesson.entry.real, partial(_switched_on, switch=switch))


def note_if_silent(plan: Plan, name: str) -> None:
    for runtime in plan.base.in_use:
        if skip := plan.snapshot.why_silent(runtime, name):
            plan.notes.append(f"{runtime} will not match {name}: {skip.reason}.")
