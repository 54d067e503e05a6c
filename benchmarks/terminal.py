"""Runs the app in a pseudo-terminal, and times it from key to repaint."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchmarks import signs

LITERALS = ("e", "q", "git push origin", "permission denied", "the file", "zebra crossing")
WILDCARDS = ("git * main", "test* fail*", "no * found", "file*error")
CHECK_LINES = ("git commit", "", "", "make test or pytest", "", "edit: *.py")
"""What is typed in each line of a check, from `when` on."""
_BETWEEN_KEYS = 0.12
_DOWN = "\x1b[B"
_CLEAR_ENTRY = "\x15"  # Ctrl+U


class Terminal:
    """The app's screen, and the pipe on which it gives its signs."""

    def __init__(self, screen: int, pipe: int) -> None:
        self._screen = screen
        self._pipe = pipe
        self._seen = {screen: b"", pipe: b""}
        self._pressed = time.perf_counter()
        self._arrivals: dict[int, float] = {}

    def _read(self, seconds: float) -> bool:
        ready = select.select([self._screen, self._pipe], [], [], seconds)[0]
        for source in ready:
            news = os.read(source, 1 << 16)
            self._seen[source] += news
            if source == self._pipe:
                self._arrivals = dict.fromkeys(news, time.perf_counter()) | self._arrivals
        return bool(ready)

    def wait_for(self, sign: bytes, *, on_screen: bool = False) -> float:
        start = time.perf_counter()
        while sign not in self._seen[self._screen if on_screen else self._pipe]:
            if not self._read(600):
                sys.exit(f"The app never signalled {sign!r}.")
        return time.perf_counter() - start

    def since_key(self, sign: bytes) -> float:
        """Seconds from the last key until the app gave that sign, which is one byte."""
        self.wait_for(sign)
        return self._arrivals[sign[0]] - self._pressed

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def press(self, key: str, until: bytes = signs.SESSIONS) -> float:
        """Seconds until the app gives that sign."""
        self._seen = dict.fromkeys(self._seen, b"")
        self._arrivals = {}
        self._pressed = time.perf_counter()
        os.write(self._screen, key.encode())
        return self.since_key(until)


@contextmanager
def _opened(arguments: Sequence[object], *, timed: bool = False) -> Iterator[Terminal]:
    screen, child = pty.openpty()
    pipe, signals = os.pipe()
    fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
    command = [sys.executable, "-m", "benchmarks.timed_app"]
    if arguments:
        command.append(str(signals if timed else 0))
        command += map(str, arguments)
    process = subprocess.Popen(command, stdin=child, stdout=child, stderr=child, pass_fds=[signals])
    try:
        yield Terminal(screen, pipe)
    finally:
        process.kill()
        process.wait()
        for descriptor in (screen, child, pipe, signals):
            os.close(descriptor)


def time_to_paint(text: bytes, *arguments: object) -> float:
    """From the start of the process to this text on screen, the best of five."""
    times = []
    for _ in range(5):
        with _opened(arguments) as terminal:
            times.append(terminal.wait_for(text, on_screen=True))
    return min(times)


def time_to_review(*arguments: object) -> tuple[float, float]:
    """From the key that opens Review until it lists an item, and until it has all."""
    with _opened(arguments, timed=True) as terminal:
        terminal.wait_for(signs.READY)
        first = terminal.press("5", until=signs.REVIEW_ITEMS)
        return first, terminal.since_key(signs.REVIEW)


@dataclass
class Typing:
    """Seconds until the table was whole, and from each key to a repaint."""

    opening: float
    literal: list[float] = field(default_factory=list)
    wildcard: list[float] = field(default_factory=list)
    scenarios: list[float] = field(default_factory=list)
    check: list[float] = field(default_factory=list)
    drafts: list[float] = field(default_factory=list)
    between: list[float] = field(default_factory=list)


def typing(*arguments: object, between: Callable[[], float]) -> Typing:
    """`between` times other work after each draft, while the app is idle."""
    with _opened(arguments, timed=True) as terminal:
        times = Typing(opening=terminal.wait_for(signs.READY))
        terminal.rest(1)
        terminal.press("e")
        terminal.rest(1)
        for text in (*LITERALS, *WILDCARDS):
            for typed, key in enumerate(text, 1):
                seconds = terminal.press(key)
                keys = times.wildcard if "*" in text[:typed] else times.literal
                keys.append(seconds)
                times.scenarios.append(terminal.since_key(signs.SCENARIOS))
                terminal.rest(_BETWEEN_KEYS - max(seconds, times.scenarios[-1]))
            terminal.wait_for(signs.DRAFT_BEGUN)
            times.drafts.append(terminal.wait_for(signs.DRAFT))
            terminal.rest(0.3)
            terminal.press(_CLEAR_ENTRY)
            terminal.since_key(signs.SCENARIOS)  # Else the next key would take it for its own.
            terminal.rest(1)
            times.between.append(between())
        times.check = _type_check(terminal)
    return times


def _type_check(terminal: Terminal) -> list[float]:
    """Go on from the keywords to the check, and time each key that is typed there."""
    times = []
    terminal.press("\t", until=signs.CHECK)
    terminal.rest(1)
    for text in CHECK_LINES:
        for key in text:
            times.append(terminal.press(key, until=signs.CHECK))
            terminal.rest(_BETWEEN_KEYS - times[-1])
        if text:  # As after a keyword, the draft's replay is left to finish.
            terminal.wait_for(signs.DRAFT)
            terminal.rest(1)
        terminal.press(_DOWN, until=signs.CHECK)
    return times
