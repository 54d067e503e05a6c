"""Counting what was read from each kind of log, so that nothing is lost in silence."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from lessonlab.transcripts.jsonl import Lines

Row = dict[str, Any]
_DECODER = msgspec.json.Decoder(Row)


@dataclass
class Input:
    """One kind of log: how many rows were read, and why some were left out."""

    source: str
    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    places: list[str] = field(default_factory=list)

    @property
    def joined(self) -> int:
        return self.read - sum(self.left_out.values())

    def rows(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Row]]:
        """Callers count the rows, since one may hold several lessons. This counts the damage."""
        for path in paths:
            if str(path.parent) not in self.places:
                self.places.append(str(path.parent))
            try:
                with path.open("rb") as stream:
                    lines = Lines(stream, _DECODER)
                    yield from ((path, row) for _, row in lines)
                self.skip("damaged line", lines.damaged)
            except OSError:
                self.skip("unreadable file")

    def skip(self, reason: str, number: int = 1) -> None:
        """Count rows as read, and as left out."""
        self.read += number
        self.leave_out(reason, number)

    def leave_out(self, reason: str, number: int = 1) -> None:
        if number:
            self.left_out[reason] += number


def text_of(row: Row, key: str) -> str:
    value = row.get(key)
    return value.strip() if isinstance(value, str) else ""


def number_of(value: object) -> float | None:
    if isinstance(value, str):  # A shell script that writes JSON tends to quote its numbers.
        with suppress(ValueError):
            value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:
        return float(value)
    return None


def mappings(value: object) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
