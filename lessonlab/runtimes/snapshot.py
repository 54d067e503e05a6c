"""A library as its author and each runtime see it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from lessonlab.lessons.files import Files
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.lessons.native import Mode, Native, natives_of, scope_of
from lessonlab.lessons.sections import SectionRule
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import LoadedLibrary, Skip
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.workspace.always_loaded import CLIENTS, Contents, LoadedFile
from lessonlab.workspace.client_folders import ClientFolder, ClientName


class Snapshot:
    """The lesson files at one moment, saved or drafted, in the author's and each runtime's view."""

    def __init__(self, files: Files, in_use: Sequence[str]) -> None:
        self.files = files
        self.workspace = files.workspace
        self.in_use = tuple(in_use)
        self._loaded: dict[str, LoadedLibrary] = {}

    @property
    def runtimes(self) -> list[Runtime]:
        """Those in use."""
        return [RUNTIMES[name] for name in self.in_use]

    def with_changes(self, changes: Mapping[str, bytes | None]) -> "Snapshot":
        return Snapshot(self.files.overlay(changes), self.in_use) if changes else self

    @cached_property
    def library(self) -> Library:
        read = [folder for runtime in self.runtimes for folder in runtime.folders(self.workspace)]
        return Library(self.files, [*read, *self.workspace.hook_folders], personal=True)

    @property
    def contents(self) -> Contents:
        """The files from which each client takes its always-loaded ones."""
        return Contents(self.workspace, self._is_scoped, self.files.changes)

    def _is_scoped(self, file: LoadedFile) -> bool:
        folder = file.path.parent
        entry = self.files.entry(folder, str(file.path), file.real)
        return not scope_of(Lesson.read(self.files, folder, entry)).is_always

    @cached_property
    def natives(self) -> dict[str, list[Native]]:
        """By lesson, what each client that looks in its folder makes of it."""
        return natives_of(self.library)

    def native(self, name: str) -> Native | None:
        """The view of a client that loads it, if one does. None outside the clients' folders."""
        if isinstance(section := self.library.get(name), SectionRule):
            client = ClientName(section.harness, CLIENTS[section.harness].title)
            home = ClientFolder(section.folder, client, holds_skills=False, is_personal=False)
            return Native(home, section.entry.path, "", Mode.ALWAYS)
        return next(iter(self.natives.get(name, [])), None)

    def client_loads(self, name: str) -> bool:
        native = self.native(name)
        return native is not None and native.mode.is_loaded

    def runtimes_for(self, lesson: Lesson) -> list[Runtime]:
        """Those that have a say about a lesson.

        About a client's own skill or rule, that is only one that is installed and looks there,
        unless the file's `match` or `--runtime` asks for more.
        """
        if isinstance(lesson, SectionRule):
            return []
        is_asked_for = self.workspace.settings.runtime or "match" in lesson.fields
        if is_asked_for or lesson.name not in self.natives:
            return self.runtimes
        return self._installed_by_folder.get(lesson.folder, [])

    @cached_property
    def _installed_by_folder(self) -> dict[Path, list[Runtime]]:
        """gptme is "in use" wherever no hook is, even for someone who has never had it."""
        workspace = self.workspace
        found: dict[Path, list[Runtime]] = {}
        for runtime in self.runtimes:
            if workspace.has_gptme or runtime.handlers(workspace):
                for folder in runtime.folders(workspace):
                    found.setdefault(folder, []).append(runtime)
        return found

    @cached_property
    def is_for_clients_only(self) -> bool:
        """Whether it holds only skills and rules that no lesson runtime has to do with."""
        return bool(self.natives) and not any(map(self.runtimes_for, self.library))

    @property
    def readers(self) -> list[str]:
        """The runtimes in use; or the clients, where they load everything by themselves."""
        if not self.is_for_clients_only:
            return list(self.in_use)
        views = (view for own in self.natives.values() for view in own)
        return sorted({view.home.client.title for view in views})

    def loaded(self, runtime: str) -> LoadedLibrary:
        if runtime not in self._loaded:
            loaded = RUNTIMES[runtime].load(self.files)
            loaded.is_draft = bool(self.files.changes)
            self._loaded[runtime] = loaded
        return self._loaded[runtime]

    def why_silent(self, runtime: str, name: str) -> Skip | None:
        """Why a runtime can never match a lesson; None if it can."""
        loaded = self.loaded(runtime)
        if rule := loaded.rule(name):
            can_fire = rule.triggers or rule.by_relevance or rule.checks
            return None if can_fire else Skip("no-triggers", "it finds no trigger in it")
        lesson = self.library.documents.get(name)
        if lesson and lesson.renamed_away:
            return Skip("status", "it is archived")
        if name in loaded.skipped:
            return loaded.skipped[name]
        if not name.endswith((".md", ".mdc")):
            return Skip("extension", "it reads only files that end in lower-case .md")
        if name.endswith(".mdc") and not RUNTIMES[runtime].reads_cursor_rules:
            return Skip("not-searched", "it does not read Cursor rules")
        return Skip("not-searched", "it does not look in this folder")
