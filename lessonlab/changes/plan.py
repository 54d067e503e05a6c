"""Gathers edits in memory, and checks them by loading the result as each runtime would."""

import os
import stat
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

import msgspec

from lessonlab.changes.bounds import Bounds, refuse_strays
from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.merge import syntax_error
from lessonlab.changes.splice import CannotSplice
from lessonlab.errors import LabError
from lessonlab.lessons.files import Unreadable, own_path
from lessonlab.runtimes.snapshot import Snapshot

_BROKEN = ("bad-yaml", "bad-field", "unreadable")
"""Reasons to skip a lesson that nobody intends."""


class Plan:
    """A change in the making. Nothing is written until its `change` is committed."""

    def __init__(self, base: Snapshot) -> None:
        self.base = base
        self.workspace = base.workspace
        self.bounds = Bounds(base)
        self.notes: list[str] = []
        self.retired: dict[str, list[bytes]] = {}
        self.promoted: dict[str, tuple[str, str]] = {}
        self.intended: set[str] = set()
        """Lessons that are meant to start or stop loading."""
        self.edits: dict[str, FileEdit] = {}
        self._snapshot: Snapshot | None = base

    @property
    def snapshot(self) -> Snapshot:
        """The library as it would be."""
        if self._snapshot is None:
            self._snapshot = self.base.with_changes(self.contents())
        return self._snapshot

    def contents(self) -> dict[str, bytes | None]:
        """What each edited file would hold, by its real path. None stands for no file."""
        return {path: self.read(path) for path in self.edits}

    def read(self, path: str) -> bytes | None:
        if edit := self.edits.get(path):
            if edit.is_link and edit.after is not None:
                target = os.path.join(os.path.dirname(path), os.fsdecode(edit.after))
                return self.base.files.read_or_none(os.path.realpath(target)) or b""
            return edit.after
        try:
            return self.base.files.read(path) if os.path.lexists(path) else None
        except Unreadable as error:
            raise LabError(f"Cannot change {self.workspace.name_of(path)}: {error}.") from None

    def text(self, path: str | Path) -> str:
        try:
            return (self.read(os.path.realpath(path)) or b"").decode()
        except UnicodeDecodeError:
            name = self.workspace.name_of(path)
            raise LabError(f"Cannot change {name}: it is not UTF-8 text.") from None

    def add(self, edit: FileEdit, given: str | Path | None = None) -> None:
        """Plan an edit. `given` is the path by which its file was reached, links included."""
        refusal = self.bounds.refusal(given or edit.path, edit.path)
        if earlier := self.edits.get(edit.path):
            refusal = earlier.refusal or refusal
            edit = msgspec.structs.replace(edit, before=earlier.before)
        edit = msgspec.structs.replace(edit, refusal=refusal)
        missing = takewhile(lambda folder: not os.path.lexists(folder), Path(edit.path).parents)
        if new_folders := len(list(missing)):
            edit = msgspec.structs.replace(edit, new_folders=new_folders)
        self.edits[edit.path] = edit
        self._snapshot = None

    def discard(self, path: str) -> None:
        self.edits.pop(path, None)
        self._snapshot = None

    def rewrite(self, path: str | Path, change: Callable[[str], str]) -> None:
        """Change a file's text, through any link. A missing file starts empty."""
        real = os.path.realpath(path)
        name = self.workspace.name_of(path)
        try:
            old = self.text(path)
            new = change(old)
            if new != old:
                self.add(FileEdit(os.fsencode(real), self.read(real), new.encode()), path)
        except CannotSplice as error:
            raise CannotSplice(f"Cannot edit {name}: {error}. Try `check`, or an editor.") from None
        except UnicodeEncodeError:
            raise LabError(f"Cannot edit {name}: the new text is not valid Unicode.") from None

    def delete(self, path: str | Path) -> None:
        real = os.path.realpath(path)
        mode = stat.S_IMODE(os.stat(real).st_mode)
        self.add(FileEdit(os.fsencode(real), self.read(real), None, mode), path)

    def rename(self, old: str, new: str) -> None:
        """Rename a file. A link is renamed itself; what it points to stays."""
        old = own_path(old)
        new = own_path(new)
        if os.path.lexists(new):
            raise LabError(f"{self.workspace.name_of(new)} is in the way. Move it first.")
        is_link = os.path.islink(old)
        content = os.fsencode(os.readlink(old)) if is_link else self._whole(old)
        mode = stat.S_IMODE(os.lstat(old).st_mode) if os.path.lexists(old) else None
        self.add(FileEdit(os.fsencode(new), None, content, mode, is_link))
        self.add(FileEdit(os.fsencode(old), content, None, mode, is_link))

    def _whole(self, path: str) -> bytes:
        """A file's content, even past the size limit, so that any file can be archived."""
        if path in self.edits:
            return self.edits[path].after or b""
        try:
            return Path(path).read_bytes()
        except OSError as error:
            name = self.workspace.name_of(path)
            raise LabError(f"Cannot rename {name}: {error.strerror}.") from None

    def change(self, title: str) -> Change:
        """The finished change. One that strays, or would break a file or a runtime, is refused."""
        edits = [edit for edit in self.edits.values() if edit.before != edit.after]
        refuse_strays(edits, self.workspace)
        for edit in edits:
            self._check_syntax(edit)
        notes = list(self.notes)
        if edits:
            for runtime in self.base.in_use:
                notes += self._side_effects(runtime)
        return Change(title, edits, list(dict.fromkeys(notes)), self.retired, self.promoted)

    def _check_syntax(self, edit: FileEdit) -> None:
        if edit.after is None or edit.is_link:
            return
        if error := syntax_error(edit.path, edit.after):
            name = self.workspace.name_of(edit.path)
            raise LabError(f"Refused: {name} could not be parsed afterwards: {error}.")

    def _side_effects(self, runtime: str) -> list[str]:
        before = self.base.loaded(runtime)
        after = self.snapshot.loaded(runtime)
        if crashing := after.crashes.keys() - before.crashes.keys():
            name = min(crashing)
            raise LabError(f"Refused: {name} would crash {runtime}: {after.crashes[name]}.")
        notes = []
        for name in sorted(before.numbers.keys() - after.numbers.keys() - self.intended):
            skip = after.skipped.get(name)
            if skip and skip.code in _BROKEN:
                raise LabError(f"Refused: {runtime} would drop {name}: {skip.reason}.")
            reason = f": {skip.reason}" if skip else ""
            notes.append(f"{runtime} stops loading {name}{reason}.")
        for name in sorted(after.numbers.keys() - before.numbers.keys() - self.intended):
            notes.append(f"{runtime} starts loading {name}.")
        return notes
