"""All lessons of a workspace, found by name."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from lessonlab.errors import LabError, did_you_mean
from lessonlab.lessons.files import Files
from lessonlab.lessons.formats.registry import usual_folders
from lessonlab.lessons.lesson import Lesson, aliases_of

FOREIGN_FOLDERS = {"node_modules", ".git", "__pycache__", ".venv"}


class Library:
    """The lessons in the given folders, and then in those where each format is usually kept."""

    def __init__(self, files: Files, folders: Iterable[Path]) -> None:
        self.files = files
        self.searched = list(dict.fromkeys([*folders, *usual_folders(files.workspace.root)]))
        """The folders that were looked for, also those that are missing."""
        self.folders = [folder for folder in self.searched if os.path.isdir(folder)]
        self.documents: dict[str, Lesson] = {}
        """Every Markdown file in the folders, lesson or not."""
        for folder in self.folders:
            for entry in files.walk(folder):
                if entry.name not in self.documents:
                    lesson = Lesson.read(files, folder, entry)
                    self.documents.setdefault(lesson.name, lesson)
        owners = [name for name, each in self.documents.items() if each.format.owns_folder]
        owned_folders = tuple(f"{os.path.dirname(name)}/" for name in owners)
        self.lessons = {
            name: document
            for name, document in self.documents.items()
            if _is_lesson(document, owned_folders)
        }

    def __iter__(self) -> Iterator[Lesson]:
        return iter(self.lessons.values())

    def __len__(self) -> int:
        return len(self.lessons)

    def __getitem__(self, name: str) -> Lesson:
        return self.documents[name]

    def folders_after(self, folder: Path) -> list[Path]:
        """The lesson folders that load later than this one."""
        return self.folders[self.folders.index(folder) + 1 :]

    @cached_property
    def _by_alias(self) -> dict[str, list[str]]:
        aliases: dict[str, list[str]] = {}
        for name in self.lessons:
            for alias in aliases_of(name):
                aliases.setdefault(alias, []).append(name)
        return aliases

    def named(self, query: str) -> list[str]:
        """The lessons that a path, path suffix or stem can mean."""
        query = query.strip().replace("\\", "/").removeprefix("./")
        if query in self.lessons:
            return [query]
        if found := self._by_alias.get(query.lower()):
            return found
        name = self.files.workspace.name_of(Path(query).absolute())
        return [name] if name in self.lessons else []

    def find(self, query: str) -> Lesson:
        names = self.named(query)
        if len(names) > 1:
            raise LabError(f"{query!r} could mean {' or '.join(names[:5])}. Give more of the path.")
        if not names:
            raise LabError(f"No lesson is named {query!r}.{did_you_mean(query, self._by_alias)}")
        return self.lessons[names[0]]


def _is_lesson(document: Lesson, owned_folders: tuple[str, ...]) -> bool:
    """Leaves out READMEs, a skill's reference pages and packages' own Markdown."""
    has_triggers = document.keywords or "match" in document.fields or "name" in document.fields
    if has_triggers or document.format.owns_folder:
        return True
    parts = document.entry.parts
    if parts[-1].lower() in ("readme.md", "todo.md") or FOREIGN_FOLDERS.intersection(parts):
        return False
    if document.folder.name == ".cursor":  # Cursor keeps its plans and commands there too.
        return bool(document.format.native_reader)
    return not document.name.startswith(owned_folders)
