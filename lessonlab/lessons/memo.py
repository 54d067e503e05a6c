"""Remembers what a parser made of each text, so that a large library is parsed only once."""

import marshal
from collections.abc import Callable
from hashlib import blake2b
from typing import Any, Generic, TypeVar

Parsed = TypeVar("Parsed")
_MOST_ANSWERS = 50_000
_REPEATABLE = 2
"""The last version of `marshal` that always writes equal values alike."""

MEMOS: list["Memo[Any]"] = []


class Memo(Generic[Parsed]):
    """A parser whose answer depends on its arguments alone. Answers are shared: change none."""

    def __init__(self, parse: Callable[..., Parsed]) -> None:
        self.parse = parse
        self.stored: dict[bytes, Parsed] = {}
        """An earlier process's answers, by the digest of the arguments."""
        self._answers: dict[tuple[object, ...], Parsed] = {}
        self.newly_parsed = 0
        MEMOS.append(self)

    def __call__(self, *arguments: str | bool) -> Parsed:
        if arguments in self._answers:
            return self._answers[arguments]
        answer = self.stored.get(_key(arguments)) if self.stored else None
        if answer is None:
            answer = self.parse(*arguments)
            self.newly_parsed += 1
        if len(self._answers) >= _MOST_ANSWERS:
            self._answers = {}
        self._answers[arguments] = answer
        return answer

    def worth_storing(self) -> dict[bytes, Parsed]:
        """The answers that this process used, or the stored ones if it had no use for any."""
        used = {_key(arguments): answer for arguments, answer in self._answers.copy().items()}
        return used or self.stored


def _key(arguments: tuple[Any, ...]) -> bytes:
    return blake2b(marshal.dumps(arguments, _REPEATABLE), digest_size=16).digest()
