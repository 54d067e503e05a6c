"""The pieces of history in which keywords are tried and lessons are looked for."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, partial

import numpy as np

from lessonlab.matching.arrays import Numbers, PieceNumbers, Scores, SessionMask, SessionNumbers
from lessonlab.matching.corpus import Corpus, Kind, Piece
from lessonlab.matching.hits import are_unsure, pieces_hit
from lessonlab.matching.relevance.batch import (
    POSTING,
    LessonVector,
    MomentIndex,
    moments_at,
    postings_of,
)
from lessonlab.matching.search import distinct, find_hits
from lessonlab.replay.history import History, Segment
from lessonlab.replay.result_cache import remembered
from lessonlab.replay.transcript_scan import flat_corpus
from lessonlab.replay.workers import Progress
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.relevance.sampling import surveyed_sessions
from lessonlab.workspace.storage import digest

_NO_ROWS = np.empty(0, np.int32)


class Survey:
    """The pieces that a step reads, in all sessions or in a fair sample of a large history.

    A *row* numbers one of them, in the order of history. Nothing here depends on the lessons.
    """

    def __init__(self, history: History, progress: Progress) -> None:
        self._history = history
        self._progress = progress
        self.searched: SessionMask = surveyed_sessions(history) & history.counted
        self.size = int(self.searched.sum())
        """In sessions."""
        self._parts = [(each, _pieces_read(each, self.searched)) for each in history.segments]
        sessions = (each.first + each.corpus.pieces["session"][own] for each, own in self._parts)
        self.sessions: SessionNumbers = np.concatenate([_NO_ROWS, *sessions])
        self.pieces: PieceNumbers = np.concatenate([_NO_ROWS, *(own for _, own in self._parts)])
        self._rows_hit: dict[str, Numbers] = {}
        self._last_lesson: tuple[LessonVector, Scores] | None = None

    def scaled(self, sessions: int) -> int:
        """Return how many sessions of all history some of the survey's stand for."""
        return sessions * len(self._history) // max(self.size, 1)

    # Keywords

    def search(self, keywords: Iterable[str]) -> None:
        """Look for many keywords in one pass, which is far quicker than one by one."""
        found = {each: [_NO_ROWS] for each in keywords if each not in self._rows_hit}
        if not found:
            return
        for done, (runtime, (rows, corpus)) in enumerate(self._corpora.items()):
            self._progress("Trying phrases on history", done, len(self._corpora))
            queries = [RUNTIMES[runtime].trigger(Channel.KEYWORD, each).query for each in found]
            hits_of = find_hits(corpus, queries)
            for keyword, query in zip(found, queries, strict=True):
                if len(hits := hits_of[query]):
                    found[keyword].append(rows[pieces_hit(hits[~are_unsure(hits)])])
        self._rows_hit |= {each: np.sort(np.concatenate(rows)) for each, rows in found.items()}

    def rows_hit(self, keyword: str) -> Numbers:
        self.search([keyword])
        return self._rows_hit[keyword]

    def first_rows_hit(self, keyword: str) -> Numbers:
        """Return a keyword's first hit in each session, which is where it would inject a lesson."""
        rows = self.rows_hit(keyword)
        firsts: Numbers = rows[np.diff(self.sessions[rows], prepend=-1) != 0]
        return firsts

    def sessions_hit(self, *keywords: str) -> SessionNumbers:
        """Return the sessions that any of these keywords matches."""
        return distinct(self.sessions[np.concatenate([_NO_ROWS, *map(self.rows_hit, keywords)])])

    def count(self, keyword: str) -> int:
        """Count the sessions that a keyword matches."""
        return len(self.rows_hit(keyword)) and len(self.first_rows_hit(keyword))

    @cached_property
    def _corpora(self) -> dict[str, tuple[Numbers, Corpus]]:
        """Each runtime's rows, and their text laid out for one search."""
        texts = (each.corpus.text(piece) for each, own in self._parts for piece in own.tolist())
        rows: dict[str, list[int]] = {}
        pieces: dict[str, list[Piece]] = {}
        for row, (session, text) in enumerate(zip(self.sessions.tolist(), texts, strict=True)):
            runtime = self._history.sessions[session].runtime
            rows.setdefault(runtime, []).append(row)
            pieces.setdefault(runtime, []).append(Piece(Kind.PROMPT, text, 0, 0.0, 0, []))
        return {name: (np.array(rows[name]), flat_corpus([pieces[name]])) for name in rows}

    # Relevance

    def similarities(self, lesson: LessonVector) -> Scores:
        """Return a lesson's similarity to each row. The first call indexes their words."""
        last = self._last_lesson
        if last is None or last[0] is not lesson:
            last = self._last_lesson = lesson, self._index.similarities(lesson)
        return last[1]

    def look_up(
        self, lesson: LessonVector, sessions: SessionNumbers, pieces: PieceNumbers
    ) -> Scores:
        """Return a lesson's similarity to each of these pieces, or NaN if it is not indexed yet."""
        found = np.full(len(sessions), np.nan)
        if "_index" in vars(self) and len(self.sessions):
            keys = _keys_of(sessions, pieces)
            rows = np.searchsorted(self._keys[:-1], keys)
            is_indexed = self._keys[rows] == keys
            found[is_indexed] = self.similarities(lesson)[rows[is_indexed]]
        return found

    @cached_property
    def _keys(self) -> Numbers:
        return _keys_of(self.sessions, self.pieces)

    @cached_property
    def _index(self) -> MomentIndex:
        tables = [np.empty(0, POSTING)]
        row_count = 0
        for done, (segment, pieces) in enumerate(self._parts):
            self._progress("Finding where lessons belong", done, len(self._parts))
            name = f"relevance-words-{segment.runtime}-{digest(pieces.tobytes())}"
            moments = moments_at(segment.corpus, pieces)
            table = remembered(segment.folder, name, partial(postings_of, moments))
            table = table.copy()  # The cached table is read-only.
            table["row"] += row_count
            tables.append(table)
            row_count += len(pieces)
        postings = np.concatenate(tables)
        tables.clear()
        return MomentIndex(postings, row_count)


survey_of = lru_cache(maxsize=1)(Survey)
"""Returns a history's one survey, which so outlasts any edit to the lessons."""


def _keys_of(sessions: SessionNumbers, pieces: PieceNumbers) -> Numbers:
    keys: Numbers = (sessions.astype(np.int64) << 32) + pieces
    return keys


def _pieces_read(segment: Segment, searched: SessionMask) -> PieceNumbers:
    """Return the searched sessions' pieces that a step reads, less those that a resume copied."""
    pieces = segment.corpus.pieces
    is_own = np.arange(len(pieces)) >= segment.own_from[pieces["session"]]
    is_searched = searched[segment.sessions][pieces["session"]]
    return np.flatnonzero(is_own & is_searched & (pieces["reach"] >= 0)).astype(np.int32)
