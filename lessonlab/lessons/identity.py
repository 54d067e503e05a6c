"""One identity for a lesson that logs name under many paths."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lessonlab.lessons.formats.registry import is_skill_file
from lessonlab.lessons.library import Library
from lessonlab.lessons.sections import SectionRule
from lessonlab.workspace.git import git

_ROOT_FOLDERS = ("lessons", "skills", ".cursor")
_LOG = ("log", "--no-show-signature")


class _Fit(NamedTuple):
    """A lesson with the logged file name. A better fit sorts higher."""

    shared: int
    """How many parts at the end of the two paths agree."""
    is_whole_path: bool
    name: str

    def ties_with(self, other: "_Fit") -> bool:
        return self.shared == other.shared and self.is_whole_path == other.is_whole_path


class _KnownPath(NamedTuple):
    """A path that a lesson has, or once had."""

    parts: list[str]
    lesson: str


_Index = dict[str, list[_KnownPath]]
"""By file name."""


class Identities:
    """Resolves logged paths by longest suffix, through git renames."""

    def __init__(self, library: Library) -> None:
        self._library = library
        names = [each.name for each in (*library, *library.checked_sections)]
        self._current = _by_file_name((name, name) for name in names)
        self._resolved: dict[str, str | None] = {}

    def resolve(self, logged: str) -> str | None:
        """A lesson's name, a ghost's short path, or None if several lessons fit equally."""
        if logged not in self._resolved:
            self._resolved[logged] = self._resolve(logged.replace("\\", "/").split("/"))
        return self._resolved[logged]

    def _resolve(self, parts: list[str]) -> str | None:
        roots = [n for n, part in enumerate(parts[:-1]) if part in _ROOT_FOLDERS]
        short = parts[roots[-1] :] if roots else parts[-2:]
        fits = _fits(parts, self._current)
        if not fits or max(fits).shared < len(short):
            fits += _fits(parts, self._former)
        # A shared file name alone does not make two lessons one, unless the file merely moved.
        if is_skill_file(parts[-1]):
            fits = [fit for fit in fits if fit.shared > 1]
        if not fits:
            return "/".join(short)
        best = max(fits)
        if not any(fit.ties_with(best) and fit.name != best.name for fit in fits):
            return best.name
        in_another_folder = best.shared == 1 and len(parts) > 1
        return "/".join(short) if in_another_folder else None

    @cached_property
    def _former(self) -> _Index:
        pairs = []
        for folder in self._library.folders:
            name_of = self._library.files.workspace.name_of
            latest: dict[str, str] = {}
            for old, new in _renames(folder):
                latest.setdefault(old, latest.get(new, new))
            pairs += [(name_of(folder / old), name_of(folder / new)) for old, new in latest.items()]
        return _by_file_name((old, new) for old, new in pairs if new in self._library.lessons)


def _by_file_name(pairs: Iterable[tuple[str, str]]) -> _Index:
    index: _Index = {}
    for path, name in pairs:
        parts = path.split("/")
        index.setdefault(parts[-1], []).append(_KnownPath(parts, name))
    return index


def _fits(parts: list[str], index: _Index) -> list[_Fit]:
    fits = []
    for known, name in index.get(parts[-1], []):
        shared = 1
        while shared < min(len(parts), len(known)) and parts[-1 - shared] == known[-1 - shared]:
            shared += 1
        fits.append(_Fit(shared, shared == len(known), name))
    return fits


def _changes(folder: Path, command: str, *options: str) -> list[str]:
    log = git(folder, command, "-z", "-M", "--relative", *options, "--", ".") or b""
    return [os.fsdecode(field).strip("\n") for field in log.split(b"\0")]


def _renames(folder: Path) -> list[tuple[str, str]]:
    """List git's renames, newest first, starting with those not yet committed."""
    pairs: list[tuple[str, str]] = []
    for command in (("diff", "HEAD"), (*_LOG, "--format=")):
        fields = _changes(folder, *command, "--diff-filter=R", "--name-status")
        # Each rename is three fields: its score, the old path and the new.
        pairs += zip(fields[1::3], fields[2::3], strict=False)
    return pairs


def creation_times(library: Library, identities: Identities) -> dict[str, float]:
    """Find when git first saw each lesson, and each section with a check.

    One outside git has no entry.
    """
    times: dict[str, float] = {}
    for folder in library.folders:
        if git(folder, "rev-parse", "--is-shallow-repository") != b"false\n":
            continue
        when = 0.0
        for field in _changes(folder, *_LOG, "--diff-filter=A", "--name-only", "--format=/%at"):
            if field.startswith("/"):
                when = float(field.removeprefix("/"))
            elif field and (name := identities.resolve(str(folder / field))):
                times[name] = min(when, times.get(name, when))
    return times | section_times(library.checked_sections)


def section_times(sections: Sequence[SectionRule]) -> dict[str, float]:
    """Date each section by the first commit of any line that its file has only there.

    So neither a new heading nor a reworded sentence moves the date.
    """
    times = {}
    for file in {section.entry.real for section in sections}:
        added = _line_times(Path(file))
        uses = Counter(map(str.strip, Path(file).read_text(errors="replace").splitlines()))
        for section in sections:
            lines = map(str.strip, [section.text.partition("\n")[0], *section.body.splitlines()])
            own = [added[line] for line in lines if uses[line] == 1 and line in added]
            if own and section.entry.real == file:
                times[section.name] = min(own)
    return times


def _line_times(file: Path) -> dict[str, float]:
    """Return when each line of several words was first committed to a file."""
    if git(file.parent, "rev-parse", "--is-shallow-repository") != b"false\n":
        return {}
    options = ("--follow", "--unified=0", "--no-color", "--no-textconv", "--format=/%at")
    log = git(file.parent, "--literal-pathspecs", *_LOG, *options, "--", file.name) or b""
    times: dict[str, float] = {}
    when = 0.0
    for line in log.decode(errors="replace").split("\n"):
        if line.startswith("/"):
            when = float(line.removeprefix("/"))
        elif line.startswith("+") and " " in (text := line[1:].strip()):
            times[text] = min(when, times.get(text, when))
    return times
