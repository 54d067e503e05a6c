"""A change to some files, as exact bytes before and after."""

import os
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from pathlib import Path
from typing import AnyStr

import msgspec

_CONTEXT_LINES = 2
_MOST_PAIRS = 20_000**2
"""Indel keeps the most lines, but needs a bit of memory for each pair of them."""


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
    refusal: str = ""
    """Why it is out of bounds, if it is. It can then be measured, but never written."""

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


class LineMatcher(SequenceMatcher[AnyStr]):
    """Compares two lists of lines with rapidfuzz, since difflib is quadratic on repeated ones."""

    def __init__(self, old: Sequence[AnyStr], new: Sequence[AnyStr]) -> None:
        from rapidfuzz.distance import Indel, Levenshtein  # Commands that only read do without it.

        super().__init__(a=[], b=[])
        if len(old) * len(new) <= _MOST_PAIRS:
            self._steps = Indel.opcodes(old, new)
        else:
            self._steps = Levenshtein.opcodes(old, new, score_hint=1)

    def get_matching_blocks(self) -> list[Match]:
        return [Match(*block) for block in self._steps.as_matching_blocks()]


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines of a unified diff, below its file names."""
    for group in LineMatcher(old, new).get_grouped_opcodes(_CONTEXT_LINES):
        _, start, _, new_start, _ = group[0]
        _, _, end, _, new_end = group[-1]
        yield f"@@ -{_range(start, end)} +{_range(new_start, new_end)} @@"
        for kind, start, end, new_start, new_end in group:
            if kind == "equal":
                yield from (f" {line}" for line in old[start:end])
            else:
                yield from (f"-{line}" for line in old[start:end])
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
