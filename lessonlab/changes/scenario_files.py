"""Adds, changes and removes scenarios, leaving the rest of their file as it is."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from lessonlab.changes import splice
from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import CannotSplice


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(value: object) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def add_scenario(plan: Plan, path: Path, fields: Mapping[str, Any]) -> None:
    def change(text: str) -> str:
        before = splice.value_at(text.removeprefix("\ufeff"), ()) or []
        newline = splice.newline_of(text)
        gap = newline if text.strip() and not text.endswith("\n") else ""
        result = text + gap + as_yaml([dict(fields)]).replace("\n", newline)
        after = (
            splice.value_at(result.removeprefix("\ufeff"), ()) if isinstance(before, list) else 0
        )
        if after != [*before, fields]:
            raise CannotSplice("a scenario can be added only to a plain list of scenarios")
        return result

    plan.rewrite(path, change)


def edit_scenario(plan: Plan, path: Path, index: int | None, changed: Mapping[str, Any]) -> None:
    """`index` is the place in the file's list, if it has one. None as a value removes the field."""

    def change(text: str) -> str:
        source = text.removeprefix("\ufeff")
        newline, top = splice.newline_of(text), () if index is None else (index,)
        for field, value in changed.items():
            written = {str(key).lower(): key for key in splice.value_at(source, top)}
            place = (*top, written.get(field, field))
            if value is not None:
                source = splice.assign(source, place, value, newline)
            elif field in written:
                source = splice.remove(source, place, newline)
        return "\ufeff" * text.startswith("\ufeff") + source

    plan.rewrite(path, change)


def remove_scenario(plan: Plan, path: Path, index: int | None) -> None:
    def change(text: str) -> str:
        source = text.removeprefix("\ufeff")
        if index is None:
            return ""
        if len(splice.value_at(source, ())) == 1:
            return "".join(re.findall(r"(?m)^#.*\n", source))
        rest = splice.remove(source, (index,), splice.newline_of(text))
        return "\ufeff" * text.startswith("\ufeff") + rest

    plan.rewrite(path, change)
