"""Opens compressed transcripts, and says why a whole transcript or log cannot be read."""

import codecs
import errno
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO, cast

_OPENING_BYTES = 1_000_000
_ARRAY = re.compile(rb"\s*+\[\s*+\{")
_OPEN_OBJECT = re.compile(rb"\s*+\{\r?\n")
_LONE_RETURN = re.compile(rb"\}\r+\{")
if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_SUFFIX = ".zst"
_USUAL_RATIO = 6


class Damage(StrEnum):
    """The values are public, in JSON."""

    COMPRESSION = "damaged Zstandard data"
    NO_REPLY = "damaged lines, and no readable reply"
    TIMES = "times that are not in ISO 8601 form"
    ENCODING = "saved as UTF-16, not as UTF-8"
    ARRAY = "saved as one JSON array, not as a record on each line"
    INDENTED = "saved as indented JSON, not as a record on each line"
    LINE_ENDS = "saved with lines that end in CR, not in LF"


def wrong_form(stream: BinaryIO) -> Damage | None:
    """Tell from its start what a file that is not JSON lines was saved as."""
    stream.seek(0)
    opening = stream.read(_OPENING_BYTES).removeprefix(codecs.BOM_UTF8)
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return Damage.ENCODING
    if _ARRAY.match(opening):
        return Damage.ARRAY
    if _OPEN_OBJECT.match(opening):
        return Damage.INDENTED
    if _LONE_RETURN.search(opening):
        return Damage.LINE_ENDS
    return None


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
