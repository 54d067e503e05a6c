"""Splits the sessions that a change gains, loses or misses into likely right and likely wrong."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from lessonlab.advice.session_matches import (
    Checkpoint,
    example_of_injection,
    matching,
    never_cancelled,
    queries_in,
)
from lessonlab.matching.arrays import PieceBySession, PieceNumbers, SessionNumbers
from lessonlab.matching.hits import are_unsure, pieces_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.matching.search import find_hits
from lessonlab.replay.history import Segment
from lessonlab.replay.searcher import Example, Queries
from lessonlab.runtimes.model import Trigger
from lessonlab.study.estimates import is_of_lesson
from lessonlab.study.relevance import Relevance
from lessonlab.study.relevance.sampling import draws, surveyed_sessions
from lessonlab.study.study import Study
from lessonlab.transcripts.session import Source

MOST_HITS = 2_000
"""In a large history, this many hits are scored beyond the sessions that relevance indexes."""
_SESSIONS_AT_A_TIME = 32
_TRIED_PER_EXAMPLE = 4
_ECHO_CHARACTERS = 24


class ScoredExample(NamedTuple):
    """A session, at the moment where the lesson is likeliest to be right."""

    example: Example
    relevance: float

    @property
    def is_right(self) -> bool:
        return self.relevance >= LIKELY_RIGHT


@dataclass(frozen=True)
class SessionSplit:
    """Some sessions. One is likely right if any of its hits is, and otherwise likely wrong."""

    right: int
    wrong: int
    unscored: int
    """Those left out of the sample."""
    examples: list[ScoredExample]
    """Likeliest first."""

    @property
    def sessions(self) -> int:
        return self.right + self.wrong + self.unscored


class SessionChanges(NamedTuple):
    """The sessions that a change gains, and those that it loses."""

    gained: SessionSplit
    lost: SessionSplit


@dataclass(frozen=True)
class Missed:
    """The sessions where a lesson belongs, and fires neither before the edit nor after it."""

    sessions: int
    examples: list[ScoredExample]
    belongs_before: int
    belongs_after: int
    """The sessions where it belongs, fired or not. Only its text can change them."""
    searched: int
    is_sample: bool


class _Best(NamedTuple):
    """A session's likeliest piece."""

    relevance: float
    session: int
    piece: int


class _SessionHits(NamedTuple):
    """The pieces of one session that each trigger hits."""

    session: int
    by_query: list[PieceNumbers]


def split_matches(
    saved: Study, edited: Study, name: str, limit: int, checkpoint: Checkpoint = never_cancelled
) -> SessionChanges:
    """Score the sessions that a lesson starts and stops matching. It needs no replay."""
    before = matching(saved, queries_in(saved, name), checkpoint)
    after = matching(saved, queries_in(edited, name), checkpoint)
    gained = _Scorer(edited, edited.relevance, name, checkpoint)
    lost = _Scorer(saved, edited.relevance, name, checkpoint)
    return SessionChanges(
        gained=gained.split(np.where(before < 0, after, -1), limit),
        lost=lost.split(np.where(after < 0, before, -1), limit),
    )


def split_arrivals(saved: Study, edited: Study, name: str | None, limit: int) -> SessionChanges:
    """Score the sessions in which one lesson, or any lesson, starts or stops arriving."""
    before = _arrivals(saved, name)
    after = _arrivals(edited, name)
    gained = [row for arrival, row in after.items() if arrival not in before]
    lost = [row for arrival, row in before.items() if arrival not in after]
    return SessionChanges(_split_rows(edited, gained, limit), _split_rows(saved, lost, limit))


def _arrivals(study: Study, name: str | None) -> dict[tuple[str, str], int]:
    """Map a lesson and a transcript to a row of `tally.injections`.

    The key is a path, since another runtime numbers the sessions otherwise.
    """
    tally = study.tally
    arrives = tally.arrives if name is None else tally.arrives & is_of_lesson(tally, name)
    rows = np.flatnonzero(arrives)
    pairs = tally.injections[rows][["lesson", "session"]].tolist()
    return {
        (tally.names[lesson], study.history.sessions[session].path): row
        for (lesson, session), row in zip(pairs, rows.tolist(), strict=True)
    }


def _split_rows(study: Study, rows: list[int], limit: int) -> SessionSplit:
    """Split the sessions of some injections, each by the likeliest of them."""
    injections = study.tally.injections
    scores = study.injection_scores
    chosen = np.array(rows, int)
    ranked = chosen[np.argsort(-scores.probabilities[chosen], kind="stable")]  # Unscored last.
    _, firsts = np.unique(injections["session"][ranked], return_index=True)
    likeliest = ranked[np.sort(firsts)]
    scored = likeliest[scores.pieces[likeliest] >= 0]
    right = int((scores.probabilities[scored] >= LIKELY_RIGHT).sum())
    examples = []
    for row in scored[:limit].tolist():
        name = study.tally.lesson_at(row)
        example = example_of_injection(study, name, injections[row], scores.pieces.item(row))
        examples.append(ScoredExample(example, scores.probabilities.item(row)))
    return SessionSplit(right, len(scored) - right, len(likeliest) - len(scored), examples)


def find_missed(saved: Study, edited: Study, name: str, limit: int) -> Missed:
    """Find the sessions where a lesson belongs and never fires. The first call indexes history."""
    matched = np.flatnonzero(matching(saved, queries_in(edited, name)) >= 0)
    reached = np.concatenate([saved.tally.matched(name), saved.tally.sessions_of(name), matched])
    likely = edited.relevance.moments(name, LIKELY_RIGHT).first_of_each_session()
    moments = likely.outside(reached)
    likeliest_moments = (
        _Best(moments.probabilities[row], moments.sessions[row], moments.pieces[row])
        for row in range(min(len(moments.sessions), _TRIED_PER_EXAMPLE * limit))
    )
    found = (_likely(saved, best, _words_behind(edited, name, best)) for best in likeliest_moments)
    examples = list(islice(_without_echoes(found), limit))
    searched = int(moments.searched.sum())
    return Missed(
        sessions=len(moments.sessions),
        examples=examples,
        belongs_before=len(np.unique(saved.relevance.moments(name, LIKELY_RIGHT).sessions)),
        belongs_after=len(likely.sessions),
        searched=searched,
        is_sample=searched < len(saved.history),
    )


def _without_echoes(found: Iterable[ScoredExample]) -> Iterator[ScoredExample]:
    """Drop repeats of what a tool prints in many sessions, which would crowd out the rest."""
    seen = set()
    for likely in found:
        excerpt = likely.example.excerpt
        words = excerpt.before[-_ECHO_CHARACTERS:], excerpt.hit, excerpt.after[:_ECHO_CHARACTERS]
        if excerpt.source is not Source.TOOL_OUTPUT or words not in seen:
            yield likely
        seen.add(words)


def _words_behind(study: Study, name: str, best: _Best) -> Queries:
    """Searches that make an excerpt show why a moment scores."""
    moment = study.relevance.moment(int(best.session), int(best.piece))
    words = study.relevance.of_moment(name, moment).words
    queries = tuple(Query("spellings", (word.lower(),)) for word in words)
    return dict.fromkeys(study.runtimes, queries)


def _likely(study: Study, best: _Best, queries: Queries) -> ScoredExample:
    example = study.searcher.example(int(best.session), int(best.piece), queries)
    return ScoredExample(example, float(best.relevance))


class _Scorer:
    """Scores every hit of the triggers that a lesson has in one study."""

    def __init__(
        self, study: Study, relevance: Relevance, name: str, checkpoint: Checkpoint
    ) -> None:
        self._study = study
        self._relevance = relevance
        self._name = name
        self._checkpoint = checkpoint
        self._queries = queries_in(study, name)
        self._hits: dict[int, list[PieceNumbers]] = {}

    def split(self, known_hits: PieceBySession, limit: int) -> SessionSplit:
        """Split the sessions for which `known_hits` has a piece. It has -1 for the others."""
        sessions = np.flatnonzero(known_hits >= 0)
        scored = sorted(self._scored(sessions, known_hits), reverse=True)
        right = sum(best.relevance >= LIKELY_RIGHT for best in scored)
        return SessionSplit(
            right=right,
            wrong=len(scored) - right,
            unscored=len(sessions) - len(scored),
            examples=[_likely(self._study, best, self._queries) for best in scored[:limit]],
        )

    def _scored(self, sessions: SessionNumbers, known_hits: PieceBySession) -> Iterator[_Best]:
        sample = self._sample(sessions, known_hits)
        while batch := list(islice(sample, _SESSIONS_AT_A_TIME)):
            self._checkpoint()
            yield from self._bests(batch)

    def _sample(
        self, sessions: SessionNumbers, known_hits: PieceBySession
    ) -> Iterator[_SessionHits]:
        budget = MOST_HITS
        is_extra = ~surveyed_sessions(self._study.history)
        for session in sessions[np.lexsort((draws(sessions), is_extra[sessions]))].tolist():
            if budget <= 0:
                return
            # A hit across the joint of two pieces is known only from the search for sessions.
            by_query = [known_hits[[session]], *self._hits_in(session)]
            if is_extra[session]:
                budget -= sum(map(len, by_query))
            yield _SessionHits(session, by_query)

    def _bests(self, batch: list[_SessionHits]) -> Iterator[_Best]:
        """A trigger adds the same to each of its hits, so only its likeliest is scored with it."""
        groups = [(session, pieces) for session, by_query in batch for pieces in by_query]
        likeliest: dict[int, set[int]] = {session: set() for session, _ in batch}
        for best in self._best_of_each(groups, ()):
            likeliest[best.session].add(best.piece)
        for runtime in self._study.runtimes:
            rule = self._study.snapshot.loaded(runtime).rule(self._name)
            own = [
                (session, np.array(sorted(pieces)))
                for session, pieces in likeliest.items()
                if self._study.history.sessions[session].runtime == runtime
            ]
            yield from self._best_of_each(own, rule.triggers if rule else ())

    def _best_of_each(
        self, groups: Sequence[tuple[int, PieceNumbers]], triggers: Sequence[Trigger]
    ) -> Iterator[_Best]:
        """Find the best piece of each group, which is a session and some of its pieces."""
        if not groups:
            return
        sizes = [len(pieces) for _, pieces in groups]
        sessions = np.repeat([session for session, _ in groups], sizes)
        all_pieces = np.concatenate([pieces for _, pieces in groups])
        all_scores = self._relevance.at(self._name, sessions, all_pieces, triggers)
        by_group = np.split(all_scores, np.cumsum(sizes)[:-1])
        for (session, pieces), scores in zip(groups, by_group, strict=True):
            yield _Best(float(scores.max()), session, int(pieces[scores.argmax()]))

    def _hits_in(self, session: int) -> Iterator[PieceNumbers]:
        """Yield the pieces that each trigger hits in the session's own text."""
        segment = self._study.history.segment_of(session)
        if segment.first not in self._hits:
            self._hits[segment.first] = self._search(segment)
        number = session - segment.first
        bounds = [segment.own_from[number], segment.corpus.session_piece[number + 1]]
        for pieces in self._hits[segment.first]:
            start, end = np.searchsorted(pieces, bounds)
            if end > start:
                yield pieces[start:end]

    def _search(self, segment: Segment) -> list[PieceNumbers]:
        self._checkpoint()
        with guard.charging(segment.folder, checkpoint=self._checkpoint):
            found = find_hits(segment.corpus, list(dict.fromkeys(self._queries[segment.runtime])))
        is_read = segment.corpus.pieces["reach"] >= 0
        sure = (np.unique(pieces_hit(hits[~are_unsure(hits)])) for hits in found.values())
        return [pieces[is_read[pieces]] for pieces in sure]
