"""Keeps the shards on disk in step with the transcripts."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from lessonlab.lessons.files import stamp
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.discovery import Stamps
from lessonlab.replay.shard import (
    INDEX_FILE,
    STAMPS_FILE,
    IndexOptions,
    Shard,
    build_shard,
    read_shard,
)
from lessonlab.replay.workers import Progress, Workers
from lessonlab.transcripts.damage import plain_size
from lessonlab.workspace.storage import cache_root, digest, make_private

SHARD_BYTES = 64_000_000
"""A changed transcript costs one shard: about a fifth of a second."""
ADVICE_PREFIX = "advice-"
"""Starts the names of the files beside the shards that quote their transcripts."""
_SHARD_FILES = 2000
_PARALLEL_BYTES = 100_000_000
_SMALL_SHARDS_KEPT = 4


def index_root() -> Path:
    return cache_root() / "index"


def scope_name(roots: list[Path], index_options: IndexOptions) -> str:
    """The name of the folder that holds all shards of one history."""
    return digest(sorted(roots), index_options)


@cache
def _scratch_root() -> Path:
    folder = tempfile.mkdtemp(prefix="lessonlab-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _writable_scope(name: str) -> Path:
    with suppress(OSError):
        scope = make_private(index_root() / name)
        if os.access(scope, os.W_OK):
            return scope
    return make_private(_scratch_root() / name)


def open_shards(
    files: Stamps,
    roots: list[Path],
    index_options: IndexOptions,
    workers: Workers,
    progress: Progress,
    already_open: Mapping[Path, Shard],
) -> dict[Path, Shard]:
    """Open shards that cover exactly these files, reading again only batches with a changed one."""
    if not files and not index_root().exists():
        return {}
    scope = _writable_scope(scope_name(roots, index_options))
    with _locked(scope, progress):
        _forget_outdated(scope)
        shards, missing = _still_valid(scope, files, already_open)
        tasks = [(scope / digest(batch), batch, index_options) for batch in _batches(missing)]
        heavy = len(tasks) > 1 and bytes_in(missing) > _PARALLEL_BYTES
        workers.run(build_shard, tasks, partial(progress, "Reading transcripts"), heavy=heavy)
        for folder, batch, _ in tasks:
            shards[folder] = _open_built(folder, batch, index_options)
    return dict(sorted(shards.items()))


@contextmanager
def _locked(scope: Path, progress: Progress) -> Iterator[None]:
    """Hold a history's lock. It only spares repeated work, so a disk without locks will do."""
    from filelock import FileLock, Timeout  # It imports asyncio, which most commands never need.

    lock = FileLock(scope / "lock", mode=0o600)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            progress("Waiting for another lessonlab", 0, 1)
        except (OSError, NotImplementedError):
            break
    try:
        yield
    finally:
        lock.release()


def _open_built(folder: Path, files: Stamps, index_options: IndexOptions) -> Shard:
    try:
        shard: Shard = unseal(folder / INDEX_FILE, verify=False)
    except Damaged:  # The disk is full, or another process cleared the cache.
        return read_shard(files, index_options)
    return shard


def _still_valid(
    scope: Path, files: Stamps, already_open: Mapping[Path, Shard]
) -> tuple[dict[Path, Shard], Stamps]:
    """The shards that can stay, and the files that they do not cover. It removes the others."""
    shards: dict[Path, Shard] = {}
    missing = dict(files)
    small: dict[Path, Stamps] = {}
    for folder in sorted(filter(Path.is_dir, scope.glob("*"))):
        try:
            stamps: Stamps = unseal(folder / STAMPS_FILE)
            if not stamps.items() <= missing.items():
                raise Damaged(folder)
            if folder in already_open and (folder / INDEX_FILE).exists():
                shards[folder] = already_open[folder]
            else:
                shards[folder] = unseal(folder / INDEX_FILE)
        except Damaged:
            _remove_shard(folder)
            continue
        for path in stamps:
            del missing[path]
        if bytes_in(stamps) < SHARD_BYTES // 8 and len(stamps) < _SHARD_FILES // 8:
            small[folder] = stamps
    if missing and len(small) > _SMALL_SHARDS_KEPT:
        for folder, stamps in small.items():
            del shards[folder]
            _remove_shard(folder)
            missing |= stamps
    return shards, missing


def _remove_shard(folder: Path) -> None:
    for file in folder.parent.glob(f"{ADVICE_PREFIX}*"):
        with suppress(OSError):
            file.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def bytes_in(files: Stamps) -> int:
    return sum(plain_size(path, size) for path, (size, _) in files.items())


def _batches(files: Stamps) -> Iterator[Stamps]:
    """Group transcripts into shards, oldest first, so that those still being written share one."""
    batch: Stamps = {}
    filled = 0
    for _, path, stored in sorted((time, path, size) for path, (size, time) in files.items()):
        size = plain_size(path, stored)
        if batch and (filled + size > SHARD_BYTES or len(batch) == _SHARD_FILES):
            yield batch
            batch = {}
            filled = 0
        batch[path] = files[path]
        filled += size
    if batch:
        yield batch


def _forget_outdated(current: Path) -> None:
    """Remove deleted or rewritten text from the caches that were made with other options."""
    stamp_of = cache(stamp)
    for folder in current.parent.glob("*/*"):
        if folder.parent != current and folder.is_dir():
            with suppress(Damaged):
                stamps: Stamps = unseal(folder / STAMPS_FILE)
                if all(stamp_of(path) == seen for path, seen in stamps.items()):
                    continue
            _remove_shard(folder)


def cache_size() -> int:
    sizes = 0
    for path in index_root().rglob("*"):
        with suppress(OSError):
            if path.is_file():
                sizes += path.stat().st_size
    return sizes


def clear_cache() -> None:
    shutil.rmtree(index_root(), ignore_errors=True)
