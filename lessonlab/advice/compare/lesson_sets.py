"""Turns what `compare` is given into a workspace: folders, several joined, or a git revision."""

import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import tomlkit

from lessonlab.errors import LabError
from lessonlab.lessons.files import LESSON_ENDINGS, Files
from lessonlab.lessons.formats.registry import usual_folders
from lessonlab.workspace.git import Checkout, git
from lessonlab.workspace.root import Workspace

_LINK_MODE = "120000"
_LESSON_FILES = (*LESSON_ENDINGS, "index.json")
_SETTINGS_FILES = ("gptme.toml", ".github/gptme.toml")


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
        """Yield files by path from `folder`. Without `at_any_depth`, endings are whole paths."""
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


def workspace_for(saved: Workspace, given: str, scratch: Path) -> Workspace:
    """The workspace that `given` names. One that has to be put together is below `scratch`."""
    if parts := _folders(saved, [given]) or _folders(saved, given.split("+")):
        if len(parts) == 1 and _is_workspace(parts[0]):
            return Workspace(parts[0], saved.settings)
        return _joined(saved, parts, scratch)
    if revision := Revision.find(saved.root, given):
        return _at_revision(saved, revision, scratch)
    raise LabError(f"{given!r} is neither a folder nor a git revision of {saved.root}.")


def mirror(scratch: Path, path: Path) -> Path:
    """A path's place below `scratch`. All of it is kept, so that `../shared` stays inside."""
    return scratch.joinpath(*path.parts[1:])


def _folders(saved: Workspace, names: list[str]) -> list[Path]:
    """Return the named folders, or nothing unless each name is one."""
    found: list[Path] = []
    for name in names:
        paths = [Path(os.path.expanduser(name)), saved.root / name]
        if name == "saved":
            paths = [saved.root]
        existing = next(filter(os.path.isdir, paths), None)
        if not name or existing is None:
            return []
        found.append(existing.resolve())
    return found


def _is_workspace(folder: Path) -> bool:
    """Whether it is more than a lesson folder, which can have a `skills` folder of its own."""
    signs = ["gptme.toml", "lessons", ".cursor", ".claude/skills"]
    if folder.name != "lessons":
        signs.append("skills")
    return any((folder / sign).exists() for sign in signs)


def _lesson_folders(workspace: Workspace) -> list[Path]:
    folders = [*workspace.hook_folders, *usual_folders(workspace.root)]
    return list(dict.fromkeys(Path(os.path.normpath(folder)) for folder in folders))


def _joined(saved: Workspace, parts: list[Path], scratch: Path) -> Workspace:
    """The first part is copied, so that its lessons keep their names. The rest stay in place."""
    root = mirror(scratch, saved.root)
    first, *others = parts
    if _is_workspace(first):
        base = Workspace(first, saved.settings)
        for folder in _lesson_folders(base):
            if folder.is_relative_to(first):
                _write(root / base.name_of(folder), _files_in(saved, folder))
        listed = [base.name_of(folder) for folder in base.hook_folders]
        copied = base.hook_folders
        settings = base.project
    else:
        _write(root / "lessons", _files_in(saved, first))
        listed = ["lessons"]
        copied = [first]
        settings = saved.project
    for part in others:
        for folder in _added_folders(saved, part):
            if not any(map(folder.is_relative_to, copied)):
                listed.append(str(folder))
    text = tomlkit.dumps(settings | {"lessons": {"dirs": listed}})
    _write(root, [("gptme.toml", text.encode(errors="replace"))])
    return Workspace(root, saved.settings)


def _added_folders(saved: Workspace, part: Path) -> list[Path]:
    if not _is_workspace(part):
        return [part]
    other = Workspace(part, saved.settings)
    return list(filter(Path.is_dir, other.hook_folders)) or _lesson_folders(other)


def _at_revision(saved: Workspace, revision: Revision, scratch: Path) -> Workspace:
    """Write out a revision's lessons. A folder outside the repository is taken as it is now."""
    root = mirror(scratch, saved.root)
    _write(root, revision.files(saved.root, _SETTINGS_FILES, at_any_depth=False))
    then = Workspace(root, saved.settings)
    for folder in _lesson_folders(then):
        if folder.is_relative_to(scratch):
            source = Path(saved.root.anchor, folder.relative_to(scratch)).resolve()
            if source.is_relative_to(revision.top):
                _write(folder, revision.files(source, _LESSON_FILES))
            else:
                _write(folder, _files_in(saved, source))
    return then


def _files_in(workspace: Workspace, folder: Path) -> Iterator[tuple[str, bytes]]:
    files = Files(workspace)
    for path in folder.rglob("*"):
        if path.name.endswith(_LESSON_FILES) and (content := files.read_or_none(str(path))):
            yield path.relative_to(folder).as_posix(), content


def _write(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        if ".." not in Path(name).parts:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
