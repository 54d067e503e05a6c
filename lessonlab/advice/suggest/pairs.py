"""Two lessons where one might do."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Plus

from lessonlab.advice.session_matches import queries_in
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.suggestion import DuplicatePair, Suggestion
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.relevance.words import word_terms
from lessonlab.study.study import Study
from lessonlab.text import percent

_ALIKE = 0.6
_RULE_CHARACTERS = 4_000
_TOGETHER = 0.85
_LEAST_SESSIONS = 5


def near_duplicates(study: Study) -> Iterator[Suggestion]:
    """Suggest merging each two lessons that state one rule."""
    lessons = [lesson for lesson in study.library if lesson.name in study.tally.numbers]
    paired: set[str] = set()
    for name, other, similarity in sorted(_alike_pairs(lessons), key=lambda each: -each[2]):
        if not paired.isdisjoint((name, other)):
            continue
        paired |= {name, other}
        both = (study.library[other], study.library[name])
        pair = DuplicatePair(*sorted(both, key=partial(_standing, study), reverse=True))
        message = (
            f"It says much the same as {other} (similarity {similarity:.2f}). A merge gives "
            f"{pair.kept.stem} the triggers of both, and archives {pair.archived.stem}."
        )
        twice = _injected_beside(study, name, other)
        yield Suggestion(
            "duplicate",
            name,
            other,
            message,
            twice.spent_tokens,
            pair=pair,
            doubt="Read both first: only one text stays in use.",
            action="merge",
            examples=twice.likely_right.examples(study, queries_in(study, name)),
        )


def _standing(study: Study, lesson: Lesson) -> tuple[int, int]:
    """A merge keeps the lesson that is right more often, or else the longer."""
    return len(hits.lesson_injections(study, lesson.name).likely_right), len(lesson.body)


def _alike_pairs(lessons: list[Lesson]) -> Iterator[tuple[str, str, float]]:
    """Yield a lesson, the earlier one that is most like it, and their similarity if it is high.

    Each rule is a BM25 query. The similarity is the share of its own score that the other rule
    gets, averaged over both ways.
    """
    rules = [word_terms(_stated_rule(lesson)) for lesson in lessons]
    if not any(rules):
        return
    # Okapi's variant gives no weight to a word that half of a small library has.
    index = BM25Plus(rules, delta=0)
    is_skill = np.array([lesson.format.owns_folder for lesson in lessons])
    word_scores = _word_scores(index)
    own_scores = []
    for number, counts in enumerate(index.doc_freqs):
        scores = np.zeros(len(rules))
        for word, times in counts.items():
            holders, gains = word_scores[word]
            scores[holders] += times * gains
        own_scores.append(scores[number])
        scores[number:] = 0
        scores[is_skill != is_skill[number]] = 0  # A skill teaches, and a lesson reminds.
        closest = int(scores.argmax())
        if not scores[closest]:
            continue
        shared = [word for word in rules[closest] if word in counts]
        (back,) = index.get_batch_scores(shared, [number])
        similarity = (scores[closest] / own_scores[number] + back / own_scores[closest]) / 2
        if similarity > _ALIKE:
            yield lessons[number].name, lessons[closest].name, min(similarity, 1.0)


def _stated_rule(lesson: Lesson) -> str:
    """Return what a lesson asks for. Its examples would drown that out."""
    rule = lesson.section("Rule") or lesson.body
    return " ".join([lesson.title, lesson.text_field("description"), rule[:_RULE_CHARACTERS]])


def _word_scores(index: BM25Plus) -> dict[int, tuple[NDArray[np.intp], NDArray[np.float64]]]:
    """Score each word once, in the rules that hold it. Whole queries would take squared time."""
    holders = defaultdict(list)
    for number, counts in enumerate(index.doc_freqs):
        for word in counts:
            holders[word].append(number)
    index.doc_len = np.array(index.doc_len)  # Or each call converts the list again.
    return {
        word: (np.array(numbers), np.array(index.get_batch_scores([word], numbers)))
        for word, numbers in holders.items()
    }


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
        yield Suggestion("co-firing", name, other, message, twice.spent_tokens, examples=shown)
