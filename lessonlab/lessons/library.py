"""All lessons of a workspace, found by name."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from lessonlab.errors import LabError, did_you_mean
from lessonlab.lessons.files import RETIRED_SUFFIX, Files, LessonFile
from lessonlab.lessons.formats.registry import usual_folders
from lessonlab.lessons.lesson import Lesson, aliases_of
from lessonlab.lessons.sections import SectionRule, read_sections, stored_checks
from lessonlab.workspace.client_folders import client_folders

FOREIGN_FOLDERS = {"node_modules", ".git", "__pycache__", ".venv"}


class LessonLocation(NamedTuple):
    """A lesson folder, and a file as it is met there."""

    folder: Path
    entry: LessonFile


class Library:
    """The lessons in the given folders, and then in those where each format is usually kept.

    With `personal`, also the skills and rules that the user's clients load in every project.
    """

    def __init__(self, files: Files, folders: Iterable[Path], *, personal: bool = False) -> None:
        self.files = files
        root = files.workspace.root
        given = list(folders)
        clients = [home.path for home in client_folders(root) if personal or not home.is_personal]
        only_clients = set(clients) - set(given)
        self.searched = list(dict.fromkeys([*given, *usual_folders(root), *clients]))
        """The folders that were looked for, also those that are missing."""
        self.folders = list(filter(files.is_folder, self.searched))
        self.documents: dict[str, Lesson] = {}
        """Every Markdown file in the folders, lesson or not."""
        self.places: dict[str, list[LessonLocation]] = {}
        """Where each document is met. Links can put one in several places."""
        self._by_real_path: dict[str, Lesson] = {}
        for folder in self.folders:
            for entry in files.walk(folder):
                self._add(LessonLocation(folder, entry), once=folder in only_clients)
        for folder in clients:
            for entry in files.walk_links(folder):
                self._add(LessonLocation(folder, entry), once=True)
        owners = [name for name, each in self.documents.items() if each.format.owns_folder]
        owned_folders = tuple(f"{os.path.dirname(name)}/" for name in owners)
        self.lessons = {
            name: document
            for name, document in self.documents.items()
            if _is_lesson(document, owned_folders, document.folder in only_clients)
        }

    def _add(self, place: LessonLocation, *, once: bool) -> None:
        """Add a place's documents. With `once`, a link to a listed file adds no second one."""
        folder, entry = place
        document = self.documents.get(entry.name)
        if document is None and once:
            if entry.real + RETIRED_SUFFIX in self._by_real_path:
                return  # Archiving its target has left this link dangling.
            document = self._by_real_path.get(entry.real)
        if document is None:
            read = partial(Lesson.read, self.files, folder, entry)
            document = self.files.made_of(entry.real, place, read)
            if self.documents.setdefault(document.name, document) is not document:
                return
        self._by_real_path.setdefault(entry.real, document)
        self.places.setdefault(document.name, []).append(place)

    def __iter__(self) -> Iterator[Lesson]:
        return iter(self.lessons.values())

    def __len__(self) -> int:
        return len(self.lessons)

    def __getitem__(self, name: str) -> Lesson:
        return self.documents.get(name) or self.sections[name]

    def get(self, name: str) -> Lesson | None:
        """Return a document or a section by its full name."""
        return self.documents.get(name) or (self.sections.get(name) if "#" in name else None)

    @cached_property
    def sections(self) -> dict[str, SectionRule]:
        """Those of the workspace's own always-loaded files."""
        return read_sections(self.files, {lesson.entry.real for lesson in self})

    @cached_property
    def checked_sections(self) -> list[SectionRule]:
        """The sections that have a check. With none stored, no always-loaded file is read."""
        stored = stored_checks(self.files)
        return [self.sections[name] for name in stored if name in self.sections]

    @property
    def checked(self) -> list[Lesson]:
        """The lessons and sections that have a sound check."""
        return [each for each in (*self, *self.checked_sections) if each.checks]

    @cached_property
    def rules(self) -> list[Lesson]:
        """The table's rows: the lessons, then the sections with a check.

        Where there are only skills and clients' rules, or nothing, every section with text is one.
        """
        if not all(each.format.native_reader for each in self):
            return [*self, *self.checked_sections]
        return [*self, *(each for each in self.sections.values() if each.body or each.fields)]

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
        if not names and (sections := self._sections_named(query)):
            raise LabError(
                f"{sections[0]} is a section, not a lesson. "
                "It can have a check, and `lessonlab demote` makes a lesson of it."
            )
        if not names:
            raise LabError(f"No lesson is named {query!r}.{did_you_mean(query, self._by_alias)}")
        return self.lessons[names[0]]

    def find_rule(self, query: str) -> Lesson:
        """Find a lesson, or else a section by `FILE#HEADING` or its heading."""
        names = [] if self.named(query) else self._sections_named(query)
        if len(names) > 1:
            raise LabError(f"{query!r} could mean {' or '.join(names[:5])}. Give one of these.")
        if names:
            return self.sections[names[0]]
        if "#" in query and not self.named(query):
            raise LabError(f"No section is named {query!r}.{did_you_mean(query, self.sections)}")
        return self.find(query)

    def _sections_named(self, query: str) -> list[str]:
        if query in self.sections:
            return [query]
        wanted = query.strip().removeprefix("./").lower()
        return [name for name, each in self.sections.items() if wanted in each.aliases]


def _is_lesson(document: Lesson, owned_folders: tuple[str, ...], is_only_a_clients: bool) -> bool:
    """Leaves out READMEs, a skill's reference pages and packages' own Markdown."""
    fields = document.fields
    has_triggers = document.keywords or "match" in fields
    if has_triggers or document.format.owns_folder or document.format.leading_field:
        return True
    if is_only_a_clients:
        looks_like_one = "name" in fields or "description" in fields or "triggers" in fields
        is_a_skills_page = document.subfolders and document.name.startswith(owned_folders)
        return looks_like_one and not is_a_skills_page
    if "name" in fields:
        return True
    parts = document.entry.parts
    if parts[-1].lower() in ("readme.md", "todo.md") or FOREIGN_FOLDERS.intersection(parts):
        return False
    if document.folder.name == ".cursor":  # Cursor keeps its plans and commands there too.
        return bool(document.format.native_reader)
    return not document.name.startswith(owned_folders)
