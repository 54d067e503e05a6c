"""Dialogs that write scenarios and their baseline, and share or forget labels."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from rich.console import RenderableType

from lessonlab.advice.edit.cases import PreviewedCase
from lessonlab.changes.change import Change
from lessonlab.changes.scenario_edits import as_yaml, fields_of
from lessonlab.errors import LabError
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.labels import Label
from lessonlab.transcripts.masking import masked
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.dialogs.general import Choice, KeyQuestion
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field, TextBox
from lessonlab.views.elements import QUIET, heading, plain, stack

_TEXTS = ("id", "name", "category")
_LISTS = ("expected_lessons", "forbidden_lessons", "tags")
_HINT = "what the user says, or a YAML list of `- role: tool` and `text:`"


class EditScenario(Confirm):
    """The form for a scenario. A new one, with no `old`, can start from a text and its lessons."""

    def __init__(
        self, live: Live, old: Scenario | None = None, text: str = "", expected: Sequence[str] = ()
    ) -> None:
        if old and old.private:
            raise LabError(
                "A private label cannot be edited. S keeps it as a scenario, and d forgets it."
            )
        self._old = old
        self._given: dict[str, Any]
        if old:
            self._given = fields_of(old)
        else:
            self._given = {
                "id": None,
                "name": None,
                "session_text": text,
                "expected_lessons": list(expected),
            }
        messages = self._given.get("messages")
        self._body = TextBox(as_yaml(messages) if messages else self._given["session_text"], _HINT)
        self._inputs = {key: Field(self._given.get(key) or "") for key in _TEXTS}
        for key in _LISTS:
            self._inputs[key] = Field(", ".join(self._given.get(key) or ()), "with commas between")
        self._untouched = {key: field.value for key, field in self._inputs.items()}
        fields: dict[str, Field | TextBox] = {
            "Id": self._inputs["id"],
            "Name": self._inputs["name"],
            "Text": self._body,
            "Expected": self._inputs["expected_lessons"],
            "Forbidden": self._inputs["forbidden_lessons"],
            "Tags": self._inputs["tags"],
            "Category": self._inputs["category"],
        }
        title = f"Edit {old.id}" if old else "New scenario"
        super().__init__(live, title, fields=fields, option="Switch partial", start_in_fields=True)

    def plan(self) -> Change:
        """What was not edited stays exactly as it was given."""
        if not self._inputs["id"].value.strip():
            raise LabError("Give the scenario an id.")
        fields = self._given | _turn_fields(self._body.value)
        for key, field in self._inputs.items():
            if field.value != self._untouched[key]:
                fields[key] = _parsed(key, field.value) or None
        fields["expected_lessons"] = fields["expected_lessons"] or []
        is_partial = bool(self._given.get("partial")) != self.option_is_on
        fields["partial"] = is_partial or None
        return self.workbench.saving_scenario(self._old, fields)


class AddCase(Confirm):
    """Asks for a text, and writes it as a scenario that judges one lesson."""

    def __init__(self, live: Live, lesson: Lesson, case: Scenario | PreviewedCase | None) -> None:
        self._lesson = lesson
        previewed = case if isinstance(case, PreviewedCase) else None
        self._text = TextBox(masked(previewed.text) if previewed else "", "what the user says")
        super().__init__(
            live,
            f"Add a case for {lesson.stem}",
            fields={"Text": self._text},
            option="Fire or stay quiet",
            start_in_fields=True,
        )
        self.option_is_on = bool(previewed and not previewed.should_fire)

    def introduction(self) -> RenderableType:
        should = "stay quiet" if self.option_is_on else "fire"
        shared = "The text goes into the workspace, so take out anything private."
        return stack(heading(f"The lesson should {should} here."), plain(shared, QUIET))

    def plan(self) -> Change:
        text = self._text.value.strip()
        if not text:
            raise LabError("Type or paste a text.")
        saved = self.workbench.saved
        taken = {scenario.id for scenario in saved.suite.files.scenarios}
        ids = (f"{self._lesson.stem}-{number}" for number in count(1))
        listed = "forbidden_lessons" if self.option_is_on else "expected_lessons"
        fields = {
            "id": next(free for free in ids if free not in taken),
            **_turn_fields(text),
            listed: [self._lesson.name],
            "partial": True,
        }
        return self.workbench.saving_scenario(None, fields)


class DeleteScenario(Confirm):
    def __init__(self, live: Live, scenario: Scenario) -> None:
        super().__init__(live, f"Delete {scenario.id}")
        self._scenario = scenario

    def plan(self) -> Change:
        return self.workbench.deleting_scenario(self._scenario)


class ShareLabel(Confirm):
    """Shows the masked text with which a private label would enter the workspace."""

    def __init__(self, live: Live, label: Label) -> None:
        intro = "This is all that would be written. Masking can miss a secret, so read it first."
        super().__init__(live, "Share this label as a scenario", intro=plain(intro))
        self._label = label

    def plan(self) -> Change:
        return self.workbench.sharing([self._label])


class ForgetLabel(KeyQuestion[Label]):
    """Asks whether to forget a label, and answers with it."""

    def __init__(self, label: Label) -> None:
        text = "Undo cannot bring it back, but Judge can ask about its line again."
        super().__init__("Forget this label?", text, [Choice("y", "Forget", label)])


class SaveBaseline(Confirm):
    def __init__(self, live: Live) -> None:
        intro = (
            "`lessonlab eval` fails when a result gets worse than this. It holds the saved "
            "lessons, not the draft."
        )
        super().__init__(live, "Save the baseline", intro=plain(intro, QUIET))

    def plan(self) -> Change:
        return self.workbench.saving_baseline()


def _parsed(key: str, typed: str) -> str | list[str]:
    if key in _LISTS:
        return [item.strip() for item in typed.split(",") if item.strip()]
    return typed.strip()


def _turn_fields(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("- role:"):
        return {"session_text": text, "messages": None}
    try:
        return {"session_text": None, "messages": safe_yaml.load(text)}
    except safe_yaml.YamlProblem as error:
        raise LabError(f"Line {error.line + 1} of the text is not valid YAML: {error}.") from None
