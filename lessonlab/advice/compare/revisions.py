"""Reads files as they were at a git revision, without touching the work tree."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lessonlab.errors import LabError
from lessonlab.workspace.git import Checkout, git

_LINK_MODE = "120000"


class _TreeEntry(NamedTuple):
    """A line of `git ls-tree`."""

    name: str
    mode: str
    kind: str
    object_id: str


@dataclass(frozen=True)
class Revision:
    """One tree of a git repository."""

    top: Path
    """The repository's own folder."""
    tree: str

    @classmethod
    def find(cls, folder: Path, name: str) -> "Revision | None":
        if not name or name.startswith("-"):
            return None
        top = git(folder, "rev-parse", "--show-toplevel")
        tree = git(folder, "rev-parse", "--verify", f"{name}^{{tree}}")
        if not (top and tree):
            return None
        return cls(Path(os.fsdecode(top.removesuffix(b"\n"))).resolve(), tree.decode().strip())

    def files(
        self, folder: Path, endings: tuple[str, ...], *, at_any_depth: bool = True
    ) -> Iterator[tuple[str, bytes]]:
        """By path from `folder`. Without `at_any_depth`, the endings are whole paths."""
        wanted = []
        for entry in self._entries:
            if entry.kind == "commit" and at_any_depth:
                yield from self._submodule_files(entry, folder, endings)
            elif entry.kind == "blob" and entry.name.endswith(endings):
                path = self.top / entry.name
                if path.is_relative_to(folder):
                    name = path.relative_to(folder).as_posix()
                    if at_any_depth or name in endings:
                        wanted.append((name, entry))
        yield from self._read(wanted)

    @cached_property
    def _entries(self) -> list[_TreeEntry]:
        listing = git(self.top, "ls-tree", "-r", "-z", self.tree)
        if listing is None:
            raise LabError(f"{self.top} lacks the commit {self.tree[:10]}. Run `git fetch` there.")
        entries = []
        for row in filter(None, os.fsdecode(listing).split("\0")):
            facts, _, name = row.partition("\t")
            mode, kind, object_id = facts.split()
            entries.append(_TreeEntry(name, mode, kind, object_id))
        return entries

    def _submodule_files(
        self, entry: _TreeEntry, folder: Path, endings: tuple[str, ...]
    ) -> Iterator[tuple[str, bytes]]:
        """A submodule's files, at the commit that the revision pins."""
        top = self.top / entry.name
        is_wanted = top.is_relative_to(folder) or folder.is_relative_to(top)
        if not is_wanted:
            return
        if not Checkout.at(top):
            raise LabError(f"The submodule {entry.name} is needed, and is not checked out.")
        yield from Revision(top, entry.object_id).files(folder, endings)

    def _read(self, wanted: list[tuple[str, _TreeEntry]]) -> Iterator[tuple[str, bytes]]:
        wanted = [(name, entry) for name, entry in wanted if "\n" not in entry.name]
        requests = (
            f"{self.tree}:{entry.name}" if entry.mode == _LINK_MODE else entry.object_id
            for _, entry in wanted
        )
        feed = os.fsencode("".join(f"{request}\n" for request in requests))
        output = git(self.top, "cat-file", "--batch", "--follow-symlinks", feed=feed)
        if output is None:
            raise LabError(f"git cannot read the revision {self.tree[:10]} in {self.top}.")
        replies = io.BytesIO(output)
        for name, _ in wanted:
            # A header line that ends in a size, then that many bytes; or a line alone, if missing.
            *_, kind, size = replies.readline().split()
            if size.isdigit():
                content = replies.read(int(size))
                replies.readline()
                if kind == b"blob":
                    yield name, content
