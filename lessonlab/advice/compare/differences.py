"""What the author changed between two lesson sets, whatever that does to the figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from lessonlab.lessons.lesson import Lesson

Kind = Literal["added", "deleted", "archived", "promoted", "restored", "edited"]
_PROMOTED = "promoted to "


@dataclass(frozen=True)
class ListDifference:
    """What came and went in one of a lesson's lists, such as its keywords."""

    field: str
    added: list[str]
    removed: list[str]


@dataclass(frozen=True)
class Difference:
    """One lesson that is not the same on both sides."""

    lesson: str
    kind: Kind
    reason: str = ""
    """Why it was archived, or where it was promoted to."""
    lists: list[ListDifference] = field(default_factory=list)
    text_changed: bool = False


def differences(a: Mapping[str, Lesson], b: Mapping[str, Lesson]) -> list[Difference]:
    found = (_difference(name, a.get(name), b.get(name)) for name in sorted({*a, *b}))
    return [difference for difference in found if difference]


def _difference(name: str, old: Lesson | None, new: Lesson | None) -> Difference | None:
    if new is None:
        return Difference(name, "deleted")
    if old is None:
        return Difference(name, "added", lists=list(_lists(None, new)))
    if old.status == "active" and new.status != "active":
        reason = new.text_field("archived_reason")
        return Difference(name, "promoted" if reason.startswith(_PROMOTED) else "archived", reason)
    lists = list(_lists(old, new))
    text_changed = _text(old) != _text(new)
    if old.status != "active" and new.status == "active":
        return Difference(name, "restored", lists=lists, text_changed=text_changed)
    if lists or text_changed:
        return Difference(name, "edited", lists=lists, text_changed=text_changed)
    return None


def _text(lesson: Lesson) -> list[str]:
    return [lesson.body, lesson.text_field("description")]


def _lists(old: Lesson | None, new: Lesson) -> Iterator[ListDifference]:
    for name in new.format.lists:
        before = old.items(name) if old else []
        after = new.items(name)
        added = [item for item in after if item not in before]
        removed = [item for item in before if item not in after]
        if added or removed:
            yield ListDifference(name, added, removed)
