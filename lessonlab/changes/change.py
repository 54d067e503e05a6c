"""A change to some files, as exact bytes before and after."""

import difflib
import os
from pathlib import Path

import msgspec


class FileEdit(msgspec.Struct, frozen=True, omit_defaults=True):
    """None stands for no file. For a link, the bytes are its target."""

    raw_path: bytes
    before: bytes | None
    after: bytes | None
    mode: int | None = None
    """Permissions for a file that is created in place of another."""
    is_link: bool = False
    new_folders: int = 0
    """How many of the folders above the file were made for it, and go when it does."""

    @property
    def path(self) -> str:
        return os.fsdecode(self.raw_path)

    def reversed(self) -> "FileEdit":
        return msgspec.structs.replace(self, before=self.after, after=self.before)

    def on_disk(self) -> bytes | None:
        if not os.path.lexists(self.path):
            return None
        if os.path.islink(self.path):
            return os.fsencode(os.readlink(self.path))
        return Path(self.path).read_bytes()

    def diff(self, name: str) -> str:
        def lines(content: bytes | None) -> list[str]:
            text = (content or b"").decode(errors="replace").replace("\r\n", "\n")
            return text.removesuffix("\n").split("\n") if text else []

        old, new = ("/dev/null" if side is None else name for side in (self.before, self.after))
        hunks = difflib.unified_diff(
            lines(self.before), lines(self.after), old, new, n=2, lineterm=""
        )
        return "\n".join(hunks)


class Change(msgspec.Struct, frozen=True):
    title: str
    edits: list[FileEdit]
    notes: list[str] = []
    """What the runtimes will make of it."""
    retired: dict[str, list[bytes]] = {}
    """For each lesson that it archives, the files changed to do so."""
    promoted: dict[str, tuple[str, str]] = {}
    """For each lesson that it promotes, the target's name and the rule."""
