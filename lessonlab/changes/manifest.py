"""gptme takes an indexed skill's keywords and status from index.json, not from its SKILL.md."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lessonlab.changes import splice
from lessonlab.changes.plan import Plan
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.gptme.loading import skill_file
from lessonlab.workspace.config import lookup


def edit_entry(plan: Plan, lesson: Lesson, change: Callable[[str, splice.Place, str], str]) -> None:
    """`change` takes the JSON, the place of the skill's entry, and the line ending."""
    runtimes = plan.base.in_use if lesson.is_skill else ()
    listed = {plan.base.loaded(runtime).manifests.get(lesson.name) for runtime in runtimes}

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

    edit_entry(plan, lesson, change)
