"""The library in a form that opens at once: a marshalled header, a word index, and the texts."""

import marshal
import mmap
import os
import sys
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, TypedDict

from lessonlab.hook.selection import LessonFacts, Limits

PYTHON_FLAGS = ("-E", "-P")
START_FILE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "start.py")
_ALIGNMENT = 8
_WEIGHT_BYTES = 8
_NUMBER_BYTES = 4

Stamp = tuple[int, int, int] | None


class Header(TypedDict):
    """marshal takes no named tuples, so records are stored as plain ones."""

    python: int
    stamps: dict[str, Stamp]
    """Of all that the bundle was made from."""
    facts: list[tuple[Any, ...]]
    probes: list[tuple[Any, ...]]
    checks: list[tuple[int, str, tuple[Any, ...]]]
    """Each with its lesson, and a key that changes when either does."""
    limits: tuple[Any, ...]
    dropout: float
    exempt: set[str]
    category: str
    posting_count: int
    text_starts: list[int]
    """Of each lesson's whole block and then its pointer, closing with the end."""


def stamp(path: str) -> Stamp:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_size, info.st_mtime_ns, info.st_ctime_ns


def pack(header: Header, body: Iterable[bytes]) -> bytes:
    """The body is the postings' weights, terms and lessons, in the order of terms; then texts."""
    packed = marshal.dumps(dict(header))
    packed += bytes(-len(packed) % _ALIGNMENT)
    return b"".join([len(packed).to_bytes(_ALIGNMENT), packed, *body])


class Bundle:
    """A packed library."""

    def __init__(self, content: bytes | mmap.mmap) -> None:
        view = memoryview(content)
        header_end = _ALIGNMENT + int.from_bytes(view[:_ALIGNMENT])
        self.header: Header = marshal.loads(view[_ALIGNMENT:header_end])
        if self.header.keys() != Header.__required_keys__:
            raise ValueError("the bundle is in another version's form")
        self.facts = list(map(LessonFacts._make, self.header["facts"]))
        self.limits = Limits(*self.header["limits"])
        self._body = view[header_end:]
        count = self.header["posting_count"]
        terms_start = count * _WEIGHT_BYTES
        lessons_start = terms_start + count * _NUMBER_BYTES
        texts_start = lessons_start + count * _NUMBER_BYTES
        self._weights = self._body[:terms_start].cast("d")
        self._terms = self._body[terms_start:lessons_start].cast("I")
        self._lessons = self._body[lessons_start:texts_start].cast("I")
        self._texts = self._body[texts_start:]
        if len(self._texts) != self.header["text_starts"][-1]:
            raise ValueError("the bundle is cut short")

    @classmethod
    def open(cls, path: str) -> "Bundle | None":
        """Read a bundle. Return None if it is missing, damaged, or of another version."""
        try:
            with open(path, "rb") as stream:
                return cls(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        except (OSError, ValueError, EOFError, TypeError, KeyError):
            return None

    def is_current(self) -> bool:
        stamps = self.header["stamps"]
        is_unchanged = list(map(stamp, stamps)) == list(stamps.values())
        return is_unchanged and self.header["python"] == sys.hexversion

    def restamped(self) -> bytes:
        """The same library, taken as current until a file changes again."""
        header = self.header.copy()
        header["stamps"] = {path: stamp(path) for path in header["stamps"]}
        return pack(header, [bytes(self._body)])

    def similarities(self, moment: Iterable[tuple[int, float]]) -> list[float]:
        """Each lesson's similarity to a moment, which is given as terms with their weights."""
        totals = [0.0] * len(self.facts)
        for term, weight in moment:
            start = bisect_left(self._terms, term)
            end = bisect_left(self._terms, term + 1, start)
            for lesson, own in zip(self._lessons[start:end], self._weights[start:end], strict=True):
                totals[lesson] += weight * own
        return totals

    def block(self, lesson: int, *, as_pointer: bool) -> str:
        number = 2 * lesson + as_pointer
        start, end = self.header["text_starts"][number : number + 2]
        return str(self._texts[start:end], "utf-8", "surrogatepass")
