"""Searches for better keywords, and estimates how they will do on scenarios they have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

from lessonlab.advice.edit.effect import describe_worsening, measure_edits
from lessonlab.advice.keywords.chooser import Chooser, KeywordChange
from lessonlab.advice.keywords.decision import LessonEvidence
from lessonlab.advice.keywords.examples import EVERY_EXAMPLE
from lessonlab.advice.session_matches import with_edits
from lessonlab.advice.suggest.keywords import suggest_edit
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.scoring import Counts, ScoreDiff, Scores
from lessonlab.study.study import Study

FOLDS = 10


@dataclass(frozen=True)
class Tuning:
    """New keywords, and their scores pooled over the lessons that were asked for."""

    suggestions: list[Suggestion]
    before: Counts
    cross_validated: Counts
    folds: int
    left_alone: dict[str, str]
    refusal: str | None
    """Why the edits must not be written. None if they may."""

    @property
    def draft(self) -> Draft:
        return Draft(tuple(edit for suggestion in self.suggestions for edit in suggestion.edits))


def tune(study: Study, lessons: Sequence[Lesson]) -> Tuning:
    """Choose keywords for the scenarios and for texts like them, and cross-validate that."""
    if not study.expectations:
        raise LabError("There are no scenarios to tune on. Judge some of a lesson's hits first.")
    chooser = Chooser(study)
    left_alone = {}
    for lesson in lessons:
        if reason := _why_not(study, chooser, lesson):
            left_alone[lesson.name] = reason
    folds = _folds(study)
    changes = []
    edits_without: dict[int, list[ListEdit]] = {fold: [] for fold in folds}
    for lesson_evidence in chooser.dossiers(
        each for each in lessons if each.name not in left_alone
    ):
        decision = lesson_evidence.decide(lesson_evidence.lesson.keywords, foresee=True)
        if decision.add or decision.remove:
            changes.append(chooser.describe(lesson_evidence, decision))
        untuned = lesson_evidence.as_if_never_tuned()
        for fold in folds:
            edits_without[fold].append(_edit(lesson_evidence, untuned, ~fold))
    estimate = Counts()
    for done, fold in enumerate(folds):
        study.progress("Cross-validating", done, len(folds))
        scores = study.score(with_edits(study.snapshot, edits_without[fold]))
        estimate += _totals(scores, fold, lessons)
    tuned = study.score(with_edits(study.snapshot, [change.edit for change in changes]))
    return Tuning(
        suggestions=[_suggest(study, change) for change in changes],
        before=_totals(study.scores, EVERY_EXAMPLE, lessons),
        cross_validated=estimate,
        folds=len(folds),
        left_alone=left_alone,
        refusal=describe_worsening(ScoreDiff(study.scores, tuned)),
    )


def _why_not(study: Study, chooser: Chooser, lesson: Lesson) -> str | None:
    if not any(lesson.name in wanted.expected for wanted in study.expectations):
        return "no scenario expects it"
    skip = study.snapshot.why_silent(study.suite.runtime, lesson.name)
    if skip and skip.code != "no-triggers":
        return skip.reason
    return chooser.why_not(lesson)


def _edit(lesson_evidence: LessonEvidence, start: Sequence[str], training: int) -> ListEdit:
    after = lesson_evidence.decide(start, training, foresee=True).after
    return ListEdit(
        lesson_evidence.lesson.name,
        "keywords",
        tuple(lesson_evidence.lesson.keywords),
        tuple(after),
    )


def _suggest(study: Study, change: KeywordChange) -> Suggestion:
    suggestion = suggest_edit(study, change.edit, [change])
    suggestion.effect = measure_edits(study, suggestion.edits)
    return suggestion


def _totals(scores: Scores, fold: int, lessons: Sequence[Lesson]) -> Counts:
    own = Scores([result for n, result in enumerate(scores.results) if fold >> n & 1]).by_lesson
    return sum((own.get(lesson.name, Counts()) for lesson in lessons), Counts())


def _folds(study: Study) -> list[int]:
    """Each lesson's scenarios are dealt into different folds. Equal texts stay together."""
    scenarios = study.suite.index.scenarios

    def by_lesson(number: int) -> tuple[list[str], str]:
        return sorted(study.expectations[number].expected), scenarios[number].id

    folds = [0] * FOLDS
    fold_of_text: dict[str, int] = {}
    for number in sorted(range(len(scenarios)), key=by_lesson):
        fold = fold_of_text.setdefault(scenarios[number].text, len(fold_of_text) % FOLDS)
        folds[fold] |= 1 << number
    return [fold for fold in folds if fold]
