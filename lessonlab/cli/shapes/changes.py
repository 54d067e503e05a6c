"""Changes and edits as JSON."""

from typing import Self

import msgspec
from msgspec import Struct

from lessonlab.changes.change import Change
from lessonlab.cli.shapes.shape import Shape
from lessonlab.workspace.root import Workspace


class FileJson(Struct):
    file: str
    diff: str


class ChangeJson(Struct):
    change: str
    written: bool
    files: list[FileJson]
    notes: list[str]

    @classmethod
    def of(cls, change: Change, workspace: Workspace, *, written: bool) -> Self:
        files = []
        for edit in change.edits:
            name = workspace.name_of(edit.path)
            files.append(FileJson(file=name, diff=edit.diff(name)))
        return cls(change=change.title, written=written, files=files, notes=change.notes)


class EditJson(Shape):
    lesson: str
    field: str
    added: list[str] = msgspec.field(name="add")
    removed: list[str] = msgspec.field(name="remove")
