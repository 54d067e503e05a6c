"""Codex's configuration: its settings, the project's hooks, and which of those the user trusts."""

import hashlib
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lessonlab.errors import FileError
from lessonlab.workspace.claude_settings import HookEntry, hooks_in, read_settings_file
from lessonlab.workspace.config import Table, lookup, read_text, read_toml, strings
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.local_settings import (
    CODEX_HOOKS,
    SHARED_MARK,
    main_checkout,
    read_or_empty,
)

_USUAL_TIMEOUT_SECONDS = 600
_MOST_BYTES_KEY = "project_doc_max_bytes"
_USUAL_MOST_BYTES = 32 * 1024


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _read_config(path: Path) -> Table:
    table = read_toml(path)
    most = table.get(_MOST_BYTES_KEY, 0)
    if not isinstance(most, int) or most < 0:
        before, _, _ = read_text(path).partition(_MOST_BYTES_KEY)
        problem = f"`{_MOST_BYTES_KEY}` must be a whole number, with no quotes"
        raise FileError(path, before.count("\n") + 1, problem)
    return table


class CodexSettings:
    """The user's settings, and over them those of each trusted folder of the project."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.user_file = codex_home() / "config.toml"

    @cached_property
    def _user(self) -> Table:
        return _read_config(self.user_file)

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
                merged |= _read_config(folder / ".codex/config.toml")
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
        return int(self._merged.get(_MOST_BYTES_KEY, _USUAL_MOST_BYTES))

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


class CodexHook(NamedTuple):
    """One entry of hooks.json, with the key and the hash under which Codex keeps a user's trust."""

    event: str
    key: str
    hash: str


def codex_hooks_file(root: Path) -> Path:
    """Return the file that Codex reads. In a linked worktree, that is the main checkout's."""
    return Path(main_checkout(str(root)) or root, CODEX_HOOKS)


def own_codex_hooks(root: Path) -> list[CodexHook]:
    """Return the entries that run lessonlab's hook."""
    file = codex_hooks_file(root)
    if SHARED_MARK not in read_or_empty(str(file.parent), file.name):
        return []
    entries = hooks_in(read_settings_file(file))
    return [_identified(entry, file) for entry in entries if SHARED_MARK in entry.command]


def _identified(entry: HookEntry, file: Path) -> CodexHook:
    """Name an entry as Codex does. It hashes the definition with its defaults, keys sorted."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", entry.event).lower()
    whole = {"async": False, "timeout": _USUAL_TIMEOUT_SECONDS} | entry.fields
    identity = entry.group | {"event_name": event, "hooks": [whole]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    key = f"{file}:{event}:{entry.group_number}:{entry.number}"
    return CodexHook(entry.event, key, f"sha256:{digest}")


def why_untrusted(root: Path) -> str | None:
    """Say why this user's Codex skips the hook, and what to do. None if it runs all of it."""
    settings = CodexSettings(root)
    if settings.trust_level(root) != "trusted":
        return "you have not trusted this project. Start `codex` here, agree, and then use `/hooks`"
    states = lookup(read_toml(settings.user_file), "hooks", "state")
    skipped = [
        hook.event
        for hook in own_codex_hooks(root)
        if lookup(states, hook.key, "trusted_hash") != hook.hash
        or lookup(states, hook.key, "enabled") is False
    ]
    if skipped:
        return f"it is not trusted, or is off, for {', '.join(skipped)}. Use `/hooks` in Codex"
    return None
