"""Where keywords hit in the sessions that relevance covers, and how right those hits look."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from lessonlab.advice.keywords import phrases
from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.hits import are_unsure, flatten, pieces_hit
from lessonlab.matching.relevance import fitted
from lessonlab.matching.relevance.batch import moments_at
from lessonlab.matching.relevance.score import specificity
from lessonlab.matching.relevance.texts import MomentText
from lessonlab.matching.search import distinct, find_hits
from lessonlab.replay.history import History, Segment
from lessonlab.replay.workers import Progress
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.relevance import Relevance
from lessonlab.study.relevance.sampling import surveyed_sessions
from lessonlab.study.relevance.word_statistics import HistoryPiece

_FAINTEST = 0.005
"""Lower scores are all taken for this one."""
_WORTH_READING = 0.1
_PASSAGES_REMEMBERED = 1 << 13
_MOST_READ = 120
_MOST_READ_IN_A_SESSION = 3


class MomentPassage:
    """The part of a likely moment that relevance read, in lower case. Many lessons share one."""

    def __init__(self, moment: MomentText) -> None:
        said, seen = moment.shortened()
        self.said = said.lower()
        self.seen = seen.lower()

    @cached_property
    def stems(self) -> set[str]:
        return phrases.content_stems(self.said)


class HistorySample:
    """All of history, or a fair sample of a large one. A *row* numbers a piece in all history."""

    def __init__(self, history: History, progress: Progress) -> None:
        self._history = history
        self._progress = progress
        self._searched: Array = surveyed_sessions(history) & history.counted
        self.size = int(self._searched.sum())
        sizes = [len(segment.corpus.pieces) for segment in history.segments]
        self._first_rows: Array = np.cumsum([0, *sizes])
        owners = [s.first + s.corpus.pieces["session"] for s in history.segments]
        self.session_of: Array = np.concatenate([np.empty(0, np.int32), *owners])
        self._first_sessions = np.array([segment.first for segment in history.segments], int)
        self._rows: dict[str, Array] = {}
        self._counts: dict[str, int] = {}
        self.passage = lru_cache(_PASSAGES_REMEMBERED)(self._passage)
        self.is_said = lru_cache(_PASSAGES_REMEMBERED)(self._is_said)

    def _moment(self, spot: HistoryPiece) -> MomentText:
        (moment,) = moments_at(self._history.segment_of(spot.session).corpus, [spot.piece])
        return moment

    def _passage(self, spot: HistoryPiece) -> MomentPassage:
        return MomentPassage(self._moment(spot))

    def _is_said(self, phrase: str, row: int) -> bool:
        """Tell whether a piece has a phrase in a prompt, a reply or a call, not just in output."""
        spot = HistoryPiece(self.session_of.item(row), self.piece_at(row))
        return phrase in self._moment(spot).said.lower()

    def rows_at(self, sessions: Array, pieces: Array) -> Array:
        segments = np.searchsorted(self._first_sessions, sessions, "right") - 1
        rows: Array = self._first_rows[segments] + pieces
        return rows

    def piece_at(self, row: int) -> int:
        segment = np.searchsorted(self._first_rows, row, "right") - 1
        return int(row - self._first_rows[segment])

    def rows(self, keyword: str) -> Array:
        """The pieces that a keyword hits, in order."""
        if keyword not in self._rows:
            self.search([keyword])
        return self._rows[keyword]

    def sessions(self, *keywords: str) -> Array:
        """Return the sessions that any of these keywords matches."""
        self.search(keywords)
        rows = np.concatenate([np.empty(0, int), *map(self.rows, keywords)])
        return distinct(self.session_of[rows])

    def count(self, keyword: str) -> int:
        if keyword not in self._counts:
            self._counts[keyword] = len(self.sessions(keyword))
        return self._counts[keyword]

    def rate(self, keyword: str) -> float:
        return self.count(keyword) / max(self.size, 1)

    def search(self, keywords: Iterable[str]) -> None:
        """Looks for many keywords in one pass, which is far quicker than one by one."""
        new = sorted(set(keywords).difference(self._rows))
        if not new:
            return
        queries = {
            name: [RUNTIMES[name].trigger(Channel.KEYWORD, keyword).query for keyword in new]
            for name in {segment.runtime for segment in self._history.segments}
        }
        numbers = [np.empty(0, int)]
        rows = [np.empty(0, int)]
        for done, segment in enumerate(self._history.segments):
            self._progress("Trying phrases on history", done, len(self._history.segments))
            own = queries[segment.runtime]
            found = find_hits(self._corpora[done], own)
            number, hits = flatten([found[query] for query in own])
            is_sure = ~are_unsure(hits)
            numbers.append(number[is_sure])
            rows.append(self._first_rows[done] + pieces_hit(hits[is_sure]))
        all_numbers = np.concatenate(numbers)
        ordered = np.concatenate(rows)[np.argsort(all_numbers, kind="stable")]
        ends = np.cumsum(np.bincount(all_numbers, minlength=len(new)))
        self._rows |= zip(new, np.split(ordered, ends[:-1]), strict=True)

    @cached_property
    def _corpora(self) -> list[Corpus]:
        return [_narrowed(segment, self._searched) for segment in self._history.segments]


def _narrowed(segment: Segment, searched: Array) -> Corpus:
    """A corpus in which only the searched sessions' own pieces can be found, and no joints."""
    corpus = segment.corpus
    pieces = pieces_hit(corpus.unit_piece)
    sessions = corpus.pieces["session"][pieces]
    is_wanted = searched[segment.sessions][sessions] & (pieces >= segment.own_from[sessions])
    units = np.flatnonzero(is_wanted & ~are_unsure(corpus.unit_piece))
    starts = corpus.unit_start[units]
    ends = corpus.unit_start[units + 1]
    bounds = zip(starts.tolist(), ends.tolist(), strict=True)
    text = b"".join(corpus.buffer[start:end] for start, end in bounds)
    return replace(
        corpus,
        folded=np.frombuffer(text, np.uint8),
        unit_start=np.append([0], np.cumsum(ends - starts)),
        unit_piece=corpus.unit_piece[units],
    )


class MatchedSessions(NamedTuple):
    """The sessions that a keyword matches for one lesson, in columns."""

    sessions: Array
    rows: Array
    """The first hit in each, which is where the lesson would be injected."""
    first: Array
    """That hit's relevance."""

    @property
    def precision(self) -> float | None:
        return float(self.first.mean()) if len(self.first) else None


class RelevantMoments:
    """Where in the sample one lesson belongs."""

    def __init__(
        self, sample: HistorySample, relevance: Relevance, name: str, commands: Container[str]
    ) -> None:
        self._sample = sample
        self._relevance = relevance
        self._name = name
        self._commands = commands
        moments = relevance.moments_in_order(name, _FAINTEST)
        # A last row, past all others, gives every search a place to end.
        rows = sample.rows_at(moments.sessions, moments.pieces)
        self._rows = np.append(rows, [np.iinfo(int).max])
        self._scores = np.append(moments.probabilities, [_FAINTEST]).astype(np.float32)
        self._worth_reading = moments.where(np.flatnonzero(moments.probabilities >= _WORTH_READING))
        self._reaches: dict[str, MatchedSessions] = {}

    def fit(self, phrase: str) -> float:
        """Return the relevance of a phrase by itself."""
        return self._relevance.probability(self._name, MomentText(phrase))

    def passages(self) -> list[MomentPassage]:
        """Its likeliest moments, a few from each session."""
        moments = self._worth_reading.likeliest_first()
        read: Counter[int] = Counter()
        spots: list[HistoryPiece] = []
        for spot in map(HistoryPiece, moments.sessions.tolist(), moments.pieces.tolist()):
            if len(spots) == _MOST_READ:
                break
            read[spot.session] += 1
            if read[spot.session] <= _MOST_READ_IN_A_SESSION:
                spots.append(spot)
        return list(map(self._sample.passage, spots))

    def reach(self, keyword: str) -> MatchedSessions:
        """Score a keyword's first hit in each session, as an injection by it would be."""
        if keyword not in self._reaches:
            self._reaches[keyword] = self._reach(keyword)
        return self._reaches[keyword]

    def _reach(self, keyword: str) -> MatchedSessions:
        hits = self._sample.rows(keyword)
        sessions, firsts = np.unique(self._sample.session_of[hits], return_index=True)
        rows = hits[firsts]
        places = np.searchsorted(self._rows, rows)
        scores = np.where(self._rows[places] == rows, self._scores[places], _FAINTEST)
        if keyword in self._commands:  # One in a tool's output, such as git's hints, was not run.
            for place in np.flatnonzero(scores > _FAINTEST):
                if not self._sample.is_said(keyword, rows.item(place)):
                    scores[place] = _FAINTEST
        telling_words = specificity(keyword, keyword, self._relevance.discounts)
        raised = scores * np.exp(fitted.SPECIFICITY * telling_words)
        return MatchedSessions(sessions, rows, raised / (raised + 1 - scores))
