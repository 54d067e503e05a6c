"""Plans changes to scenarios, refusing any that would not load again."""

from pathlib import Path
from typing import Any

from lessonlab.changes.change import Change
from lessonlab.changes.plan import Plan
from lessonlab.changes.scenario_files import add_scenario, edit_scenario, remove_scenario
from lessonlab.errors import LabError
from lessonlab.scenarios.files import BadScenario, Scenario, read_scenarios, scenario_from

NEW_FILE = "scenarios.yaml"


def scenario_file(plan: Plan, name: str) -> Path:
    folder = plan.workspace.path_of(plan.workspace.settings.scenarios)
    return folder if folder.is_file() else folder / name


def fields_of(scenario: Scenario) -> dict[str, Any]:
    plain = len(scenario.turns) == 1 and scenario.turns[0][0] == "user"
    return {
        "id": scenario.id,
        "name": scenario.name,
        "session_text": scenario.text if plain else None,
        "messages": None
        if plain
        else [{"role": role, "text": text} for role, text in scenario.turns],
        "expected_lessons": list(scenario.expected),
        "forbidden_lessons": list(scenario.forbidden) or None,
        "tags": list(scenario.tags) or None,
        "category": scenario.category,
        "partial": scenario.partial or None,
    }


def _as_it_is_now(plan: Plan, scenario_id: str) -> Scenario | None:
    """Someone may have moved it within its file since it was read."""
    return next((s for s in read_scenarios(plan.workspace).scenarios if s.id == scenario_id), None)


def saving(plan: Plan, old: Scenario | None, given: dict[str, Any]) -> Change:
    """Only the fields that differ from `old` are written. None removes a field."""
    before = fields_of(old) if old else {}
    changed = {key: value for key, value in given.items() if value != before.get(key)}
    if changed.keys() & {"session_text", "messages"}:
        changed = {"session_text": None, "messages": None} | {
            k: v for k, v in given.items() if k in changed or k in ("session_text", "messages")
        }
    for key in ("expected_lessons", "forbidden_lessons"):
        if changed.get(key):
            known = before.get(key) or []
            changed[key] = [
                name if name in known else plan.base.library.find(name).name
                for name in changed[key]
            ]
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
    if now := _as_it_is_now(plan, scenario.id):
        remove_scenario(plan, now.file, now.index)
    return plan.change(f"Delete the scenario {scenario.id}")
