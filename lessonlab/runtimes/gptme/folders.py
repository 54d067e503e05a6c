"""The folders that gptme loads lessons from, in its order."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs

from lessonlab.lessons.formats.registry import usual_folders
from lessonlab.workspace.config import gptme_home, lookup, strings
from lessonlab.workspace.root import Workspace

PROJECT_FOLDERS = ("lessons", ".gptme/lessons", "skills", ".gptme/skills", ".cursor")


def gptme_folders(
    workspace: Workspace, is_folder: Callable[[Path], bool] = os.path.isdir
) -> list[Path]:
    home = Path.home()
    root = workspace.root
    # Unlike its settings, its lessons are also looked for in the system's usual folder.
    own = [platformdirs.user_config_path("gptme"), gptme_home()]
    extra = os.environ.get("GPTME_LESSONS_EXTRA_DIRS", "").split(":")
    folders = [
        *(folder / "lessons" for folder in (*own, home / ".agents")),
        *(folder / "skills" for folder in (*own, home / ".claude", home / ".agents")),
        *(root / name for name in PROJECT_FOLDERS),
        *(workspace.path_of(name.strip()) for name in extra if name.strip()),
        *map(workspace.path_of, strings(lookup(workspace.user, "lessons", "dirs"))),
        *(root / name for name in strings(lookup(workspace.project, "lessons", "dirs"))),
    ]
    for name in strings(lookup(workspace.project, "plugins", "paths")):
        for plugin in _plugins(workspace.path_of(name).resolve()):
            project = plugin.parent.parent
            if (plugin / "lessons").is_dir():
                folders.append(plugin / "lessons")
            elif (project / "pyproject.toml").exists():
                folders.append(project / "lessons")
    return [folder for folder in dict.fromkeys(folders) if is_folder(folder)]


def _plugins(path: Path) -> Iterator[Path]:
    def packages(folder: Path) -> list[Path]:
        return sorted(marker.parent for marker in folder.glob("*/__init__.py"))

    def is_project(folder: Path) -> bool:
        return (folder / "pyproject.toml").exists() and (folder / "src").exists()

    if (path / "__init__.py").exists():
        yield path
    elif is_project(path):
        yield from packages(path / "src")
    else:
        for child in sorted(path.glob("*")):
            if (child / "__init__.py").exists() or (is_project(child) and packages(child / "src")):
                yield child


def own_folders(workspace: Workspace) -> list[Path]:
    """Where the workspace itself may keep lessons, whether or not a runtime looks there."""
    return [*workspace.hook_folders, *usual_folders(workspace.root)]
