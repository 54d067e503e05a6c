"""Finds transcript files."""

import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from lessonlab.errors import LabError
from lessonlab.lessons.files import stamp
from lessonlab.transcripts.gptme import LOG_NAMES
from lessonlab.transcripts.reader import working_folder
from lessonlab.workspace.config import claude_home
from lessonlab.workspace.root import Workspace

Stamps = dict[str, tuple[int, int]]


def _variable(name: str, *below: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return Path(os.path.expanduser(value), *below) if value else None


def gptme_log_folders() -> list[Path]:
    legacy = Path.home() / ".local/share/gptme"
    usual = legacy if os.path.exists(legacy) else Path(platformdirs.user_data_dir("gptme"))
    own = _variable("GPTME_LOGS_HOME") or _variable("XDG_DATA_HOME", "gptme/logs") or usual / "logs"
    return [folder for folder in (own, _variable("GPTME_LOGS_DIR")) if folder]


def session_roots(workspace: Workspace) -> list[Path]:
    if workspace.settings.sessions:
        roots = [workspace.path_of(name) for name in workspace.settings.sessions]
        for root in roots:
            if not os.path.exists(root):
                raise LabError(f"No sessions at {root}: it does not exist.")
            if not (os.path.isdir(root) or os.path.isfile(root)):
                raise LabError(f"No sessions at {root}: it is neither a file nor a folder.")
    else:
        codex = _variable("CODEX_HOME") or Path.home() / ".codex"
        rollouts = _variable("CODEX_SESSIONS_DIR") or codex / "sessions"
        roots = [*gptme_log_folders(), claude_home() / "projects"]
        roots += [rollouts, codex / "archived_sessions"]
    return list(dict.fromkeys(Path(os.path.realpath(root)) for root in roots))


def find_transcripts(roots: list[Path]) -> Stamps:
    return {path: seen for path in _files_at(roots) if (seen := stamp(path))}


def _files_at(roots: list[Path]) -> Iterator[str]:
    for root in map(str, roots):
        yield from [root] if os.path.isfile(root) else _walk(root)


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
    if log := next(
        (name for name in LOG_NAMES if name in entries and _is_file(entries[name])), None
    ):
        name = os.path.basename(folder)
        is_test = name.startswith(("tmp", "test-")) or "gptme-evals-" in name
        if top or not (is_test or "subagent-" in name):
            yield entries[log].path
        return
    for name, entry in entries.items():
        if entry.is_dir(follow_symlinks=False):
            if name not in ("subagents", ".git", "node_modules"):
                yield from _walk(entry.path, top=False)
        elif name.lower().endswith(".jsonl") and _is_file(entry):
            yield entry.path


def ran_within(transcript: Path, root: str) -> bool:
    folder = working_folder(transcript)
    if not folder or "\0" in folder or not os.path.isabs(folder):
        return False
    return os.path.join(os.path.realpath(folder), "").startswith(os.path.join(root, ""))


def gptme_ran_here(workspace: Workspace) -> bool:
    given = bool(workspace.settings.sessions)
    roots = session_roots(workspace) if given else gptme_log_folders()
    logs = (path for path in map(Path, _files_at(roots)) if path.name in LOG_NAMES)
    return any(given or ran_within(log, str(workspace.root)) for log in logs)
