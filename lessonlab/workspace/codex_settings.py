"""Codex's config.toml files, as far as they decide which instructions and skills it loads."""

import os
from functools import cached_property
from pathlib import Path

from lessonlab.workspace.config import Table, lookup, read_toml, strings
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.local_settings import main_checkout

_USUAL_MOST_BYTES = 32 * 1024


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


class CodexSettings:
    """The user's settings, and over them those of each trusted folder of the project."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.user_file = codex_home() / "config.toml"

    @cached_property
    def _user(self) -> Table:
        return read_toml(self.user_file)

    @cached_property
    def folders(self) -> list[Path]:
        """The folders from the top of the project down to the workspace."""
        markers = strings(self._user.get("project_root_markers", [".git"]))
        below: list[Path] = []
        for folder in (self._root, *self._root.parents):
            below.insert(0, folder)
            if any(os.path.exists(folder / marker) for marker in markers):
                return below
        return [self._root]

    def trust_level(self, folder: Path) -> str | None:
        """Return the user's answer for a folder, else for its project or its main checkout."""
        places = [folder, self.folders[0]]
        if checkout := Checkout.around(self._root):
            places.append(Path(main_checkout(str(checkout.top)) or checkout.top))
        levels = (lookup(self._user, "projects", str(place), "trust_level") for place in places)
        return next(filter(None, levels), None)

    @cached_property
    def _merged(self) -> Table:
        merged = dict(self._user)
        for folder in self.folders:
            if self.trust_level(folder) == "trusted":
                merged |= read_toml(folder / ".codex/config.toml")
        return merged

    @property
    def fallback_names(self) -> list[str]:
        """The files that it tries in a folder with no AGENTS.md."""
        return [
            name.strip() for name in strings(self._merged.get("project_doc_fallback_filenames"))
        ]

    @property
    def most_bytes(self) -> int:
        """How much it reads of the project's instruction files together."""
        given = self._merged.get("project_doc_max_bytes")
        return given if isinstance(given, int) and given >= 0 else _USUAL_MOST_BYTES

    def switches_off(self, skill_file: str, name: str) -> bool:
        """Whether the user's last entry for a skill disables it. A project has no say."""
        entries = lookup(self._user, "skills", "config")
        real = os.path.realpath(skill_file)
        is_off = False
        for entry in entries if isinstance(entries, list) else []:
            paths = [codex_home() / os.path.expanduser(p) for p in strings(lookup(entry, "path"))]
            if lookup(entry, "name") == name or real in map(os.path.realpath, paths):
                is_off = lookup(entry, "enabled") is False
        return is_off
