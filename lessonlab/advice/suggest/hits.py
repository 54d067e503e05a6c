"""A lesson's hits and injections, each with the chance that it is right."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lessonlab.advice.session_matches import matching, queries_in
from lessonlab.matching.corpus import Array
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example, Queries
from lessonlab.study.estimates import is_of_lesson
from lessonlab.study.study import Study
from lessonlab.transcripts.session import Delivery

_EXAMPLES = 6
_MOST_SCORED = 300


@dataclass(frozen=True)
class ScoredHits:
    """Moments of history, in columns. Of many, an even sample stands for all."""

    sessions: Array
    pieces: Array
    probabilities: Array
    weights: Array
    """How many hits each row stands for."""
    tokens: Array
    """Those that arrive at each. A mere match has none."""

    def __len__(self) -> int:
        return round(float(self.weights.sum()))

    def where(self, rows: Array) -> "ScoredHits":
        return ScoredHits(
            sessions=self.sessions[rows],
            pieces=self.pieces[rows],
            probabilities=self.probabilities[rows],
            weights=self.weights[rows],
            tokens=self.tokens[rows],
        )

    @property
    def likely_right(self) -> "ScoredHits":
        """The likeliest first."""
        order = np.argsort(-self.probabilities, kind="stable")
        return self.where(order[self.probabilities[order] >= LIKELY_RIGHT])

    @property
    def likely_wrong(self) -> "ScoredHits":
        return self.where(self.probabilities < LIKELY_RIGHT)

    @property
    def precision(self) -> float | None:
        if not len(self):
            return None
        return float(np.average(self.probabilities, weights=self.weights))

    @property
    def spent_tokens(self) -> int:
        return round(float(self.weights @ self.tokens))

    def examples(self, study: Study, queries: Queries) -> list[Example]:
        """The first few rows."""
        spots = zip(self.sessions.tolist(), self.pieces.tolist(), strict=True)
        return distinct(study.searcher.example(session, piece, queries) for session, piece in spots)


def distinct(examples: Iterable[Example]) -> list[Example]:
    """The first few that would not look alike on one line."""
    found: dict[str, Example] = {}
    for example in examples:
        excerpt = example.excerpt
        found.setdefault(excerpt.before[-10:] + excerpt.hit + excerpt.after[:20], example)
        if len(found) == _EXAMPLES:
            break
    return list(found.values())


def lesson_hits(study: Study, name: str) -> ScoredHits:
    """Score a hit in each session that a lesson matches."""
    pieces = matching(study, queries_in(study, name))
    matched = np.flatnonzero(pieces >= 0)
    sessions = matched[:: len(matched) // _MOST_SCORED + 1]
    return ScoredHits(
        sessions=sessions,
        pieces=pieces[sessions],
        probabilities=study.relevance.at(name, sessions, pieces[sessions], study.triggers(name)),
        weights=np.full(len(sessions), len(matched) / max(len(sessions), 1)),
        tokens=np.zeros(len(sessions)),
    )


def scored_injections(study: Study, chosen: Array) -> ScoredHits:
    """Return the scored rows of `tally.injections` that a mask chooses."""
    scores = study.injection_scores
    rows = np.flatnonzero(chosen & (scores.pieces >= 0))
    injections = study.tally.injections[rows]
    return ScoredHits(
        sessions=injections["session"],
        pieces=scores.pieces[rows],
        probabilities=scores.probabilities[rows],
        weights=scores.weights[rows],
        tokens=injections["tokens"],
    )


def lesson_injections(study: Study, name: str) -> ScoredHits:
    return scored_injections(study, is_of_lesson(study.tally, name))


def sessions_reached(study: Study, name: str) -> Array:
    """The sessions in which a lesson reaches the model, whole or cut."""
    injections = study.tally.injections_of(name)
    sessions: Array = injections["session"][injections["delivery"] != Delivery.LOST]
    return sessions
