"""A stable view of the lesson folders, which a draft can overlay without touching the disk."""

import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lessonlab.workspace.root import Workspace

MAX_LESSON_BYTES = 1_000_000
RETIRED_SUFFIX = ".archived"
_ENDINGS = (".md", ".mdc", ".md" + RETIRED_SUFFIX, ".mdc" + RETIRED_SUFFIX)


class LessonFile(NamedTuple):
    """A file in a lesson folder. Entries sort as `Path` objects do."""

    parts: tuple[str, ...]
    path: str
    real: str
    name: str


class Unreadable(Exception):
    pass


@dataclass
class Listing:
    entries: list[LessonFile] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)
    stamps: dict[str, tuple[int, int] | None] = field(default_factory=dict)


def stamp(path: str | Path) -> tuple[int, int] | None:
    """What changes when a file does."""
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_size, max(info.st_mtime_ns, info.st_ctime_ns)


def own_path(path: str) -> str:
    """The real path of a file, or of a link itself."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


class Files:
    """Reads each folder and file once. `changes` maps real paths to new content, or to None."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.changes: Mapping[str, bytes | None] = {}
        self._listings: dict[Path, Listing] = {}
        self._contents: dict[str, bytes | str] = {}
        self._stamps: dict[str, tuple[int, int] | None] = {}

    def overlay(self, changes: Mapping[str, bytes | None]) -> "Files":
        view = Files(self.workspace)
        view._listings, view._contents, view._stamps = self._listings, self._contents, self._stamps
        view.changes = {**self.changes, **changes}
        return view

    def outdated(self) -> bool:
        """Whether anything read so far has changed on disk."""
        stamps = [self._stamps, *(listing.stamps for listing in list(self._listings.values()))]
        return any(stamp(path) != seen for group in stamps for path, seen in list(group.items()))

    def entry(self, folder: Path, path: str, real: str | None = None) -> LessonFile:
        parts = tuple(path.removeprefix(os.path.join(folder, "")).split(os.sep))
        return LessonFile(parts, path, real or os.path.realpath(path), self.workspace.name_of(path))

    def listing(self, folder: Path) -> Listing:
        """Like `Path.rglob`, this does not enter linked folders."""
        if folder not in self._listings:
            found = Listing(stamps={str(folder): stamp(folder)})
            for parent, folders, names in os.walk(folder):
                found.stamps[parent], real = stamp(parent), os.path.realpath(parent)
                paths = (os.path.join(parent, name) for name in folders)
                found.linked_folders += filter(os.path.islink, paths)
                for name in names:
                    if name.lower().endswith(_ENDINGS):
                        path = os.path.join(parent, name)
                        known = None if os.path.islink(path) else os.path.join(real, name)
                        found.entries.append(self.entry(folder, path, known))
            found.entries.sort()
            self._listings[folder] = found
        return self._listings[folder]

    def walk(self, folder: Path) -> list[LessonFile]:
        entries = self.listing(folder).entries
        if not self.changes:
            return entries
        inside, known = os.path.join(os.path.realpath(folder), ""), {e.real for e in entries}
        added = [
            self.entry(folder, os.path.join(folder, real.removeprefix(inside)), real)
            for real in self.changes
            if real.startswith(inside) and real not in known and real.endswith(_ENDINGS)
        ]
        gone = {path for path, content in self.changes.items() if content is None}

        def is_gone(entry: LessonFile) -> bool:
            is_link = entry.real != entry.path
            return entry.real in gone or (is_link and own_path(entry.path) in gone)

        return sorted(entry for entry in entries + added if not is_gone(entry))

    def read(self, real: str) -> bytes:
        if real in self.changes:
            content = self.changes[real]
            if content is None:
                raise Unreadable("the file does not exist")
            return content
        if real not in self._contents:
            self._stamps[real] = stamp(real)
            self._contents[real] = _read(real)
        found = self._contents[real]
        if isinstance(found, str):
            raise Unreadable(found)
        return found

    def read_or_none(self, real: str) -> bytes | None:
        try:
            return self.read(real)
        except Unreadable:
            return None

    def text(self, real: str) -> str:
        """The text as `Path.read_text` gives it to the runtimes: a BOM stays."""
        try:
            return self.read(real).decode().replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            raise Unreadable("the file is not UTF-8 text") from None


def _read(path: str) -> bytes | str:
    """The content, or why there is none."""
    try:
        info = os.stat(path)
        if not stat.S_ISREG(info.st_mode):
            return "it is not a regular file"
        if info.st_size > MAX_LESSON_BYTES:
            return f"the file is over lessonlab's limit of {MAX_LESSON_BYTES:,} bytes"
        return Path(path).read_bytes()
    except FileNotFoundError:
        return "the file does not exist"
    except OSError as error:
        return f"the file cannot be read ({error.strerror})"
