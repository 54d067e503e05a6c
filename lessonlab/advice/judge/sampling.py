"""Which lines are worth asking about, and in what order."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lessonlab.advice.judge.moments import overlap_injections, session_key
from lessonlab.advice.session_matches import matching
from lessonlab.matching.corpus import Array
from lessonlab.runtimes.model import Trigger
from lessonlab.study.relevance.injections import find_hit
from lessonlab.study.relevance.sampling import hashes, mixed
from lessonlab.study.study import Study

_MOST_OF_A_TRIGGER = 300
_LEAST_NEAR_RELEVANCE = 0.05


class Pick(NamedTuple):
    """A lesson at one line of a past session."""

    lesson: str
    session: int
    line: int


class _Candidate(NamedTuple):
    """A pick, with what its label would teach, and the group whose others would teach the same."""

    pick: Pick
    gain: float
    group: object


class InjectedLines:
    """The injections of the library's lessons, as lines to ask about."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._tally = study.tally

    def shuffled(self, lesson: str | None) -> Iterator[Pick]:
        """The library's or one lesson's, in a random order that is the same in every run.

        Each injection has a lot of its own, so new sessions only slip in between the others.
        """
        rows = np.argsort(self._lots, kind="stable")
        if lesson is not None:
            number = self._tally.numbers.get(lesson, -1)
            rows = rows[self._tally.injections["lesson"][rows] == number]
        return self._picks(rows)

    def on_the_line_of(self, pick: Pick) -> list[Pick]:
        rows = np.flatnonzero(self._tally.injections["session"] == pick.session)
        return [other for other in self._picks(rows) if other.line == pick.line]

    def by_teaching(self) -> Iterator[Pick]:
        """Doubtful injections first, of lessons that cost much and have few labels."""
        study = self._study
        scores = study.injection_scores
        rows = np.flatnonzero(scores.pieces >= 0)
        lessons = scores.lessons[rows]
        names = [scores.names[number] for number in lessons.tolist()]
        # One more for each injection, so that a lesson whose text never arrives has a stake too.
        stakes = np.bincount(scores.lessons, self._tally.injections["tokens"] + 1)
        gains = study.relevance.recalibration.would_teach(names, scores.probabilities[rows])
        return self._picks(rows[_taking_turns(gains * stakes[lessons], lessons.tolist())])

    def _picks(self, rows: Array) -> Iterator[Pick]:
        """Where a step reads several lines, the pick is the line on which the trigger hit."""
        study = self._study
        for injection in self._tally.injections[rows]:
            name = self._tally.names[injection["lesson"]]
            if name not in study.library.lessons:
                continue
            session = int(injection["session"])
            segment = study.history.segment_of(session)
            triggers = study.triggers(name, segment.runtime)
            step = int(injection["piece"])
            hit = find_hit(segment.corpus, step, triggers, study.relevance.discounts)
            yield _pick_at(study, name, session, hit.piece)

    @cached_property
    def _lots(self) -> Array:
        history = self._study.history
        injections = self._tally.injections
        sessions = injections["session"]
        lines = np.zeros(len(injections), np.uint64)
        for segment in history.segments:
            is_own = (segment.sessions.start <= sessions) & (sessions < segment.sessions.stop)
            lines[is_own] = segment.corpus.pieces["line"][injections["piece"][is_own]]
        places = mixed(hashes(map(session_key, history.sessions))[sessions] + lines)
        return mixed(places + hashes(self._tally.names)[injections["lesson"]])


def hits_by_teaching(study: Study, lesson: str) -> Iterator[Pick]:
    """Doubtful hits first, whether or not they were injected. A broad trigger hides no other."""
    candidates = []
    for runtime in study.runtimes:
        for trigger in study.triggers(lesson, runtime):
            first_hits = matching(study, {runtime: [trigger.query]})
            newest = study.history.newest_first(np.flatnonzero(first_hits >= 0))
            sessions = np.array(newest[:_MOST_OF_A_TRIGGER], int)
            candidates += _candidates(study, lesson, sessions, first_hits[sessions], trigger)
    overlaps = overlap_injections(study, study.library[lesson])[-_MOST_OF_A_TRIGGER:]
    candidates += _candidates(study, lesson, overlaps["session"], overlaps["piece"], None)
    gains = np.array([candidate.gain for candidate in candidates])
    for number in _taking_turns(gains, [candidate.group for candidate in candidates]).tolist():
        yield candidates[number].pick


def near_misses(study: Study, lesson: str) -> Iterator[Pick]:
    """The likeliest moment of each session where the lesson neither matched nor fired."""
    missed = study.missed_moments(lesson, _LEAST_NEAR_RELEVANCE).first_of_each_session()
    for session, piece in zip(missed.sessions.tolist(), missed.pieces.tolist(), strict=True):
        yield _pick_at(study, lesson, session, piece)


def _candidates(
    study: Study, lesson: str, sessions: Array, pieces: Array, trigger: Trigger | None
) -> list[_Candidate]:
    scores = study.relevance.at(lesson, sessions, pieces, [trigger] if trigger else [])
    gains = study.relevance.recalibration.would_teach([lesson] * len(scores), scores)
    found = zip(sessions.tolist(), pieces.tolist(), gains.tolist(), strict=True)
    return [
        _Candidate(_pick_at(study, lesson, session, piece), gain, trigger)
        for session, piece, gain in found
    ]


def _taking_turns(gains: Array, groups: list[object]) -> Array:
    """Places by falling gain, where a group's second counts half, its third a third, and so on."""
    taken: Counter[object] = Counter()
    discounted = np.zeros(len(gains))
    for place in np.argsort(-gains, kind="stable").tolist():
        taken[groups[place]] += 1
        discounted[place] = gains[place] / taken[groups[place]]
    return np.argsort(-discounted, kind="stable")


def _pick_at(study: Study, lesson: str, session: int, piece: int) -> Pick:
    lines = study.history.segment_of(session).corpus.pieces["line"]
    return Pick(lesson, session, int(lines[piece]))
