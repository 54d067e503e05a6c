"""Where a workspace lies in each git worktree of its repository, read from `.git` itself."""

import os
from pathlib import Path


def checkouts(root: Path) -> tuple[str, ...]:
    """The real paths of the workspace in every worktree, with `root` first.

    A worktree whose folder was deleted is listed until git prunes it.
    """
    root = _real(root)
    top = next((folder for folder in (root, *root.parents) if _git_folder(folder)), None)
    if top is None:
        return (str(root),)
    inside = root.relative_to(top)
    others = sorted(str(_real(tree / inside)) for tree in _worktrees(top))
    return tuple(dict.fromkeys([str(root), *others]))


def _worktrees(top: Path) -> list[Path]:
    """The top folders of all worktrees of the repository that is checked out at `top`."""
    common = _common_folder(top)
    if common is None:
        return []
    links = [_pointed_to(record / "gitdir") for record in _entries(common / "worktrees")]
    trees = [link.parent for link in links if link]
    if common.name == ".git":  # A bare repository has no worktree of its own.
        trees.append(common.parent)
    # Another repository may since have taken the place of a deleted worktree.
    return [tree for tree in trees if _common_folder(tree) in (common, None)]


def _git_folder(top: Path) -> Path | None:
    """`.git`, or the folder that it names when it is a file."""
    entry = top / ".git"
    if os.path.isdir(entry):
        return _real(entry)
    return _pointed_to(entry, prefix="gitdir:")


def _common_folder(top: Path) -> Path | None:
    """The git folder that all worktrees of a repository share."""
    own = _git_folder(top)
    if own is None:
        return None
    return _pointed_to(own / "commondir") or own


def _pointed_to(file: Path, prefix: str = "") -> Path | None:
    """The path that one of git's one-line files holds. It may be relative to the file."""
    if not os.path.isfile(file):
        return None
    try:
        line = os.fsdecode(file.read_bytes()).strip()
        if not line or not line.startswith(prefix):
            return None
        return _real(file.parent / line.removeprefix(prefix).strip())
    except (OSError, ValueError):
        return None


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
