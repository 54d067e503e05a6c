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
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

LITERALS = ("e", "q", "git push origin", "permission denied", "the file", "zebra crossing")
WILDCARDS = ("git * main", "test* fail*", "no * found", "file*error")
_BETWEEN_KEYS = 0.12
_SETTLED = 0.5
"""The app waits this long after a keystroke before it replays the draft."""


class Terminal:
    def __init__(self, screen: int, pipe: int) -> None:
        self._screen = screen
        self._pipe = pipe
        self._seen = {screen: b"", pipe: b""}

    def _read(self, seconds: float) -> bool:
        ready = select.select([self._screen, self._pipe], [], [], seconds)[0]
        for source in ready:
            self._seen[source] += os.read(source, 1 << 16)
        return bool(ready)

    def wait_for(self, sign: bytes, *, on_screen: bool = False) -> float:
        start = time.perf_counter()
        while sign not in self._seen[self._screen if on_screen else self._pipe]:
            if not self._read(600):
                sys.exit(f"The app never signalled {sign!r}.")
        return time.perf_counter() - start

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def press(self, key: str) -> float:
        """Seconds until the session diff is repainted."""
        self._seen = dict.fromkeys(self._seen, b"")
        start = time.perf_counter()
        os.write(self._screen, key.encode())
        self.wait_for(b"k")
        return time.perf_counter() - start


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


def time_until(sign: bytes, *arguments: object) -> float:
    """From the start of the process to this text on screen, the best of five."""
    times = []
    for _ in range(5):
        with _opened(arguments) as terminal:
            times.append(terminal.wait_for(sign, on_screen=True))
    return min(times)


def typing(*arguments: object) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {"literal": [], "wildcard": [], "scenarios": [], "draft": []}
    with _opened(arguments, timed=True) as terminal:
        terminal.wait_for(b"r")
        terminal.rest(1)
        terminal.press("e")
        terminal.rest(1)
        for text in (*LITERALS, *WILDCARDS):
            for typed, key in enumerate(text, 1):
                seconds = terminal.press(key)
                times["wildcard" if "*" in text[:typed] else "literal"].append(seconds)
                times["scenarios"].append(seconds + terminal.wait_for(b"s"))
                terminal.rest(_BETWEEN_KEYS - times["scenarios"][-1])
            waited = max(_BETWEEN_KEYS, times["scenarios"][-1]) + terminal.wait_for(b"d")
            times["draft"].append(waited - _SETTLED)
            terminal.rest(0.3)
            terminal.press("\x15")  # Ctrl+U clears the entry.
    return times
