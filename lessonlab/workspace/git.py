"""The little that lessonlab asks of git."""

import os
import subprocess
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_MARK_FILE = "lessonlab-id"


def git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes | None:
    """The command's output, or None if it failed or git is missing."""
    # Left alone, `git diff` would rewrite the index, and could get in the way of the agent's git.
    command = ["git", "-c", "diff.autoRefreshIndex=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=feed, capture_output=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def is_stashed(file: Path) -> bool:
    """Whether some `git stash` holds a change to this file."""
    stashes = ("log", "--walk-reflogs", "--first-parent", "--format=%h", "refs/stash")
    return bool(git(file.parent, "--literal-pathspecs", *stashes, "--", file.name))


@dataclass(frozen=True)
class Checkout:
    """A clone, a linked worktree or a submodule."""

    top: Path
    git_folder: Path

    @classmethod
    def at(cls, top: Path) -> "Checkout | None":
        """The checkout whose top this folder is. As for git, a `.git` with no HEAD is none."""
        entry = top / ".git"
        if os.path.lexists(entry / "HEAD"):
            return cls(top, entry)
        pointer = _first_line(entry)
        if pointer.startswith("gitdir:") and "\0" not in pointer:
            return cls(top, top / pointer.removeprefix("gitdir:").strip())
        return None

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        return next(filter(None, map(cls.at, (folder, *folder.parents))), None)

    def superproject(self) -> "Checkout | None":
        """The checkout that has this one as a submodule."""
        outer = Checkout.around(self.top.parent)
        if outer is None or not os.path.isfile(outer.top / ".gitmodules"):
            return None
        query = ("config", "--file", ".gitmodules", "--null", "--get-regexp", r"\.path$")
        entries = os.fsdecode(git(outer.top, *query) or b"").split("\0")
        paths = (outer.top / entry.partition("\n")[2] for entry in entries if entry)
        return outer if self.top in paths else None

    def mark(self) -> str:
        """A random name that moves and is copied with the checkout, and that no clone has."""
        return _first_line(self.git_folder / _MARK_FILE)

    def make_mark(self) -> str:
        """The mark, which is made if there is none. It is empty if git's folder is read-only."""
        if not self.mark():
            # Of two processes that append at once, both go on to read the first line.
            with suppress(OSError), (self.git_folder / _MARK_FILE).open("a") as stream:
                stream.write(f"{uuid.uuid4().hex}\n")
        return self.mark()


def _first_line(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).partition("\n")[0].strip()
    except (OSError, ValueError):
        return ""
