"""Writes several files whole or not at all.

1. A record of the change is saved as `staging`.
2. Each file's new and old content is put beside it, so that nothing later needs disk space.
3. The record is renamed to `pending`, and the files are swapped in.
4. The record is renamed into the undo history.

Recovery finishes a change whose files were all swapped, and takes back any other.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import msgspec

from lessonlab.changes.change import FileEdit
from lessonlab.changes.locks import has_other_names
from lessonlab.changes.merge import Conflict, rebased
from lessonlab.errors import LabError
from lessonlab.workspace.storage import digest, write_private

STAGING = "staging"
PENDING = "pending"
Role = Literal["new", "old", "copying"]
"""What a staged file is. `copying` is one whose content is being written in place."""


@dataclass(frozen=True)
class Transaction:
    """One change on its way to the disk. The caller holds the locks of its files."""

    edits: list[FileEdit]
    destination: Path
    """Where its record goes once every file is written."""
    tag: str
    """Tells its staged files from those of any other change to the same files."""

    def write(self, record: bytes) -> None:
        for edit in self.edits:
            if _is_read_only(edit):
                raise LabError(f"{edit.path} is read-only. Nothing was written.")
        try:
            write_private(self._staging, [record], durable=True)
            self._stage_all()
            os.replace(self._staging, self._pending)
            for edit in self._in_order:
                self._swap(edit, "new")
            self._finish()
        except BaseException as error:
            problem = self._settle()
            if not isinstance(error, OSError):
                raise
            if problem:
                raise LabError(f"The change could not be saved: {error}. {problem}") from None

    def recover(self) -> bool:
        """Whether the interrupted change was finished, rather than taken back."""
        if self._is_complete():
            self._finish()
            return True
        if self._pending.exists():
            for edit in reversed(self._in_order):
                if self._was_swapped(edit) or self._is_staged(edit, "copying"):
                    self._take_back(edit)
            os.replace(self._pending, self._staging)
        self._clear()
        self._staging.unlink(missing_ok=True)
        return False

    @property
    def _staging(self) -> Path:
        return self.destination.with_name(STAGING)

    @property
    def _pending(self) -> Path:
        return self.destination.with_name(PENDING)

    @property
    def _in_order(self) -> list[FileEdit]:
        """Deletions go last, so that a text is never in no place."""
        return sorted(self.edits, key=lambda edit: edit.after is None)

    def _beside(self, edit: FileEdit, role: Role) -> Path:
        path = Path(edit.path)
        return path.with_name(f".lessonlab-{digest(path.name + self.tag)}.{role}")

    def _is_staged(self, edit: FileEdit, role: Role) -> bool:
        return os.path.lexists(self._beside(edit, role))

    def _stage_all(self) -> None:
        for edit in self.edits:
            if source := self._linked_source(edit):
                os.link(source, self._beside(edit, "new"))
            elif edit.after is not None:
                self._stage(edit, edit.after, "new")
            if edit.before is not None:
                self._stage(edit, edit.before, "old")

    def _linked_source(self, edit: FileEdit) -> str | None:
        """The file with hard links that this edit gives a new name in the same folder."""
        if edit.before is not None:
            return None
        for other in self.edits:
            is_renamed = other.after is None and other.before == edit.after
            is_beside = os.path.dirname(other.path) == os.path.dirname(edit.path)
            if is_renamed and is_beside and has_other_names(other.path):
                return other.path
        return None

    def _stage(self, edit: FileEdit, content: bytes, role: Role) -> None:
        staged = self._beside(edit, role)
        staged.parent.mkdir(parents=True, exist_ok=True)
        staged.unlink(missing_ok=True)
        if edit.is_link:
            staged.symlink_to(os.fsdecode(content))
            return
        with staged.open("xb") as stream:
            _copy_permissions(edit, staged)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())

    def _swap(self, edit: FileEdit, role: Role) -> None:
        in_place = has_other_names(edit.path)
        now = edit.on_disk()
        written_by_another_name = in_place and now == edit.after
        if now != edit.before and not written_by_another_name:
            raise Conflict(f"{edit.path} changed while it was being saved. Nothing was written.")
        if edit.after is None:
            os.unlink(edit.path)
        elif in_place:
            marker = self._beside(edit, "copying")
            os.replace(self._beside(edit, role), marker)
            _overwrite(edit.path, edit.after)
            marker.unlink()
        else:
            os.replace(self._beside(edit, role), edit.path)

    def _was_swapped(self, edit: FileEdit) -> bool:
        if edit.after is None:
            # A file that went before its turn was deleted by someone else.
            others_wait = (self._is_staged(other, "new") for other in self.edits)
            return not os.path.lexists(edit.path) and not any(others_wait)
        if self._is_staged(edit, "new") or self._is_staged(edit, "copying"):
            return False
        return edit.on_disk() != edit.before

    def _is_complete(self) -> bool:
        return self._pending.exists() and all(map(self._was_swapped, self.edits))

    def _take_back(self, edit: FileEdit) -> None:
        with suppress(Conflict):  # Someone has built on it since, and their text stays.
            back = _reversal(edit)
            if back.before == back.after:
                return
            is_ready = back.after == edit.before and self._is_staged(edit, "old")
            if back.after is not None and not is_ready:
                self._stage(back, back.after, "old")
            self._swap(back, "old")

    def _finish(self) -> None:
        self._clear()
        os.replace(self._pending, self.destination)

    def _clear(self) -> None:
        for edit in self.edits:
            for role in get_args(Role):
                if self._is_staged(edit, role):
                    self._beside(edit, role).unlink()
        for edit in self.edits:
            for folder in Path(edit.path).parents[: edit.new_folders]:
                if os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder):
                    folder.rmdir()

    def _settle(self) -> str | None:
        """What to tell the user after a failed write; None if the change stands after all."""
        try:
            return None if self.recover() else "Nothing was written."
        except OSError:
            if self._is_complete():
                return None  # Only its record is not filed yet, which the next start does.
            return "The next start takes back any part that was written."


def _is_read_only(edit: FileEdit) -> bool:
    return os.path.exists(edit.path) and not edit.is_link and not os.access(edit.path, os.W_OK)


def _copy_permissions(edit: FileEdit, staged: Path) -> None:
    if os.path.exists(edit.path):
        shutil.copymode(edit.path, staged)
        info = os.stat(edit.path)
        with suppress(OSError, AttributeError):  # Only root may; Windows has no owners.
            os.chown(staged, info.st_uid, info.st_gid)
    elif edit.mode is not None:
        staged.chmod(edit.mode)


def _overwrite(path: str, content: bytes) -> None:
    """Write into the file itself, so that its other names see the change."""
    with Path(path).open("r+b") as stream:
        stream.write(_padded(content, os.path.getsize(path)))
        stream.flush()
        os.ftruncate(stream.fileno(), len(content))
        os.fsync(stream.fileno())


def _padded(content: bytes, size: int) -> bytes:
    """Until a file is cut to length, it ends in blank lines and not in the rest of its old text."""
    return content.ljust(size, b"\n")


def _reversal(edit: FileEdit) -> FileEdit:
    """The edit that takes this one back, from what is on disk now."""
    back = edit.reversed()
    if has_other_names(edit.path) and (_is_half_written(edit) or _is_half_written(back)):
        return msgspec.structs.replace(back, before=edit.on_disk())
    return rebased(back)


def _is_half_written(edit: FileEdit) -> bool:
    """Whether the file starts as the new content, and goes on as the old."""
    now = edit.on_disk()
    if now is None or edit.before is None or edit.after is None:
        return False
    new = _padded(edit.after, len(edit.before))
    written = len(os.path.commonprefix([now, new]))  # noqa: RUF071
    return now[written:] == edit.before[written:]
