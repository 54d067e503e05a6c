"""Transcripts that were compressed with Zstandard, as Codex does to old rollouts."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from lessonlab.transcripts.damage import Damage

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_SUFFIX = ".zst"
_USUAL_RATIO = 6


class DamagedTranscript(OSError):
    """A transcript of which nothing can be used. `strerror` says why to the user."""

    def __init__(self, damage: Damage, path: Path) -> None:
        super().__init__(errno.EIO, damage.value, str(path))


def is_compressed(name: str) -> bool:
    return name.lower().endswith(_SUFFIX)


def plain_name(name: str) -> str:
    """The name that a file had before it was compressed."""
    return name[: -len(_SUFFIX)] if is_compressed(name) else name


def plain_size(name: str, size: int) -> int:
    """A guess at the bytes to be read, for dividing work."""
    return size * _USUAL_RATIO if is_compressed(name) else size


@contextmanager
def decompressed(stream: BinaryIO, path: Path) -> Iterator[BinaryIO]:
    """The stream itself, unless the file's name says that it is compressed."""
    if not is_compressed(path.name):
        yield stream
        return
    try:
        with zstd.open(stream) as plain:
            yield cast(BinaryIO, plain)
    except (zstd.ZstdError, EOFError):
        raise DamagedTranscript(Damage.COMPRESSION, path) from None
