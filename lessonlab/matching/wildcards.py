"""Scans bytes for keywords that have stars, with Hyperscan."""

from array import array
from collections.abc import Callable
from functools import lru_cache

import hyperscan
import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.folding import encode

_ANY_WORD = rb"[\w\x80-\xfe]*"
"""Any letter outside ASCII may be a word character."""
_BYTES_COMPARED = 64
"""The start of a keyword is telling enough, and a long one would be slow to compile."""


def wildcard_search(folded: str, text: memoryview) -> Callable[[int, int], int]:
    """Make a function that finds the first likely match in a stretch of the text.

    It gives the match's last byte, or -1. It misses no match, but each find must be confirmed. One
    thread may use it at a time.
    """
    database = _compiled((folded,), hyperscan.HS_FLAG_SINGLEMATCH)
    scratch = hyperscan.Scratch(database)
    ends: list[int] = []

    def note(_number: int, _start: int, end: int, _flags: int, _context: object) -> None:
        ends.append(end)

    def search(start: int, end: int) -> int:
        database.scan(text[start:end], note, 0, None, scratch)  # type: ignore[type-var]
        return start + ends.pop() - 1 if ends else -1

    return search


def wildcard_finds(keywords: tuple[str, ...], text: memoryview) -> NDArray[np.int64]:
    """Find every likely match of several keywords, as rows of (keyword's number, last byte)."""
    database = _compiled(keywords, 0)
    finds = array("q")

    def note(number: int, _start: int, end: int, _flags: int, _context: object) -> None:
        finds.extend((number, end - 1))

    database.scan(text, note, 0, None, hyperscan.Scratch(database))  # type: ignore[type-var]
    return np.array(finds, np.int64).reshape(-1, 2)


@lru_cache(maxsize=256)
def _compiled(keywords: tuple[str, ...], flags: int) -> hyperscan.Database:
    database = hyperscan.Database()
    expressions = list(map(_expression, keywords))
    database.compile(expressions, ids=list(range(len(keywords))), flags=flags)
    return database


def _expression(folded: str) -> bytes:
    parts = filter(None, encode(folded.lstrip("*"))[:_BYTES_COMPARED].split(b"*"))
    return _ANY_WORD.join(b"".join(rb"\x%02x" % byte for byte in part) for part in parts)
