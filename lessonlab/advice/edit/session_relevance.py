"""Splits the sessions that a change gains, loses or misses into likely right and likely wrong."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from lessonlab.advice.session_matches import (
    Checkpoint,
    matching,
    never_cancelled,
    queries_in,
)
from lessonlab.matching.arrays import PieceBySession
from lessonlab.matching.queries import Query
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example, QueryHits
from lessonlab.runtimes.model import Trigger
from lessonlab.study.injections import find_arrivals, quote_injection
from lessonlab.study.relevance import LikelyMoments, Relevance
from lessonlab.study.relevance.sampling import draws
from lessonlab.study.study import Study
from lessonlab.transcripts.session import Source

MOST_HITS = 2_000
"""In a large history, this many hits are scored beyond the surveyed sessions."""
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


def split_matches(
    saved: Study, edited: Study, name: str, limit: int, checkpoint: Checkpoint = never_cancelled
) -> tuple[SessionSplit, SessionSplit]:
    """Score the sessions that a lesson starts matching, and those that it stops matching."""
    before = matching(saved, queries_in(saved, name), checkpoint)
    after = matching(saved, queries_in(edited, name), checkpoint)

    def split(study: Study, known_hits: PieceBySession) -> SessionSplit:
        """Split the sessions that have a hit, by the triggers that the lesson has in a study."""
        queries = queries_in(study, name)
        sessions = np.flatnonzero(known_hits >= 0)
        # A hit across the joint of two pieces is known only from the search for sessions.
        by_trigger = [QueryHits(sessions, known_hits[sessions])]
        by_trigger += study.searcher.every_hit(queries, known_hits >= 0, checkpoint)
        best = _find_best(edited.relevance, name, _sample(study, by_trigger), study.triggers(name))
        right = int((best.probabilities >= LIKELY_RIGHT).sum())
        examples = [
            ScoredExample(study.searcher.example(session, piece, queries), relevance)
            for session, piece, relevance in islice(best.each(), limit)
        ]
        scored = len(best.sessions)
        return SessionSplit(right, scored - right, len(sessions) - scored, examples)

    gained = split(edited, np.where(before < 0, after, -1))
    lost = split(saved, np.where(after < 0, before, -1))
    return gained, lost


def _sample(study: Study, by_trigger: list[QueryHits]) -> list[QueryHits]:
    """Keep the hits in the surveyed sessions, and in random others up to MOST_HITS."""
    is_kept = study.relevance.survey.searched.copy()
    sessions = np.concatenate([hits.sessions for hits in by_trigger])
    others, sizes = np.unique(sessions[~is_kept[sessions]], return_counts=True)
    order = np.argsort(draws(others))
    spent_before = np.cumsum(sizes[order]) - sizes[order]
    is_kept[others[order][spent_before < MOST_HITS]] = True
    return [QueryHits(own[is_kept[own]], pieces[is_kept[own]]) for own, pieces in by_trigger]


def _find_best(
    relevance: Relevance, name: str, by_trigger: list[QueryHits], triggers: Sequence[Trigger]
) -> LikelyMoments:
    """Find each session's likeliest hit.

    A trigger adds the same to each of its hits, so only its likeliest is scored with it.
    """
    likeliest = [relevance.at(name, *hits).best_of_each_session() for hits in by_trigger]
    spots = np.concatenate([(each.sessions, each.pieces) for each in likeliest], axis=1)
    sessions, pieces = np.unique(spots, axis=1)
    best = relevance.at(name, sessions, pieces, triggers).best_of_each_session()
    return best.where(np.lexsort((-best.sessions, -best.probabilities)))


def split_arrivals(
    saved: Study, edited: Study, name: str | None, limit: int, merged_into: Mapping[str, str]
) -> tuple[SessionSplit, SessionSplit]:
    """Score the sessions in which a lesson, or any, starts arriving, and those where it stops.

    A lesson and the one that it is merged into state one rule, so either stands for the other.
    """
    before = find_arrivals(saved.tally, name)
    after = find_arrivals(edited.tally, name)
    as_merged = {(lesson, path): (merged_into.get(lesson, lesson), path) for lesson, path in before}
    known = set(as_merged.values())
    gained = [row for arrival, row in after.items() if arrival not in known]
    lost = [row for arrival, row in before.items() if as_merged[arrival] not in after]
    return _split_rows(edited, gained, limit), _split_rows(saved, lost, limit)


def _split_rows(study: Study, rows: list[int], limit: int) -> SessionSplit:
    """Split the sessions of some injections, each by the likeliest of them."""
    scores = study.injection_scores
    chosen = np.array(rows, int)
    ranked = chosen[np.argsort(-scores.probabilities[chosen], kind="stable")]  # Unscored last.
    _, firsts = np.unique(scores.sessions[ranked], return_index=True)
    likeliest = ranked[np.sort(firsts)]
    known = scores.probabilities[likeliest[scores.weights[likeliest] > 0]]
    right = int((known >= LIKELY_RIGHT).sum())
    examples = []
    for row in likeliest[scores.pieces[likeliest] >= 0][:limit].tolist():
        example = quote_injection(study, row, scores.pieces.item(row))
        examples.append(ScoredExample(example, scores.probabilities.item(row)))
    return SessionSplit(right, len(known) - right, len(likeliest) - len(known), examples)


def find_missed(saved: Study, edited: Study, name: str, limit: int) -> Missed:
    """Find the sessions where a lesson belongs and never fires. The first call indexes history."""
    matched = np.flatnonzero(matching(saved, queries_in(edited, name)) >= 0)
    likely = edited.relevance.moments(name, LIKELY_RIGHT).best_of_each_session()
    missed = likely.outside(np.append(saved.sessions_reached(name), matched))
    tried = (
        ScoredExample(_quote_shared_words(edited, name, session, piece), relevance)
        for session, piece, relevance in islice(missed.each(), _TRIED_PER_EXAMPLE * limit)
    )
    searched = saved.relevance.survey.size
    return Missed(
        sessions=len(missed.sessions),
        examples=list(islice(_without_echoes(tried), limit)),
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


def _quote_shared_words(study: Study, name: str, session: int, piece: int) -> Example:
    """Quote a moment at the words that make it score."""
    words = study.relevance.of_moment(name, study.relevance.moment(session, piece)).words
    queries = [Query("spellings", (word.lower(),)) for word in words]
    return study.searcher.example(session, piece, dict.fromkeys(study.runtimes, queries))
