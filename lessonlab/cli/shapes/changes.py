"""Changes and edits as JSON."""

from typing import Self

from msgspec import Struct

from lessonlab.changes.change import Change
from lessonlab.changes.draft import ListEdit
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


class EditJson(Struct):
    lesson: str
    field: str
    add: list[str]
    remove: list[str]

    @classmethod
    def of(cls, edit: ListEdit) -> Self:
        return cls(lesson=edit.lesson, field=edit.field, add=edit.added, remove=edit.removed)
