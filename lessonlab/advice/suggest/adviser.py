"""The one list of suggestions: finding them, measuring them, and ranking them.

`suggest` shows the list. It gathers the lines of `tidy`'s checklist by lesson.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from lessonlab.advice.edit.effect import EditEffect, measure_change, measure_edits, measure_effect
from lessonlab.advice.suggest.answers import follow_answers
from lessonlab.advice.suggest.cache import remember
from lessonlab.advice.suggest.categories import stale_categories
from lessonlab.advice.suggest.keywords import gather_by_lesson, remarks_without_edits
from lessonlab.advice.suggest.logs import not_worth_it
from lessonlab.advice.suggest.near_misses import missed_in_history, missed_in_scenarios
from lessonlab.advice.suggest.pairs import firing_together
from lessonlab.advice.suggest.runtime import runtime_faults
from lessonlab.advice.suggest.scaffold import scaffold_keywords
from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, Suggestion
from lessonlab.advice.suggest.tidy import find_fixes, find_merges, measure_suggestions
from lessonlab.changes.archive import archive
from lessonlab.changes.draft import ListEdit
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.study.study import Study

MOST_SESSIONS_FOR_HOOK = 3000
"""Trying the hook indexes history again. Past this, it is left to `hook install --dry-run`."""


class _Place(NamedTuple):
    """A suggestion's place in the ranking. The least comes first."""

    is_note: bool
    is_put_off: bool
    is_harmless: bool
    cost: int
    number: int


class Adviser:
    """Suggests changes to a study. `with_hook` gives it as it would be under lessonlab's hook."""

    def __init__(
        self, study: Study, with_hook: Callable[[], Study], fixes: list[Suggestion] | None = None
    ) -> None:
        self._fixes = fixes
        self._study = study
        self._with_hook = with_hook

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """All of them, neither measured nor ranked."""
        return sorted(_without_repeats(list(self._find())), key=lambda each: each.key)

    def _find(self) -> Iterator[Suggestion]:
        """Yield the more exact diagnoses first, since of two like edits the first is kept."""
        study = self._study
        lessons = [lesson for lesson in study.library if lesson.name in study.tally.numbers]
        yield from remember(study, "near misses", lambda: list(self._find_near_misses(lessons)))
        for done, lesson in enumerate(lessons):  # These read other files, so are not remembered.
            study.progress("Reading each lesson's hits", done, len(lessons))
            yield from scaffold_keywords(study, lesson)
            yield from not_worth_it(study, lesson)
        found = find_fixes(study) if self._fixes is None else self._fixes
        lines = [line for line in found if line.kind != "repair"]
        question = ("gathered", [(line.key, line.edits, line.doubt) for line in lines])
        yield from remember(study, question, lambda: list(self._gather(lessons, lines)))

    def _find_near_misses(self, lessons: list[Lesson]) -> Iterator[Suggestion]:
        yield from missed_in_scenarios(self._study)
        for done, lesson in enumerate(lessons):
            self._study.progress("Looking for near misses", done, len(lessons))
            yield from missed_in_history(self._study, lesson)

    def _gather(self, lessons: list[Lesson], lines: list[Suggestion]) -> Iterator[Suggestion]:
        """Yield the checklist's lines by lesson, and then all that they leave open."""
        study = self._study
        fixes = [line for line in lines if not line.keywords]
        fixes += gather_by_lesson(study, [line for line in lines if line.keywords])
        yield from fixes
        yield from (cure for cure in follow_answers(study) if cure.action)
        yield from remarks_without_edits(study, lessons, fixes)
        yield from stale_categories(study, lessons)
        yield from find_merges(study)
        yield from firing_together(study, lessons)
        yield from runtime_faults(study)

    def rank(self, most_replays: int | None = None) -> Iterator[Suggestion]:
        """Yield the suggestions, the most worth first, after any harm shown by a trial.

        Measuring takes a replay, so each waits at its promise until it reaches the head. Past
        `most_replays`, the edits that promise least come last, and are not measured.
        """
        found = list(self.suggestions)
        for number, suggestion in enumerate(found):
            if suggestion.action == "hook":  # They share one effect, and so stay together.
                found[number] = replace(suggestion, effect=self._hook_effect)
        queue = sorted(_place(suggestion, number) for number, suggestion in enumerate(found))
        edits = [place.number for place in queue if found[place.number].can_apply]
        put_off = set(edits[most_replays:]) if most_replays else set()
        queue = [place._replace(is_put_off=place.number in put_off) for place in queue]
        heapq.heapify(queue)
        measured: set[int] = set()
        priority = 0
        while queue:
            number = heapq.heappop(queue).number
            if number in measured or number in put_off:
                priority += 1
                yield replace(found[number], priority=priority)
                continue
            self._study.progress("Replaying the suggestions", len(measured), len(found))
            measured.add(number)
            found[number] = self.measure(found[number])
            heapq.heappush(queue, _place(found[number], number))

    def measure(self, suggestion: Suggestion) -> Suggestion:
        """Return a suggestion with its effect."""
        return replace(suggestion, effect=suggestion.effect or self._measure(suggestion))

    def _measure(self, suggestion: Suggestion) -> EditEffect | None:
        """Replay the step that a suggestion names, if that changes anything by itself."""
        study = self._study
        try:
            if suggestion.edits:
                edits = suggestion.edits
                return remember(study, ("edits", edits), lambda: measure_edits(study, edits))
            if suggestion.pair:
                return measure_suggestions(study, [suggestion])
            if suggestion.action == "archive":
                plan = Plan(study.snapshot)
                archive(plan, [study.library[suggestion.lesson]])
                return measure_change(study, plan.change("Archive"), [suggestion.lesson])
        except LabError:  # The fault stands, and taking the step says what is in the way.
            return None
        return self._hook_effect if suggestion.action == "hook" else None

    @cached_property
    def _hook_effect(self) -> EditEffect | None:
        """The hook's. None for a large history, or if it cannot be installed or would never run."""
        if len(self._study.history.sessions) > MOST_SESSIONS_FOR_HOOK:
            return None
        try:
            hooked = self._with_hook()
        except LabError:
            return None
        return measure_effect(self._study, hooked) if hooked.has_own_hook else None


def count_right_hits_won(effect: EditEffect) -> int:
    """Return the change in likely-right injections and in the scenarios' right answers."""
    replays = effect.lesson or effect
    return replays.after.likely_right - replays.before.likely_right + effect.scenario_hits_fixed


def worth_of(effect: EditEffect) -> int:
    """Return what a change is worth, in tokens."""
    return effect.tokens_saved + RIGHT_HIT_TOKENS * count_right_hits_won(effect)


def _place(suggestion: Suggestion, number: int) -> _Place:
    worth = worth_of(suggestion.effect) if suggestion.effect else suggestion.promise
    return _Place(suggestion.is_note, False, suggestion.kind != "harmful", -worth, number)


def _without_repeats(suggestions: list[Suggestion]) -> Iterable[Suggestion]:
    """Drop an edit that an earlier one covers, and a note on a lesson that has work to do."""
    with_work = {suggestion.lesson for suggestion in suggestions if not suggestion.is_note}
    kept: dict[str, Suggestion] = {}
    for suggestion in suggestions:
        if suggestion.is_note and suggestion.lesson in with_work:
            continue
        edit = suggestion.edit
        if not (edit and any(each.edit and _covers(each.edit, edit) for each in kept.values())):
            kept.setdefault(suggestion.key, suggestion)
    return kept.values()


def _covers(edit: ListEdit, other: ListEdit) -> bool:
    """Tell whether an edit does all that another does. A longer or shorter keyword counts."""
    if (edit.lesson, edit.field) != (other.lesson, other.field):
        return False
    adds_all = all(any(own in new or new in own for own in edit.added) for new in other.added)
    return adds_all and set(other.removed) <= set(edit.removed)
