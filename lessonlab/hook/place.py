"""Finds the workspace that a call of the hook is for, and its state folder."""

import json
import os
import sys
import zlib
from contextlib import suppress
from typing import NamedTuple

from lessonlab.hook.bundle import stamp
from lessonlab.hook.selection import CODEX
from lessonlab.hook.state import write_private
from lessonlab.workspace import local_settings
from lessonlab.workspace.local_settings import (
    CODEX_HOOKS,
    LOCAL_SETTINGS,
    PERSONAL_MARK,
    SHARED_SETTINGS,
)

_STATE_VARIABLE = "LESSONLAB_STATE_DIR"


class HookPlace(NamedTuple):
    """A workspace's root, and its state folder."""

    root: str
    state: str


def personal_place(installed_for: str, state: str) -> HookPlace:
    """Return the place of a personal command, which names where it was installed."""
    project = os.environ.get("CLAUDE_PROJECT_DIR") or installed_for
    root = local_settings.personal_workspace(project, os.path.basename(state)) or installed_for
    if root == installed_for:
        return HookPlace(root, state)
    os.environ[_STATE_VARIABLE] = os.path.dirname(state)
    return HookPlace(root, _state_of(root, LOCAL_SETTINGS))


def shared_place(client: str) -> HookPlace | None:
    """Return the place of the shared command. None if it has none, or a personal one runs too."""
    project = os.getcwd()
    settings = CODEX_HOOKS
    if client != CODEX:
        project = os.environ.get("CLAUDE_PROJECT_DIR") or project
        settings = SHARED_SETTINGS
    root = local_settings.shared_workspace(project, settings)
    if root is None or (client != CODEX and _has_personal_hook(root)):
        return None
    return HookPlace(root, _state_of(root, settings))


def _has_personal_hook(root: str) -> bool:
    """Whether the personal settings run a hook here whose programs still exist."""
    for folder in filter(None, (root, local_settings.main_checkout(root))):
        text = local_settings.read_or_empty(folder, LOCAL_SETTINGS)
        if PERSONAL_MARK not in text:
            continue
        with suppress(ValueError, LookupError, TypeError):
            entries = json.loads(text.lstrip("\ufeff"))["hooks"]["UserPromptSubmit"]
            commands = [hook.get("command", "") for entry in entries for hook in entry["hooks"]]
            if any(PERSONAL_MARK in each and not missing_programs(each) for each in commands):
                return True
    return False


def missing_programs(command: str) -> list[str]:
    """Return those of a personal command's Python and script that are gone."""
    import shlex  # Most calls need none.

    words = shlex.split(command)
    programs = [word for word in words if word == words[0] or word.endswith(PERSONAL_MARK)]
    return [path for path in programs if os.path.isabs(path) and not os.path.exists(path)]


def _state_of(root: str, settings: str) -> str:
    """Find a workspace's state folder, and keep the answer, since finding it doubles a call's time.

    The answer holds for one file of settings, so a new clone at the same path is asked anew.
    """
    name = f"{zlib.crc32(os.fsencode(root + settings)):08x}"
    shortcut = os.path.join(_shortcuts_folder(), name)
    question = repr((root, stamp(os.path.join(root, settings)) or stamp(root)))
    with suppress(OSError, ValueError, LookupError, TypeError), open(shortcut, "rb") as stream:
        return str(json.load(stream)[question])

    from pathlib import Path

    from lessonlab.workspace.storage import claim_state, state_folder

    with suppress(OSError):
        claim_state(Path(root))
    folder = str(state_folder(Path(root)))
    with suppress(OSError):
        write_private(shortcut, json.dumps({question: folder}).encode())
    return folder


def _shortcuts_folder() -> str:
    """Return a folder beside the state folders, without the slow import of platformdirs."""
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser(usual)
    states = os.environ.get(_STATE_VARIABLE) or os.path.join(home, "lessonlab")
    return os.path.join(states, "shortcuts")
