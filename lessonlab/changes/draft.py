"""Unsaved edits. They say what to change, not where, so they outlast other people's edits."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import partial
from itertools import zip_longest

import msgspec

from lessonlab.changes import manifest
from lessonlab.changes.archive import note_if_silent
from lessonlab.changes.frontmatter import edit_list, swap_item
from lessonlab.changes.plan import Plan
from lessonlab.changes.repairs import REPAIRS
from lessonlab.changes.shared import copy_locally, is_shared, note_if_shared
from lessonlab.changes.splice import Place
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.pattern_shape import invalid_because
from lessonlab.runtimes.model import Channel

CHANNELS = {"keywords": Channel.KEYWORD, "patterns": Channel.PATTERN}


class ListEdit(msgspec.Struct, frozen=True, tag=True):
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
        before, gone = lesson.items(field), set(remove)
        after = dict.fromkeys([*(item for item in before if item not in gone), *add])
        return cls(lesson.name, field, tuple(before), tuple(after))

    @property
    def added(self) -> list[str]:
        return [item for item in self.after if item not in self.before]

    @property
    def removed(self) -> list[str]:
        return [item for item in self.before if item not in self.after]

    def applied_to(self, items: Iterable[str]) -> tuple[str, ...]:
        if (items := tuple(items)) == self.before:
            return self.after
        return tuple(dict.fromkeys([*(i for i in items if i not in self.removed), *self.added]))

    def swaps(self) -> list[tuple[str | None, str | None]]:
        """(old, new) pairs. An item typed over another takes its place in the file."""
        pairs: list[tuple[str | None, str | None]] = []
        for _, i1, i2, j1, j2 in SequenceMatcher(None, self.before, self.after).get_opcodes():
            old = [item for item in self.before[i1:i2] if item not in self.after]
            new = [item for item in self.after[j1:j2] if item not in self.before]
            pairs += zip_longest(old, new)
        return sorted(pairs, key=lambda pair: pair[1] is None)  # So that a list never runs empty.


class Repair(msgspec.Struct, frozen=True, tag=True):
    lesson: str
    code: str


Edit = ListEdit | Repair


class Draft(msgspec.Struct, frozen=True):
    edits: tuple[Edit, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.edits)

    @property
    def lessons(self) -> list[str]:
        return list(dict.fromkeys(edit.lesson for edit in self.edits))

    def list_edit(self, lesson: str, field: str) -> ListEdit | None:
        lists = (edit for edit in self.edits if isinstance(edit, ListEdit))
        return next((e for e in lists if (e.lesson, e.field) == (lesson, field)), None)

    def items(self, lesson: Lesson, field: str) -> tuple[str, ...]:
        edit = self.list_edit(lesson.name, field)
        return edit.applied_to(lesson.items(field)) if edit else tuple(lesson.items(field))

    def plus(self, edits: Iterable[Edit]) -> "Draft":
        draft = self
        for edit in edits:
            earlier = edit
            if isinstance(edit, ListEdit) and (same := draft.list_edit(edit.lesson, edit.field)):
                earlier = same
                edit = msgspec.structs.replace(same, after=edit.applied_to(same.after))
            matters = isinstance(edit, Repair) or set(edit.before) != set(edit.after)
            kept = [other for other in draft.edits if other != earlier]
            draft = Draft((*kept, edit) if matters else tuple(kept))
        return draft

    def replacing(self, edit: ListEdit) -> "Draft":
        old = self.list_edit(edit.lesson, edit.field)
        return Draft(tuple(other for other in self.edits if other != old)).plus([edit])

    def without(self, lesson: str) -> "Draft":
        return Draft(tuple(edit for edit in self.edits if edit.lesson != lesson))


def problem_with(field: str, item: str) -> str | None:
    if item != item.encode(errors="replace").decode():
        return "it is not valid Unicode"
    if field == "patterns" and (reason := invalid_because(item)):
        return f"not a valid pattern: {reason}"
    return "it would never match" if item.strip() in ("", "*") else None


def apply_edits(plan: Plan, draft: Draft, *, local: bool = False) -> dict[str, Lesson]:
    """Returns, for each drafted lesson, the one that was changed: itself, or its local copy."""
    targets = {}
    for name in draft.lessons:
        lesson = plan.base.library.documents.get(name)
        if lesson is None:
            raise LabError(f"{name} has been deleted or moved. The draft is kept.")
        overridden = local and is_shared(plan.workspace, lesson)
        targets[name] = copy_locally(plan, lesson) if overridden else lesson
    for edit in draft.edits:
        if isinstance(edit, Repair):
            plan.rewrite(targets[edit.lesson].entry.real, REPAIRS[edit.code])
    for edit in draft.edits:
        if isinstance(edit, ListEdit):
            _apply_list_edit(plan, targets[edit.lesson], edit)
    return targets


def _apply_list_edit(plan: Plan, lesson: Lesson, edit: ListEdit) -> None:
    def in_manifest(text: str, entry: Place, newline: str) -> str:
        for old, new in edit.swaps():
            text = swap_item(text, (*entry, "keywords"), old, new, newline)
        return text

    if lesson.name.endswith(".mdc") and edit.added:
        raise LabError(f"{lesson.name} is a Cursor rule: gptme guesses its keywords from `globs`.")
    plan.rewrite(lesson.entry.real, partial(edit_list, field=edit.field, swaps=edit.swaps()))
    if edit.field == "keywords":
        manifest.edit_entry(plan, lesson, in_manifest)


def save_draft(plan: Plan, draft: Draft, *, local: bool = False) -> None:
    """Apply a draft, and say wherever a runtime will not see what it intends."""
    lists = [edit for edit in draft.edits if isinstance(edit, ListEdit)]
    for edit in lists:
        for item in edit.added:
            if problem := problem_with(edit.field, item):
                raise LabError(f"Cannot add {item!r} to {edit.lesson}: {problem}.")
    targets = apply_edits(plan, draft, local=local)
    for target in targets.values():
        plan.intended.add(target.name)
        note_if_shared(plan, target)
        if plan.snapshot.library[target.name].status == "active" or lists:
            note_if_silent(plan, target.name)
    for edit in lists:
        _note_list(plan, targets[edit.lesson].name, edit)


def _note_list(plan: Plan, name: str, edit: ListEdit) -> None:
    if edit.field == "keywords" and not plan.snapshot.library[name].keywords:
        plan.notes.append(f"{name} has no keyword left. gptme-contrib's check wants at least one.")
    for runtime in plan.base.in_use:
        rule = plan.snapshot.loaded(runtime).rule(name)
        if edit.field not in CHANNELS:
            if runtime != "claude-hook":
                plan.notes.append(f"{runtime} ignores session_categories.")
        elif rule and (unseen := set(edit.added) - set(rule.texts(CHANNELS[edit.field]))):
            plan.notes.append(f"{runtime} will not see {min(unseen)!r} in {name}. Run `check`.")
