"""A lesson's hits and injections, each with the chance that it is right."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from lessonlab.advice.impact import matching, queries_in
from lessonlab.advice.keywords.proposal import LIKELY
from lessonlab.evidence.study import Study
from lessonlab.matching.corpus import Array
from lessonlab.matching.queries import finder
from lessonlab.replay.searcher import Example, Queries
from lessonlab.runtimes.model import Channel, Trigger
from lessonlab.runtimes.registry import RUNTIMES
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
    """What the lesson costs at each."""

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
        return self.where(order[self.probabilities[order] >= LIKELY])

    @property
    def likely_wrong(self) -> "ScoredHits":
        return self.where(self.probabilities < LIKELY)

    @property
    def precision(self) -> float | None:
        if not len(self):
            return None
        return float(np.average(self.probabilities, weights=self.weights))

    @property
    def spent_tokens(self) -> int:
        return round(float(self.weights @ self.tokens))

    @property
    def wasted_tokens(self) -> int:
        return round(float(self.weights @ (self.tokens * (1 - self.probabilities))))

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


def triggers_of(study: Study, name: str) -> list[Trigger]:
    rules = (loaded.rule(name) for loaded in study.tally.libraries.values())
    return list(dict.fromkeys(trigger for rule in rules if rule for trigger in rule.triggers))


def as_triggers(study: Study, channel: Channel, texts: list[str]) -> list[Trigger]:
    return [RUNTIMES[name].trigger(channel, text) for name in study.runtimes for text in texts]


def scored(study: Study, name: str, pieces: Array, triggers: list[Trigger]) -> ScoredHits:
    """`pieces` has a hit for each session of history, or -1."""
    matched = np.flatnonzero(pieces >= 0)
    sessions = matched[:: len(matched) // _MOST_SCORED + 1]
    return ScoredHits(
        sessions=sessions,
        pieces=pieces[sessions],
        probabilities=study.relevance.at(name, sessions, pieces[sessions], triggers),
        weights=np.full(len(sessions), len(matched) / max(len(sessions), 1)),
        tokens=np.full(len(sessions), _usual_tokens(study, name)),
    )


def _usual_tokens(study: Study, name: str) -> float:
    """What arrives of a lesson: as much as has so far, or else all of it."""
    arrived = study.tally.injections_of(name)["tokens"]
    if len(arrived):
        return float(arrived.mean())
    return max(loaded.tokens.get(name, 0) for loaded in study.tally.libraries.values())


def lesson_hits(study: Study, name: str) -> ScoredHits:
    """A hit in each session that a lesson matches."""
    pieces = matching(study, queries_in(study, name))
    return scored(study, name, pieces, triggers_of(study, name))


def likeliest_hits(study: Study, name: str, sessions: Array) -> ScoredHits:
    """In each of these sessions the likeliest hit, if its moment looks right on its own words."""
    triggers = triggers_of(study, name)
    pieces = np.full(len(study.history.sessions), -1)
    moments = study.relevance.moments(name, LIKELY)
    for row in np.flatnonzero(np.isin(moments.sessions, sessions)).tolist():
        session = moments.sessions.item(row)
        if pieces[session] < 0:
            piece = moments.pieces.item(row)
            text = study.history.segment_of(session).corpus.lowered(piece)
            if any(finder(trigger.query).holds(text) for trigger in triggers):
                pieces[session] = piece
    found = scored(study, name, pieces, triggers)
    searched = int(moments.searched[sessions].sum())
    return replace(found, weights=found.weights * len(sessions) / max(searched, 1))


def scored_injections(study: Study, chosen: Array) -> ScoredHits:
    """Those rows of `tally.injections` that a mask chooses. Their tokens are those that arrive."""
    scores = study.injection_scores
    rows = np.flatnonzero(chosen & (scores.weights > 0))
    injections = study.tally.injections[rows]
    return ScoredHits(
        sessions=injections["session"],
        pieces=scores.pieces[rows],
        probabilities=scores.probabilities[rows],
        weights=scores.weights[rows],
        tokens=injections["tokens"],
    )


def lesson_injections(study: Study, name: str) -> ScoredHits:
    return scored_injections(study, is_of_lesson(study, name))


def is_of_lesson(study: Study, name: str) -> Array:
    """For each row of `tally.injections`, whether it is this lesson's."""
    mask: Array = study.tally.injections["lesson"] == study.tally.numbers[name]
    return mask


def sessions_reached(study: Study, name: str) -> Array:
    """The sessions in which a lesson reaches the model, whole or cut."""
    injections = study.tally.injections_of(name)
    sessions: Array = injections["session"][injections["delivery"] != Delivery.LOST]
    return sessions
