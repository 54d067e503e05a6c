"""The hook's entries in the clients' settings, and what can be wrong with them."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from lessonlab.hook.bundle import PYTHON_FLAGS, START_FILE
from lessonlab.hook.event import CODEX_EVENTS, EVENTS, PROMPT
from lessonlab.hook.place import missing_programs
from lessonlab.hook.selection import CODEX
from lessonlab.runtimes.claude_code.hook import line_in
from lessonlab.runtimes.model import Problem
from lessonlab.workspace.claude_settings import Handler
from lessonlab.workspace.codex_settings import codex_hooks_file, own_codex_hooks
from lessonlab.workspace.local_settings import (
    CODEX_HOOKS,
    LOCAL_SETTINGS,
    PERSONAL_MARK,
    SHARED_MARK,
    SHARED_SETTINGS,
    main_checkout,
)
from lessonlab.workspace.root import Workspace

_MISSING = (
    "This project gives its lessons to the agent through lessonlab, which is not on your PATH, or "
    "is too old. Ask your team for its git URL, and run: pipx install --force git+URL"
)


def shared_commands() -> dict[str, dict[str, str]]:
    """Return the commands that a team commits, by their file and their event."""
    return {
        SHARED_SETTINGS: _shared_commands(SHARED_MARK, EVENTS, ".claude"),
        CODEX_HOOKS: _shared_commands(f"{SHARED_MARK} {CODEX}", CODEX_EVENTS, ".codex"),
    }


def _shared_commands(program: str, events: Sequence[str], folder: str) -> dict[str, str]:
    # A project's settings can set these variables, and Python would import from where they point.
    run = f"PYTHONPATH= PYTHONHOME= {program} 2>/dev/null"
    # `mkdir` succeeds once in each clone, and git does not see an empty folder.
    notice = shlex.quote(json.dumps({"systemMessage": _MISSING}))
    tell_once = f"{{ mkdir {folder}/.lessonlab-notice 2>/dev/null && echo {notice}; }}"
    return dict.fromkeys(events, f"{run} || true") | {PROMPT: f"{run} || {tell_once} || true"}


def personal_command(workspace: Workspace) -> str:
    """Return the command for one user's settings, which needs nothing on PATH."""
    words = [sys.executable, *PYTHON_FLAGS, START_FILE, str(workspace.root), str(workspace.state)]
    # Without this, an uninstalled lessonlab would exit with 2, which blocks a prompt.
    return f"{shlex.join(words)} || true"


def served_workspace(workspace: Workspace) -> Workspace:
    """Return the workspace that has the hook's lessons and log: in a worktree, maybe the main."""
    if main := main_checkout(str(workspace.root)):
        own = (each for each in workspace.claude.handlers if PERSONAL_MARK in each.command)
        for handler in own:
            if str(handler.file) == os.path.join(main, LOCAL_SETTINGS):
                return Workspace.at(handler.file.parent.parent)
    return workspace


def registration_problems(workspace: Workspace, handlers: Sequence[Handler]) -> Iterator[Problem]:
    """Yield what keeps the registered hooks from running at every event."""
    share_again = "Run `lessonlab hook install --shared` again."
    if personal := [each for each in handlers if PERSONAL_MARK in each.command]:
        file = personal[0].file
        cure = "Run `lessonlab hook install` again."
        if (served := served_workspace(workspace)) is not workspace:
            cure = f"Run `lessonlab hook install` again in {served.root}."
        if fault := _fault_of(personal[0].command, served):
            yield Problem(file, line_in(file, PERSONAL_MARK), "warning", "hook-moved", fault, cure)
        yield from _unregistered(_events_of(workspace, PERSONAL_MARK), EVENTS, file, cure)
    if shared := [each for each in handlers if SHARED_MARK in each.command]:
        events = _events_of(workspace, SHARED_MARK)
        yield from _unregistered(events, EVENTS, shared[0].file, share_again)
    if events := {hook.event for hook in own_codex_hooks(workspace.root)}:
        file = codex_hooks_file(workspace.root)
        yield from _unregistered(events, CODEX_EVENTS, file, share_again)


def _events_of(workspace: Workspace, mark: str) -> set[str]:
    return {each.event for each in workspace.claude.handlers if mark in each.command}


def _unregistered(
    events: set[str], wanted: Sequence[str], file: Path, cure: str
) -> Iterator[Problem]:
    if missing := [event for event in wanted if event not in events]:
        message = f"lessonlab's hook is not registered for {', '.join(missing)}."
        yield Problem(file, line_in(file, "lessonlab"), "warning", "hook-partial", message, cure)


def _fault_of(command: str, workspace: Workspace) -> str | None:
    try:
        missing = missing_programs(command)
    except ValueError:
        return "lessonlab's hook never runs: its command has an open quotation mark."
    if missing:
        return f"lessonlab's hook never runs: {missing[0]} is gone."
    if f"{workspace.state.parent}{os.sep}" not in " ".join(shlex.split(command)):
        return f"lessonlab's hook keeps its log elsewhere than in {workspace.state}."
    return None
