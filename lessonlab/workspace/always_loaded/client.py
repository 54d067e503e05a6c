"""What every client answers about its always-loaded files."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Protocol

from lessonlab.workspace.always_loaded import markdown
from lessonlab.workspace.always_loaded.markdown import Span
from lessonlab.workspace.root import Workspace


@dataclass(frozen=True)
class LoadedFile:
    """A file that a client reads at every start."""

    path: Path
    real: str
    text: str
    hidden: tuple[Span, ...] = ()
    """What the client takes out, in order."""
    cut_at: int | None = None
    """The offset past which the client's size limit leaves nothing."""

    @property
    def unsent(self) -> tuple[Span, ...]:
        """The spans that the model does not get, in order."""
        if self.cut_at is None:
            return self.hidden
        return tuple(sorted([*self.hidden, Span(self.cut_at, len(self.text))]))

    @cached_property
    def sent(self) -> str:
        """The text that the model gets."""
        return markdown.remove_spans(self.text, self.unsent).strip()

    @property
    def cut_text(self) -> str:
        """The text past the size limit."""
        return "" if self.cut_at is None else self.text[self.cut_at :].strip()

    @property
    def is_markdown(self) -> bool:
        return self.path.suffix.lower() in (".md", ".mdc", ".markdown")

    @property
    def tokens(self) -> int:
        return markdown.tokens_of(self.sent)

    @cached_property
    def live_text(self) -> str:
        """The text with its frontmatter, comments and code blocks blanked."""
        return markdown.live_text(self.text)


@dataclass(frozen=True)
class Contents:
    """The files on disk, as they would be after some changes."""

    workspace: Workspace
    is_scoped: Callable[[LoadedFile], bool]
    """Tells whether a file's frontmatter has `paths` that limit it."""
    changes: Mapping[str, bytes | None] = field(default_factory=dict)
    """New content by real path. None stands for no file."""
    is_cautious: bool = False
    """Whether to leave out the files that only some versions or users of a client load."""

    def exists(self, path: Path) -> bool:
        if "\0" in str(path):
            return False
        real = os.path.realpath(path)
        if real in self.changes:
            return self.changes[real] is not None
        return os.path.isfile(real)

    def file(self, path: Path) -> LoadedFile | None:
        """Load a file, or return None if it is missing or cannot be read."""
        if not self.exists(path):
            return None
        real = os.path.realpath(path)
        content = self.changes.get(real)
        if content is None:
            try:
                content = Path(real).read_bytes()
            except OSError:
                return None
        return LoadedFile(path, real, content.decode("utf-8-sig", "replace"))

    def glob(self, pattern: str) -> list[Path]:
        """The workspace's files that fit a pattern."""
        root = self.workspace.root
        try:
            found = set(root.glob(pattern))
        except (ValueError, NotImplementedError, IndexError, OSError):  # Empty or absolute.
            return []
        found.add(root / pattern)  # A link's target may be among the changes.
        for path in map(Path, self.changes):
            inside = path.is_relative_to(root)
            if inside and _fits(PurePosixPath(pattern).parts, path.relative_to(root).parts):
                found.add(path)
        return sorted(filter(self.exists, found))

    def find_markdown(self, folder: Path) -> list[Path]:
        """Return the .md files at any depth of a folder, also those behind links."""
        found = []
        entered = set()
        for parent, folders, names in os.walk(folder, followlinks=True):
            real = os.path.realpath(parent)
            if real in entered:
                folders.clear()
            else:
                entered.add(real)
                found += [Path(parent, name) for name in names]
        inside = os.path.realpath(folder)
        for path in map(Path, self.changes):
            if path.is_relative_to(inside):
                found.append(folder / path.relative_to(inside))
        return sorted({path for path in found if path.suffix == ".md" and self.exists(path)})


def _fits(patterns: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    if not patterns or not parts:
        return patterns == parts
    if patterns[0] == "**":
        return any(_fits(patterns[1:], parts[skipped:]) for skipped in range(len(parts)))
    return fnmatch(parts[0], patterns[0]) and _fits(patterns[1:], parts[1:])


@dataclass(frozen=True)
class Inclusion:
    """An edit that makes a client load one more file."""

    file: Path
    rewrite: Callable[[str], str]
    note: str


class Client(Protocol):
    """A program that runs the agent."""

    title: str

    def is_set_up(self, contents: Contents) -> bool:
        """Whether the workspace has instruction files that were written for this client alone."""

    def is_installed(self) -> bool:
        """Whether this user has its folder."""

    def loaded(self, contents: Contents) -> list[LoadedFile]:
        """The files that it reads at every start, each once."""

    def inclusions(self, contents: Contents, path: Path) -> list[Inclusion]:
        """Return the edits that may make it load a file, best first, or raise `LabError`."""
