"""Finds the moments of history where a lesson belongs, whether or not it fires there."""

from functools import partial

import numpy as np

from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.relevance.batch import (
    POSTING,
    LessonVector,
    MomentIndex,
    moments_at,
    postings_of,
)
from lessonlab.replay.history import History, Segment
from lessonlab.replay.result_cache import remembered
from lessonlab.replay.workers import Progress
from lessonlab.study.relevance.sampling import surveyed_sessions
from lessonlab.workspace.storage import digest


class MomentSurvey:
    """An index of the words of history's pieces. It does not depend on the lessons."""

    def __init__(self, history: History, progress: Progress) -> None:
        surveyed = surveyed_sessions(history)
        self.searched: Array = surveyed & history.counted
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
        self.sessions: Array = np.concatenate(sessions)
        self.pieces: Array = np.concatenate(pieces)
        self.is_searched: Array = self.searched[self.sessions]
        self._keys = _keys_of(self.sessions, self.pieces)
        self._last: tuple[LessonVector, Array] | None = None

    def look_up(self, lesson: LessonVector, sessions: Array, pieces: Array) -> Array:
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


def _keys_of(sessions: Array, pieces: Array) -> Array:
    keys: Array = (sessions.astype(np.int64) << 32) + pieces
    return keys


def _pieces_read(segment: Segment, surveyed: Array) -> Array:
    """The pieces of the surveyed sessions that some step reads, less those that a resume copied."""
    pieces = segment.corpus.pieces
    is_own = np.arange(len(pieces)) >= segment.own_from[pieces["session"]]
    is_surveyed = surveyed[segment.sessions][pieces["session"]]
    return np.flatnonzero(is_own & is_surveyed & (pieces["reach"] >= 0)).astype(np.int32)


def _postings(corpus: Corpus, pieces: Array) -> Array:
    """Sorted by term, which makes merging the segments' tables quick."""
    table = postings_of(moments_at(corpus, pieces))
    ordered: Array = table[np.argsort(table["term"], kind="stable")]
    return ordered
