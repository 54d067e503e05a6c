"""What a library's lessons say, with the word statistics that they are scored under."""

from array import array
from collections.abc import Mapping
from functools import cached_property, lru_cache
from hashlib import blake2b

from lessonlab.matching.relevance.batch import LessonVector
from lessonlab.matching.relevance.score import Discounts, count_discounts
from lessonlab.matching.relevance.texts import LessonText, lesson_weights

_MOST_TERMS = 100_000
_SCALE = 0xFFFF_FFFF
_WITHOUT_HISTORY = 0.87
"""About the share of a similarity that a history's word statistics would leave."""


def pack_discounts(discounts: Discounts) -> bytes:
    """Word statistics as pairs of 32-bit numbers, for the commonest terms."""
    numbers = array("I")
    for term in sorted(discounts, key=discounts.__getitem__)[:_MOST_TERMS]:
        numbers.extend([term, round(discounts[term] * _SCALE)])
    return numbers.tobytes()


def _unpack_discounts(packed: bytes) -> Discounts:
    numbers = array("I")
    numbers.frombytes(packed[: len(packed) - len(packed) % numbers.itemsize])
    return {term: kept / _SCALE for term, kept in zip(numbers[::2], numbers[1::2], strict=False)}


class Wording:
    """Equal for two libraries that score alike. Keywords are no part of it.

    With no `pinned` word statistics, those of the lessons themselves serve.
    """

    def __init__(self, texts: Mapping[str, LessonText], pinned: bytes | None) -> None:
        self.texts = texts
        self.pinned = pinned

    @cached_property
    def key(self) -> str:
        hashed = blake2b(self.pinned or b"", digest_size=10)
        for name, text in self.texts.items():
            hashed.update("\0".join([name, *text, ""]).encode(errors="replace"))
        return hashed.hexdigest()

    def __repr__(self) -> str:
        return f"Wording({self.key})"

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Wording) and other.key == self.key


@lru_cache(maxsize=4)
def vectors_of(wording: Wording) -> list[LessonVector]:
    """In the order of `wording.texts`."""
    weights = list(map(lesson_weights, wording.texts.values()))
    if wording.pinned:
        discounts = _unpack_discounts(wording.pinned)
        return [LessonVector.of(lesson, discounts) for lesson in weights]
    discounts = count_discounts((), weights)
    vectors = (LessonVector.of(lesson, discounts) for lesson in weights)
    return [vector._replace(weights=vector.weights * _WITHOUT_HISTORY) for vector in vectors]
