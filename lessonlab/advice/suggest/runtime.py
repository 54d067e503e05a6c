"""Faults of the runtime itself, which no edit to a lesson cures."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from lessonlab.advice.session_matches import example_of_injection
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, WHOLE_LIBRARY, Suggestion
from lessonlab.lessons.lesson import stem_of
from lessonlab.matching.corpus import Array
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.cost import Loss, losses
from lessonlab.study.estimates import is_of_lesson
from lessonlab.study.study import Study
from lessonlab.study.triggers import by_overlap_alone
from lessonlab.text import about_chance
from lessonlab.transcripts.session import Delivery

_LEAST_INJECTIONS = 5
_LEAST_SHARE_OF_SESSIONS = 0.02
_LESSONS_NAMED = 3
_LESSONS_SHOWN = 6


def runtime_faults(study: Study) -> Iterator[Suggestion]:
    """Name word overlap and lost deliveries. The cure for both is lessonlab's own hook."""
    yield from _word_overlap(study)
    is_damaged = study.tally.injections["delivery"] != Delivery.WHOLE
    for loss in losses(study.tally):
        yield _undelivered(study, loss, is_damaged & _is_under(study, [loss.runtime]))


def _word_overlap(study: Study) -> Iterator[Suggestion]:
    """One item for all lessons: quieten the noisiest, and others take its place."""
    injections = study.tally.injections
    scoring = [name for name in study.runtimes if RUNTIMES[name].word_overlap]
    is_loose = by_overlap_alone(injections) & _is_under(study, scoring)
    total = int(is_loose.sum())
    if total < max(_LEAST_INJECTIONS, _LEAST_SHARE_OF_SESSIONS * len(study.history)):
        return
    loose = hits.scored_injections(study, is_loose)
    precision = loose.precision or 0.0
    promise = loose.spent_tokens
    if not promise or precision >= LIKELY_RIGHT:
        return
    message = (
        f"Shared words alone make {total:,} of {len(injections):,} injections, and "
        f"{about_chance(precision)} of those look right. Most are of "
        f"{_commonest(study, is_loose)}. No keyword edit stops this. lessonlab's own hook goes "
        "by relevance instead."
    )
    suggestion = Suggestion("overlap", WHOLE_LIBRARY, "", message, promise, action="hook")
    is_wrong = study.injection_scores.probabilities < LIKELY_RIGHT
    yield _with_examples(study, suggestion, is_loose & is_wrong)


def _undelivered(study: Study, loss: Loss, is_damaged: Array) -> Suggestion:
    is_right = is_damaged & (study.injection_scores.probabilities >= LIKELY_RIGHT)
    right = hits.scored_injections(study, is_right)
    if len(right):
        affected = f"{len(right):,} of them look right, most of {_commonest(study, is_right)}."
    else:
        affected = f"Most are of {_commonest(study, is_damaged)}."
    message = f"{loss} {affected} lessonlab's own hook sends only what arrives."
    promise = RIGHT_HIT_TOKENS * len(right)
    fate = "cut" if study.tally.libraries[loss.runtime].is_heard else "ignored"
    suggestion = Suggestion("delivery", WHOLE_LIBRARY, fate, message, promise, action="hook")
    return _with_examples(study, suggestion, is_right)


def _is_under(study: Study, runtimes: list[str]) -> Array:
    """For each injection, whether one of these runtimes made it."""
    sessions = np.array([session.runtime in runtimes for session in study.history.sessions], bool)
    mask: Array = sessions[study.tally.injections["session"]]
    return mask


def _counts(study: Study, chosen: Array) -> Counter[str]:
    """How many of the chosen injections each lesson has."""
    lessons = study.tally.injections["lesson"][chosen].tolist()
    return Counter(study.tally.names[lesson] for lesson in lessons)


def _commonest(study: Study, chosen: Array) -> str:
    foremost = _counts(study, chosen).most_common(_LESSONS_NAMED)
    return ", ".join(f"{stem_of(name)} ({times:,})" for name, times in foremost)


def _with_examples(study: Study, suggestion: Suggestion, chosen: Array) -> Suggestion:
    """One of the chosen injections for each of the lessons that have most."""
    for name, _ in _counts(study, chosen).most_common(_LESSONS_SHOWN):
        is_scored = study.injection_scores.weights > 0
        rows = np.flatnonzero(chosen & is_of_lesson(study.tally, name) & is_scored)
        middle = rows[len(rows) // 2]
        piece = study.injection_scores.pieces.item(middle)
        example = example_of_injection(study, name, study.tally.injections[middle], piece)
        suggestion.examples.append(example)
        suggestion.example_lessons.append(name)
    return suggestion
