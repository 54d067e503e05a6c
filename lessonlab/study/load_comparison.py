"""Compares what lessonlab expects Claude Code to load with what a session recorded."""

import os
from pathlib import Path
from typing import NamedTuple

from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.workspace.always_loaded import Contents
from lessonlab.workspace.always_loaded.claude_code import ClaudeStart
from lessonlab.workspace.config import claude_home

_ROUNDING = 2
"""In tokens."""


class LoadDifference(NamedTuple):
    """A file on which the two disagree. None stands for a file that is not loaded."""

    file: str
    tokens: int | None
    recorded_tokens: int | None


class LoadComparison(NamedTuple):
    """The expected files, set against the newest record of this workspace."""

    session: SessionInfo
    files_changed: bool
    """Whether files or settings changed since. Then only unchanged files' sizes are compared."""
    differences: list[LoadDifference]


def compare_with_record(contents: Contents, history: History) -> LoadComparison | None:
    """Return the comparison, or None if no session of this folder and user recorded its files."""
    workspace = contents.workspace
    sessions = (history.sessions[number] for number in history.newest_first())
    session = next((each for each in sessions if _was_recorded_here(each, workspace.root)), None)
    if session is None:
        return None
    start = ClaudeStart(contents)
    expected = {file.real: file for file in start.files}
    instructions = session.guidance.instructions or {}
    recorded = {os.path.realpath(path): instructions[path] for path in instructions}
    reals = sorted(expected.keys() | recorded.keys())
    changed = {real for real in reals if not os.path.exists(real) or _is_newer(real, session)}
    # The auto memory changes in most sessions, and has no say in what else loads.
    memory = {os.path.realpath(start.memory)} if start.memory else set()
    files_changed = bool(changed - memory) or any(_is_newer(path, session) for path in start.inputs)

    differences = []
    for real in reals:
        file = expected.get(real)
        if file and real in recorded:
            # After a cut, Claude Code adds a warning of its own.
            differs = file.cut_at is None and abs(file.tokens - recorded[real]) > _ROUNDING
        else:
            differs = not files_changed
        if differs and real not in changed:
            name = workspace.name_of(file.path if file else real)
            tokens = file.tokens if file else None
            differences.append(LoadDifference(name, tokens, recorded.get(real)))
    return LoadComparison(session, files_changed, differences)


def _was_recorded_here(session: SessionInfo, root: Path) -> bool:
    """A transcript that is not in this user's own folder may be from another machine."""
    if session.guidance.instructions is None or session.folder is None:
        return False
    is_own = Path(session.path).resolve().is_relative_to((claude_home() / "projects").resolve())
    return is_own and os.path.realpath(session.folder) == str(root)


def _is_newer(path: str | Path, session: SessionInfo) -> bool:
    """Whether a file, or the link to it, was written or moved after a session started."""
    if not os.path.exists(path):
        return False
    states = (os.lstat(path), os.stat(path))
    return any(max(state.st_mtime, state.st_ctime) > session.started for state in states)
