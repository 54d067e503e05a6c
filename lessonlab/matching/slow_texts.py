"""Remembers the texts on which a pattern was slow, so that none is waited for twice.

Each pattern has one file in the cache, with a line for each such text and where it was met.
Patterns and texts are stored as digests only. A file that is lost costs only time.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from lessonlab.text import count
from lessonlab.workspace.storage import cache_root, digest, make_private

MatchSpan = tuple[int, int]
Purpose = Literal["steps", "scan"]
"""A scan reads text that no runtime does, so it must not spend the time of a replay."""


class PatternResult(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What a pattern found in one text, and the seconds that it took beyond its allowance."""

    span: MatchSpan | None = None
    seconds: float = 0.0
    stopped: bool = False


class Slowness(NamedTuple):
    """How a pattern fared with some texts."""

    texts: int
    """How many it was too slow on. These count as not matching, and the rest count as usual."""
    given_up: bool
    """It used up its whole budget. Its figures are unknown, and `texts` is only a lower bound."""

    def said_of(self, pattern: str) -> str:
        subject = f"The pattern `{pattern}`"
        if self.given_up:
            return f"{subject} is too slow on this history, so its figures are unknown."
        texts = count(self.texts, "text")
        return f"{subject} was too slow on {texts}, where it counts as not matching."


_LINE = msgspec.json.Decoder(tuple[str, PatternResult, Purpose, str | None])
"""A text's digest, its result, and the purpose and the folder of the shard that it was met in."""


class SlowTexts:
    """One pattern's slow texts. Processes share them through its file.

    All of them have `results`. Only those count that were met for this `purpose` in a shard that
    is still in the folder `history`, or through this object.
    """

    def __init__(self, pattern: str, history: Path | None, purpose: Purpose) -> None:
        self.results: dict[str, PatternResult] = {}
        self.seconds = 0.0
        self.stops = 0
        self._counted: set[str] = set()
        self._history = history
        self._purpose = purpose
        self._file = cache_root() / "index" / "slow-texts" / digest(pattern)
        self._lines: set[bytes] = set()
        self._bytes_read = 0
        self.read_new_lines()

    def remember(self, text: str, result: PatternResult, shard: Path | None = None) -> None:
        """Store a text's result. With a `shard`, it counts for other processes too."""
        self.results[text] = result
        line = msgspec.json.encode((text, result, self._purpose, shard and shard.name))
        if line in self._lines:
            return
        self._lines.add(line)
        with suppress(OSError):
            make_private(self._file.parent)
            with open(self._file, "ab", opener=_open_for_the_owner) as stream:
                # The first line end closes a line that a killed process left unfinished.
                stream.write(b"\n" + line + b"\n")

    def count(self, text: str, result: PatternResult) -> None:
        """Add a text to the totals, unless it is in them."""
        if text not in self._counted:
            self._counted.add(text)
            self.seconds += result.seconds
            self.stops += result.stopped

    def read_new_lines(self) -> None:
        """Take in the whole lines that were added to the file since the last call."""
        try:
            with self._file.open("rb") as stream:
                stream.seek(self._bytes_read)
                added = stream.read()
        except OSError:
            return
        size = added.rfind(b"\n") + 1
        self._bytes_read += size
        for line in added[:size].split():
            with suppress(ValueError):
                text, result, purpose, shard = _LINE.decode(line)
                self._lines.add(line)
                self.results[text] = result
                if purpose == self._purpose and self._holds(shard):
                    self.count(text, result)

    def _holds(self, shard: str | None) -> bool:
        return bool(self._history and shard and (self._history / shard).is_dir())


def _open_for_the_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
