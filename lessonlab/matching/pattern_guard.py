"""Runs users' patterns with the real `re`, in a child process that ends if one runs away."""

import atexit
import marshal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

Span = tuple[int, int]
GRACE_SECONDS = 2.0
_SECONDS_PER_CHARACTER = 2e-6
_SECONDS_PER_CALL = 2e-3


class PatternGuard:
    """A pattern earns time by the text it reads. One that overspends is stopped for good."""

    def __init__(self, grace: float = GRACE_SECONDS) -> None:
        self.runaways: set[str] = set()
        self._grace = grace
        self._credit: dict[str, float] = {}
        self._idle: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        atexit.register(self.close)

    def search(self, pattern: str, flags: int, texts: Sequence[str]) -> list[Span | None]:
        if not texts or pattern in self.runaways:
            return [None] * len(texts)
        earned = _SECONDS_PER_CALL + _SECONDS_PER_CHARACTER * sum(map(len, texts))
        allowed = self._credit.get(pattern, self._grace) + earned
        request = marshal.dumps((pattern, int(flags), list(texts), allowed))
        child, began = self._take_child(), time.monotonic()
        assert child.stdin and child.stdout
        with suppress(OSError):
            child.stdin.write(len(request).to_bytes(8) + request)
            child.stdin.flush()
            if size := int.from_bytes(child.stdout.read(8)):
                spans: list[Span | None] = marshal.loads(child.stdout.read(size))
                left = allowed - (time.monotonic() - began)
                self._credit[pattern] = min(max(left, 0.25), self._grace)
                self._idle.append(child)
                return spans
        _stop(child)
        self.runaways.add(pattern)
        return [None] * len(texts)

    def _take_child(self) -> subprocess.Popen[bytes]:
        with self._lock:
            while self._idle:
                if (child := self._idle.pop()).poll() is None:
                    return child
                _stop(child)
        script = Path(__file__).with_name("pattern_child.py")
        return subprocess.Popen(
            [sys.executable, "-I", "-S", str(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def close(self) -> None:
        while self._idle:
            _stop(self._idle.pop())


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


guard = PatternGuard()
