"""Finds the settings that register lessonlab's hook for a folder.

The hook asks at every call, so this imports nothing heavy.
"""

import os
import re
from collections.abc import Iterator

LOCAL_SETTINGS = ".claude/settings.local.json"
SHARED_SETTINGS = ".claude/settings.json"
CODEX_HOOKS = ".codex/hooks.json"
PERSONAL_MARK = "lessonlab/hook/start.py"
"""The text by which the personal hook's command is known in the settings."""
SHARED_MARK = "lessonlab hook run"
"""The same for the command that a team commits."""
_LINKED_WORKTREE = re.compile(r"gitdir: *(.*)\.git/worktrees/[^/]+\s*")


def is_own_command(command: str) -> bool:
    """Whether a command runs lessonlab's hook, personal or shared."""
    return PERSONAL_MARK in command or SHARED_MARK in command


def main_checkout(folder: str) -> str | None:
    """Return the main checkout, if this is the top of a linked worktree. Its settings apply too."""
    found = _LINKED_WORKTREE.fullmatch(read_or_empty(folder, ".git"))
    return os.path.realpath(os.path.join(folder, found[1])) if found else None


def personal_workspace(project: str, command_word: str) -> str | None:
    """Return the workspace whose lessons a session in `project` gets from a personal command.

    That is where the settings with this command now lie, even after a move or a copy. A main
    checkout's hook comes before a worktree's own, so that the two never send a lesson twice.
    """
    for folder in _upwards(project):
        main = main_checkout(folder)
        if main and PERSONAL_MARK in read_or_empty(main, LOCAL_SETTINGS):
            return main
        if command_word in read_or_empty(folder, LOCAL_SETTINGS):
            return folder
    return None


def shared_workspace(project: str, settings: str) -> str | None:
    """Return the nearest folder for which this file of settings has the shared command.

    Codex takes a worktree's hooks from the main checkout. The lessons are the worktree's own.
    """
    for folder in _upwards(project):
        holders = filter(None, (folder, main_checkout(folder)))
        if any(SHARED_MARK in read_or_empty(holder, settings) for holder in holders):
            return folder
    return None


def _upwards(start: str) -> Iterator[str]:
    folder = os.path.realpath(start)
    yield folder
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder


def read_or_empty(folder: str, name: str) -> str:
    """Return a file's text, or nothing if it cannot be read."""
    try:
        with open(os.path.join(folder, name), "rb") as stream:
            return os.fsdecode(stream.read())
    except OSError:
        return ""
