"""Writes several files whole or not at all.

1. A record of the change is saved as `staging`.
2. Each file's new and old content is put beside it, so that nothing later needs disk space.
3. The record is renamed to `pending`, and the files are swapped in.
4. The record is renamed into the undo history.

`recover` finishes a change whose files were all swapped, and takes back any other.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from lessonlab.changes.change import FileEdit
from lessonlab.changes.merge import Conflict, rebased
from lessonlab.errors import LabError
from lessonlab.workspace.storage import digest, write_private

STAGING, PENDING = "staging", "pending"


def _beside(edit: FileEdit, role: str) -> Path:
    path = Path(edit.path)
    return path.with_name(f".lessonlab-{digest(path.name)}.{role}")


def _stage(edit: FileEdit, content: bytes, role: str) -> None:
    staged = _beside(edit, role)
    staged.parent.mkdir(parents=True, exist_ok=True)
    staged.unlink(missing_ok=True)
    if edit.is_link:
        staged.symlink_to(os.fsdecode(content))
        return
    with staged.open("xb") as stream:
        if os.path.exists(edit.path):
            shutil.copymode(edit.path, staged)
            with suppress(OSError, AttributeError):  # Only root may; Windows has no owners.
                os.chown(staged, os.stat(edit.path).st_uid, os.stat(edit.path).st_gid)
        elif edit.mode is not None:
            staged.chmod(edit.mode)
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _swap(edit: FileEdit, role: str) -> None:
    if edit.on_disk() != edit.before:
        raise Conflict(f"{edit.path} changed while it was being saved. Nothing was written.")
    if edit.after is None:
        os.unlink(edit.path)
    else:
        os.replace(_beside(edit, role), edit.path)


def _was_swapped(edit: FileEdit) -> bool:
    if edit.after is None:
        return not os.path.lexists(edit.path)
    return not os.path.lexists(_beside(edit, "new")) and edit.on_disk() != edit.before


def _take_back(edit: FileEdit) -> None:
    with suppress(Conflict):  # Someone has built on it since, and their text stays.
        back = rebased(edit.reversed())
        unchanged = back.after == edit.before and os.path.lexists(_beside(edit, "old"))
        if back.after is not None and not unchanged:
            _stage(back, back.after, "old")
        if back.before != back.after:
            _swap(back, "old")


def _clear(edits: list[FileEdit]) -> None:
    for edit in edits:
        for staged in (_beside(edit, "new"), _beside(edit, "old")):
            if os.path.lexists(staged):
                staged.unlink()
    for edit in edits:
        for folder in Path(edit.path).parents[: edit.new_folders]:
            if os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder):
                folder.rmdir()


def write(edits: list[FileEdit], record: bytes, destination: Path) -> None:
    """Apply the edits, and only then let `record` appear at `destination`."""
    folder = destination.parent
    for edit in edits:
        if os.path.exists(edit.path) and not edit.is_link and not os.access(edit.path, os.W_OK):
            raise LabError(f"{edit.path} is read-only. Nothing was written.")
    try:
        write_private(folder / STAGING, [record], durable=True)
        for edit in edits:
            for role, content in (("new", edit.after), ("old", edit.before)):
                if content is not None:
                    _stage(edit, content, role)
        os.replace(folder / STAGING, folder / PENDING)
        # Deletions go last, so that a text is never in no place.
        for edit in sorted(edits, key=lambda edit: edit.after is None):
            _swap(edit, "new")
        _clear(edits)
        os.replace(folder / PENDING, destination)
    except BaseException as error:
        problem = _settle(edits, destination)
        if not isinstance(error, OSError):
            raise
        if problem:
            raise LabError(f"The change could not be saved: {error}. {problem}") from None


def _settle(edits: list[FileEdit], destination: Path) -> str | None:
    """What to tell the user after a failed write; None if the change stands after all."""
    try:
        return None if recover(edits, destination) else "Nothing was written."
    except OSError:
        if destination.with_name(PENDING).exists() and all(map(_was_swapped, edits)):
            return None  # Only its record is not filed yet, which the next start does.
        return "The next start takes back any part that was written."


def recover(edits: list[FileEdit], destination: Path) -> bool:
    """Whether the interrupted change was finished, rather than taken back."""
    staging, pending = destination.with_name(STAGING), destination.with_name(PENDING)
    if pending.exists():
        if all(map(_was_swapped, edits)):
            _clear(edits)
            os.replace(pending, destination)
            return True
        for edit in sorted(edits, key=lambda edit: edit.after is not None):
            if _was_swapped(edit):
                _take_back(edit)
        os.replace(pending, staging)
    _clear(edits)
    staging.unlink(missing_ok=True)
    return False
