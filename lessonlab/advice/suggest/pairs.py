"""Two lessons that state one rule."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Plus

from lessonlab.advice.suggest.suggestion import DuplicatePair, Suggestion
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.matching.relevance.words import word_terms
from lessonlab.study.injections import is_of_lesson
from lessonlab.study.study import Study

_ALIKE = 0.6
_RULE_CHARACTERS = 4_000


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
        yield Suggestion(
            "duplicate",
            name,
            other,
            message,
            study.tally.totals_of(pair.archived.name).tokens,
            pair=pair,
            doubt="Read both first: only one text stays in use.",
            action="merge",
        )


def _standing(study: Study, lesson: Lesson) -> tuple[int, int]:
    """Rank a lesson for a merge, which keeps the one that is right more often, or the longer."""
    scores = study.injection_scores
    is_right = is_of_lesson(study.tally, lesson.name) & (scores.probabilities >= LIKELY_RIGHT)
    return round(scores.weights[is_right].sum()), len(lesson.body)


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
