"""lessonlab's own cache and state folders, which only their owner can read."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import msgspec
import platformdirs

from lessonlab.workspace.git import Checkout

_CLAIM_FILE = "workspace.json"


class _Claim(msgspec.Struct, frozen=True):
    """Which git workspace a state folder belongs to."""

    mark: str
    subfolder: str
    """The workspace's place in its checkout."""
    inode: int
    """Of the workspace's folder, by which it is known after a rename within the checkout."""
    root: str
    """Where it was last seen."""
    first_root: str
    format: int = 1

    def has_left(self) -> bool:
        checkout = Checkout.around(Path(self.root))
        return not os.path.isdir(self.root) or checkout is None or checkout.mark() != self.mark


def digest(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=10).hexdigest()


def cache_root() -> Path:
    return Path(os.environ.get("LESSONLAB_CACHE_DIR") or platformdirs.user_cache_dir("lessonlab"))


def state_folder(workspace: Path) -> Path:
    """Where a workspace's state is, or will be. Nothing is written.

    A folder is named after the path at which its workspace first wrote. Once a git workspace has
    claimed it, it follows that workspace, and whatever comes to the old path gets another.
    """
    root = os.environ.get("LESSONLAB_STATE_DIR") or platformdirs.user_state_dir("lessonlab")
    claims = _claims(Path(root))
    if claimed := _claimed_by(workspace, claims):
        return claimed
    folder = Path(root) / digest(str(workspace))
    while folder in claims:
        folder = folder.with_name(digest(folder.name))
    return folder


def claim_state(workspace: Path) -> None:
    """Tie a git workspace's state to its checkout. Call this before storing any."""
    checkout = Checkout.around(workspace)
    if checkout is None or not checkout.make_mark():
        return
    folder = state_folder(workspace)
    claim = _Claim(
        mark=checkout.mark(),
        subfolder=str(workspace.relative_to(checkout.top)),
        inode=workspace.stat().st_ino,
        root=str(workspace),
        first_root=str(first_root(folder) or workspace),
    )
    if claim != _claim_on(folder):
        stored = json.dumps(msgspec.to_builtins(claim))
        write_private(folder / _CLAIM_FILE, [stored.encode()], durable=True)


def first_root(state: Path) -> Path | None:
    """Where the workspace was when it claimed this state folder."""
    claim = _claim_on(state)
    return Path(claim.first_root) if claim else None


def _claim_on(folder: Path) -> _Claim | None:
    try:
        return msgspec.convert(json.loads((folder / _CLAIM_FILE).read_bytes()), _Claim)
    except (OSError, ValueError):
        return None


def _claims(root: Path) -> dict[Path, _Claim]:
    try:
        folders = sorted(root.iterdir())
    except OSError:
        return {}
    return {folder: claim for folder in folders if (claim := _claim_on(folder))}


def _claimed_by(workspace: Path, claims: dict[Path, _Claim]) -> Path | None:
    checkout = Checkout.around(workspace)
    if checkout is None:
        return None
    mark = checkout.mark()
    related = {folder: claim for folder, claim in claims.items() if claim.mark == mark}
    for folder, claim in related.items():
        if claim.root == str(workspace):
            return folder
    subfolder = str(workspace.relative_to(checkout.top))
    for folder, claim in related.items():
        is_same = claim.subfolder == subfolder or claim.inode == workspace.stat().st_ino
        # While the claimant is still in its place, this one is a copy of it.
        if is_same and claim.has_left():
            return folder
    return None


def make_private(folder: Path) -> Path:
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(path: Path, chunks: Iterable[bytes], *, durable: bool = False) -> None:
    """Replace a file in one step, so that a reader never sees half of it."""
    handle, staged = tempfile.mkstemp(dir=make_private(path.parent), suffix=".part")
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.writelines(chunks)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(staged, path)
    finally:
        Path(staged).unlink(missing_ok=True)
