"""Keeps two writers off one file, whatever workspace and state folder each of them has."""

import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lessonlab.workspace.storage import digest

PATIENCE_SECONDS = 30.0
_RETRY_SECONDS = 0.01


@contextmanager
def files_locked(paths: Iterable[str]) -> Iterator[None]:
    """Hold these files, which need not exist. Raises `Timeout` if another writer keeps one."""
    guards = {_identity(guard): guard for path in paths for guard in _guards(Path(path))}
    with ExitStack() as held:
        # Every writer takes them in one order, so no two wait for each other.
        for identity in sorted(guards):
            if not _lock_directly(guards[identity], held):
                stand_in = Path(tempfile.gettempdir(), f"lessonlab-{digest(identity)}.lock")
                held.enter_context(FileLock(stand_in, timeout=PATIENCE_SECONDS))
        yield


def has_other_names(path: str | Path) -> bool:
    """Whether this is a file with hard links."""
    return os.path.isfile(path) and os.lstat(path).st_nlink > 1


def _guards(path: Path) -> Iterator[Path]:
    """List what to lock: the folder, since a write replaces the file, and any hard-linked file."""
    yield next(filter(os.path.isdir, path.parents))
    if has_other_names(path):
        yield path


def _identity(path: Path) -> tuple[int, int]:
    info = path.stat()
    return info.st_dev, info.st_ino


if sys.platform == "win32":

    def _lock_directly(path: Path, held: ExitStack) -> bool:
        return False

else:
    import fcntl

    def _lock_directly(path: Path, held: ExitStack) -> bool:
        """Lock without a lock file. False where the file system cannot, as NFS cannot."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        descriptor = os.open(path, os.O_RDONLY)
        held.callback(os.close, descriptor)
        while time.monotonic() < deadline:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(_RETRY_SECONDS)
            except OSError:
                return False
            else:
                # A worker that was forked meanwhile would otherwise keep the lock alive.
                held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
                return True
        raise Timeout(str(path))
