"""Faults of the runtime itself, which no edit to a lesson cures."""

from collections.abc import Iterator

import numpy as np

from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, WHOLE_LIBRARY, Suggestion
from lessonlab.lessons.lesson import stem_of
from lessonlab.matching.arrays import Mask
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.study.cost import Loss, losses
from lessonlab.study.injections import (
    count_by_lesson,
    count_tokens,
    is_damaged,
    is_of_lesson,
    is_stray,
    quote_injection,
)
from lessonlab.study.precision import value_of
from lessonlab.study.study import Study
from lessonlab.text import about_chance

_LEAST_INJECTIONS = 5
_LEAST_SHARE_OF_SESSIONS = 0.02
_LESSONS_NAMED = 3
_LESSONS_SHOWN = 6


def find_runtime_faults(study: Study) -> Iterator[Suggestion]:
    """Name word overlap and lost deliveries. The cure for both is lessonlab's own hook."""
    yield from _find_word_overlap(study)
    for loss in losses(study.tally):
        yield _describe_loss(study, loss)


def _find_word_overlap(study: Study) -> Iterator[Suggestion]:
    """Yield one item for all lessons: quieten the noisiest, and others take its place."""
    stray = is_stray(study.tally)
    if stray.sum() < max(_LEAST_INJECTIONS, _LEAST_SHARE_OF_SESSIONS * len(study.history)):
        return
    precision = value_of(study.injection_scores.precision(stray)) or 0.0
    tokens = count_tokens(study.tally, stray)
    if not tokens or precision >= LIKELY_RIGHT:
        return
    message = (
        f"Shared words alone make {stray.sum():,} of {len(stray):,} injections, for {tokens:,} "
        f"tokens, and {about_chance(precision)} of those look right. Most are of "
        f"{_name_commonest(study, stray)}. No keyword edit stops this. lessonlab's own hook goes "
        "by relevance instead."
    )
    suggestion = Suggestion("overlap", WHOLE_LIBRARY, "", message, tokens, action="hook")
    is_wrong = study.injection_scores.probabilities < LIKELY_RIGHT
    yield _with_examples(study, suggestion, stray & is_wrong)


def _describe_loss(study: Study, loss: Loss) -> Suggestion:
    scores = study.injection_scores
    damaged = is_damaged(study.tally, loss.runtime)
    is_right = damaged & (scores.probabilities >= LIKELY_RIGHT)
    if right := round(scores.weights[is_right].sum()):
        affected = f"{right:,} of them look right, most of {_name_commonest(study, is_right)}."
    else:
        affected = f"Most are of {_name_commonest(study, damaged)}."
    message = f"{loss} {affected} lessonlab's own hook sends only what arrives."
    fate = "cut" if study.tally.libraries[loss.runtime].is_heard else "ignored"
    promise = RIGHT_HIT_TOKENS * right
    suggestion = Suggestion("delivery", WHOLE_LIBRARY, fate, message, promise, action="hook")
    return _with_examples(study, suggestion, is_right)


def _name_commonest(study: Study, chosen: Mask) -> str:
    foremost = count_by_lesson(study.tally, chosen).most_common(_LESSONS_NAMED)
    return ", ".join(f"{stem_of(name)} ({times:,})" for name, times in foremost)


def _with_examples(study: Study, suggestion: Suggestion, chosen: Mask) -> Suggestion:
    """Add one of the chosen injections for each of the lessons that have most."""
    for name, _ in count_by_lesson(study.tally, chosen).most_common(_LESSONS_SHOWN):
        rows = np.flatnonzero(chosen & is_of_lesson(study.tally, name))
        middle = rows.item(len(rows) // 2)
        piece = study.injection_scores.pieces.item(middle)
        suggestion.examples.append(quote_injection(study, middle, piece))
        suggestion.example_lessons.append(name)
    return suggestion
