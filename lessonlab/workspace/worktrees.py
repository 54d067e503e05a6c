"""Where a workspace lies in each git worktree of its repository, read from `.git` itself."""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from lessonlab.workspace.git import Checkout
from lessonlab.workspace.storage import cache_root, digest, write_private


def checkouts(root: Path) -> tuple[str, ...]:
    """The real paths of the workspace in every worktree, with `root` first.

    Sessions outlive worktrees, so a removed one is listed if git or an earlier call knows of it.
    """
    root = _real(root)
    for top in (root, *root.parents):
        if common := _common_folder(top):
            return _checkouts(root, top, common, _last_change(common / "worktrees"))
    return (str(root),)


@lru_cache(maxsize=16)
def _checkouts(root: Path, top: Path, common: Path, last_change: int) -> tuple[str, ...]:
    """List the checkouts, cached since each transcript asks. `last_change` renews the cache."""
    inside = root.relative_to(top)
    others = sorted(str(_real(tree / inside)) for tree in _worktrees(common))
    return tuple(dict.fromkeys([str(root), *others]))


def _worktrees(common: Path) -> list[Path]:
    """The top folders of all worktrees of a repository."""
    links = [_pointed_to(record / "gitdir") for record in _entries(common / "worktrees")]
    registered = {link.parent for link in links if link}
    # Something else may since have taken the place of a removed worktree.
    trees = [
        tree
        for tree in _with_those_seen_before(common, registered)
        if _common_folder(tree) == common or not os.path.exists(tree)
    ]
    if common.name == ".git":  # A bare repository has no worktree of its own.
        trees.append(common.parent)
    return trees


def _with_those_seen_before(common: Path, registered: set[Path]) -> set[Path]:
    file = cache_root() / "worktrees" / digest(str(common))
    seen: set[Path] = set()
    with suppress(OSError, ValueError):
        seen = set(map(Path, msgspec.json.decode(file.read_bytes(), type=list[str])))
    every = seen | registered
    if every != seen:
        with suppress(OSError):
            write_private(file, [json.dumps(sorted(map(str, every))).encode()])
    return every


def _last_change(folder: Path) -> int:
    try:
        return folder.stat().st_mtime_ns
    except OSError:
        return 0


def _common_folder(top: Path) -> Path | None:
    """The git folder that all worktrees of a repository share."""
    checkout = Checkout.at(top)
    if checkout is None:
        return None
    own = _real(checkout.git_folder)
    return _pointed_to(own / "commondir") or own


def _pointed_to(file: Path) -> Path | None:
    """The path that one of git's one-line files holds. It may be relative to the file."""
    if not os.path.isfile(file):
        return None
    try:
        line = os.fsdecode(file.read_bytes()).strip()
        return _real(file.parent / line) if line else None
    except (OSError, ValueError):
        return None


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
