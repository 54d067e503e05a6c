"""What costly texts have cost each pattern, kept so that no text is waited for twice.

Patterns and texts are stored as digests only. A file that is lost costs only time.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from lessonlab.text import count
from lessonlab.workspace.storage import cache_root, digest, make_private

Span = tuple[int, int]
Purpose = Literal["steps", "survey"]
"""A survey reads text that no runtime does, so it must not spend the time of a replay."""


class Answer(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What a pattern found in one text."""

    span: Span | None = None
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


_LINE = msgspec.json.Decoder(tuple[str, Answer])


class CostLog:
    """One pattern's answers, by the digest of the text. Processes share it through its files."""

    def __init__(self, file: Path | None = None) -> None:
        self.answers: dict[str, Answer] = {}
        self.seconds = 0.0
        self.stops = 0
        self._file = file
        self._bytes_read: dict[Path, int] = {}

    def add(self, text: str, answer: Answer) -> None:
        if text in self.answers:
            return
        self._note(text, answer)
        if self._file:
            with suppress(OSError), open(self._file, "ab", opener=_for_the_owner) as stream:
                # The first line end closes a line that a killed process left unfinished.
                stream.write(b"\n" + msgspec.json.encode((text, answer)) + b"\n")

    def catch_up(self, file: Path) -> None:
        """Takes in the whole lines that were added to a file since the last call."""
        start = self._bytes_read.get(file, 0)
        try:
            with file.open("rb") as stream:
                stream.seek(start)
                added = stream.read()
        except OSError:
            return
        size = added.rfind(b"\n") + 1
        self._bytes_read[file] = start + size
        for line in added[:size].split():
            with suppress(ValueError):
                self._note(*_LINE.decode(line))

    def _note(self, text: str, answer: Answer) -> None:
        if text not in self.answers:
            self.answers[text] = answer
            self.seconds += answer.seconds
            self.stops += answer.stopped

    def slowness(self, budget: float) -> Slowness:
        return Slowness(self.stops, self.seconds >= budget)


class Memory:
    """Every costly answer that this machine has worked out, wherever the text came from."""

    def __init__(self) -> None:
        self._logs: dict[str, CostLog] = {}

    def of(self, pattern: str) -> CostLog:
        if pattern not in self._logs:
            file = _memory_folder() / digest(pattern)
            log = CostLog(file)
            log.catch_up(file)
            self._logs[pattern] = log
        return self._logs[pattern]

    def add(self, pattern: str, text: str, answer: Answer) -> None:
        with suppress(OSError):
            make_private(_memory_folder())
        self.of(pattern).add(text, answer)


class Account:
    """The costly texts that each pattern met in this process, outside any history."""

    def __init__(self) -> None:
        self._totals: dict[str, CostLog] = {}

    def total(self, pattern: str) -> CostLog:
        return self._totals.setdefault(pattern, CostLog())

    def charge(self, pattern: str, text: str, answer: Answer) -> None:
        self.total(pattern).add(text, answer)


class ShardAccount(Account):
    """The costly texts of a whole history, as seen from one of its shards.

    A charge is kept in the shard's folder, so it goes when the text does. The total is over all
    shards, so it does not depend on the order of the work, or on which process does it.
    """

    def __init__(self, folder: Path, purpose: Purpose, checkpoint: Callable[[], None]) -> None:
        super().__init__()
        self._folder = folder
        self._purpose = purpose
        self._checkpoint = checkpoint
        self._own: dict[str, CostLog] = {}

    def total(self, pattern: str) -> CostLog:
        if pattern not in self._totals:
            self._totals[pattern] = CostLog()
            self._catch_up(pattern)
        return self._totals[pattern]

    def charge(self, pattern: str, text: str, answer: Answer) -> None:
        name = _charges_name(pattern, self._purpose)
        if pattern not in self._own:
            with suppress(OSError):
                self._mark_of(pattern).touch(mode=0o600)
            self._own[pattern] = CostLog(self._folder / name)
            self._own[pattern].catch_up(self._folder / name)
        self._own[pattern].add(text, answer)
        super().charge(pattern, text, answer)
        self._catch_up(pattern)
        self._checkpoint()

    def _mark_of(self, pattern: str) -> Path:
        """A file that says that some shard may hold charges. Most patterns have none."""
        return self._folder.parent / _charges_name(pattern, self._purpose)

    def _catch_up(self, pattern: str) -> None:
        if not self._mark_of(pattern).exists():
            return
        for file in self._folder.parent.glob(f"*/{_charges_name(pattern, self._purpose)}"):
            self._totals[pattern].catch_up(file)


def charged_patterns(scope: Path, patterns: Iterable[str], purpose: Purpose) -> dict[str, CostLog]:
    """What these patterns were charged in all the shards that the folder `scope` holds."""
    wanted = {_charges_name(pattern, purpose): pattern for pattern in patterns}
    totals: dict[str, CostLog] = {}
    if wanted:
        for file in scope.glob("*/costs-*"):
            if file.name in wanted:
                totals.setdefault(wanted[file.name], CostLog()).catch_up(file)
    return totals


def _charges_name(pattern: str, purpose: Purpose) -> str:
    return f"costs-{purpose}-{digest(pattern)}"


def _memory_folder() -> Path:
    return cache_root() / "index" / "patterns"


def _for_the_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
