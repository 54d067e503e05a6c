"""What a workspace holds on disk, and reading it again."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from lessonlab.errors import LabError
from lessonlab.lessons.files import Files, stamp
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.discovery import gptme_ran_here
from lessonlab.replay.workers import Progress, Workers
from lessonlab.runtimes.choice import RuntimeChoice
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.past import Past
from lessonlab.study.study import Study
from lessonlab.transcripts.session import Session
from lessonlab.workbench import watched_paths
from lessonlab.workbench.watched_paths import WatchedPath
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import read_settings


class SavedState:
    """The part of the workbench that only reads: the lessons, their past, and where they lie."""

    def __init__(self, workspace: Workspace, progress: Progress) -> None:
        self.workspace = workspace
        self.after_reload: Callable[[], None] | None = None
        self.write_lock = threading.Lock()
        """Held from a write until its reload, while the files differ from what was read."""
        self._workers = Workers()
        self._progress = progress
        self._overrides = _overrides_of(workspace)
        self._configured = _configuration_stamps(workspace.root)
        snapshot = Snapshot(Files(workspace), _in_use(workspace))
        self._past = Past(workspace, self._workers, progress)
        self.saved = Study(snapshot, self._past)

    def close(self) -> None:
        self._workers.close()

    def find(self, names: Sequence[str]) -> list[Lesson]:
        found = map(self.saved.library.find, names)
        return list({lesson.name: lesson for lesson in found}.values())

    def open_session(self, given: str) -> Session:
        """Read a transcript, a text file or a gptme log folder; or a session by part of its id."""
        return self._past.open_session(given)

    @property
    def history_is_read(self) -> bool:
        return self._past.is_read

    def reload(self, *, past: bool = False) -> None:
        """Read the lessons and scenarios again; with `past` or a new configuration, everything.

        A configuration that cannot be read raises before anything is replaced.
        """
        self._reopen(self._overrides, past=past)

    def set_window(self, since: str | None) -> None:
        self._reopen(self._overrides | {"since": since}, past=True)

    def _reopen(self, overrides: dict[str, Any], *, past: bool) -> None:
        root = self.workspace.root
        configured = _configuration_stamps(root)
        workspace = Workspace(root, msgspec.structs.replace(read_settings(root), **overrides))
        in_use: Sequence[str]
        if past or configured != self._configured:
            in_use = _in_use(workspace)
            recorded = Past(workspace, self._workers, self._progress, self._past)
        else:
            in_use = self.saved.snapshot.in_use
            recorded = self._past.with_scenarios_reread()
        watched_paths.lesson_folders(workspace, in_use)  # A broken configuration raises here.
        self.workspace = workspace
        self._overrides = overrides
        self._configured = configured
        self._past = recorded
        self.saved = Study(Snapshot(Files(workspace), in_use), recorded)
        if self.after_reload:
            self.after_reload()

    def configuration_is_outdated(self) -> bool:
        return _configuration_stamps(self.workspace.root) != self._configured

    def lessons_are_outdated(self) -> bool:
        snapshot = self.saved.snapshot
        if snapshot.files.outdated():
            return True
        folders = watched_paths.lesson_folders(snapshot.workspace, snapshot.in_use)
        return not set(filter(Path.is_dir, folders)) <= set(snapshot.library.folders)

    def scenarios_are_outdated(self) -> bool:
        return self.saved.suite.files.outdated()

    def places(self) -> set[WatchedPath]:
        """List what to watch, less what a broken configuration would name."""
        snapshot = self.saved.snapshot
        workspace = snapshot.workspace
        found = {
            *watched_paths.configuration_places(workspace),
            *watched_paths.log_places(workspace),
        }
        with suppress(LabError, OSError):
            found.update(watched_paths.lesson_places(workspace, snapshot.in_use, snapshot.library))
        with suppress(LabError, OSError):
            found.update(watched_paths.transcript_places(workspace))
        return found


def _in_use(workspace: Workspace) -> list[str]:
    def has_gptme_sessions() -> bool:
        try:
            return gptme_ran_here(workspace)
        except LabError:
            return False  # Reading history says what is wrong, and lessons can be edited meanwhile.

    return RuntimeChoice.of(workspace).in_use(has_gptme_sessions)


def _configuration_stamps(root: Path) -> list[tuple[int, int] | None]:
    return [stamp(path) for path in watched_paths.configuration_files(root)]


def _overrides_of(workspace: Workspace) -> dict[str, Any]:
    """Return the settings that outlast an edit to lessonlab.toml: options, and read-only."""
    in_file = msgspec.structs.asdict(read_settings(workspace.root))
    in_force = msgspec.structs.asdict(workspace.settings)
    overrides = {name: value for name, value in in_force.items() if value != in_file[name]}
    if workspace.settings.read_only:
        overrides["read_only"] = True
    return overrides
