"""A change to some files, as exact bytes before and after."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import AnyStr, NamedTuple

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


class Replacement(NamedTuple):
    """The old lines `start:end` give way to the new lines `new_start:new_end`."""

    start: int
    end: int
    new_start: int
    new_end: int


def replacements(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> list[Replacement]:
    """The stretches in which two lists of lines differ. difflib is quadratic on repeated lines."""
    from rapidfuzz.distance import Indel, Levenshtein  # Commands that only read do without it.

    if len(old) * len(new) <= _MOST_PAIRS:
        steps = Indel.opcodes(old, new)
    else:
        steps = Levenshtein.opcodes(old, new, score_hint=1)
    found = []
    start = new_start = 0
    for block in steps.as_matching_blocks():
        if (block.a, block.b) != (start, new_start):
            found.append(Replacement(start, block.a, new_start, block.b))
        start = block.a + block.size
        new_start = block.b + block.size
    return found


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """The lines of a unified diff, below its file names."""
    for group in _nearby(replacements(old, new)):
        first, last = group[0], group[-1]
        above = min(first.start, _CONTEXT_LINES)
        below = min(len(old) - last.end, _CONTEXT_LINES)
        old_range = _range(first.start - above, last.end + below)
        new_range = _range(first.new_start - above, last.new_end + below)
        yield f"@@ -{old_range} +{new_range} @@"
        shown = first.start - above
        for start, end, new_start, new_end in group:
            yield from (f" {line}" for line in old[shown:start])
            yield from (f"-{line}" for line in old[start:end])
            yield from (f"+{line}" for line in new[new_start:new_end])
            shown = end
        yield from (f" {line}" for line in old[shown : shown + below])


def _nearby(found: list[Replacement]) -> list[list[Replacement]]:
    """Groups the replacements whose lines of context meet."""
    groups: list[list[Replacement]] = []
    for replacement in found:
        if groups and replacement.start - groups[-1][-1].end <= 2 * _CONTEXT_LINES:
            groups[-1].append(replacement)
        else:
            groups.append([replacement])
    return groups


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
