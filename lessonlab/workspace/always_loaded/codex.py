"""The instruction files that Codex puts before the first prompt."""

import os
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded.client import Contents, Inclusion, LoadedFile
from lessonlab.workspace.git import Checkout

_NAMES = ("AGENTS.override.md", "AGENTS.md")
"""Of each folder, it reads the first that is there."""


class Codex:
    """Codex, started in the workspace's root. It runs no lesson runtime."""

    title = "Codex"

    def is_set_up(self, contents: Contents) -> bool:
        return False  # Other clients read AGENTS.md too.

    def loaded(self, contents: Contents) -> list[LoadedFile]:
        files: dict[str, LoadedFile] = {}
        for folder in _folders(contents.workspace.root):
            present = filter(None, (contents.file(folder / name) for name in _NAMES))
            if file := next(present, None):
                files.setdefault(file.real, file)
        return list(files.values())

    def including(self, contents: Contents, path: Path) -> Inclusion:
        name = contents.workspace.name_of(path)
        raise LabError(f"Codex would not load {name}. Choose AGENTS.md.")


def _folders(root: Path) -> list[Path]:
    """Its own folder, then each from the top of the checkout down to the workspace."""
    own = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    checkout = Checkout.around(root)
    top = checkout.top if checkout else root
    above = [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]
    return [own, *above, root]
