"""Finds transcript files."""

import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from lessonlab.errors import LabError
from lessonlab.lessons.files import stamp
from lessonlab.transcripts.damage import is_compressed, plain_name
from lessonlab.transcripts.gptme import LOG_NAMES
from lessonlab.transcripts.reader import is_transcript_name, working_folder
from lessonlab.workspace.config import claude_home
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.worktrees import checkouts

Stamps = dict[str, tuple[int, int]]
"""The size and the time of change of each file."""
_SKIPPED_FOLDERS = ("subagents", ".git", "node_modules")


def _variable(name: str, *below: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return Path(os.path.expanduser(value), *below) if value else None


def gptme_log_folders() -> list[Path]:
    legacy = Path.home() / ".local/share/gptme"
    usual = legacy if os.path.exists(legacy) else Path(platformdirs.user_data_dir("gptme"))
    own = _variable("GPTME_LOGS_HOME") or _variable("XDG_DATA_HOME", "gptme/logs") or usual / "logs"
    return [folder for folder in (own, _variable("GPTME_LOGS_DIR")) if folder]


def session_roots(workspace: Workspace) -> list[Path]:
    """The files and folders that hold the workspace's history."""
    roots = _given_roots(workspace) or _usual_roots()
    return list(dict.fromkeys(Path(os.path.realpath(root)) for root in roots))


def _given_roots(workspace: Workspace) -> list[Path]:
    roots = [workspace.path_of(name) for name in workspace.settings.sessions]
    for root in roots:
        if not os.path.exists(root):
            raise LabError(f"No sessions at {root}: it does not exist.")
        if not (os.path.isdir(root) or os.path.isfile(root)):
            raise LabError(f"No sessions at {root}: it is neither a file nor a folder.")
    return roots


def _usual_roots() -> list[Path]:
    codex = _variable("CODEX_HOME") or Path.home() / ".codex"
    rollouts = _variable("CODEX_SESSIONS_DIR") or codex / "sessions"
    return [*gptme_log_folders(), claude_home() / "projects", rollouts, codex / "archived_sessions"]


def find_transcripts(roots: list[Path]) -> Stamps:
    return {path: seen for path in _files_at(roots) if (seen := stamp(path))}


def _files_at(roots: list[Path]) -> Iterator[str]:
    for root in map(str, roots):
        if os.path.isfile(root):
            yield root
        else:
            yield from _walk(root)


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # A link that loops, or that leads into a closed folder.
        return False


def _walk(folder: str, *, top: bool = True) -> Iterator[str]:
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        return
    logs = [entries[name] for name in LOG_NAMES if name in entries and _is_file(entries[name])]
    if logs:
        if top or _is_a_chat(os.path.basename(folder)):
            yield logs[0].path
        return
    for name, entry in entries.items():
        if entry.is_dir(follow_symlinks=False):
            if name not in _SKIPPED_FOLDERS:
                yield from _walk(entry.path, top=False)
        elif is_compressed(name) and plain_name(name) in entries:
            continue  # The plain file is the one that a resume adds to.
        elif is_transcript_name(name) and _is_file(entry):
            yield entry.path


def _is_a_chat(log_folder: str) -> bool:
    """Whether a gptme log is a real session, and not one of its own tests or subagents."""
    is_test = log_folder.startswith(("tmp", "test-")) or "gptme-evals-" in log_folder
    return not is_test and "subagent-" not in log_folder


def ran_within(transcript: Path, root: str) -> bool:
    """Whether a session started in the workspace, in any of its worktrees, or below one."""
    folder = working_folder(transcript)
    if not folder or "\0" in folder or not os.path.isabs(folder):
        return False
    real = Path(os.path.realpath(folder))
    return any(map(real.is_relative_to, checkouts(Path(root))))


def gptme_ran_here(workspace: Workspace) -> bool:
    given = bool(workspace.settings.sessions)
    roots = session_roots(workspace) if given else gptme_log_folders()
    logs = (path for path in map(Path, _files_at(roots)) if path.name in LOG_NAMES)
    return any(given or ran_within(log, str(workspace.root)) for log in logs)
