"""Plans changes to scenarios, refusing any that would not load again."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from lessonlab.changes import splice
from lessonlab.changes.change import Change
from lessonlab.changes.frontmatter import swap_item
from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import CannotSplice
from lessonlab.errors import LabError
from lessonlab.scenarios.files import (
    BadScenario,
    LessonNames,
    Scenario,
    read_scenarios,
    scenario_from,
)
from lessonlab.workspace.config import strings

NEW_FILE = "scenarios.yaml"
_TEXT_FIELDS = ("session_text", "messages")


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
    """Rewrite a scenario file. `change` takes its YAML without any BOM, and its line ending."""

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
    """Edit a scenario's fields; None removes one. `index` is its place in a file's list."""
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
    """Set a field. A list of names is changed item by item, to keep its layout and comments."""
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


def scenario_file(plan: Plan, name: str) -> Path:
    folder = plan.workspace.path_of(plan.workspace.settings.scenarios)
    return folder if folder.is_file() else folder / name


def fields_of(scenario: Scenario) -> dict[str, Any]:
    """A scenario as it is written. A field that it lacks is None."""
    messages = [{"role": role, "text": text} for role, text in scenario.turns]
    is_one_prompt = [message["role"] for message in messages] == ["user"]
    return {
        "id": scenario.id,
        "name": scenario.name,
        "session_text": scenario.text if is_one_prompt else None,
        "messages": None if is_one_prompt else messages,
        "expected_lessons": list(scenario.expected),
        "forbidden_lessons": list(scenario.forbidden) or None,
        "followed": list(scenario.followed) or None,
        "broken": list(scenario.broken) or None,
        "tags": list(scenario.tags) or None,
        "category": scenario.category,
        "partial": scenario.partial or None,
    }


def _as_it_is_now(plan: Plan, scenario_id: str) -> Scenario | None:
    """Someone may have moved it within its file since it was read."""
    return next((s for s in read_scenarios(plan.workspace).scenarios if s.id == scenario_id), None)


def _refuse_label(scenario: Scenario) -> None:
    if scenario.private:
        raise LabError(
            f"{scenario.id} is a private label, not a scenario. "
            "Use `judge` with --right, --wrong, --share or --forget."
        )


def _changed_fields(plan: Plan, before: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    changed = {key: value for key, value in given.items() if value != before.get(key)}
    if changed.keys() & _TEXT_FIELDS:  # One form of the text replaces the other.
        changed |= {key: given.get(key) for key in _TEXT_FIELDS}
    for key in ("expected_lessons", "forbidden_lessons"):
        if changed.get(key):
            known = before.get(key) or []
            changed[key] = [
                name if name in known else _as_written(plan, name) for name in given[key]
            ]
    return changed


def _as_written(plan: Plan, given: str) -> str:
    library = plan.base.library
    names = LessonNames(library)
    return names.portable(library.find(names.full(given)).name)


def saving(plan: Plan, old: Scenario | None, given: dict[str, Any]) -> Change:
    """Plan to write the fields that differ from `old`. None removes a field."""
    if old:
        _refuse_label(old)
    before = fields_of(old) if old else {}
    changed = _changed_fields(plan, before, given)
    fields = {key: value for key, value in (before | changed).items() if value is not None}
    fields.setdefault("expected_lessons", [])
    try:
        new = scenario_from(fields, Path(NEW_FILE))
    except BadScenario as error:
        raise LabError(f"The scenario is not complete: {error}.") from None
    if (old is None or new.id != old.id) and _as_it_is_now(plan, new.id):
        raise LabError(f"A scenario with the id {new.id!r} already exists.")
    if old is None:
        add_scenario(plan, scenario_file(plan, NEW_FILE), fields)
    elif now := _as_it_is_now(plan, old.id):
        edit_scenario(plan, now.file, now.index, changed)
    else:
        raise LabError(f"The scenario {old.id!r} has been removed or broken since it was read.")
    return plan.change(f"{'Edit' if old else 'Add'} the scenario {new.id}")


def deleting(plan: Plan, scenario: Scenario) -> Change:
    _refuse_label(scenario)
    if now := _as_it_is_now(plan, scenario.id):
        remove_scenario(plan, now.file, now.index)
    return plan.change(f"Delete the scenario {scenario.id}")
