"""Adds, changes and removes scenarios, leaving the rest of their file as it is."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from lessonlab.changes import splice
from lessonlab.changes.frontmatter import swap_item
from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import CannotSplice
from lessonlab.workspace.config import strings


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines as a block."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else None
        if re.search("[\x85\u2028\u2029]", data):  # YAML takes these for line ends.
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(value: object) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def _rewrite(plan: Plan, path: Path, change: Callable[[str, str], str]) -> None:
    """`change` takes the YAML without any BOM, and the file's line ending."""

    def whole(text: str) -> str:
        bom = "\ufeff" if text.startswith("\ufeff") else ""
        return bom + change(text.removeprefix(bom), splice.newline_of(text))

    plan.rewrite(path, whole)


def add_scenario(plan: Plan, path: Path, fields: Mapping[str, Any]) -> None:
    def change(source: str, newline: str) -> str:
        before = splice.value_at(source, ()) or []
        if before == []:
            source = re.sub(r"(?m)^\[ *\][ \t\r]*$\n?", "", source)
        if source and not source.endswith("\n"):
            source += newline
        first_item = re.search(r"(?m)^( *)-\s", source)
        margin = first_item[1] if first_item else ""
        item = indent(as_yaml([dict(fields)]), margin)
        result = source + item.replace("\n", newline)
        with suppress(CannotSplice):
            if isinstance(before, list) and splice.value_at(result, ()) == [*before, fields]:
                return result
        raise CannotSplice("a scenario can be added only to a plain list of scenarios")

    _rewrite(plan, path, change)


def edit_scenario(plan: Plan, path: Path, index: int | None, changed: Mapping[str, Any]) -> None:
    """`index` is the place in the file's list, if it has one. None as a value removes the field."""
    top = () if index is None else (index,)

    def change(source: str, newline: str) -> str:
        # Removals go last, so that the scenario is never without a field.
        for field in sorted(changed, key=lambda field: changed[field] is None):
            written = {str(key).lower(): key for key in splice.value_at(source, top) or ()}
            place = (*top, written.get(field, field))
            if changed[field] is not None:
                source = _set(source, place, changed[field], newline)
            elif field in written:
                source = splice.remove(source, place, newline)
        return source

    _rewrite(plan, path, change)


def _set(source: str, place: splice.Place, value: object, newline: str) -> str:
    """A list of names is changed item by item, which keeps its layout and comments."""
    old = splice.value_at(source, place)
    if old == strings(old) and value == strings(value):
        result = source
        for name in strings(value):
            result = swap_item(result, place, None, name, newline)
        for name in set(old) - set(strings(value)):
            result = swap_item(result, place, name, None, newline)
        if sorted(splice.value_at(result, place)) == sorted(strings(value)):
            return result
    return splice.assign(source, place, value, newline)


def remove_scenario(plan: Plan, path: Path, index: int | None) -> None:
    if index is not None:
        _rewrite(plan, path, lambda source, newline: splice.remove(source, (index,), newline))
    elif path.is_symlink():  # Deleting its target would leave the link dangling.
        plan.rewrite(path, lambda _: "")
    else:
        plan.delete(path)
