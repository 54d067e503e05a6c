"""The hook's entries in Claude Code's settings, and what can be wrong with them."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence

from lessonlab.hook.bundle import PYTHON_FLAGS, START_FILE
from lessonlab.hook.event import EVENTS
from lessonlab.runtimes.claude_code.hook import line_in
from lessonlab.runtimes.model import Problem
from lessonlab.workspace.claude_settings import Handler
from lessonlab.workspace.local_settings import HOOK_MARK, LOCAL_SETTINGS, main_checkout
from lessonlab.workspace.root import Workspace

INSTALL_AGAIN = "Run `lessonlab hook install` again."


def command_for(workspace: Workspace) -> str:
    """Return the command to register."""
    words = [sys.executable, *PYTHON_FLAGS, START_FILE, str(workspace.root), str(workspace.state)]
    # Without this, an uninstalled lessonlab would exit with 2, which blocks a prompt.
    return f"{shlex.join(words)} || true"


def served_workspace(workspace: Workspace) -> Workspace:
    """Return the workspace that has the hook's lessons and log: in a worktree, maybe the main."""
    if main := main_checkout(str(workspace.root)):
        own = (each for each in workspace.claude.handlers if HOOK_MARK in each.command)
        for handler in own:
            if str(handler.file) == os.path.join(main, LOCAL_SETTINGS):
                return Workspace.at(handler.file.parent.parent)
    return workspace


def registration_problems(workspace: Workspace, handlers: Sequence[Handler]) -> Iterator[Problem]:
    """Yield what keeps the registered hook from running at every event."""
    if not handlers:
        return
    first = handlers[0]
    line = line_in(first.file, HOOK_MARK)
    cure = INSTALL_AGAIN
    if (served := served_workspace(workspace)) is not workspace:
        cure = f"Run `lessonlab hook install` again in {served.root}."
    if fault := _fault_of(first.command, served):
        yield Problem(first.file, line, "warning", "hook-moved", fault, cure)
    registered = {each.event for each in workspace.claude.handlers if HOOK_MARK in each.command}
    if missing := [event for event in EVENTS if event not in registered]:
        message = f"lessonlab's hook is not registered for {', '.join(missing)}."
        yield Problem(first.file, line, "warning", "hook-partial", message, cure)


def _fault_of(command: str, workspace: Workspace) -> str | None:
    try:
        words = shlex.split(command)
    except ValueError:
        return "lessonlab's hook never runs: its command has an open quotation mark."
    programs = [word for word in words if word == words[0] or word.endswith(HOOK_MARK)]
    for program in programs:
        if os.path.isabs(program) and not os.path.exists(program):
            return f"lessonlab's hook never runs: {program} is gone."
    if str(workspace.root) not in words:
        return "lessonlab's hook was installed in another folder, and is slower to start here."
    if str(workspace.state) not in words:
        return f"lessonlab's hook keeps its log elsewhere than in {workspace.state}."
    return None
