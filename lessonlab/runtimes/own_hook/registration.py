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
from lessonlab.workspace.root import Workspace

COMMAND_MARK = "lessonlab/hook/start.py"
_INSTALL_AGAIN = "Run `lessonlab hook install` again."


def command_for(workspace: Workspace) -> str:
    """Without `|| true`, an uninstalled lessonlab would exit with 2, which blocks a prompt."""
    words = [sys.executable, *PYTHON_FLAGS, START_FILE, str(workspace.root), str(workspace.state)]
    return f"{shlex.join(words)} || true"


def registration_problems(workspace: Workspace, handlers: Sequence[Handler]) -> Iterator[Problem]:
    if not handlers:
        return
    first = handlers[0]
    line = line_in(first.file, COMMAND_MARK)
    if fault := _fault_of(first.command, workspace):
        yield Problem(first.file, line, "warning", "hook-moved", fault, _INSTALL_AGAIN)
    registered = {each.event for each in workspace.claude.handlers if COMMAND_MARK in each.command}
    if missing := [event for event in EVENTS if event not in registered]:
        message = f"lessonlab's hook is not registered for {', '.join(missing)}."
        yield Problem(first.file, line, "warning", "hook-partial", message, _INSTALL_AGAIN)


def _fault_of(command: str, workspace: Workspace) -> str | None:
    try:
        words = shlex.split(command)
    except ValueError:
        return "lessonlab's hook never runs: its command has an open quotation mark."
    programs = [word for word in words if word == words[0] or word.endswith(COMMAND_MARK)]
    for program in programs:
        if os.path.isabs(program) and not os.path.exists(program):
            return f"lessonlab's hook never runs: {program} is gone."
    if str(workspace.root) not in words:
        return "lessonlab's hook reads the lessons of another folder than this workspace."
    if str(workspace.state) not in words:
        return f"lessonlab's hook keeps its log elsewhere than in {workspace.state}."
    return None
