"""Which lines are worth asking about for a lesson, and in what order."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from lessonlab.advice.impact import lesson_queries, matching
from lessonlab.advice.judge.moments import overlap_injections, telling_words
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.corpus import Array
from lessonlab.matching.terms import Terms
from lessonlab.scenarios.labels import Draw

_MOST_OF_A_KIND = 1000
_NEAR_PIECES = 6000
_NEAR_CHARACTERS = 2000
_LEAST_SHARED_WORDS = 2


class Pick(NamedTuple):
    """A piece of a session to ask about, and how it was drawn."""

    session: int
    piece: int
    draw: Draw = Draw()


def asking_order(study: Study, lesson: Lesson) -> Iterator[Pick]:
    """Three hits come for each pick of another kind."""
    hits = islice(_hits(study, lesson), _MOST_OF_A_KIND)
    overlaps = islice(_overlaps(study, lesson), _MOST_OF_A_KIND)
    near = islice(_near(study, lesson), _MOST_OF_A_KIND)
    for turn in zip_longest(hits, hits, hits, overlaps, near):
        yield from filter(None, turn)


def _hits(study: Study, lesson: Lesson) -> Iterator[Pick]:
    """The triggers take turns, so that a broad one does not hide the others."""
    by_trigger = []
    for runtime, queries in lesson_queries(study.snapshot, study.runtimes, lesson.name).items():
        for query in queries:
            pieces = matching(study, {runtime: [query]})
            sessions = study.history.newest_first(np.flatnonzero(pieces >= 0))
            by_trigger.append([Pick(session, int(pieces[session])) for session in sessions])
    for turn in zip_longest(*by_trigger):
        yield from filter(None, turn)


def _overlaps(study: Study, lesson: Lesson) -> Iterator[Pick]:
    injections = overlap_injections(study, lesson)
    for session, piece in reversed(injections[["session", "piece"]].tolist()):
        yield Pick(session, piece)


def _near(study: Study, lesson: Lesson) -> Iterator[Pick]:
    """The piece closest to the lesson in each recent session where it did not fire."""
    picks = _pieces_without(study, lesson)
    closeness = _closeness(study, lesson, picks)
    closest_first = np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness)]
    seen = set()
    for number in closest_first.tolist():
        if picks[number].session not in seen:
            seen.add(picks[number].session)
            yield picks[number]


def _closeness(study: Study, lesson: Lesson, picks: list[Pick]) -> Array:
    """The BM25 weight of the words that each piece shares with the lesson, damped by its length."""
    lessons = list(study.library)
    index = Bm25(list(map(telling_words, lessons)))
    shares = index.shares(sorted(set(telling_words(lesson))), lessons.index(lesson))
    texts = [study.history.segment_of(pick.session).corpus.text(pick.piece) for pick in picks]
    terms = Terms.of([text[:_NEAR_CHARACTERS].lower().encode(errors="replace") for text in texts])
    weights = np.array([shares.get(word, 0.0) for word in terms.vocabulary])[terms.column]
    shared_words = np.bincount(terms.row, weights > 0, len(picks))
    lengths = np.bincount(terms.row, minlength=len(picks))
    closeness = np.bincount(terms.row, weights, len(picks)) / np.log(lengths + 20)
    return np.where(shared_words >= _LEAST_SHARED_WORDS, closeness, 0.0)


def _pieces_without(study: Study, lesson: Lesson) -> list[Pick]:
    """Those of the latest sessions where the lesson neither matched nor fired."""
    history = study.history
    fired = set(study.tally.matched(lesson.name).tolist())
    fired.update(study.tally.injections_of(lesson.name)["session"].tolist())
    picks: list[Pick] = []
    for session in history.newest_first():
        if len(picks) > _NEAR_PIECES:
            break
        if session not in fired:
            segment = history.segment_of(session)
            number = session - segment.first
            pieces = range(segment.own_from[number], segment.corpus.session_piece[number + 1])
            picks += [Pick(session, piece) for piece in pieces]
    return picks
