"""The lessons as our hook scores them: by their own word statistics, which every clone shares."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from hashlib import blake2b

from lessonlab.matching.relevance.batch import LessonVector
from lessonlab.matching.relevance.score import count_discounts
from lessonlab.matching.relevance.texts import LessonText, lesson_weights

_WITHOUT_HISTORY = 0.87
"""About the share of a similarity that a history's word statistics would leave."""


class LibraryText:
    """What the lessons say. It is equal for two libraries that score alike, whatever keywords."""

    def __init__(self, texts: Mapping[str, LessonText]) -> None:
        self.texts = texts

    @cached_property
    def key(self) -> str:
        hashed = blake2b(digest_size=10)
        for name, text in self.texts.items():
            hashed.update("\0".join([name, *text, ""]).encode(errors="replace"))
        return hashed.hexdigest()

    def __repr__(self) -> str:
        return f"LibraryText({self.key})"

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LibraryText) and other.key == self.key


@lru_cache(maxsize=4)
def vectors_of(text: LibraryText) -> list[LessonVector]:
    """Return each lesson's vector, in the order of `text.texts`."""
    weights = list(map(lesson_weights, text.texts.values()))
    discounts = count_discounts((), weights)
    vectors = (LessonVector.of(lesson, discounts) for lesson in weights)
    return [vector._replace(weights=vector.weights * _WITHOUT_HISTORY) for vector in vectors]
