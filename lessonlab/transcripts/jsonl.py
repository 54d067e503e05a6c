"""Reading JSON lines: a damaged line is skipped and counted."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO, Generic, TypeVar

import msgspec

MAX_LINE_BYTES = 64_000_000
Row = TypeVar("Row")


class Lines(Generic[Row]):
    """Iterates over (line number, record). A reader adds to `damaged` those that it cannot use."""

    def __init__(self, stream: BinaryIO, decoder: msgspec.json.Decoder[Row]) -> None:
        self._stream = stream
        self._decoder = decoder
        self.damaged = 0

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        read = self._stream.readline
        decode = self._decoder.decode
        number = 0
        while line := read(MAX_LINE_BYTES):
            number += 1
            if len(line) == MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = read(MAX_LINE_BYTES)
                self.damaged += 1
                continue
            try:
                row = decode(line)
            except (ValueError, RecursionError):
                try:
                    row = decode(_mended(line))
                except (ValueError, RecursionError):
                    if line.strip():
                        self.damaged += 1
                    continue
            yield number, row


@lru_cache(maxsize=256)
def is_misspelt(kind: str, known: tuple[str, ...]) -> bool:
    """Whether a record's type is a known one but for letter case, spaces or signs.

    Clients keep adding types, so one that is merely unknown is no sign of damage.
    """
    letters = re.sub(r"\W", "", unicodedata.normalize("NFKC", kind))
    return kind not in known and letters.lower() in known


def decode_json(text: str) -> object:
    """Decode JSON that a record holds as a string. Any other text gives None."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        try:
            return msgspec.json.decode(_mended(text.encode()))
        except (ValueError, RecursionError):
            return None


def _mended(line: bytes) -> bytes:
    """The runtimes' parser accepts half an emoji and NaN, which msgspec refuses."""
    value = json.loads(line.decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
