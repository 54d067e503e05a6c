"""Two lessons where one might do."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from lessonlab.advice.impact import queries_in
from lessonlab.advice.keywords.wording import FILLERS
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.gain import Gain
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.corpus import Array
from lessonlab.matching.terms import Terms, words
from lessonlab.text import percent

_ALIKE = 0.6
_BODY_CHARACTERS = 4_000
_BLOCK_ROWS = 500
_TOGETHER = 0.85
_LEAST_SESSIONS = 5


def near_duplicates(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """A skill and a lesson on one topic are no pair: one teaches, and the other reminds."""
    if len(lessons) < 2:
        return
    is_skill = np.array([lesson.format.owns_folder for lesson in lessons])
    for number, likeness in enumerate(_likenesses(lessons)):
        likeness[number:] = 0
        likeness[is_skill != is_skill[number]] = 0
        if likeness.max() <= _ALIKE:
            continue
        name = lessons[number].name
        other = lessons[int(likeness.argmax())].name
        message = (
            f"It says much the same as {other} (similarity {likeness.max():.2f}). "
            "Merge them, and archive one."
        )
        twice = _injected_beside(study, name, other)
        yield Suggestion(
            "duplicate",
            name,
            other,
            message,
            Gain(twice.spent_tokens),
            action="archive",
            examples=twice.likely_right.examples(study, queries_in(study, name)),
        )


def _likenesses(lessons: list[Lesson]) -> Iterator[Array]:
    """For each lesson, its cosine with every lesson, on word counts weighted by BM25's idf."""
    from scipy.sparse import csr_array  # It is slow to import, and only this needs it.

    documents = list(map(_weighted_words, lessons))
    terms = Terms.of([" ".join(document).encode() for document in documents])
    values = Bm25(documents).rarities[terms.column] * np.sqrt(terms.weight)
    shape = (len(lessons), max(len(terms.words), 1))
    weights = csr_array((values, (terms.row, terms.column)), shape=shape)
    lengths = np.sqrt(weights.multiply(weights).sum(axis=1)) + 1e-9
    for first in range(0, len(lessons), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        yield from (weights[rows] @ weights.T).toarray() / np.outer(lengths[rows], lengths)


def _weighted_words(lesson: Lesson) -> list[str]:
    """What sums a lesson up counts twice."""
    summary = " ".join([lesson.title, lesson.section("Rule"), *lesson.keywords])
    text = " ".join([summary, summary, lesson.body[:_BODY_CHARACTERS]])
    return [word for word in words(text) if word not in FILLERS]


def _injected_beside(study: Study, name: str, other: str) -> hits.ScoredHits:
    """A lesson's injections in the sessions that the other reaches too."""
    own = hits.lesson_injections(study, name)
    return own.where(np.isin(own.sessions, hits.sessions_reached(study, other)))


def firing_together(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """Both must look right, at the same steps. Lessons that fire with everything are just broad."""
    sizes: dict[str, int] = {}
    at_moment: dict[tuple[int, int], list[str]] = defaultdict(list)
    for lesson in lessons:
        if len(study.tally.sessions_of(lesson.name)) < _LEAST_SESSIONS:
            continue
        own = hits.lesson_injections(study, lesson.name)
        sizes[lesson.name] = len(own.sessions)
        right = own.likely_right
        for moment in zip(right.sessions.tolist(), right.pieces.tolist(), strict=True):
            at_moment[moment].append(lesson.name)
    pairs = Counter(pair for names in at_moment.values() for pair in combinations(names, 2))
    told = set()
    for (other, name), both in pairs.most_common():
        share = both / (sizes[other] + sizes[name] - both)
        if name in told or share < _TOGETHER:
            continue
        told.add(name)
        message = (
            f"It fires with {other} in {percent(share)} of their injections ({both:,}), and both "
            "look right. One lesson might do."
        )
        twice = _injected_beside(study, name, other)
        shown = twice.likely_right.examples(study, queries_in(study, name))
        yield Suggestion(
            "co-firing", name, other, message, Gain(twice.spent_tokens), examples=shown
        )
