"""Counting what was read from each kind of log, so that nothing is lost in silence."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from lessonlab.text import count, epoch, is_time
from lessonlab.transcripts.damage import Damage, wrong_form
from lessonlab.transcripts.jsonl import Lines

LogRow = dict[str, Any]
_DECODER = msgspec.json.Decoder(LogRow)
_DAMAGED_LINE = "damaged line"
_UNREADABLE_FILE = "unreadable file"
UNREADABLE_TEXT = "unreadable, or not UTF-8"
UNREADABLE_LOG = "damaged, or in a newer format"
_COUNTED_NOUNS = (_DAMAGED_LINE, _UNREADABLE_FILE)
_FAULTS_OF_A_FILE = (*Damage, UNREADABLE_TEXT, UNREADABLE_LOG)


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

    @property
    def omissions(self) -> list[str]:
        """Describe each reason for leaving something out, with its count, commonest first."""
        return [_in_words(reason, number) for reason, number in self.left_out.most_common()]

    @property
    def faults(self) -> list[str]:
        """The omissions that come from a broken file, which its owner can mend."""
        reasons = filter(self.left_out.get, (*_COUNTED_NOUNS, *_FAULTS_OF_A_FILE))
        return [_in_words(reason, self.left_out[reason]) for reason in reasons]

    def rows(self, paths: Iterable[Path]) -> Iterator[tuple[Path, LogRow]]:
        """Yield the files' rows, and count the damage. Callers count the rest."""
        for path in paths:
            if str(path.parent) not in self.places:
                self.places.append(str(path.parent))
            try:
                with path.open("rb") as stream:
                    yield from ((path, row) for row in self._rows_of(stream))
            except OSError:
                self.skip(_UNREADABLE_FILE)

    def _rows_of(self, stream: BinaryIO) -> Iterator[LogRow]:
        lines = Lines(stream, _DECODER)
        sound = 0
        for _, row in lines:
            sound += 1
            yield row
        if lines.damaged > sound and (damage := wrong_form(stream)):
            self.skip(damage.value)
        else:
            self.skip(_DAMAGED_LINE, lines.damaged)

    def skip(self, reason: str, number: int = 1) -> None:
        """Count rows as read, and as left out."""
        self.read += number
        self.leave_out(reason, number)

    def leave_out(self, reason: str, number: int = 1) -> None:
        if number > 0:
            self.left_out[reason] += number


def _in_words(reason: str, number: int) -> str:
    if reason in _COUNTED_NOUNS:
        return count(number, reason)
    if reason in _FAULTS_OF_A_FILE:
        return f"{count(number, 'file')} ({reason})"
    return f"{number:,} {reason}"


def text_of(row: LogRow, key: str) -> str:
    value = row.get(key)
    return value.strip() if isinstance(value, str) else ""


def number_of(value: object) -> float | None:
    if isinstance(value, str):  # A shell script that writes JSON tends to quote its numbers.
        with suppress(ValueError):
            value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:
        return float(value)
    return None


def time_of(value: object) -> float:
    """Seconds for an ISO time, or for seconds or milliseconds since 1970; NaN if unknown."""
    number = number_of(value)
    if number is None:
        return epoch(value) if isinstance(value, str) else math.nan
    return epoch(number if is_time(number) else number / 1000)


def mappings(value: object) -> list[LogRow]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
