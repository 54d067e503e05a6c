"""Runs users' patterns with the real `re`, in a child process that ends if a text is too slow."""

import atexit
import marshal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import stringzilla

from lessonlab.errors import LabError
from lessonlab.matching import pattern_child
from lessonlab.matching.folding import encode
from lessonlab.matching.slow_texts import MatchSpan, PatternResult, Purpose, Slowness, SlowTexts

GRACE_SECONDS = 0.5
BUDGET_SECONDS = 12.0
_SECONDS_PER_CHARACTER = 2e-6
_SECONDS_PER_TEXT = 2e-3
_NO_MATCH = PatternResult()
Child = subprocess.Popen[bytes]


@dataclass
class _Scope:
    """Where the texts being searched come from. Each history has its own budget."""

    shard: Path | None = None
    purpose: Purpose = "steps"
    checkpoint: Callable[[], None] = lambda: None
    by_pattern: dict[str, SlowTexts] = field(default_factory=dict)


_shard_scope: ContextVar[_Scope | None] = ContextVar("shard_scope", default=None)


class PatternGuard:
    """Keeps a pattern's time within bounds.

    Each text earns time by its length, and is *costly* if it takes more. A text that takes `grace`
    seconds more is stopped, and counts as not matching. When the costly texts add up to `budget`
    seconds, the pattern is given up. With no budget, that is at the first stop.
    """

    def __init__(self, grace: float = GRACE_SECONDS, budget: float | None = None) -> None:
        self.runaways: set[str] = set()
        """The patterns that were stopped on some text, or given up."""
        self._grace = grace
        self._budget = budget or grace
        self._outside_history = _Scope()
        self._idle: list[Child] = []
        self._lock = threading.Lock()
        atexit.register(self.close)

    def search(self, pattern: str, flags: int, texts: Sequence[str]) -> list[MatchSpan | None]:
        """Return where a pattern first matches in each text."""
        return [answer.span for answer in self.answers(pattern, flags, texts)]

    def answers(
        self, pattern: str, flags: int, texts: Sequence[str], *, charge_stops: bool = True
    ) -> list[PatternResult]:
        """Return a pattern's result for each text.

        A caller that goes on to find the slow part of a text passes `charge_stops=False`.
        """
        answers = [_NO_MATCH] * len(texts)
        if not texts or self.slowness(pattern).given_up:
            return answers
        with closing(self._answer_each(pattern, flags, texts)) as each:
            for number, answer in each:
                answers[number] = answer
                if not answer.seconds:
                    continue
                name = self._name(flags, texts[number])
                if answer.stopped and not charge_stops:
                    self._slow_texts(pattern).remember(name, answer)
                    continue
                self._charge(pattern, name, answer)
                if self.slowness(pattern).given_up:
                    return [_NO_MATCH] * len(texts)
        return answers

    def has_stopped(self, pattern: str) -> bool:
        """Whether any text, here or elsewhere, is known to be too slow for a pattern."""
        return any(result.stopped for result in self._slow_texts(pattern).results.values())

    def leaves_out(self, pattern: str, flags: int, text: str) -> bool:
        """Whether a text is known to be too slow. It is charged for as if it had been tried."""
        name = self._name(flags, text)
        answer = self._slow_texts(pattern).results.get(name, _NO_MATCH)
        if answer.stopped:
            self._charge(pattern, name, answer)
        return answer.stopped

    def slowness(self, pattern: str) -> Slowness:
        """Return how slow a pattern was in the history being charged, or else outside any."""
        return self._slowness_of(self._slow_texts(pattern))

    def slow_in(
        self, history: Path, patterns: Iterable[str], purpose: Purpose = "steps"
    ) -> dict[str, Slowness]:
        """Return the patterns that were too slow in the history that is cached in this folder."""
        slow = {}
        for pattern in patterns:
            slowness = self._slowness_of(SlowTexts(pattern, history, purpose))
            if slowness.texts or slowness.given_up:
                slow[pattern] = slowness
        return slow

    @contextmanager
    def charging(
        self, shard: Path, purpose: Purpose = "steps", checkpoint: Callable[[], None] = lambda: None
    ) -> Iterator[None]:
        """Charge this thread's searches to the history that a shard's folder belongs to.

        `checkpoint` is called after each costly text, and may raise to end the search.
        """
        token = _shard_scope.set(_Scope(shard, purpose, checkpoint))
        try:
            yield
        finally:
            _shard_scope.reset(token)

    def close(self) -> None:
        while self._idle:
            _stop(self._idle.pop())

    def forget_children(self) -> None:
        """Call this in a fork, which must not talk to its parent's children."""
        self._idle = []

    @property
    def _scope(self) -> _Scope:
        return _shard_scope.get() or self._outside_history

    def _slow_texts(self, pattern: str) -> SlowTexts:
        scope = self._scope
        if pattern not in scope.by_pattern:
            history = scope.shard and scope.shard.parent
            scope.by_pattern[pattern] = SlowTexts(pattern, history, scope.purpose)
        return scope.by_pattern[pattern]

    def _slowness_of(self, slow: SlowTexts) -> Slowness:
        return Slowness(slow.stops, given_up=slow.seconds >= self._budget)

    def _name(self, flags: int, text: str) -> str:
        """Return a text's key. It holds the grace, since a stop under another says nothing."""
        return f"{self._grace}:{int(flags)}:{stringzilla.hash(encode(text)):x}"

    def _charge(self, pattern: str, name: str, answer: PatternResult) -> None:
        slow = self._slow_texts(pattern)
        slow.remember(name, answer, self._scope.shard)
        slow.count(name, answer)
        slow.read_new_lines()
        self._scope.checkpoint()
        if answer.stopped or self.slowness(pattern).given_up:
            self.runaways.add(pattern)

    def _answer_each(
        self, pattern: str, flags: int, texts: Sequence[str]
    ) -> Generator[tuple[int, PatternResult], None, None]:
        """Yield each text's number and result, in any order. Only a costly one has seconds."""
        self._slow_texts(pattern).read_new_lines()
        known = self._slow_texts(pattern).results
        waiting = list(range(len(texts)))
        while waiting:
            unknown = []
            for number in waiting:
                if known and (answer := known.get(self._name(flags, texts[number]))):
                    yield number, answer
                else:
                    unknown.append(number)
            answered = 0
            with closing(self._run(pattern, flags, [texts[n] for n in unknown])) as answers:
                for answer in answers:
                    number = unknown[answered]
                    answered += 1
                    yield number, answer
            waiting = unknown[answered:]

    def _run(
        self, pattern: str, flags: int, texts: list[str]
    ) -> Generator[PatternResult, None, None]:
        """Yield a child's results in order, up to and including the first text that is stopped."""
        if not texts:
            return
        earned = [_SECONDS_PER_TEXT + _SECONDS_PER_CHARACTER * len(text) for text in texts]
        limits = [seconds + self._grace for seconds in earned]
        child = self._take_child()
        is_idle = False
        try:
            _send(child, marshal.dumps((pattern, int(flags), texts, limits)))
            for allowance in earned:
                answer = self._receive(child, allowance)
                yield answer
                if answer.stopped:
                    return
            is_idle = True
        finally:
            if is_idle:
                self._idle.append(child)
            else:
                _stop(child)

    def _receive(self, child: Child, allowance: float) -> PatternResult:
        assert child.stdout
        reply = child.stdout.read(pattern_child.REPLY.size)
        if not reply:
            if child.wait() != pattern_child.OUT_OF_TIME:
                raise LabError("The process that runs patterns was killed. Run this again.")
            return PatternResult(seconds=self._grace, stopped=True)
        start, end, seconds = pattern_child.REPLY.unpack(reply)
        span = (start, end) if start >= 0 else None
        return PatternResult(span, max(seconds - allowance, 0.0))

    def _take_child(self) -> Child:
        with self._lock:
            while self._idle:
                child = self._idle.pop()
                if child.poll() is None:
                    return child
                _stop(child)
        return subprocess.Popen(
            [sys.executable, "-I", "-S", pattern_child.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )


def _send(child: Child, request: bytes) -> None:
    assert child.stdin
    with suppress(OSError):  # A child that has died shows by its missing reply.
        child.stdin.write(len(request).to_bytes(pattern_child.SIZE_BYTES) + request)
        child.stdin.flush()


def _stop(child: Child) -> None:
    with suppress(OSError), child:
        child.kill()


guard = PatternGuard(budget=BUDGET_SECONDS)
