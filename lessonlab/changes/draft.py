"""Unsaved edits. They say what to change, not where, so they outlast other people's edits."""

import json
import uuid
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from lessonlab.changes.check_edits import (
    CheckEdit,
    CheckValue,
    written_check,
)
from lessonlab.changes.frontmatter import Swap
from lessonlab.changes.hook_settings import SettingEdit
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
        """Pair the removed and added items, so that one typed over another takes its place."""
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
