"""The past steps that are worth judging for a lesson: hits, word overlap, and likely misses."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from lessonlab.advice.impact import lesson_queries, matching
from lessonlab.advice.keywords.phrases import FILLERS
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.queries import Query
from lessonlab.matching.terms import Terms, words
from lessonlab.runtimes.model import Channel

_NEAR_STEPS = 6000
_NEAR_CHARACTERS = 2000


class Step(NamedTuple):
    session: int
    piece: int
    highlights: Sequence[Query]


def hit_steps(study: Study, lesson: Lesson) -> Iterator[Step]:
    """The triggers take turns, so that a broad one does not hide the others."""
    by_trigger = []
    for runtime, queries in lesson_queries(study.snapshot, study.runtimes, lesson.name).items():
        for query in queries:
            pieces = matching(study, {runtime: [query]})
            sessions = study.history.newest_first(np.flatnonzero(pieces >= 0))
            by_trigger.append(
                [Step(session, int(pieces[session]), [query]) for session in sessions]
            )
    for turn in zip_longest(*by_trigger):
        yield from filter(None, turn)


def overlap_steps(study: Study, lesson: Lesson) -> Iterator[Step]:
    """Injections that no trigger explains."""
    injections = study.tally.injections_of(lesson.name)
    longest = _highlights(sorted(set(_telling_words(lesson)), key=lambda word: (-len(word), word)))
    for session, piece, channels in injections[["session", "piece", "channels"]].tolist()[::-1]:
        if Channel.first_of(channels) >= Channel.DESCRIPTOR:
            yield Step(session, piece, longest)


def near_steps(study: Study, lesson: Lesson) -> Iterator[Step]:
    """Recent steps that BM25 ranks close to the lesson, in sessions where it did not fire."""
    history, lessons = study.history, list(study.library)
    index = Bm25(list(map(_telling_words, lessons)))
    shares = index.shares(sorted(set(_telling_words(lesson))), lessons.index(lesson))
    places = _places_without(study, lesson)
    texts = [history.segment_of(session).corpus.text(piece) for session, piece in places]
    terms = Terms.of([text[:_NEAR_CHARACTERS].lower().encode(errors="replace") for text in texts])
    weight = np.array([shares.get(word, 0.0) for word in terms.vocabulary])[terms.column]
    shared = np.bincount(terms.row, weight > 0, len(places))
    length = np.bincount(terms.row, minlength=len(places))
    score = np.bincount(terms.row, weight, len(places)) / np.log(length + 20) * (shared >= 2)
    highlights, seen = _highlights(sorted(shares, key=lambda word: (-shares[word], word))), set()
    for place in np.argsort(-score, kind="stable")[: np.count_nonzero(score)].tolist():
        session, piece = places[place]
        if session not in seen:
            seen.add(session)
            yield Step(session, piece, highlights)


def _places_without(study: Study, lesson: Lesson) -> list[tuple[int, int]]:
    """(session, piece) in the latest sessions where the lesson neither matched nor fired."""
    history = study.history
    fired = set(study.tally.matched(lesson.name).tolist())
    fired.update(study.tally.injections_of(lesson.name)["session"].tolist())
    places: list[tuple[int, int]] = []
    for session in history.newest_first():
        if len(places) > _NEAR_STEPS:
            break
        if session not in fired:
            segment = history.segment_of(session)
            number = session - segment.first
            pieces = range(segment.own_from[number], segment.corpus.session_piece[number + 1])
            places += [(session, piece) for piece in pieces]
    return places


def _telling_words(lesson: Lesson) -> list[str]:
    text = " ".join([lesson.title, lesson.text_field("description"), *lesson.keywords])
    return [word for word in words(text) if word not in FILLERS and len(word) > 2]


def _highlights(ranked_words: Sequence[str]) -> list[Query]:
    return [Query("spellings", (word,)) for word in ranked_words]
