"""Finds where a keyword with stars may lie, with vector code several times quicker than `re`."""

from collections.abc import Callable
from functools import lru_cache

import hyperscan

from lessonlab.matching.folding import encode

_ANY_WORD = rb"[\w\x80-\xfe]*"
"""Any letter outside ASCII may be a word character."""
_BYTES_COMPARED = 64
"""The start of a keyword is telling enough, and a long one would be slow to compile."""


def wildcard_search(folded: str, text: memoryview) -> Callable[[int, int], int]:
    """Gives the last byte of the first likely match in a stretch of the text, or -1.

    It misses no match, but each find must be confirmed. One thread may use it at a time.
    """
    database = _compiled(folded)
    scratch = hyperscan.Scratch(database)
    ends: list[int] = []

    def note(_number: int, _start: int, end: int, _flags: int, _context: object) -> None:
        ends.append(end)

    def search(start: int, end: int) -> int:
        database.scan(text[start:end], note, 0, None, scratch)  # type: ignore[arg-type]
        return start + ends.pop() - 1 if ends else -1

    return search


@lru_cache(maxsize=256)
def _compiled(folded: str) -> hyperscan.Database:
    parts = filter(None, encode(folded.lstrip("*"))[:_BYTES_COMPARED].split(b"*"))
    escaped = (b"".join(rb"\x%02x" % byte for byte in part) for part in parts)
    database = hyperscan.Database()
    database.compile([_ANY_WORD.join(escaped)], flags=[hyperscan.HS_FLAG_SINGLEMATCH])
    return database
