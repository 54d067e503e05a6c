"""The fields in which a scenario is written or changed."""

from collections.abc import Sequence
from typing import Any

from textual.widget import Widget

from lessonlab.changes.scenario_edits import fields_of
from lessonlab.changes.scenario_files import as_yaml
from lessonlab.errors import LabError
from lessonlab.lessons import safe_yaml
from lessonlab.scenarios.files import Scenario
from lessonlab.tui.widgets.basic import Field
from lessonlab.tui.widgets.text_box import TextBox

_TEXTS = ("id", "name", "category")
_LISTS = ("expected_lessons", "forbidden_lessons", "tags")
_HINT = "what the user says, or a YAML list of `- role: tool` and `text:`"


class ScenarioForm:
    def __init__(self, old: Scenario | None, text: str, expected: Sequence[str]) -> None:
        new: dict[str, Any] = {
            "id": None,
            "name": None,
            "session_text": text,
            "expected_lessons": list(expected),
        }
        self._given: dict[str, Any] = fields_of(old) if old else new
        messages = self._given.get("messages")
        self._body = TextBox(as_yaml(messages) if messages else self._given["session_text"], _HINT)
        self._inputs = {key: Field(self._given.get(key) or "") for key in _TEXTS}
        for key in _LISTS:
            self._inputs[key] = Field(", ".join(self._given.get(key) or ()), "with commas between")
        self._first = {key: field.value for key, field in self._inputs.items()}

    @property
    def widgets(self) -> dict[str, Widget]:
        named = {key.partition("_")[0].capitalize(): field for key, field in self._inputs.items()}
        order = "Id", "Name", "Text", "Expected", "Forbidden", "Tags", "Category"
        return {label: named.get(label, self._body) for label in order}

    def fields(self, switch_partial: bool) -> dict[str, Any]:
        """What was not edited stays exactly as it was given."""
        if not self._inputs["id"].value.strip():
            raise LabError("Give the scenario an id.")
        fields = self._given | _turn_fields(self._body.value)
        for key, field in self._inputs.items():
            if field.value != self._first[key]:
                items = [item.strip() for item in field.value.split(",") if item.strip()]
                fields[key] = (items if key in _LISTS else field.value.strip()) or None
        partial = bool(self._given.get("partial")) != switch_partial
        expected = fields["expected_lessons"] or []
        return fields | {"expected_lessons": expected, "partial": partial or None}


def _turn_fields(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("- role:"):
        return {"session_text": text, "messages": None}
    try:
        return {"session_text": None, "messages": safe_yaml.load(text)}
    except safe_yaml.YamlProblem as error:
        raise LabError(f"Line {error.line + 1} of the text is not valid YAML: {error}.") from None
