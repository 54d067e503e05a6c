"""lessonlab's own cache and state folders, which only their owner can read."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import platformdirs


def digest(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=10).hexdigest()


def cache_root() -> Path:
    return Path(os.environ.get("LESSONLAB_CACHE_DIR") or platformdirs.user_cache_dir("lessonlab"))


def state_folder(workspace: Path) -> Path:
    root = os.environ.get("LESSONLAB_STATE_DIR") or platformdirs.user_state_dir("lessonlab")
    return Path(root) / digest(str(workspace))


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
