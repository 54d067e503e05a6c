"""What scores share: word statistics, and the survey of moments where a lesson belongs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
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
    Mask,
    NumberPairs,
    Numbers,
    PieceNumbers,
    PostingTable,
    Scores,
    SessionMask,
    SessionNumbers,
)
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.relevance import batch, score
from lessonlab.matching.relevance.batch import (
    POSTING,
    LessonVector,
    MomentIndex,
    moments_at,
    postings_of,
)
from lessonlab.matching.relevance.score import Discounts
from lessonlab.matching.relevance.texts import (
    LessonText,
    MomentText,
    lesson_weights,
)
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.history import History, Segment
from lessonlab.replay.result_cache import remembered, store_result
from lessonlab.replay.workers import Progress
from lessonlab.study.relevance import sampling
from lessonlab.study.relevance.sampling import surveyed_sessions
from lessonlab.workspace.storage import digest

_LESSONS_REMEMBERED = 32
_VECTORS_REMEMBERED = 2048


class MomentSurvey:
    """An index of the words of history's pieces. It does not depend on the lessons."""

    def __init__(self, history: History, progress: Progress) -> None:
        surveyed = surveyed_sessions(history)
        self.searched: SessionMask = surveyed & history.counted
        tables = [np.empty(0, POSTING)]
        sessions = [np.empty(0, np.int32)]
        pieces = [np.empty(0, np.int32)]
        row_count = 0
        for done, segment in enumerate(history.segments):
            progress("Finding where lessons belong", done, len(history.segments))
            chosen = _pieces_read(segment, surveyed)
            name = f"relevance-words-{segment.runtime}-{digest(chosen.tobytes())}"
            table = remembered(segment.folder, name, partial(_postings, segment.corpus, chosen))
            table = table.copy()  # The cached table is read-only.
            table["row"] += row_count
            tables.append(table)
            sessions.append(segment.first + segment.corpus.pieces["session"][chosen])
            pieces.append(chosen)
            row_count += len(chosen)
        postings = np.concatenate(tables)
        tables.clear()
        self.index = MomentIndex(postings, row_count)
        self.sessions: SessionNumbers = np.concatenate(sessions)
        self.pieces: PieceNumbers = np.concatenate(pieces)
        self.is_searched: Mask = self.searched[self.sessions]
        self._keys = _keys_of(self.sessions, self.pieces)
        self._last: tuple[LessonVector, Scores] | None = None

    def look_up(
        self, lesson: LessonVector, sessions: SessionNumbers, pieces: PieceNumbers
    ) -> Scores:
        """Return a lesson's similarity to each of these pieces, or NaN if the index lacks it."""
        last = self._last
        if last is None or last[0] is not lesson:
            last = self._last = lesson, self.index.similarities(lesson)
        keys = _keys_of(sessions, pieces)
        is_indexed = np.zeros(len(keys), bool)
        rows = np.searchsorted(self._keys, keys)
        is_inside = rows < len(self._keys)
        is_indexed[is_inside] = self._keys[rows[is_inside]] == keys[is_inside]
        found = np.full(len(keys), np.nan)
        found[is_indexed] = last[1][rows[is_indexed]]
        return found


def _keys_of(sessions: SessionNumbers, pieces: PieceNumbers) -> NumberPairs:
    keys: NumberPairs = (sessions.astype(np.int64) << 32) + pieces
    return keys


def _pieces_read(segment: Segment, surveyed: SessionMask) -> PieceNumbers:
    """The pieces of the surveyed sessions that some step reads, less those that a resume copied."""
    pieces = segment.corpus.pieces
    is_own = np.arange(len(pieces)) >= segment.own_from[pieces["session"]]
    is_surveyed = surveyed[segment.sessions][pieces["session"]]
    return np.flatnonzero(is_own & is_surveyed & (pieces["reach"] >= 0)).astype(np.int32)


def _postings(corpus: Corpus, pieces: PieceNumbers) -> PostingTable:
    """Return the pieces' postings, sorted by term so that segments merge quickly."""
    table = postings_of(moments_at(corpus, pieces))
    ordered: PostingTable = table[np.argsort(table["term"], kind="stable")]
    return ordered


class HistoryPiece(NamedTuple):
    """A piece of history. Its number counts within the corpus of its session's segment."""

    session: int
    piece: int


def text_of(lesson: Lesson) -> LessonText:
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
        self.weights = lru_cache(_LESSONS_REMEMBERED)(lesson_weights)
        self.vector = lru_cache(_VECTORS_REMEMBERED)(self._vector)
        self._known = lru_cache(_LESSONS_REMEMBERED)(_nothing_known)

    def cache_file(self, name: str) -> Path | None:
        """A file beside the shards. Such files hold numbers only, and go with the cache."""
        segments = self.history.segments
        return segments[0].folder.parent / name if segments else None

    @cached_property
    def discounts(self) -> Discounts:
        history = self.history
        excerpts = sampling.background(history)
        texts = [text_of(lesson) for lesson in self.library]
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
        discounts = score.count_discounts(self.moments(spots), map(lesson_weights, texts))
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
    def survey(self) -> MomentSurvey:
        return MomentSurvey(self.history, self.progress)

    @cached_property
    def session_numbers(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, session in enumerate(self.history.sessions):
            numbers.setdefault(session.id, []).append(number)
        return numbers
