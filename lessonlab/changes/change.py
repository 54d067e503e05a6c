"""A change to some files, as exact bytes before and after."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
from patiencediff import PatienceSequenceMatcher

_CONTEXT_LINES = 2


class FileEdit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One file before and after. None stands for no file, and a link's bytes are its target."""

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
        """The edit as a unified diff, to be shown."""
        hunks = list(_hunks(_shown_lines(self.before), _shown_lines(self.after)))
        if not hunks:
            return ""
        old_name = "/dev/null" if self.before is None else name
        new_name = "/dev/null" if self.after is None else name
        return "\n".join([f"--- {old_name}", f"+++ {new_name}", *hunks])


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """difflib's own is quadratic on repeated lines, and patiencediff's misnumbers empty files."""
    for group in PatienceSequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        _, old_first, _, new_first, _ = group[0]
        _, _, old_last, _, new_last = group[-1]
        yield f"@@ -{_range(old_first, old_last)} +{_range(new_first, new_last)} @@"
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _range(start: int, end: int) -> str:
    length = end - start
    if length == 0:
        return f"{start},0"
    return f"{start + 1}" if length == 1 else f"{start + 1},{length}"


def _shown_lines(content: bytes | None) -> list[str]:
    if not content:
        return []
    text = content.decode(errors="replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n")


class Change(msgspec.Struct, frozen=True):
    """Edits that are written, and undone, as one."""

    title: str
    edits: list[FileEdit]
    notes: list[str] = []
    """What the runtimes will make of it."""
    retired: dict[str, list[bytes]] = {}
    """For each lesson that it archives, the files changed to do so."""
    promoted: dict[str, tuple[str, str]] = {}
    """For each lesson that it promotes, the target's name and the rule."""
