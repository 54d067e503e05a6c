"""Decides which files the hook may send, so that a pulled link or setting cannot leak one.

A file outside the checkout must be written as a lesson, and lie in a folder that `hook install`
approved on this machine.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from lessonlab.lessons.files import Files
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.model import Skip
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.root import Workspace

UNAPPROVED = "unapproved-folder"


def approvals_file(workspace: Workspace) -> Path:
    """Return the file that lists the approved folders of all workspaces, one JSON string a line."""
    return Path(os.path.realpath(workspace.state.parent / "approved-folders"))


def approvals_with(files: Files, folders: Iterable[Path]) -> dict[str, bytes]:
    """Return the file of approvals by its path, as it would be with these folders added."""
    approved = sorted({*_approved(files), *folders})
    lines = [f"{json.dumps(str(folder))}\n" for folder in approved]
    return {str(approvals_file(files.workspace)): "".join(lines).encode()}


def _approved(files: Files) -> list[Path]:
    content = files.read_or_none(str(approvals_file(files.workspace))) or b""
    try:
        return [Path(json.loads(line)) for line in content.splitlines() if line.strip()]
    except (ValueError, TypeError):
        return []  # `check` then names each lesson, and the next install writes the file anew.


class Boundary:
    """What lies in a workspace's checkout, and what this machine has approved beyond it."""

    def __init__(self, files: Files, *, approves_all: bool) -> None:
        root = files.workspace.root
        checkout = Checkout.around(root)
        self._inside = os.path.join(checkout.top if checkout else root, "")
        self._approved = [Path(root.anchor)] if approves_all else _approved(files)

    def why_unsent(self, lesson: Lesson) -> Skip | None:
        """Return why the hook must not send a file, or None if it may."""
        real = lesson.entry.real
        if not real.lower().endswith(".md"):
            return Skip("private-file", f"it is a link to {real}, which is no Markdown file")
        if real.startswith(self._inside):
            return None
        if not (lesson.keywords or "match" in lesson.fields or lesson.format.owns_folder):
            return Skip("private-file", f"{real} lies outside the checkout, and has no `match`")
        if not any(map(Path(real).is_relative_to, self._approved)):
            reason = f"{folder_of(lesson)} lies outside the checkout, and is not approved here"
            return Skip(UNAPPROVED, reason)
        return None


def folder_of(lesson: Lesson) -> Path:
    """Return the folder to approve: the lesson's library, or the one that its link leads into."""
    real = Path(lesson.entry.real)
    library = lesson.folder.resolve()
    return library if real.is_relative_to(library) else real.parent
