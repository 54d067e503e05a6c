"""All lessons of a workspace, found by name."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from lessonlab.errors import LabError, did_you_mean
from lessonlab.lessons.files import Files
from lessonlab.lessons.lesson import Lesson, aliases_of, read_lesson

_FOREIGN_FOLDERS = {"node_modules", ".git", "__pycache__", ".venv"}


class Library:
    def __init__(self, files: Files, folders: Iterable[Path]) -> None:
        self.files = files
        self.folders = [folder for folder in dict.fromkeys(folders) if folder.is_dir()]
        self.documents: dict[str, Lesson] = {}
        """Every Markdown file in the folders, lesson or not."""
        for folder in self.folders:
            for entry in files.walk(folder):
                if entry.name not in self.documents:
                    lesson = read_lesson(files, folder, entry)
                    self.documents.setdefault(lesson.name, lesson)
        skills = tuple(n.rpartition("/")[0] + "/" for n, d in self.documents.items() if d.is_skill)
        self.lessons = {n: d for n, d in self.documents.items() if _is_lesson(d, skills)}

    def __iter__(self) -> Iterator[Lesson]:
        return iter(self.lessons.values())

    def __len__(self) -> int:
        return len(self.lessons)

    def __getitem__(self, name: str) -> Lesson:
        return self.documents[name]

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


def _is_lesson(document: Lesson, skill_folders: tuple[str, ...]) -> bool:
    """Leaves out READMEs, a skill's reference pages and packages' own Markdown."""
    if document.is_skill or document.keywords or {"match", "name"} & document.fields.keys():
        return True
    parts = document.entry.parts
    if parts[-1].lower() in ("readme.md", "todo.md") or _FOREIGN_FOLDERS.intersection(parts):
        return False
    if document.folder.name == ".cursor":
        return document.is_cursor_rule
    return not document.name.startswith(skill_folders)
