"""Turns a private label into a scenario: the one way for its text to enter the workspace."""

from collections.abc import Sequence
from typing import Any

from lessonlab.advice.judge.excerpts import shown_excerpt, text_of
from lessonlab.changes.change import Change
from lessonlab.changes.plan import Plan
from lessonlab.changes.scenario_edits import add_scenario, scenario_file
from lessonlab.errors import LabError
from lessonlab.scenarios.files import LessonNames, label_as_scenario, read_scenarios, scenario_from
from lessonlab.scenarios.labels import Label, LessonFinder
from lessonlab.scenarios.suite import fires_in
from lessonlab.text import count, is_valid_unicode
from lessonlab.transcripts.session import Source

JUDGED_FILE = "judged.yaml"
_SIDES = (40, 15, 1, 120, 400, 1200, 4000)
"""Characters on each side of the hit, in the order tried. A keyword alone shows no situation,
so the first keeps a few words. Narrower ones shed rival lessons, wider ones regain shared words."""
_ROLES = {Source.AGENT: "assistant", Source.TOOL_INPUT: "command", Source.TOOL_OUTPUT: "tool"}


def sharing(plan: Plan, labels: Sequence[Label], runtime: str) -> Change:
    """Plan a scenario for each label, to run under `runtime`. The diff is the exact text."""
    taken = {scenario.id for scenario in read_scenarios(plan.workspace).scenarios}
    for label in labels:
        if label.id in taken:
            plan.notes.append(f"{label.id} is shared already.")
        else:
            share_label(plan, label, runtime)
    return plan.change(f"Share {count(len(labels), 'label')}")


def share_label(plan: Plan, label: Label, runtime: str) -> None:
    library = plan.base.library
    name = LessonFinder(library).name_now(label.moment.lesson)
    if name is None:
        raise LabError(f"Cannot share {label.id}: {label.moment.lesson.name} is gone.")
    keywords = library[name].keywords
    written_name = LessonNames(library).portable(name)
    if not is_valid_unicode(written_name):
        raise LabError(
            f"Cannot share {label.id}: the file name {written_name} is not valid Unicode, so no "
            "scenario can name it. Rename the file, and the label will follow."
        )
    # The lesson may have been narrowed since, which leaves no hit to reproduce.
    whole = label_as_scenario(label, plan.workspace)
    if fires_in(whole, name, plan.base, label.moment.step.runtime):
        texts = (text_of(shown_excerpt(label.moment, keywords, side)) for side in _SIDES)
        options = (_fields(label, written_name, text) for text in texts if text.strip())
        firing = (own for own in options if fires_in(scenario_from(own), name, plan.base, runtime))
        fields = next(firing, None)
    else:
        text = text_of(shown_excerpt(label.moment, keywords))
        fields = _fields(label, written_name, text) if text.strip() else None
    if fields is None:
        raise LabError(
            f"Cannot share {label.id}: once masked, no excerpt of it fires the lesson under "
            f"{runtime}, which the scenarios run under. It can still count as a private label."
        )
    add_scenario(plan, scenario_file(plan, JUDGED_FILE), fields)


def _fields(label: Label, lesson: str, text: str) -> dict[str, Any]:
    moment = label.moment
    fields: dict[str, Any] = {"id": label.id, "name": f"Judged {moment.kind}"}
    if role := _ROLES.get(moment.source):
        fields["messages"] = [{"role": role, "text": text}]
    else:
        fields["session_text"] = text
    fields["expected_lessons" if label.should_fire else "forbidden_lessons"] = [lesson]
    if moment.step.category:
        fields["category"] = moment.step.category
    return fields | {"partial": True, "tags": ["judged"]}
