"""A stable view of the lesson folders, which a draft can overlay without touching the disk."""

import errno
import os
import stat
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lessonlab.workspace.root import Workspace

Made = TypeVar("Made")
MAX_LESSON_BYTES = 1_000_000
RETIRED_SUFFIX = ".archived"
LESSON_ENDINGS = (".md", ".mdc")
_ENDINGS = (*LESSON_ENDINGS, *(ending + RETIRED_SUFFIX for ending in LESSON_ENDINGS))


class LessonFile(NamedTuple):
    """A file in a lesson folder. Entries sort as `Path` objects do."""

    parts: tuple[str, ...]
    """Its path from the lesson folder."""
    path: str
    real: str
    """Its path with every link followed."""
    name: str
    """Its path from the workspace, or its absolute path if it lies outside."""


class Unreadable(Exception):
    """A file has no text to give. The message says why."""


@dataclass
class Listing:
    """What one lesson folder holds, at any depth."""

    entries: list[LessonFile] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)
    unreadable_folders: dict[str, str] = field(default_factory=dict)
    """By path, why each cannot be read. A broken link may have been a folder, so it counts."""
    stamps: dict[str, tuple[int, int] | None] = field(default_factory=dict)


def stamp(path: str | Path) -> tuple[int, int] | None:
    """What changes when a file does."""
    try:
        info = os.stat(path)
    except OSError:
        return None
    return _stamp_of(info)


def _stamp_of(info: os.stat_result) -> tuple[int, int]:
    return info.st_size, max(info.st_mtime_ns, info.st_ctime_ns)


def why_unlistable(folder: str | Path) -> str | None:
    """Why a folder cannot be read. None if it can, and also if nothing is there."""
    try:
        os.scandir(folder).close()
    except NotADirectoryError:
        return None
    except FileNotFoundError:
        if os.path.islink(folder):
            return f"it is a link to {os.readlink(folder)}, which does not exist"
    except OSError as error:
        if error.errno == errno.ELOOP:
            return "it is a link that leads round in a loop"
        return f"it cannot be read ({error.strerror})"
    return None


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
        self._texts: dict[str, str] = {}
        self._made: dict[Hashable, Any] = {}
        self._stamps: dict[str, tuple[int, int] | None] = {}

    def overlay(self, changes: Mapping[str, bytes | None]) -> "Files":
        view = Files(self.workspace)
        view._listings = self._listings
        view._contents = self._contents
        view._texts = self._texts
        view._made = self._made
        view._stamps = self._stamps
        view.changes = {**self.changes, **changes}
        return view

    def outdated(self) -> bool:
        """Whether anything read so far has changed on disk."""
        stamps = [self._stamps, *(listing.stamps for listing in list(self._listings.values()))]
        return any(stamp(path) != seen for group in stamps for path, seen in list(group.items()))

    def is_folder(self, folder: Path) -> bool:
        """Whether it is there, or a change puts a file in it."""
        if os.path.isdir(folder):
            return True
        inside = os.path.join(os.path.realpath(folder), "")
        return any(path.startswith(inside) and self.changes[path] for path in self.changes)

    def entry(self, folder: Path, path: str, real: str | None = None) -> LessonFile:
        parts = tuple(path.removeprefix(os.path.join(folder, "")).split(os.sep))
        return LessonFile(parts, path, real or os.path.realpath(path), self.workspace.name_of(path))

    def listing(self, folder: Path) -> Listing:
        """List a folder's files. Like `Path.rglob`, it does not enter linked folders."""
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def _list(self, folder: Path) -> Listing:
        found = Listing(stamps={str(folder): stamp(folder)})

        def note_if_unreadable(path: str) -> None:
            if reason := why_unlistable(path):
                found.unreadable_folders[path] = reason
                found.stamps[path] = stamp(path)

        waiting = [str(folder)]
        for parent in waiting:
            try:
                children = list(os.scandir(parent))
            except OSError:
                note_if_unreadable(parent)
                continue
            found.stamps[parent] = stamp(parent)
            really_inside = os.path.join(os.path.realpath(parent), "")
            for child in children:
                is_link = child.is_symlink()
                if child.is_dir(follow_symlinks=False):
                    waiting.append(child.path)
                elif is_link and os.path.isdir(child.path):
                    found.linked_folders.append(child.path)
                    note_if_unreadable(child.path)
                elif child.name.lower().endswith(_ENDINGS):
                    real = None if is_link else really_inside + child.name
                    found.entries.append(self.entry(folder, child.path, real))
                elif is_link:
                    note_if_unreadable(child.path)
        found.entries.sort()
        return found

    def walk(self, folder: Path) -> list[LessonFile]:
        """A folder's lesson files, with the changes applied."""
        entries = self.listing(folder).entries
        if not self.changes:
            return entries
        inside = os.path.join(os.path.realpath(folder), "")
        known = {entry.real for entry in entries}
        added = [
            self.entry(folder, os.path.join(folder, real.removeprefix(inside)), real)
            for real in self.changes
            if real.startswith(inside) and real not in known and real.endswith(_ENDINGS)
        ]
        gone = {path for path, content in self.changes.items() if content is None}
        if not (added or gone):
            return entries

        def is_gone(entry: LessonFile) -> bool:
            is_link = entry.real != entry.path
            return entry.real in gone or (is_link and own_path(entry.path) in gone)

        return sorted(entry for entry in entries + added if not is_gone(entry))

    def walk_links(self, folder: Path) -> list[LessonFile]:
        """The lesson files in a folder's linked subfolders, which only clients enter."""
        found = []
        for link in self.listing(folder).linked_folders:
            leads_back = folder.resolve().is_relative_to(os.path.realpath(link))
            if not leads_back:
                entries = self.walk(Path(link))
                found += [self.entry(folder, entry.path, entry.real) for entry in entries]
        return found

    def read(self, real: str) -> bytes:
        if real in self.changes:
            content = self.changes[real]
            if content is None:
                raise Unreadable("the file does not exist")
            return content
        if real not in self._contents:
            self._stamps[real], self._contents[real] = _read(real)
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
        content = self.read(real)
        if real in self.changes:
            return _as_text(content)
        if real not in self._texts:
            self._texts[real] = _as_text(content)
        return self._texts[real]

    def made_of(self, real: str, key: Hashable, make: Callable[[], Made]) -> Made:
        """Something that depends on one file alone. Drafts that leave the file alone share it."""
        if real in self.changes:
            return make()
        if key not in self._made:
            self._made[key] = make()
        made: Made = self._made[key]
        return made


def _as_text(content: bytes) -> str:
    try:
        return content.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise Unreadable("the file is not UTF-8 text") from None


def _read(path: str) -> tuple[tuple[int, int] | None, bytes | str]:
    """Return a file's stamp, and its content or why there is none."""
    seen = None
    try:
        info = os.stat(path)
        seen = _stamp_of(info)
        if not stat.S_ISREG(info.st_mode):
            return seen, "it is not a regular file"
        if info.st_size > MAX_LESSON_BYTES:
            return seen, f"the file is over lessonlab's limit of {MAX_LESSON_BYTES:,} bytes"
        with open(path, "rb", buffering=0) as stream:
            return seen, stream.readall()
    except FileNotFoundError:
        return seen, "the file does not exist"
    except OSError as error:
        return seen, f"the file cannot be read ({error.strerror})"
