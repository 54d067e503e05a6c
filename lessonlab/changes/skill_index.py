"""Keeps index.json in step with a skill: gptme reads an indexed skill's fields from there."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lessonlab.changes import splice
from lessonlab.changes.frontmatter import Swap, swap_item
from lessonlab.changes.plan import Plan
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.gptme.loading import skill_file
from lessonlab.text import one_line
from lessonlab.workspace.config import lookup

_EntryChange = Callable[[str, splice.Place, str], str]
"""Takes the JSON, the place of the skill's entry, and the line ending."""


def _edit_entry(plan: Plan, lesson: Lesson, change: _EntryChange) -> None:
    listed = {plan.base.loaded(runtime).manifests.get(lesson.name) for runtime in plan.base.in_use}

    def rewrite(folder: Path, text: str) -> str:
        for n, item in enumerate(splice.value_at(text, ("skills",))):
            given = lookup(item, "path")
            if isinstance(given, str) and skill_file(folder, given) == Path(lesson.entry.path):
                text = change(text, ("skills", n), splice.newline_of(text))
        return text

    for manifest in filter(None, listed):
        plan.rewrite(manifest, partial(rewrite, Path(manifest).parent))


def set_status(plan: Plan, lesson: Lesson, status: str) -> None:
    def change(text: str, entry: splice.Place, newline: str) -> str:
        if (splice.value_at(text, (*entry, "status")) or "active") == status:
            return text
        return splice.assign(text, (*entry, "status"), status, newline)

    _edit_entry(plan, lesson, change)


def swap_keywords(plan: Plan, lesson: Lesson, swaps: list[Swap]) -> None:
    def change(text: str, entry: splice.Place, newline: str) -> str:
        for old, new in swaps:
            text = swap_item(text, (*entry, "keywords"), old, new, newline)
        return text

    _edit_entry(plan, lesson, change)


def set_description(plan: Plan, lesson: Lesson, description: str) -> None:
    def change(text: str, entry: splice.Place, newline: str) -> str:
        if splice.value_at(text, (*entry, "description")) in (None, description):
            return text
        # A line break would be written as a YAML block, which JSON does not have.
        return splice.assign(text, (*entry, "description"), one_line(description), newline)

    _edit_entry(plan, lesson, change)
