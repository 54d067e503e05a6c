"""Cache files that are either whole or ignored. Their arrays are mapped, not read."""

import mmap
import pickle
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import stringzilla

from lessonlab import __version__
from lessonlab.workspace.storage import digest, write_private

FORMAT = digest(20, __version__, sys.version_info[:2], stringzilla.__version__).encode()
"""Cache files hold stringzilla's hashes."""
_TRAILER = struct.Struct(f"<QQ{len(FORMAT)}s")
_ALIGN = 64
_MAPPED_FROM = 1 << 16


class Damaged(Exception):
    """The file is missing, cut short, corrupt or from another version."""


def seal(path: Path, value: object) -> None:
    """Writes the value's arrays, then the rest of it, then a trailer that vouches for both."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    chunks: list[Any] = []
    spans = []
    size = 0
    for buffer in buffers:
        view = buffer.raw()
        padding = bytes(-len(view) % _ALIGN)
        spans.append((size, size + len(view)))
        chunks += [view, padding]
        size += len(view) + len(padding)
    chunks.append(pickle.dumps((spans, pickled)))
    write_private(path, [*chunks, _TRAILER.pack(size, _checksum(chunks), FORMAT)])


def unseal(path: Path, *, verify: bool = True) -> Any:
    """Pickle is safe here: only this user can write to the cache."""
    try:
        with path.open("rb") as stream:
            end = stream.seek(-_TRAILER.size, 2)
            size, expected, version = _TRAILER.unpack(stream.read())
            if version != FORMAT or (verify and _checksum(_blocks(stream, end)) != expected):
                raise Damaged(path)
            whole: mmap.mmap | bytes
            if end > _MAPPED_FROM and size > 0:
                whole = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            else:
                stream.seek(0)
                whole = stream.read()
        content = memoryview(whole)
        spans, pickled = pickle.loads(content[size:end])
        return pickle.loads(pickled, buffers=[content[start:stop] for start, stop in spans])
    except Exception as error:
        raise Damaged(path) from error


def _checksum(chunks: Iterable[bytes]) -> int:
    hasher = stringzilla.Hasher()
    for chunk in chunks:
        hasher.update(chunk)
    return int(hasher.digest())


def _blocks(stream: BinaryIO, end: int) -> Iterator[bytes]:
    """Read a file up to `end` in blocks, which keeps its pages out of this process's memory."""
    stream.seek(0)
    while block := stream.read(min(1 << 18, end - stream.tell())):
        yield block
