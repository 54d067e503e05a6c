"""Plans a drafted lesson and a scenario that it passes, as one change."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lessonlab.advice.failures.drafting import LessonDraft, ScenarioMessage
from lessonlab.changes.authoring import new_lesson
from lessonlab.changes.plan import Plan
from lessonlab.changes.promote import SOUL, promote
from lessonlab.changes.scenario_edits import scenario_file
from lessonlab.changes.scenario_files import add_scenario
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import stem_of
from lessonlab.scenarios.files import read_scenarios, scenario_from
from lessonlab.scenarios.index import ScenarioIndex
from lessonlab.scenarios.names import LessonNames

FAILURES_FILE = "failures.yaml"


def plan_lesson(plan: Plan, name: str, draft: LessonDraft, runtime: str) -> str:
    """`runtime` is the one that scenarios run under. Returns the lesson's full name."""
    if not draft.keywords:
        raise LabError("Nothing in it is general enough for a trigger. Give a keyword.")
    lesson = new_lesson(plan, name, draft.keywords, draft.title, draft.rule, draft.symptom)
    plan.notes += draft.notes
    if not draft.rule.strip():
        plan.notes.append(f"History shows no remedy to draft a rule from. Write one in {lesson}.")
    heading = {"id": _free_id(plan, stem_of(lesson)), "name": draft.title or stem_of(lesson)}
    ending = {
        "expected_lessons": [LessonNames(plan.snapshot.library).portable(lesson)],
        "partial": True,
        "tags": ["failure"],
    }
    for turns in _tellings(draft):
        fields = heading | {"messages": [turn._asdict() for turn in turns]} | ending
        if _fires(plan, runtime, fields, lesson):
            add_scenario(plan, scenario_file(plan, FAILURES_FILE), fields)
            if turns != draft.turns:
                plan.notes.append(
                    f"Under {runtime} the step itself does not fire the lesson, "
                    "so the scenario is a prompt that mentions it."
                )
            return lesson
    plan.notes.append(f"No scenario is written: {runtime} does not inject {lesson} on its keyword.")
    return lesson


def plan_standing_rule(plan: Plan, name: str, draft: LessonDraft) -> str:
    """The rule goes to SOUL.md with its symptom, and the lesson starts archived, as if promoted."""
    if not draft.rule.strip():
        raise LabError(f"Write the rule that goes into {SOUL}.")
    lesson = new_lesson(plan, name, draft.keywords, draft.title, draft.rule, draft.symptom)
    promote(plan, plan.snapshot.library[lesson], rule=f"{draft.symptom} {draft.rule}")
    return lesson


def _tellings(draft: LessonDraft) -> Iterator[tuple[ScenarioMessage, ...]]:
    """The step as it happened, and then as a prompt, which every runtime reads."""
    if draft.turns:
        yield draft.turns
        yield (ScenarioMessage("user", draft.turns[-1].text),)
    yield (ScenarioMessage("user", draft.keywords[0].replace("*", "")),)


def _fires(plan: Plan, runtime: str, fields: dict[str, Any], lesson: str) -> bool:
    scenario = scenario_from(fields, Path(FAILURES_FILE), line=1, index=None)
    index = ScenarioIndex([scenario], runtime, plan.workspace)
    return lesson in index.firings(plan.snapshot.loaded(runtime))[0]


def _free_id(plan: Plan, stem: str) -> str:
    taken = {scenario.id for scenario in read_scenarios(plan.workspace).scenarios}
    if stem not in taken:
        return stem
    return next(
        f"{stem}-{number}" for number in itertools.count(2) if f"{stem}-{number}" not in taken
    )
