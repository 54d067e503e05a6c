"""Lessons that belong to a shared library, and local copies that override them."""

import os
from pathlib import Path

from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.gptme.folders import PROJECT_FOLDERS
from lessonlab.workspace.root import Workspace


def is_shared(workspace: Workspace, lesson: Lesson) -> bool:
    """It lies outside the workspace's own lesson folders, or in a submodule within them."""
    real = Path(lesson.entry.real)
    if not real.is_relative_to(workspace.root):
        return True
    if any((f / ".git").exists() for f in real.parents if workspace.root in f.parents):
        return True
    own = [workspace.root / name for name in (*PROJECT_FOLDERS, ".claude/skills")]
    return lesson.folder not in [*own, *workspace.hook_folders[:1]]


def override_path(workspace: Workspace, lesson: Lesson) -> Path:
    """The same relative path, in the local folder that the runtimes read first."""
    earlier = workspace.hook_folders
    if lesson.folder in earlier:
        earlier = earlier[: earlier.index(lesson.folder)]
    local = [f for f in earlier if f.resolve().is_relative_to(workspace.root)]
    namesakes = [folder for folder in local if folder.name == lesson.folder.name]
    choices = [*namesakes, *local, workspace.root / "lessons"]
    return choices[0].joinpath(*lesson.entry.parts)


def copy_locally(plan: Plan, lesson: Lesson) -> Lesson:
    """Plan a local copy, and return it. Refuses if the shared file would still load."""
    path = override_path(plan.workspace, lesson)
    name = plan.workspace.name_of(path)
    if name == lesson.name:
        raise LabError(f"{name} is already where a local copy would go. Edit it in place.")
    if os.path.lexists(path):
        raise LabError(f"{name} already overrides {lesson.name}. Change that file.")
    if not path.parents[len(lesson.entry.parts) - 1].is_dir():
        raise LabError(f"Create the folder for {name} first, and list it first in gptme.toml.")
    text = plan.text(lesson.entry.real)
    plan.rewrite(path, lambda _: text)
    for runtime in plan.base.in_use:
        if plan.snapshot.loaded(runtime).rule(lesson.name):
            plan.discard(os.path.realpath(path))
            raise LabError(
                f"A local copy would not stop {runtime} from loading {lesson.name}. "
                "Change it in place, or list the local folder first in gptme.toml."
            )
    plan.intended |= {name, lesson.name}
    plan.notes.append(f"{name} overrides {lesson.name}, which stays as it is.")
    if lesson.is_skill and len(os.listdir(os.path.dirname(lesson.entry.real))) > 1:
        plan.notes.append(f"The other files beside {lesson.name} are not copied.")
    return plan.snapshot.library[name]


def note_if_shared(plan: Plan, lesson: Lesson) -> None:
    if is_shared(plan.workspace, lesson):
        plan.notes.append(f"{lesson.name} is shared. A local copy (--local) would leave it alone.")
