"""How common each word is in history, and a lesson's similarity to any piece of it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import stringzilla

from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.matching.arrays import (
    Numbers,
    SessionNumbers,
)
from lessonlab.matching.relevance import batch, score
from lessonlab.matching.relevance.score import Discounts
from lessonlab.matching.relevance.texts import LessonText, MomentText, lesson_weights
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.history import History
from lessonlab.replay.result_cache import store_result
from lessonlab.replay.workers import Progress
from lessonlab.study.relevance import sampling
from lessonlab.workspace.storage import digest

_LESSONS_REMEMBERED = 32
_WEIGHTS_REMEMBERED = 1024
_VECTORS_REMEMBERED = 2048


class HistoryPiece(NamedTuple):
    """A piece of history. Its number counts within the corpus of its session's segment."""

    session: int
    piece: int


def lesson_text(lesson: Lesson) -> LessonText:
    return LessonText(lesson.stem, lesson.title, lesson.text_field("description"), lesson.body)


def fingerprint(texts: Iterable[str]) -> int:
    """A 64-bit hash. Quicker on long texts than `digest`."""
    return int(stringzilla.hash("\0".join(texts).encode(errors="replace")))


def _nothing_known(lesson: LessonText) -> dict[HistoryPiece, float]:
    return {}


class WordStatistics:
    """What is slow to work out, shared by a `Relevance` and all that derive from it."""

    def __init__(self, library: Library, history: History, progress: Progress) -> None:
        self.library = library
        self.history = history
        self.progress = progress
        self.weights = lru_cache(_WEIGHTS_REMEMBERED)(lesson_weights)
        self.vector = lru_cache(_VECTORS_REMEMBERED)(self._vector)
        self._known = lru_cache(_LESSONS_REMEMBERED)(_nothing_known)

    def cache_file(self, name: str) -> Path | None:
        """Name a file beside the shards. Such files hold numbers only, and go with the cache."""
        folder = self.history.cache_folder
        return folder / name if folder else None

    @cached_property
    def discounts(self) -> Discounts:
        history = self.history
        excerpts = sampling.background(history)
        texts = [lesson_text(lesson) for lesson in self.library]
        sessions = [history.sessions[excerpt.session] for excerpt in excerpts]
        key = digest(
            [(session.path, session.ended) for session in sessions],
            [len(excerpt.pieces) for excerpt in excerpts],
            list(map(fingerprint, texts)),
        )
        file = self.cache_file(f"relevance-discounts-{key}")
        if file:
            with suppress(Damaged):
                cached: Discounts = unseal(file)
                return cached
        self.progress("Counting words", 0, 1)
        spots = [HistoryPiece(session, piece) for session, pieces in excerpts for piece in pieces]
        discounts = score.count_discounts(self.moments(spots), map(self.weights, texts))
        if file:
            store_result(file, discounts)
        return discounts

    @cached_property
    def discounts_key(self) -> str:
        """Equal for equal word statistics."""
        terms = np.fromiter(self.discounts.keys(), np.uint32)
        kept = np.fromiter(self.discounts.values(), float)
        return blake2b(terms.tobytes() + kept.tobytes(), digest_size=10).hexdigest()

    def _vector(self, lesson: LessonText) -> batch.LessonVector:
        return batch.LessonVector.of(self.weights(lesson), self.discounts)

    def moments(self, spots: Sequence[HistoryPiece]) -> Iterator[MomentText]:
        segments = self.history.segments
        sessions = np.array([spot.session for spot in spots], int)
        numbers = self.segment_numbers(sessions).tolist()
        for number, run in groupby(zip(numbers, spots, strict=True), key=itemgetter(0)):
            yield from batch.moments_at(segments[number].corpus, [spot.piece for _, spot in run])

    def segment_numbers(self, sessions: SessionNumbers) -> Numbers:
        firsts = [segment.first for segment in self.history.segments]
        numbers: Numbers = np.searchsorted(firsts, sessions, "right") - 1
        return numbers

    def similarities(self, lesson: LessonText, spots: Sequence[HistoryPiece]) -> list[float]:
        """A lesson's similarity to each piece. Remembered, since keystrokes ask much the same."""
        known = self._known(lesson)
        if new := sorted(set(spots).difference(known)):
            found = batch.similarities(self.moments(new), len(new), self.vector(lesson))
            known.update(zip(new, found.tolist(), strict=True))
        return [known[spot] for spot in spots]

    @cached_property
    def session_numbers(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, session in enumerate(self.history.sessions):
            numbers.setdefault(session.id, []).append(number)
        return numbers
