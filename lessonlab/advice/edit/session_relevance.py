"""What an edit to one lesson puts at stake: the likely right sessions that it gains and loses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from lessonlab.advice.impact import (
    Checkpoint,
    matching,
    never_cancelled,
    queries_in,
)
from lessonlab.advice.keywords.proposal import LIKELY
from lessonlab.evidence.estimates import estimates_of
from lessonlab.evidence.precision import Precision
from lessonlab.evidence.relevance import Relevance
from lessonlab.evidence.relevance.sampling import draws
from lessonlab.evidence.study import Study
from lessonlab.evidence.triggers import by_overlap_alone
from lessonlab.matching.corpus import Array
from lessonlab.matching.hits import are_unsure, pieces_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query
from lessonlab.matching.search import find_hits
from lessonlab.replay.history import Segment
from lessonlab.replay.searcher import Example, Queries
from lessonlab.runtimes.model import Trigger
from lessonlab.transcripts.session import Source

MOST_HITS = 20_000
"""Past this many hits, a fair sample of the sessions is scored."""
_SESSIONS_AT_A_TIME = 32
_TRIED_PER_EXAMPLE = 4
_ECHO_CHARACTERS = 24


class Likely(NamedTuple):
    """A session, at the moment where the lesson is likeliest to be right."""

    example: Example
    relevance: float

    @property
    def is_right(self) -> bool:
        return self.relevance >= LIKELY


@dataclass(frozen=True)
class Split:
    """Some sessions. One is likely right if any of its hits is, and otherwise likely wrong."""

    right: int
    wrong: int
    unscored: int
    """Those left out of the sample."""
    examples: list[Likely]
    """Likeliest first."""

    @property
    def sessions(self) -> int:
        return self.right + self.wrong + self.unscored


class Stakes(NamedTuple):
    """The sessions that an edit makes a lesson match, and those that it no longer does."""

    gained: Split
    lost: Split


@dataclass(frozen=True)
class Missed:
    """The sessions where a lesson belongs, and fires neither before the edit nor after it."""

    sessions: int
    examples: list[Likely]
    belongs_before: int
    belongs_after: int
    """The sessions where it belongs, fired or not. Only its text can change them."""
    searched: int
    is_sample: bool


class Injected(NamedTuple):
    """A lesson in one replay."""

    injections: int
    by_overlap: int
    precision: Precision | None


class Replayed(NamedTuple):
    """A lesson in the replays before and after an edit."""

    before: Injected
    after: Injected


class _Best(NamedTuple):
    """A session's likeliest piece."""

    relevance: float
    session: int
    piece: int


class _SessionHits(NamedTuple):
    """For each trigger that hits a session, those pieces."""

    session: int
    by_query: list[Array]


def stakes_of(
    saved: Study, edited: Study, name: str, limit: int, checkpoint: Checkpoint = never_cancelled
) -> Stakes:
    before = matching(saved, queries_in(saved, name), checkpoint)
    after = matching(saved, queries_in(edited, name), checkpoint)
    gained = _Scorer(edited, edited.relevance, name, checkpoint)
    lost = _Scorer(saved, edited.relevance, name, checkpoint)
    return Stakes(
        gained=gained.split(np.where(before < 0, after, -1), limit),
        lost=lost.split(np.where(after < 0, before, -1), limit),
    )


def missed_by(saved: Study, edited: Study, name: str, limit: int) -> Missed:
    """The first call indexes history. Sessions that the edit loses are in `stakes_of` instead."""
    fires = matching(saved, queries_in(saved, name)) >= 0
    fires |= matching(saved, queries_in(edited, name)) >= 0
    fires[saved.tally.injections_of(name)["session"]] = True
    moments = edited.relevance.moments(name, LIKELY)
    sessions, likeliest = np.unique(moments.sessions, return_index=True)
    rows = np.sort(likeliest[~fires[sessions]])
    likeliest_moments = (
        _Best(moments.probabilities[row], moments.sessions[row], moments.pieces[row])
        for row in rows[: _TRIED_PER_EXAMPLE * limit].tolist()
    )
    found = (_likely(saved, best, _words_behind(edited, name, best)) for best in likeliest_moments)
    examples = list(islice(_without_echoes(found), limit))
    searched = int(moments.searched.sum())
    return Missed(
        sessions=len(rows),
        examples=examples,
        belongs_before=len(np.unique(saved.relevance.moments(name, LIKELY).sessions)),
        belongs_after=len(sessions),
        searched=searched,
        is_sample=searched < len(saved.history),
    )


def _without_echoes(found: Iterable[Likely]) -> Iterator[Likely]:
    """A tool prints the same words in many sessions, which would crowd out the other moments."""
    seen = set()
    for likely in found:
        excerpt = likely.example.excerpt
        words = excerpt.before[-_ECHO_CHARACTERS:], excerpt.hit, excerpt.after[:_ECHO_CHARACTERS]
        if excerpt.source is not Source.TOOL_OUTPUT or words not in seen:
            yield likely
        seen.add(words)


def replayed(saved: Study, edited: Study, name: str) -> Replayed:
    """Slow: it replays the edited library, and scores its injections."""
    return Replayed(_injected(saved, name), _injected(edited, name))


def _injected(study: Study, name: str) -> Injected:
    injections = study.tally.injections_of(name)
    by_overlap = int(by_overlap_alone(injections).sum())
    return Injected(len(injections), by_overlap, estimates_of(study).by_lesson.get(name))


def _words_behind(study: Study, name: str, best: _Best) -> Queries:
    """Searches that make an excerpt show why a moment scores."""
    moment = study.relevance.moment(int(best.session), int(best.piece))
    words = study.relevance.of_moment(name, moment).words
    queries = tuple(Query("spellings", (word.lower(),)) for word in words)
    return dict.fromkeys(study.runtimes, queries)


def _likely(study: Study, best: _Best, queries: Queries) -> Likely:
    example = study.searcher.example(int(best.session), int(best.piece), queries)
    return Likely(example, float(best.relevance))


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
        self._hits: dict[int, list[Array]] = {}

    def split(self, known_hits: Array, limit: int) -> Split:
        """`known_hits` has a piece for each session in question, and -1 for the others."""
        sessions = np.flatnonzero(known_hits >= 0)
        scored = sorted(self._scored(sessions, known_hits), reverse=True)
        right = sum(best.relevance >= LIKELY for best in scored)
        return Split(
            right=right,
            wrong=len(scored) - right,
            unscored=len(sessions) - len(scored),
            examples=[_likely(self._study, best, self._queries) for best in scored[:limit]],
        )

    def _scored(self, sessions: Array, known_hits: Array) -> Iterator[_Best]:
        sample = self._sample(sessions, known_hits)
        while batch := list(islice(sample, _SESSIONS_AT_A_TIME)):
            self._checkpoint()
            yield from self._bests(batch)

    def _sample(self, sessions: Array, known_hits: Array) -> Iterator[_SessionHits]:
        budget = MOST_HITS
        for session in sessions[np.argsort(draws(sessions))].tolist():
            if budget <= 0:
                return
            # A hit across the joint of two pieces is known only from the search for sessions.
            by_query = [known_hits[[session]], *self._hits_in(session)]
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
        self, groups: Sequence[tuple[int, Array]], triggers: Sequence[Trigger]
    ) -> Iterator[_Best]:
        """Each group is a session and some of its pieces. All are scored in one call."""
        if not groups:
            return
        sizes = [len(pieces) for _, pieces in groups]
        sessions = np.repeat([session for session, _ in groups], sizes)
        all_pieces = np.concatenate([pieces for _, pieces in groups])
        all_scores = self._relevance.at(self._name, sessions, all_pieces, triggers)
        by_group = np.split(all_scores, np.cumsum(sizes)[:-1])
        for (session, pieces), scores in zip(groups, by_group, strict=True):
            yield _Best(float(scores.max()), session, int(pieces[scores.argmax()]))

    def _hits_in(self, session: int) -> Iterator[Array]:
        """For each trigger that hits the session's own text, those pieces."""
        segment = self._study.history.segment_of(session)
        if segment.first not in self._hits:
            self._hits[segment.first] = self._search(segment)
        number = session - segment.first
        bounds = [segment.own_from[number], segment.corpus.session_piece[number + 1]]
        for pieces in self._hits[segment.first]:
            start, end = np.searchsorted(pieces, bounds)
            if end > start:
                yield pieces[start:end]

    def _search(self, segment: Segment) -> list[Array]:
        self._checkpoint()
        with guard.charging(segment.folder, checkpoint=self._checkpoint):
            found = find_hits(segment.corpus, list(dict.fromkeys(self._queries[segment.runtime])))
        is_read = segment.corpus.pieces["reach"] >= 0
        sure = (np.unique(pieces_hit(hits[~are_unsure(hits)])) for hits in found.values())
        return [pieces[is_read[pieces]] for pieces in sure]
