"""Searches for better keywords, and estimates how they will do on scenarios they have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lessonlab.advice.edit.effect import measure_effect
from lessonlab.advice.keywords.chooser import Chooser, Keyword, covers, describe
from lessonlab.advice.keywords.evidence import EVERY_EXAMPLE, LessonEvidence
from lessonlab.advice.keywords.phrase_model import PhraseSearch
from lessonlab.advice.session_matches import with_edits
from lessonlab.advice.suggest.keywords import as_in_the_table, suggest_edit
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.scoring import HitCounts, ScoreDiff, SuiteScores
from lessonlab.study.study import Study

FOLDS = 10


@dataclass(frozen=True)
class Tuning:
    """New keywords, and their scores pooled over the lessons that were asked for."""

    suggestions: list[Suggestion]
    before: HitCounts
    cross_validated: HitCounts
    folds: int
    left_alone: dict[str, str]
    refusal: str | None
    """Why the edits must not be written. None if they may."""


def tune(study: Study, lessons: Sequence[Lesson]) -> Tuning:
    """Choose keywords for the scenarios and for texts like them, and cross-validate that."""
    if not study.expectations:
        raise LabError("There are no scenarios to tune on. Judge some of a lesson's hits first.")
    chooser = Chooser(study)
    left_alone = {}
    for lesson in lessons:
        if reason := _why_not(study, chooser, lesson):
            left_alone[lesson.name] = reason
    tuners = list(
        map(_Tuner, chooser.gather_evidence(e for e in lessons if e.name not in left_alone))
    )
    chooser.search(phrase for tuner in tuners for phrase in tuner.search.sources)
    folds = _folds(study)
    estimate = HitCounts()
    for done, fold in enumerate(folds):
        study.progress("Cross-validating", done, len(folds))
        edits = [tuner.edit_without(fold) for tuner in tuners]
        estimate += _totals(study.score(with_edits(study.snapshot, edits)), fold, lessons)
    proposals = ([as_in_the_table(study, each) for each in tuner.propose()] for tuner in tuners)
    suggestions = [suggest_edit(study, keywords) for keywords in proposals if keywords]
    for suggestion in suggestions:
        edited = study.with_snapshot(with_edits(study.snapshot, suggestion.edits))
        suggestion.effect = measure_effect(study, edited, suggestion.lessons)
    tuned = with_edits(study.snapshot, (edit for each in suggestions for edit in each.edits))
    return Tuning(
        suggestions=suggestions,
        before=_totals(study.scores, EVERY_EXAMPLE, lessons),
        cross_validated=estimate,
        folds=len(folds),
        left_alone=left_alone,
        refusal=ScoreDiff(study.scores, study.score(tuned)).describe_worsening(),
    )


class _Tuner:
    """Tunes one lesson, on all the examples or without a fold of them."""

    def __init__(self, evidence: LessonEvidence) -> None:
        self._evidence = evidence
        self._lesson = evidence.lesson
        self.search = PhraseSearch(evidence)

    def propose(self) -> list[Keyword]:
        evidence = self._evidence
        before = self._lesson.keywords
        after = self._choose(before, EVERY_EXAMPLE)
        faults = {each: evidence.find_fault(each) or "" for each in before if each not in after}
        reason = "It is likely to catch cases like the lesson's scenarios."
        return [
            *(describe(evidence, text, fault, is_added=False) for text, fault in faults.items()),
            *(describe(evidence, t, reason, is_added=True) for t in after if t not in before),
        ]

    def edit_without(self, fold: int) -> ListEdit:
        after = self._choose(self._untuned, ~fold)
        return ListEdit(self._lesson.name, "keywords", tuple(self._lesson.keywords), tuple(after))

    @cached_property
    def _untuned(self) -> list[str]:
        """Its keywords, less those that an earlier run may have fitted: they would leak."""
        keywords = self._lesson.keywords
        found = self.search.choose([], EVERY_EXAMPLE) + self.search.choose(keywords, EVERY_EXAMPLE)
        fitted = set(filter(self._evidence.right_hits, found))
        return [keyword for keyword in keywords if keyword.lower() not in fitted]

    def _choose(self, keywords: Sequence[str], training: int) -> list[str]:
        evidence = self._evidence
        faulty = [
            keyword
            for keyword in keywords
            if evidence.find_fault(keyword, training) and keyword not in evidence.comments
        ]
        after = [keyword for keyword in keywords if keyword not in faulty]
        if not evidence.is_labelled_wrong:
            chosen = self.search.choose(keywords, training)
            after += [text for text in chosen if not covers(after, text) and text not in faulty]
        for keyword in faulty:
            is_needed = evidence.right_hits(keyword) & training & ~evidence.right_hits(*after)
            is_wanted = is_needed or evidence.find_defence(keyword)
            if not after or (is_wanted and not evidence.refute(keyword, training)):
                after.append(keyword)
        return after


def _why_not(study: Study, chooser: Chooser, lesson: Lesson) -> str | None:
    if not any(lesson.name in wanted.expected for wanted in study.expectations):
        return "no scenario expects it"
    skip = study.snapshot.why_silent(study.suite.runtime, lesson.name)
    if skip and skip.code != "no-triggers":
        return skip.reason
    return chooser.why_not(lesson)


def _totals(scores: SuiteScores, fold: int, lessons: Sequence[Lesson]) -> HitCounts:
    in_fold = [result for n, result in enumerate(scores.results) if fold >> n & 1]
    own = SuiteScores(in_fold).by_lesson
    return sum((own.get(lesson.name, HitCounts()) for lesson in lessons), HitCounts())


def _folds(study: Study) -> list[int]:
    """Deal each lesson's scenarios into different folds. Equal texts stay together."""
    scenarios = study.suite.index.scenarios

    def by_lesson(number: int) -> tuple[list[str], str]:
        return sorted(study.expectations[number].expected), scenarios[number].id

    folds = [0] * FOLDS
    fold_of_text: dict[str, int] = {}
    for number in sorted(range(len(scenarios)), key=by_lesson):
        fold = fold_of_text.setdefault(scenarios[number].text, len(fold_of_text) % FOLDS)
        folds[fold] |= 1 << number
    return [fold for fold in folds if fold]
