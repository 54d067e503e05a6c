"""How committed files name lessons, so that they mean the same in any checkout."""

import os
from pathlib import Path, PurePosixPath, PureWindowsPath

from lessonlab.lessons.library import Library


class LessonNames:
    """Converts between a lesson's full name and the name that scenarios and baselines give it.

    The two differ for a lesson outside the workspace, whose full name is an absolute path.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._workspace = library.files.workspace

    def portable(self, name: str) -> str:
        """For a lesson outside the workspace, the shortest ending that is its alone."""
        if not _is_absolute(name):
            return name
        path = Path(name)
        start = self._start_of_own_path(path)
        parts = path.relative_to(start).parts
        # With its folder, the name stays unique when a namesake is added elsewhere.
        for length in range(min(2, len(parts)), len(parts) + 1):
            ending = "/".join(parts[-length:])
            if self._library.named(ending) == [name]:
                return ending
        if self._workspace.root.is_relative_to(start):
            return Path(os.path.relpath(path, self._workspace.root)).as_posix()
        return "/".join(["~", *parts])

    def meant_by(self, written: str) -> list[str]:
        """The full names that a written name can mean."""
        if written.startswith(("../", "~/")):
            name = self._workspace.name_of(self._workspace.path_of(written))
            if name in self._library.lessons:
                return [name]
        elif not _is_absolute(written) or written in self._library.lessons:
            return self._library.named(written)
        return self._with_longest_ending(written)

    def full(self, written: str) -> str:
        """The one lesson that a written name means; failing that, the name as it is."""
        names = self.meant_by(written)
        return names[0] if len(names) == 1 else written

    def _start_of_own_path(self, path: Path) -> Path:
        """The deepest folder that belongs to this machine: home, or one above the workspace."""
        local = {Path.home(), Path.home().resolve(), *self._workspace.root.parents}
        return next((folder for folder in path.parents if folder in local), path.parents[-1])

    def _with_longest_ending(self, foreign_path: str) -> list[str]:
        """For a path from another machine, where the lesson lay outside the workspace too."""
        parts = foreign_path.replace("\\", "/").split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            if ending.lower() == "skill.md":
                break
            ends_so = [name for name in self._library.lessons if f"/{name}".endswith(f"/{ending}")]
            if outside := list(filter(_is_absolute, ends_so)):
                return outside
        return self._library.named(foreign_path)


def _is_absolute(name: str) -> bool:
    """On any system."""
    return PurePosixPath(name).is_absolute() or PureWindowsPath(name).is_absolute()
