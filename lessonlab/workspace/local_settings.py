"""Finds the personal settings of Claude Code that apply in a folder.

The hook asks at every call, so this imports nothing heavy.
"""

import os
import re

LOCAL_SETTINGS = ".claude/settings.local.json"
HOOK_MARK = "lessonlab/hook/start.py"
"""The text by which the command of lessonlab's hook is known in the settings."""
_LINKED_WORKTREE = re.compile(r"gitdir: *(.*)\.git/worktrees/[^/]+\s*")


def main_checkout(folder: str) -> str | None:
    """Return the main checkout, if this is the top of a linked worktree. Its settings apply too."""
    found = _LINKED_WORKTREE.fullmatch(_text_of(folder, ".git"))
    return os.path.realpath(os.path.join(folder, found[1])) if found else None


def hook_workspace(project: str, command_word: str) -> str | None:
    """Return the workspace whose lessons a session in `project` gets from a command of our hook.

    That is where the settings with this command now lie, even after a move or a copy. A main
    checkout's hook comes before a worktree's own, so that the two never send a lesson twice.
    """
    folder = os.path.realpath(project)
    while True:
        main = main_checkout(folder)
        if main and HOOK_MARK in _text_of(main, LOCAL_SETTINGS):
            return main
        if command_word in _text_of(folder, LOCAL_SETTINGS):
            return folder
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _text_of(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as stream:
            return os.fsdecode(stream.read())
    except OSError:
        return ""
