"""A library as its author and each runtime see it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from lessonlab.lessons.files import Files
from lessonlab.lessons.library import Library
from lessonlab.lessons.native import Native, natives_of
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import LoadedLibrary, Skip
from lessonlab.runtimes.registry import RUNTIMES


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

    @cached_property
    def natives(self) -> dict[str, list[Native]]:
        """By lesson, what each client that looks in its folder makes of it."""
        return natives_of(self.library)

    def native(self, name: str) -> Native | None:
        """The view of a client that loads it, if one does. None outside the clients' folders."""
        return next(iter(self.natives.get(name, [])), None)

    def loaded(self, runtime: str) -> LoadedLibrary:
        if runtime not in self._loaded:
            self._loaded[runtime] = RUNTIMES[runtime].load(self.files)
        return self._loaded[runtime]

    def why_silent(self, runtime: str, name: str) -> Skip | None:
        """Why a runtime can never match a lesson; None if it can."""
        loaded = self.loaded(runtime)
        if rule := loaded.rule(name):
            can_fire = rule.triggers or rule.by_relevance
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
