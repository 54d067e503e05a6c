"""Reads a tool call of Claude Code, Codex or gptme as the actions that a check can name."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

COMMAND, EDIT, READ, OTHER = range(4)
"""The kinds of action."""

_SHELL_TOOLS = ("Bash", "shell", "shell_command", "exec_command", "local_shell")
_READ_TOOLS = ("Read", "NotebookRead", "read", "read_file", "view_image")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "save", "append", "patch", "morph")
_PATH_FIELDS = ("file_path", "notebook_path", "path")
_NEW_TEXT_FIELDS = ("new_string", "content", "new_source", "patch", "edit", "command")
_PATCH_START = "*** Begin Patch"
# These are compiled on first use, which most of the hook's calls never reach.
_CODEX_WRAPPER = r"\A(?:\S*/)?(?:ba|z)?sh -l?c (?!['\"])"
_CODEX_FILE = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.*)$"
_GPTME_MARKER = r"(?m)^(<<<<<<< ORIGINAL|=======|>>>>>>> UPDATED)\r?$"


class AgentAction(NamedTuple):
    """An edit, a read, another tool's call, or a shell script that is still to be split."""

    kind: int
    tool: str
    subject: str = ""
    """The script, or the path. A path inside the project is relative to its top."""
    old: str = ""
    new: str = ""

    def counts(self, *, succeeded: bool) -> bool:
        """Whether it happened, given that its call ran."""
        return succeeded or self.kind not in (EDIT, READ)


def read_actions(tool: str, arguments: Mapping[str, object], folder: str) -> list[AgentAction]:
    """Return what a call does. `folder` is where its session started."""
    if tool in _SHELL_TOOLS:
        script = _first_text(arguments, "command")
        if tool in ("shell", "local_shell"):  # Codex's list of words is logged joined by spaces.
            script = re.sub(_CODEX_WRAPPER, "", script)
        if script.startswith("apply_patch") and _PATCH_START in script:
            return list(_codex_edits(tool, script, folder))
        return [AgentAction(COMMAND, tool, script)]
    if tool == "apply_patch":
        return list(_codex_edits(tool, _first_text(arguments, "input", "command"), folder))
    if tool in _READ_TOOLS and (path := _first_text(arguments, *_PATH_FIELDS, "command")):
        return [AgentAction(READ, tool, _project_path(path, folder))]
    if tool in _EDIT_TOOLS and (path := _first_text(arguments, *_PATH_FIELDS)):
        return [
            AgentAction(EDIT, tool, _project_path(path, folder), *_old_and_new(tool, arguments))
        ]
    return [AgentAction(OTHER, tool)]


def _first_text(arguments: Mapping[str, object], *names: str) -> str:
    for name in names:
        value = arguments.get(name)
        if value and isinstance(value, str):
            return value
    return ""


def _old_and_new(tool: str, arguments: Mapping[str, object]) -> tuple[str, str]:
    if isinstance(edits := arguments.get("edits"), list):
        edits = [edit for edit in edits if isinstance(edit, dict)]
        old = "\n".join(_first_text(edit, "old_string") for edit in edits)
        return old, "\n".join(_first_text(edit, "new_string") for edit in edits)
    new = _first_text(arguments, *_NEW_TEXT_FIELDS)
    if tool == "patch":
        _, *stretches = re.split(_GPTME_MARKER, new)
        marked = list(zip(stretches[::2], stretches[1::2], strict=True))
        old = "".join(text for marker, text in marked if marker.startswith("<"))
        return old, "".join(text for marker, text in marked if marker.startswith("="))
    return _first_text(arguments, "old_string"), new


def patch_of_changes(changes: object) -> str:
    """Write the changes of a Codex event in the form that a direct `apply_patch` call has."""
    lines = [_PATCH_START]
    for path, logged in changes.items() if isinstance(changes, dict) else ():
        change = logged if isinstance(logged, dict) else {}
        kind = _first_text(change, "type")
        lines.append(f"*** {kind.title()} File: {path}")
        if target := _first_text(change, "move_path"):
            lines.append(f"*** Move to: {target}")
        lines += _first_text(change, "unified_diff").splitlines()
        if kind == "add":
            lines += [f"+{new}" for new in _first_text(change, "content").splitlines()]
    return "\n".join([*lines, "*** End Patch"])


def _codex_edits(tool: str, patch: str, folder: str) -> Iterator[AgentAction]:
    """Yield one edit for each file of a patch."""
    _, *stretches = re.split(_CODEX_FILE, patch)
    for path, changes in zip(stretches[::2], stretches[1::2], strict=True):
        lines = changes.split("\n")
        old = "\n".join(line[1:] for line in lines if line.startswith((" ", "-")))
        new = "\n".join(line[1:] for line in lines if line.startswith((" ", "+")))
        moved = re.match(r"\s*\*\*\* Move to: (.*)", changes)
        yield AgentAction(EDIT, tool, _project_path(moved[1] if moved else path, folder), old, new)


@lru_cache(maxsize=1024)
def _project_path(path: str, folder: str) -> str:
    start, top = _start_and_top(folder)
    path = path.strip().replace("\\", "/")
    has_drive = path[1:3] == ":/"
    return posixpath.normpath(path if has_drive else posixpath.join(start, path)).removeprefix(top)


@lru_cache(maxsize=256)
def _start_and_top(folder: str) -> tuple[str, str]:
    """Return a session's folder, and the top of its git checkout if that is on this machine."""
    start = folder.replace("\\", "/")
    above = start
    while os.path.isdir(above) and above != "/":
        if os.path.exists(os.path.join(above, ".git")):
            return start, posixpath.join(above, "")
        above = posixpath.dirname(above)
    return start, posixpath.join(start, "")
