"""Runs users' patterns with the real `re`, in a child process that ends if a text is too slow."""

import atexit
import marshal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import stringzilla

from lessonlab.errors import LabError
from lessonlab.matching import pattern_child
from lessonlab.matching.folding import encode
from lessonlab.matching.pattern_costs import (
    Account,
    Answer,
    Memory,
    Purpose,
    ShardAccount,
    Slowness,
    charged_patterns,
)
from lessonlab.matching.pattern_costs import Span as Span

GRACE_SECONDS = 0.5
BUDGET_SECONDS = 12.0
_SECONDS_PER_CHARACTER = 2e-6
_SECONDS_PER_TEXT = 2e-3
_NO_MATCH = Answer()
_shard_account: ContextVar[Account | None] = ContextVar("shard_account", default=None)
Child = subprocess.Popen[bytes]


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
        self._memory = Memory()
        self._own_account = Account()
        self._idle: list[Child] = []
        self._lock = threading.Lock()
        atexit.register(self.close)

    def search(self, pattern: str, flags: int, texts: Sequence[str]) -> list[Span | None]:
        return [answer.span for answer in self.answers(pattern, flags, texts)]

    def answers(
        self, pattern: str, flags: int, texts: Sequence[str], *, charge_stops: bool = True
    ) -> list[Answer]:
        """A caller that goes on to find the slow part of a text passes `charge_stops=False`."""
        answers = [_NO_MATCH] * len(texts)
        if not texts or self.slowness(pattern).given_up:
            return answers
        with closing(self._answer_each(pattern, flags, texts)) as each:
            for number, answer in each:
                answers[number] = answer
                if answer.seconds and (charge_stops or not answer.stopped):
                    self._charge(pattern, self._name(flags, texts[number]), answer)
                    if self.slowness(pattern).given_up:
                        return [_NO_MATCH] * len(texts)
        return answers

    def has_stopped(self, pattern: str) -> bool:
        """Whether any text, here or elsewhere, is known to be too slow for a pattern."""
        return self._memory.of(pattern).stops > 0

    def leaves_out(self, pattern: str, flags: int, text: str) -> bool:
        """Whether a text is known to be too slow. It is charged for as if it had been tried."""
        name = self._name(flags, text)
        answer = self._memory.of(pattern).answers.get(name, _NO_MATCH)
        if answer.stopped:
            self._charge(pattern, name, answer)
        return answer.stopped

    def slowness(self, pattern: str) -> Slowness:
        """In the history being charged, or else in the other texts that this process searched."""
        return self._account.total(pattern).slowness(self._budget)

    def slow_in(
        self, scope: Path, patterns: Iterable[str], purpose: Purpose = "steps"
    ) -> dict[str, Slowness]:
        """Those of the patterns that were too slow in the history that is cached in `scope`."""
        slow = {}
        for pattern, total in charged_patterns(scope, patterns, purpose).items():
            slowness = total.slowness(self._budget)
            if slowness.texts or slowness.given_up:
                slow[pattern] = slowness
        return slow

    @contextmanager
    def charging(
        self, shard: Path, purpose: Purpose = "steps", checkpoint: Callable[[], None] = lambda: None
    ) -> Iterator[None]:
        """Charges this thread's searches to the history that a shard's folder belongs to.

        `checkpoint` is called after each costly text, and may raise to end the search.
        """
        token = _shard_account.set(ShardAccount(shard, purpose, checkpoint))
        try:
            yield
        finally:
            _shard_account.reset(token)

    def close(self) -> None:
        while self._idle:
            _stop(self._idle.pop())

    @property
    def _account(self) -> Account:
        return _shard_account.get() or self._own_account

    def _name(self, flags: int, text: str) -> str:
        """Stands for a text in the logs. A stop under another grace says nothing here."""
        return f"{self._grace}:{int(flags)}:{stringzilla.hash(encode(text)):x}"

    def _charge(self, pattern: str, name: str, answer: Answer) -> None:
        self._account.charge(pattern, name, answer)
        if answer.stopped or self.slowness(pattern).given_up:
            self.runaways.add(pattern)

    def _answer_each(
        self, pattern: str, flags: int, texts: Sequence[str]
    ) -> Generator[tuple[int, Answer], None, None]:
        """Each text's number and answer, in any order. Only a costly answer has seconds."""
        known = self._memory.of(pattern).answers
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
                    if answer.seconds:
                        self._memory.add(pattern, self._name(flags, texts[number]), answer)
                    yield number, answer
            waiting = unknown[answered:]

    def _run(self, pattern: str, flags: int, texts: list[str]) -> Generator[Answer, None, None]:
        """A child's answers in order, up to and including the first text that is stopped."""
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

    def _receive(self, child: Child, allowance: float) -> Answer:
        assert child.stdout
        reply = child.stdout.read(pattern_child.REPLY.size)
        if not reply:
            if child.wait() != pattern_child.OUT_OF_TIME:
                raise LabError("The process that runs patterns was killed. Run this again.")
            return Answer(seconds=self._grace, stopped=True)
        start, end, seconds = pattern_child.REPLY.unpack(reply)
        span = (start, end) if start >= 0 else None
        return Answer(span, max(seconds - allowance, 0.0))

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
