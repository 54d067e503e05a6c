"""Plans changes to scenarios, refusing any that would not load again."""

from pathlib import Path
from typing import Any

from lessonlab.changes.change import Change
from lessonlab.changes.plan import Plan
from lessonlab.changes.scenario_files import add_scenario, edit_scenario, remove_scenario
from lessonlab.errors import LabError
from lessonlab.scenarios.files import BadScenario, Scenario, read_scenarios, scenario_from
from lessonlab.scenarios.names import LessonNames

NEW_FILE = "scenarios.yaml"
_TEXT_FIELDS = ("session_text", "messages")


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
    """Only the fields that differ from `old` are written. None removes a field."""
    if old:
        _refuse_label(old)
    before = fields_of(old) if old else {}
    changed = _changed_fields(plan, before, given)
    fields = {key: value for key, value in (before | changed).items() if value is not None}
    fields.setdefault("expected_lessons", [])
    try:
        new = scenario_from(fields, Path(NEW_FILE), 1, None)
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
