"""Searches for better keywords, and estimates how they will do on scenarios they have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from lessonlab.advice.impact import Impact, impact_of, with_edits
from lessonlab.advice.keywords.candidates import Task, gather_tasks
from lessonlab.advice.keywords.search import Candidate, choose, rescue
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import BROAD
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.scoring import Counts, Scores

FOLDS = 10
MOST_RATE = 0.15
"""No keyword that matches more of history than this is added."""


@dataclass(frozen=True)
class Tuning:
    edits: list[ListEdit]
    impacts: list[Impact]
    before: Counts
    cross_validated: Counts
    folds: int
    left_alone: dict[str, str]


def tune(study: Study, lessons: Sequence[Lesson]) -> Tuning:
    if not study.expectations:
        raise LabError("There are no scenarios to tune on. Judge some of a lesson's hits first.")
    left_alone = {x.name: why for x in lessons if (why := _why_not(study, x))}
    tasks = gather_tasks(study, [lesson for lesson in lessons if lesson.name not in left_alone])
    everything = (1 << len(study.expectations)) - 1
    edits = [edit for task in tasks if (edit := _edit(task, everything)).after]
    edits = [edit for edit in edits if edit.added or edit.removed]
    folds, estimate, untuned = _folds(study), Counts(), list(map(_as_if_never_tuned, tasks))
    for done, fold in enumerate(folds):
        study.progress("Cross-validating", done, len(folds))
        trained = [_edit(task, everything & ~fold, kept) for task, kept in untuned]
        estimate += _totals(study.score(with_edits(study.snapshot, trained)), fold, lessons)
    impacts = []
    for done, edit in enumerate(edits):
        study.progress("Replaying the new keywords", done, len(edits))
        impacts.append(impact_of(study, edit.lesson, with_edits(study.snapshot, [edit]), limit=1))
    before = _totals(study.scores, everything, lessons)
    return Tuning(edits, impacts, before, estimate, len(folds), left_alone)


def _why_not(study: Study, lesson: Lesson) -> str | None:
    if not any(lesson.name in labels.expected for labels in study.expectations):
        return "no scenario expects it"
    skip = study.snapshot.why_silent(study.suite.runtime, lesson.name)
    if skip and skip.code != "no-triggers":
        return skip.reason
    if lesson.format.lists_ignored_because or lesson.yaml_problem:
        return "its keywords cannot be edited"
    return None


def _totals(scores: Scores, fold: int, lessons: Sequence[Lesson]) -> Counts:
    own = Scores([result for n, result in enumerate(scores.results) if fold >> n & 1]).by_lesson
    return sum((own.get(lesson.name, Counts()) for lesson in lessons), Counts())


def _folds(study: Study) -> list[int]:
    """Each lesson's scenarios are dealt into different folds. Equal texts stay together."""
    scenarios, labels = study.suite.index.scenarios, study.expectations
    order = sorted(
        range(len(scenarios)), key=lambda n: (sorted(labels[n].expected), scenarios[n].id)
    )
    folds, places = [0] * FOLDS, dict[str, int]()
    for number in order:
        folds[places.setdefault(scenarios[number].text, len(places) % FOLDS)] |= 1 << number
    return [fold for fold in folds if fold]


def _as_if_never_tuned(task: Task) -> tuple[Task, list[str]]:
    """A keyword that an earlier run fitted to these scenarios would leak them into every fold. So
    those that the search would find by itself are forgotten. Returns the others too."""
    blank = replace(task, candidates=[replace(c, in_keywords=False) for c in task.candidates])
    hitting = {c.text for c in task.candidates if c.hits & task.right}
    fitted = hitting.intersection(_choice(blank, -1) + _choice(task, -1))
    kept = [keyword for keyword in task.lesson.keywords if keyword.lower() not in fitted]
    text = "\n".join(kept).lower()
    candidates = [replace(c, in_keywords=c.text in text) for c in task.candidates]
    return replace(task, candidates=candidates), kept


def _usable(task: Task, training: int) -> list[Candidate]:
    rare = (candidate for candidate in task.candidates if candidate.history_rate <= MOST_RATE)
    return [c for c in rare if task.sources.get(c.text, training) & training]


def _choice(task: Task, training: int) -> list[str]:
    return choose(_usable(task, training), task.right & training, task.wrong & training)


def _edit(task: Task, training: int, start: list[str] | None = None) -> ListEdit:
    """A current keyword stays unless it does harm: it may be for a case that no scenario has."""
    known = {candidate.text: candidate for candidate in task.candidates}
    right, wrong = task.right & training, task.wrong & training
    before = task.lesson.keywords if start is None else start

    def stays(keyword: str) -> bool:
        own = known[keyword.lower()]
        noisy = (own.hits & wrong).bit_count() > (own.hits & right).bit_count() + 1
        return not noisy and own.history_rate <= BROAD

    def reach(keywords: list[str]) -> int:
        return reduce(or_, (known[keyword.lower()].hits for keyword in keywords), 0) & right

    after = list(before)
    if right:
        after = list(filter(stays, before))
        after += [
            text for text in _choice(task, training) if not any(k.lower() in text for k in after)
        ]
        clean = [candidate for candidate in _usable(task, training) if stays(candidate.text)]
        after += rescue(clean, right, wrong, reach(before) & ~reach(after))
    return ListEdit(task.lesson.name, "keywords", tuple(task.lesson.keywords), tuple(after))
