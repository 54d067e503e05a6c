"""Unsaved edits. They say what to change, not where, so they outlast other people's edits."""

import json
import uuid
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import partial
from itertools import zip_longest
from pathlib import Path

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from lessonlab.changes import skill_index
from lessonlab.changes.archive import note_if_silent
from lessonlab.changes.check_edits import (
    CheckEdit,
    CheckValue,
    apply_check_edit,
    problem_with_check,
    written_check,
)
from lessonlab.changes.frontmatter import REPAIRS, Swap, drop_field, edit_list, set_field, set_title
from lessonlab.changes.hook_settings import SettingEdit, apply_settings
from lessonlab.changes.plan import Plan
from lessonlab.changes.shared import copy_locally, is_shared, note_if_shared
from lessonlab.errors import LabError
from lessonlab.lessons.formats.match_block import MATCH_LISTS
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.pattern_shape import invalid_because
from lessonlab.runtimes.model import Channel
from lessonlab.text import count, is_valid_unicode, one_line
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import HookSettings
from lessonlab.workspace.storage import claim_state, make_private, write_private

CHANNELS = {"keywords": Channel.KEYWORD, "patterns": Channel.PATTERN}
FORMAT = 1


class ListEdit(msgspec.Struct, frozen=True, tag=True):
    """A change to one of a lesson's lists, such as its keywords."""

    lesson: str
    field: str
    before: tuple[str, ...]
    after: tuple[str, ...]

    @classmethod
    def of(
        cls,
        lesson: Lesson,
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        field: str = "keywords",
    ) -> "ListEdit":
        before = lesson.items(field)
        gone = set(remove)
        kept = [item for item in before if item not in gone]
        after = dict.fromkeys([*kept, *add])
        return cls(lesson.name, field, tuple(before), tuple(after))

    @property
    def added(self) -> list[str]:
        return [item for item in self.after if item not in self.before]

    @property
    def removed(self) -> list[str]:
        return [item for item in self.before if item not in self.after]

    @property
    def changes_nothing(self) -> bool:
        return set(self.before) == set(self.after)

    def applied_to(self, items: Iterable[str]) -> tuple[str, ...]:
        items = tuple(items)
        if items == self.before:
            return self.after
        kept = [item for item in items if item not in self.removed]
        return tuple(dict.fromkeys([*kept, *self.added]))

    def swaps(self) -> list[Swap]:
        """An item typed over another takes its place in the file."""
        swaps: list[Swap] = []
        stretches = SequenceMatcher(None, self.before, self.after).get_opcodes()
        for _, old_start, old_end, new_start, new_end in stretches:
            old = [item for item in self.before[old_start:old_end] if item not in self.after]
            new = [item for item in self.after[new_start:new_end] if item not in self.before]
            swaps += (Swap(*pair) for pair in zip_longest(old, new))
        return sorted(swaps, key=lambda swap: swap.new is None)  # So that a list never runs empty.


class TextEdit(msgspec.Struct, frozen=True, tag=True):
    """A change to one of a lesson's texts: its `title` or its `description`."""

    lesson: str
    field: str
    before: str
    after: str

    @classmethod
    def of(cls, lesson: Lesson, field: str, text: str) -> "TextEdit":
        before = lesson.written(field)
        after = text.strip()
        if field == "title" and after != before:
            after = one_line(after)
        return cls(lesson.name, field, before, after)

    @property
    def changes_nothing(self) -> bool:
        return self.before == self.after


class Repair(msgspec.Struct, frozen=True, tag=True):
    """The one right cure for a fault, by the fault's code."""

    lesson: str
    code: str


FieldEdit = ListEdit | TextEdit | CheckEdit
Edit = FieldEdit | Repair


class Draft(msgspec.Struct, frozen=True):
    """Unsaved edits, with at most one for each field of a lesson."""

    edits: tuple[Edit, ...] = ()
    settings: tuple[SettingEdit, ...] = ()
    """Those of the hook's policy, with at most one for each key."""

    def __bool__(self) -> bool:
        return bool(self.edits or self.settings)

    @property
    def subject(self) -> str:
        """What it changes, in words."""
        lessons = self.lessons
        parts = [count(len(lessons), "lesson")] if len(lessons) > 1 else lessons
        if self.settings:
            parts.append("the hook's settings")
        return " and ".join(parts) or "nothing"

    def with_settings(
        self, edits: Iterable[SettingEdit], saved: HookSettings | None = None
    ) -> "Draft":
        """Draft these settings in place of earlier ones, less any that equal `saved`."""
        latest = {edit.key: edit for edit in (*self.settings, *edits)}.values()
        kept = [edit for edit in latest if not saved or edit.value != getattr(saved, edit.key)]
        return Draft(self.edits, tuple(kept))

    @property
    def lessons(self) -> list[str]:
        return list(dict.fromkeys(edit.lesson for edit in self.edits))

    @property
    def field_edits(self) -> list[FieldEdit]:
        return [edit for edit in self.edits if not isinstance(edit, Repair)]

    def field_edit(self, lesson: str, field: str) -> FieldEdit | None:
        for edit in self.field_edits:
            if edit.lesson == lesson and edit.field == field:
                return edit
        return None

    def list_edit(self, lesson: str, field: str) -> ListEdit | None:
        edit = self.field_edit(lesson, field)
        return edit if isinstance(edit, ListEdit) else None

    def items(self, lesson: Lesson, field: str) -> tuple[str, ...]:
        """A list as drafted."""
        if edit := self.list_edit(lesson.name, field):
            return edit.applied_to(lesson.items(field))
        return tuple(lesson.items(field))

    def text(self, lesson: Lesson, field: str) -> str:
        """A title or description as drafted."""
        edit = self.field_edit(lesson.name, field)
        return edit.after if isinstance(edit, TextEdit) else lesson.written(field)

    def check(self, lesson: Lesson) -> CheckValue:
        """Return a check as drafted."""
        edit = self.field_edit(lesson.name, CheckEdit.field)
        return edit.after if edit else written_check(lesson)

    def plus(self, edits: Iterable[Edit]) -> "Draft":
        """Add edits, each on top of what is already drafted for its field."""
        draft = self
        for edit in edits:
            if isinstance(edit, Repair):
                draft = Draft((*draft._other_than(edit), edit), self.settings)
            else:
                earlier = draft.field_edit(edit.lesson, edit.field)
                draft = draft.replacing(_combined(earlier, edit))
        return draft

    def replacing(self, edit: FieldEdit) -> "Draft":
        """Put an edit in place of what was drafted for its field."""
        others = self._other_than(self.field_edit(edit.lesson, edit.field))
        if edit.changes_nothing:
            return Draft(others, self.settings)
        return Draft((*others, edit), self.settings)

    def without(self, lesson: str) -> "Draft":
        return Draft(tuple(edit for edit in self.edits if edit.lesson != lesson), self.settings)

    def _other_than(self, edit: Edit | None) -> tuple[Edit, ...]:
        return tuple(other for other in self.edits if other != edit)


def _combined(earlier: FieldEdit | None, later: FieldEdit) -> FieldEdit:
    if isinstance(earlier, ListEdit) and isinstance(later, ListEdit):
        return msgspec.structs.replace(earlier, after=later.applied_to(earlier.after))
    if isinstance(earlier, TextEdit | CheckEdit) and later.before == earlier.after:
        return msgspec.structs.replace(earlier, after=later.after)
    return later


def problem_with(field: str, item: str) -> str | None:
    """Why an item cannot be added to a list."""
    if not is_valid_unicode(item):
        return "it is not valid Unicode"
    if field == "patterns" and (reason := invalid_because(item)):
        return f"not a valid pattern: {reason}"
    if not item.strip() or (item.strip() == "*" and field != "paths"):
        return "it would never match"
    return None


def problem_with_text(lesson: Lesson, field: str, text: str) -> str | None:
    """Why a title or description cannot be saved."""
    if not is_valid_unicode(text):
        return "it is not valid Unicode"
    if not text.strip() and field in lesson.format.required_texts:
        return f"a {lesson.format.noun} needs a {field}"
    if field == "title" and ("\n" in text or "\r" in text):
        return "a title is one line"
    return None


def apply_edits(plan: Plan, draft: Draft, *, local: bool = False) -> dict[str, Lesson]:
    """Returns, for each drafted lesson, the one that was changed: itself, or its local copy."""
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
    """The added triggers that a runtime misses, although it loads the lesson."""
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


def _lock_of(path: Path) -> BaseFileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)


class DraftStore:
    """One running app's draft. Each app has a file of its own, and holds that file's lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._path = workspace.state / "drafts" / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_of(self._path)

    def save(self, draft: Draft) -> None:
        if not draft:
            self._path.unlink(missing_ok=True)
            return
        if not self._lock.is_locked:
            claim_state(self._root)
            make_private(self._path.parent)
            self._lock.acquire()
        stored = {"format": FORMAT, "draft": msgspec.to_builtins(draft)}
        write_private(self._path, [json.dumps(stored).encode()])

    def adopt(self) -> Draft:
        """Take over the drafts of apps that are no longer running."""
        draft = Draft()
        for path in sorted(self._path.parent.glob("*.json")):
            try:
                with _lock_of(path):
                    stored = json.loads(path.read_bytes())
                    if stored["format"] > FORMAT:
                        continue
                    left = msgspec.convert(stored["draft"], Draft)
                    draft = draft.plus(left.edits).with_settings(left.settings)
                    self.save(draft)
                    path.unlink()
                path.with_suffix(".lock").unlink(missing_ok=True)
            except (Timeout, OSError, ValueError, KeyError, TypeError):
                continue  # Still in use, or unreadable: either way it stays where it is.
        return draft

    def close(self) -> None:
        self._lock.release(force=True)
        self._path.with_suffix(".lock").unlink(missing_ok=True)
