"""Lessons that belong to a shared library, and local copies that override them."""

import os
from pathlib import Path

from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.formats.registry import usual_folders
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.sections import SectionRule
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.root import Workspace


def is_shared(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether it lies outside the workspace's own lesson folders, or in a submodule within them."""
    if isinstance(lesson, SectionRule):
        return False
    real = Path(lesson.entry.real)
    if not real.is_relative_to(workspace.root):
        return True
    below_the_root = [folder for folder in real.parents if workspace.root in folder.parents]
    if any(map(Checkout.at, below_the_root)):
        return True
    own = [*usual_folders(workspace.root), *workspace.hook_folders[:1]]
    return lesson.folder not in own


def override_path(workspace: Workspace, lesson: Lesson) -> Path:
    """The same relative path, in the local folder that the runtimes read first."""
    earlier = workspace.hook_folders
    if lesson.folder in earlier:
        earlier = earlier[: earlier.index(lesson.folder)]
    local = [folder for folder in earlier if folder.resolve().is_relative_to(workspace.root)]
    namesakes = [folder for folder in local if folder.name == lesson.folder.name]
    choices = [*namesakes, *local, workspace.root / "lessons"]
    return choices[0].joinpath(*lesson.entry.parts)


def copy_locally(plan: Plan, lesson: Lesson) -> Lesson:
    """Plan a local copy, and return it. Refuses if the shared file would still load."""
    native = plan.base.native(lesson.name)
    if native and native.mode.is_loaded:
        raise LabError(
            f"A local copy would not stop {native.home.client.title} from loading {lesson.name}. "
            "Change it in place."
        )
    path = override_path(plan.workspace, lesson)
    name = plan.workspace.name_of(path)
    if name == lesson.name:
        raise LabError(f"{name} is already where a local copy would go. Edit it in place.")
    if os.path.lexists(path):
        raise LabError(f"{name} already overrides {lesson.name}. Change that file.")
    if not path.parents[len(lesson.subfolders)].is_dir():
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
    if lesson.format.owns_folder and len(os.listdir(os.path.dirname(lesson.entry.real))) > 1:
        plan.notes.append(f"The other files beside {lesson.name} are not copied.")
    return plan.snapshot.library[name]


def note_if_shared(plan: Plan, lesson: Lesson) -> None:
    if not is_shared(plan.workspace, lesson):
        return
    if plan.base.native(lesson.name):
        plan.notes.append(f"{lesson.name} is shared, so other projects get this change too.")
    else:
        plan.notes.append(f"{lesson.name} is shared. A local copy (--local) would leave it alone.")
