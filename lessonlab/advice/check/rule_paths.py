"""Claude Code rules whose `paths` take in no file of the project."""

import os
from collections.abc import Iterator
from itertools import islice

from lessonlab.advice.check.finding import Finding
from lessonlab.lessons.library import FOREIGN_FOLDERS
from lessonlab.lessons.native import Mode, scope_of
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.root import Workspace

_MOST_FILES = 50_000
"""A larger project is not searched."""


def rule_path_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """A personal rule is left out, since it may be meant for another project."""
    rules = [
        snapshot.library[name]
        for name, views in snapshot.natives.items()
        if any(view.mode is Mode.SCOPED and not view.home.is_personal for view in views)
    ]
    if not rules:
        return
    files = list(islice(_project_files(snapshot.workspace), _MOST_FILES + 1))
    if len(files) > _MOST_FILES:
        return
    for rule in rules:
        scope = scope_of(rule)
        is_unsearched = any(FOREIGN_FOLDERS.intersection(glob.split("/")) for glob in scope.globs)
        if is_unsearched or any(map(scope.holds, files)):
            continue
        message = "It never loads: no file in the project fits its `paths`."
        cure = "Write them from the project's root, such as `src/**/*.py`."
        if any(glob.startswith("./") for glob in scope.globs):
            cure = "Remove the leading `./`."
        yield Finding(rule.name, rule.line_of_key("paths"), "warning", "dead-paths", message, cure)


def _project_files(workspace: Workspace) -> Iterator[str]:
    for parent, folders, names in os.walk(workspace.root):
        folders[:] = [folder for folder in folders if folder not in FOREIGN_FOLDERS]
        for name in names:
            yield workspace.name_of(os.path.join(parent, name))
