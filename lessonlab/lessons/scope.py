"""Which files a Claude Code rule's `paths` take in."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_GLOBS = 1000


class Scope:
    """Claude Code expands braces, and then matches as .gitignore does, in any letter case."""

    def __init__(self, paths: Iterable[str]) -> None:
        split = (glob for item in paths for glob in _COMMA_OUTSIDE_BRACES.split(item))
        self.written = [glob.strip() for glob in split]
        expanded = (each.removesuffix("/**") for glob in self.written for each in _expanded(glob))
        self.globs = [glob for glob in expanded if glob]

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec  # At the top, it would slow every start.

        spec = GitIgnoreSpec([])
        for glob in self.globs:
            with suppress(ValueError, re.error):  # A malformed glob matches nothing.
                spec += GitIgnoreSpec.from_lines([glob.lower()])
        return spec

    @property
    def is_always(self) -> bool:
        """Whether the rule loads at every start, as if it had no `paths`."""
        return all(glob == "**" for glob in self.globs)

    def holds(self, path: str) -> bool:
        """`path` leads from the project's root. A `!` takes nothing out of a folder that is in."""
        if path.startswith(("/", "../")):
            return False
        path = path.lower()
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return any(map(self._spec.match_file, (path, *folders)))


def _expanded(glob: str) -> list[str]:
    """Past a limit, the remaining braces are left as they are."""
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) + len(waiting) < _MOST_GLOBS:
        glob = waiting.pop()
        if braces := _INNERMOST_BRACES.search(glob):
            start = glob[: braces.start()]
            end = glob[braces.end() :]
            waiting += [start + choice.strip() + end for choice in reversed(braces[1].split(","))]
        else:
            done.append(glob)
    return done + waiting
