"""Writes a rule's check into its frontmatter, or a section's into lessonlab.toml."""

from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

import msgspec
import tomlkit

from lessonlab.changes import splice
from lessonlab.changes.frontmatter import drop_field, edit_source
from lessonlab.changes.hook_settings import edit_settings
from lessonlab.changes.plan import Plan
from lessonlab.checks.parsing import parse_checks
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.sections import SectionRule
from lessonlab.text import is_valid_unicode
from lessonlab.workspace.settings import CHECKS_TABLE

CheckValue = Any
"""A `check` as YAML gives it: a mapping, or a list of them. None stands for no check."""


class CheckEdit(msgspec.Struct, frozen=True, tag=True):
    """A change to the check of a lesson, a skill, a rule or a section."""

    lesson: str
    before: CheckValue
    after: CheckValue
    field: ClassVar[str] = "check"

    @classmethod
    def of(cls, lesson: Lesson, value: CheckValue) -> "CheckEdit":
        """Draft a check. An empty one removes it."""
        return cls(lesson.name, written_check(lesson), _plain(value) or None)

    @property
    def changes_nothing(self) -> bool:
        return bool(self.before == self.after)

    def __hash__(self) -> int:
        return hash(self.lesson)


def written_check(lesson: Lesson) -> CheckValue:
    """Return a rule's check as its author wrote it, faults included."""
    return _plain(lesson.fields.get("check"))


def items_of(value: CheckValue) -> list[CheckValue]:
    """List the single checks of a value."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def joined(values: Iterable[CheckValue]) -> CheckValue:
    """Return one value with the checks of all, each once."""
    items: list[CheckValue] = []
    for value in values:
        items += [item for item in items_of(value) if item not in items]
    return items[0] if len(items) == 1 else items or None


def _plain(value: object) -> CheckValue:
    """Return a value as a stored draft gives it back, in which a date is text."""
    return msgspec.to_builtins(value, str_keys=True)


def problem_with_check(value: CheckValue) -> str | None:
    """Say why a check cannot be saved."""
    if not is_valid_unicode(splice.quoted(value)):
        return "it is not valid Unicode."
    faults = () if value is None else parse_checks(value).faults
    return f"{faults[0].cause}. {faults[0].cure}" if faults else None


def apply_check_edit(plan: Plan, lesson: Lesson, edit: CheckEdit) -> None:
    """Plan an edit, unless someone else has changed the check since."""
    current = written_check(lesson)
    if current == edit.after:
        return
    if current != edit.before:
        raise LabError(
            f"The check of {lesson.name} was changed after your edit. "
            "The draft is kept: edit it again to write yours."
        )
    if isinstance(lesson, SectionRule):
        set_section_check(plan, lesson.name, edit.after)
    else:
        plan.rewrite(lesson.entry.real, partial(with_check, value=edit.after))


def with_check(text: str, value: CheckValue) -> str:
    """Return a file's text with this check. The fields that stay keep their form and comments."""
    if value is None:
        return drop_field(text, "check")
    return edit_source(text, partial(_spliced, place=("check",), new=value))


def _spliced(source: str, newline: str, place: splice.Place, new: CheckValue) -> str:
    old = splice.value_at(source, place)
    if old == new:
        return source
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            source = _spliced(source, newline, (*place, key), value)
        for key in [key for key in old if key not in new]:
            source = splice.remove(source, (*place, key), newline)
        return source
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, value in enumerate(new):
            source = _spliced(source, newline, (*place, number), value)
        return source
    return splice.assign(source, place, new, newline)


def set_section_check(plan: Plan, name: str, value: CheckValue) -> None:
    """Plan to store a section's check, or to remove it."""
    plan.intended.add(name)
    edit_settings(plan, partial(_store, name=name, value=value))


def _store(document: tomlkit.TOMLDocument, name: str, value: CheckValue) -> None:
    if value is None:
        document.get(CHECKS_TABLE, {}).pop(name, None)
        return
    checks = document.setdefault(CHECKS_TABLE, tomlkit.table(is_super_table=True))
    old = checks.get(name)
    if isinstance(old, dict) and isinstance(value, dict):
        _fill(old, value)
    elif not isinstance(checks, tomlkit.items.InlineTable) and _is_tables(value):
        tables = [_fill(tomlkit.table(), each) for each in items_of(value)]
        checks[name] = tomlkit.items.AoT(tables) if isinstance(value, list) else tables[0]
    else:
        checks[name] = _inline(value)


def _is_tables(value: CheckValue) -> bool:
    return all(isinstance(each, dict) for each in items_of(value))


def _fill(table: Any, check: dict[str, CheckValue]) -> Any:
    for key in [key for key in table if key not in check]:
        del table[key]
    for key, value in check.items():
        if table.get(key) != value:
            table[key] = _inline(value)
    return table


def _inline(value: CheckValue) -> Any:
    if isinstance(value, dict):
        return _fill(tomlkit.inline_table(), value)
    if isinstance(value, list):
        items = tomlkit.array()
        items.extend(map(_inline, value))
        return items
    return "" if value is None else value  # TOML has no null.
