"""At which moments, and in which sessions, a client runs a lesson runtime."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lessonlab.workspace.worktrees import checkouts

_WORKTREE_FOLDERS = {"worktrees", ".worktrees"}


class ToolFilter(NamedTuple):
    """The tool calls that one hook entry selects. An empty field selects all."""

    matcher: str
    condition: str = ""


class Wiring(NamedTuple):
    """The points at which a runtime is run. The client's settings decide, never the lessons."""

    on_prompts: bool = True
    tools: tuple[ToolFilter, ...] = ()
    only_from: str | None = None
    """The workspace, if a session that starts in a subfolder of it goes without."""
    on_batches: bool = True
    """Whether it runs after each reply's calls, which only our own hook asks for."""

    def misses(self, folder: str | None) -> bool:
        """Whether a session that started in this folder went without the runtime."""
        if self.only_from is None or folder is None:
            return False
        return _is_subfolder(folder, self.only_from)


@lru_cache(maxsize=1024)
def _is_subfolder(folder: str, root: str) -> bool:
    if "\0" in folder or not os.path.isabs(folder):
        return False
    real = Path(os.path.realpath(folder))
    around = [top for top in map(Path, checkouts(Path(root))) if real.is_relative_to(top)]
    if not around or real in around:
        return False
    # Git forgets a worktree once it is removed, but its place still tells what it was.
    return real.parent.name not in _WORKTREE_FOLDERS
