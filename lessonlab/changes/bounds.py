"""Where a change may write. A repository's links and settings come from whoever pushed them."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from lessonlab.changes.change import FileEdit
from lessonlab.errors import LabError
from lessonlab.lessons.files import LESSON_ENDINGS, RETIRED_SUFFIX, own_path
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import read_settings
from lessonlab.workspace.worktrees import checkouts

_MANIFEST = "index.json"


class Bounds:
    """The files that a plan may write.

    They are those of the checkout, and outside it only lessons and what the user names.
    """

    def __init__(self, base: Snapshot) -> None:
        self._base = base
        self._workspace = base.workspace
        self._named: list[Path] = []

    def allow(self, path: str | Path) -> None:
        """Admits a file that the user named outright, unless it is a link out of the checkout."""
        self._named.append(Path(os.path.normpath(path)))

    def refusal(self, given: str | Path, real: str) -> str:
        """Why the file `real`, asked for as `given`, may not be written. Empty if it may."""
        path = Path(os.path.normpath(given))
        if self._may_write(path, Path(real)):
            return ""
        if path != Path(real):
            name = self._workspace.name_of(path)
            return f"{name} leads through a link to {real}, which is not this project's to change."
        return (
            f"{real} lies outside the checkout, and is no lesson of a configured library. "
            "A library is listed under `dirs` in gptme.toml."
        )

    def _may_write(self, path: Path, real: Path) -> bool:
        if _is_within(real, self._tops):
            # Git runs what its own folder holds.
            return path == real or ".git" not in real.parts
        if _is_within(path, self._tops):
            return _is_within(path, self._folders) and self._is_library_file(real)
        is_named = path in self._named or self._is_in_named_scenarios(real)
        return is_named or self._is_library_file(real)

    def _is_in_named_scenarios(self, real: Path) -> bool:
        """Whether --scenarios leads there. The same path in lessonlab.toml is the repository's."""
        chosen = self._workspace.settings.scenarios
        if chosen == read_settings(self._workspace.root).scenarios:
            return False
        named = self._workspace.path_of(chosen)
        return real.is_relative_to(named) or (named.is_file() and real.parent == named.parent)

    def _is_library_file(self, real: Path) -> bool:
        if real.name == _MANIFEST:
            return any(lesson.is_relative_to(real.parent) for lesson in self._lesson_files)
        active = Path(str(real).removesuffix(RETIRED_SUFFIX))
        if active in self._lesson_files:
            return True
        is_new_lesson = real.name.endswith(LESSON_ENDINGS) and not os.path.lexists(real)
        return is_new_lesson and _is_within(real, [*self._configured, *self._linked_libraries])

    @cached_property
    def _tops(self) -> list[Path]:
        return _tops_of(self._workspace)

    @cached_property
    def _folders(self) -> list[Path]:
        """The lesson folders, as they are configured."""
        return [Path(os.path.normpath(folder)) for folder in self._base.library.searched]

    @cached_property
    def _configured(self) -> list[Path]:
        """The real paths of the lesson folders that are meant to lie outside the checkout."""
        return [_real(folder) for folder in self._folders if not _is_within(folder, self._tops)]

    @cached_property
    def _linked_libraries(self) -> set[Path]:
        """The folders to which a lesson folder is a link, if lessons lie there."""
        declared = filter(_declares_itself, self._base.library)
        folders = ((_real(lesson.folder), Path(lesson.entry.real)) for lesson in declared)
        return {folder for folder, file in folders if file.is_relative_to(folder)}

    @cached_property
    def _lesson_files(self) -> set[Path]:
        """The lessons' files, and any links to them, under the names that they have when active."""
        files = set()
        for lesson in self._base.library:
            native = self._base.native(lesson.name)
            is_trusted = _declares_itself(lesson) or (native and native.home.is_personal)
            for file in (lesson.entry.real, own_path(lesson.entry.path)):
                if is_trusted or _is_within(Path(file), self._configured):
                    files.add(Path(file.removesuffix(RETIRED_SUFFIX)))
        return files


def refuse_strays(edits: Iterable[FileEdit], workspace: Workspace) -> None:
    """Stops a change that is out of bounds, or that a link made since would lead elsewhere."""
    for edit in edits:
        if edit.refusal:
            raise LabError(f"Refused: {edit.refusal} Nothing was written.")
        now = own_path(edit.path)
        if now != edit.path and not _is_within(Path(now), [workspace.root]):
            name = workspace.name_of(edit.path)
            raise LabError(f"Refused: {name} now leads to {now}. Nothing was written.")


def _declares_itself(lesson: Lesson) -> bool:
    """Whether a file is a lesson wherever it lies. A link makes any file look like one."""
    real = lesson.entry.real.removesuffix(RETIRED_SUFFIX).lower()
    if real.endswith(("/skill.md", ".mdc")):
        return True
    return real.endswith(".md") and bool({"match", "keywords", "paths"} & lesson.fields.keys())


def _tops_of(workspace: Workspace) -> list[Path]:
    """The checkout's top, and the workspace in each worktree. A home kept in git is no project."""
    tops = list(map(Path, checkouts(workspace.root)))
    checkout = Checkout.around(workspace.root)
    if checkout and not _real(Path.home()).is_relative_to(checkout.top):
        tops.append(checkout.top)
    return tops


def _is_within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
