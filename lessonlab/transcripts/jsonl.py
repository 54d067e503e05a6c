"""Reading JSON lines: a damaged line is skipped and counted."""

import json
from collections.abc import Iterator
from typing import BinaryIO, Generic, TypeVar

import msgspec

MAX_LINE_BYTES = 64_000_000
Row = TypeVar("Row")


class Lines(Generic[Row]):
    """Iterates over (line number, record)."""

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


def _mended(line: bytes) -> bytes:
    """The runtimes' parser accepts half an emoji and NaN, which msgspec refuses."""
    value = json.loads(line.decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
