"""Keeps the app's draft on disk, so that it survives a crash."""

import json
import uuid
from pathlib import Path

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from lessonlab.changes.draft import Draft
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, make_private, write_private

FORMAT = 1


def _lock_of(path: Path) -> BaseFileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)


class DraftStore:
    """One running app's draft. Each app has a file of its own, and holds that file's lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._path = workspace.state / "drafts" / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_of(self._path)

    def save(self, draft: Draft) -> None:
        if not draft:
            self._path.unlink(missing_ok=True)
            return
        if not self._lock.is_locked:
            claim_state(self._root)
            make_private(self._path.parent)
            self._lock.acquire()
        stored = {"format": FORMAT, "draft": msgspec.to_builtins(draft)}
        write_private(self._path, [json.dumps(stored).encode()])

    def adopt(self) -> Draft:
        """Take over the drafts of apps that are no longer running."""
        draft = Draft()
        for path in sorted(self._path.parent.glob("*.json")):
            try:
                with _lock_of(path):
                    stored = json.loads(path.read_bytes())
                    if stored["format"] > FORMAT:
                        continue
                    left = msgspec.convert(stored["draft"], Draft)
                    draft = draft.plus(left.edits).with_settings(left.settings)
                    self.save(draft)
                    path.unlink()
                path.with_suffix(".lock").unlink(missing_ok=True)
            except (Timeout, OSError, ValueError, KeyError, TypeError):
                continue  # Still in use, or unreadable: either way it stays where it is.
        return draft

    def close(self) -> None:
        self._lock.release(force=True)
        self._path.with_suffix(".lock").unlink(missing_ok=True)
