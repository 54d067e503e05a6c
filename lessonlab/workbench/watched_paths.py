"""The files and folders that a workspace's figures depend on, whether or not they exist yet."""

import glob
import os
import tempfile
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from lessonlab.lessons.files import own_path
from lessonlab.lessons.library import Library
from lessonlab.lessons.sections import SectionRule
from lessonlab.outcomes.hook_log import logs_folder
from lessonlab.replay.discovery import session_roots
from lessonlab.runtimes.gptme.loading import own_folders
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.baseline import baseline_path
from lessonlab.workspace.claude_settings import settings_files
from lessonlab.workspace.codex_settings import codex_home, codex_hooks_file
from lessonlab.workspace.config import gptme_home
from lessonlab.workspace.root import Workspace


class Changed(Enum):
    """A kind of file that has changed."""

    LESSONS = auto()
    """Lessons, scenarios or labels."""
    CONFIGURATION = auto()
    LOGS = auto()
    """Records, journals, the baseline, and the logs of injections, dropout and telemetry."""
    TRANSCRIPTS = auto()


class WatchedPath(NamedTuple):
    """Some files of one kind."""

    kind: Changed
    folder: Path
    pattern: str | None = None
    """For names in the folder itself. With none, the place is all that lies below the folder."""

    def holds(self, path: Path) -> bool:
        if self.pattern is None:
            return path.is_relative_to(self.folder)
        return path.parent == self.folder and fnmatch(path.name, self.pattern)


def configuration_files(root: Path) -> list[Path]:
    return [
        root / "lessonlab.toml",
        root / "gptme.toml",
        root / "gptme.local.toml",
        root / ".github/gptme.toml",
        root / ".github/gptme.local.toml",
        *settings_files(root),
        codex_hooks_file(root),
        root / ".codex/config.toml",
        codex_home() / "config.toml",
        gptme_home() / "config.toml",
        gptme_home() / "config.local.toml",
    ]


def lesson_folders(workspace: Workspace, runtimes: Sequence[str]) -> list[Path]:
    read = [folder for name in runtimes for folder in RUNTIMES[name].folders(workspace)]
    return [*read, *own_folders(workspace)]


def configuration_places(workspace: Workspace) -> Iterator[WatchedPath]:
    for path in configuration_files(workspace.root):
        yield from _file(Changed.CONFIGURATION, path)


def lesson_places(
    workspace: Workspace, runtimes: Sequence[str], library: Library
) -> Iterator[WatchedPath]:
    for folder in lesson_folders(workspace, runtimes):
        yield _tree(Changed.LESSONS, folder)
    yield from _file_or_tree(Changed.LESSONS, workspace.path_of(workspace.settings.scenarios))
    yield _tree(Changed.LESSONS, workspace.state / "labels")
    for real in {rule.entry.real for rule in library.rules if isinstance(rule, SectionRule)}:
        yield from _file(Changed.LESSONS, Path(real))
    for lesson in library:
        if os.path.islink(lesson.entry.path):
            yield from _file(Changed.LESSONS, Path(lesson.entry.real))


def log_places(workspace: Workspace) -> Iterator[WatchedPath]:
    settings = workspace.settings
    names = [
        "journal",
        "state/lesson-trajectories",
        "state/sessions",
        os.environ.get("LESSON_DROPOUT_LOG_DIR") or "state/lesson-dropout",
        os.environ.get("GPTME_SESSIONS_DIR") or "~/.local/share/gptme-sessions",
        *settings.records,
        *settings.telemetry,
    ]
    for name in names:
        yield from _file_or_tree(Changed.LOGS, workspace.path_of(name))
    yield from _file(Changed.LOGS, baseline_path(workspace))
    yield WatchedPath(Changed.LOGS, Path(os.path.realpath(logs_folder(workspace))), "*.json")
    temporary = os.environ.get("TMPDIR") or tempfile.gettempdir()
    yield WatchedPath(Changed.LOGS, Path(os.path.realpath(temporary)), "cc-session-*-lessons.jsonl")


def transcript_places(workspace: Workspace) -> Iterator[WatchedPath]:
    for root in session_roots(workspace):
        yield from _file_or_tree(Changed.TRANSCRIPTS, root)


def _tree(kind: Changed, folder: Path) -> WatchedPath:
    return WatchedPath(kind, Path(os.path.realpath(folder)))


def _file(kind: Changed, path: Path) -> Iterator[WatchedPath]:
    """Watch a file through its folder, since editors replace files; a link at both ends."""
    for end in {Path(own_path(str(path))), Path(os.path.realpath(path))}:
        yield WatchedPath(kind, end.parent, glob.escape(end.name))


def _file_or_tree(kind: Changed, path: Path) -> Iterator[WatchedPath]:
    if os.path.isfile(path):
        yield from _file(kind, path)
    else:
        yield _tree(kind, path)
