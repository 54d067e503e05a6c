"""The one list of suggestions: finding them, measuring them, and ranking them.

`suggest` shows the list. It gathers the lines of `tidy`'s checklist by lesson.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from lessonlab.advice.edit.effect import EditEffect, measure_change, measure_effect
from lessonlab.advice.suggest.cache import cached_advice
from lessonlab.advice.suggest.keywords import (
    find_broad_without_cure,
    find_dormant,
    gather_by_lesson,
)
from lessonlab.advice.suggest.near_misses import missed_in_history, missed_in_scenarios
from lessonlab.advice.suggest.routing import find_scaffold_keywords, find_stale_categories
from lessonlab.advice.suggest.runtime import find_runtime_faults
from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, Suggestion
from lessonlab.advice.suggest.tidy import find_merges, measure_suggestions
from lessonlab.changes.archive import archive
from lessonlab.changes.draft import ListEdit
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.study.study import Study
from lessonlab.text import count

MOST_SESSIONS_FOR_HOOK = 3000
"""Trying the hook indexes history again. Past this, it is left to `hook install --dry-run`."""
_COSTLY_TOKENS = 20_000
_COSTLY_INJECTIONS = 100


def find_suggestions(study: Study, fixes: list[Suggestion]) -> list[Suggestion]:
    """Return what is worth doing, neither measured nor ranked, starting from `find_fixes`."""
    lessons = [lesson for lesson in study.library if lesson.name in study.tally.numbers]
    lines = [line for line in fixes if line.kind != "repair"]
    question = ("suggestions", [(line.key, line.edits, line.doubt) for line in lines])
    search = _find_in_history(study, lessons, lines)  # A generator: it runs only if it is listed.
    from_history = cached_advice(study, question, lambda: list(search))
    from_logs = filter(None, (_find_in_logs(study, lesson.name) for lesson in lessons))
    return sorted(_without_repeats([*from_history, *from_logs]), key=lambda each: each.key)


def find_notes(study: Study, suggestions: list[Suggestion]) -> list[Suggestion]:
    """Return what there is nothing to do about, for lessons that have none of the suggestions."""
    advised = sorted({suggestion.lesson for suggestion in suggestions})
    return cached_advice(study, ("notes", advised), lambda: list(find_dormant(study, advised)))


def _find_in_history(
    study: Study, lessons: list[Lesson], lines: list[Suggestion]
) -> Iterator[Suggestion]:
    """Yield the more exact diagnoses first, since of two like edits the first is kept."""
    yield from missed_in_scenarios(study)
    yield from missed_in_history(study, lessons)
    for done, lesson in enumerate(lessons):
        study.progress("Reading each lesson's hits", done, len(lessons))
        yield from find_scaffold_keywords(study, lesson)
    fixes = [line for line in lines if not line.keywords]
    fixes += gather_by_lesson(study, [line for line in lines if line.keywords])
    yield from fixes
    narrowed = {fix.lesson for fix in fixes if fix.edit and fix.edit.removed}
    for lesson in lessons:
        if lesson.name not in narrowed:
            yield from find_broad_without_cure(study, lesson)
    yield from find_stale_categories(study, lessons)
    yield from find_merges(study)
    yield from find_runtime_faults(study)


def _find_in_logs(study: Study, name: str) -> Suggestion | None:
    """Name a lesson that real logs show to do harm, or to go unused."""
    effect = study.effects.by_name.get(name)
    use = study.usage.by_lesson.get(name)
    if effect and effect.verdict == "helpful":
        return None
    if effect and effect.randomized and effect.verdict == "harmful":
        return Suggestion("harmful", name, "", in_a_sentence(effect), action="archive")
    if not use or use.used or use.injections < _COSTLY_INJECTIONS or use.tokens < _COSTLY_TOKENS:
        return None
    message = (
        f"{count(use.injections, 'logged injection')} cost {use.tokens:,} tokens, and the agent "
        "never referred to it. Use is a lower bound: judge its hits before you archive it."
    )
    return Suggestion("costly", name, "", message, use.tokens, action="judge")


class Adviser:
    """Measures and ranks suggestions. `with_hook` gives the study under lessonlab's own hook."""

    def __init__(self, study: Study, with_hook: Callable[[], Study]) -> None:
        self._study = study
        self._with_hook = with_hook

    def rank(self, suggestions: list[Suggestion], most_replays: int) -> Iterator[Suggestion]:
        """Yield the suggestions in order, with their priority.

        Measuring takes a replay, so each waits at its promise until it reaches the head. Past
        `most_replays`, the edits that promise least come last, and are not measured.
        """
        # No promise bounds what the hook wins or costs, so it is measured first or put off.
        found = [self.measure(each) if each.action == "hook" else each for each in suggestions]
        put_off = {each.key for each in found if each.action == "hook" and not each.effect}
        edits = [each.key for each in sorted(found, key=_place) if each.can_apply]
        put_off.update(edits[most_replays:])
        waiting = {each.key for each in found} - put_off
        queue = [(_place(each, is_put_off=each.key in put_off), each) for each in found]
        heapq.heapify(queue)
        while queue:
            _, head = heapq.heappop(queue)
            priority = len(found) - len(queue)
            if head.key in waiting:
                self._study.progress("Replaying the suggestions", priority, len(found))
                waiting.remove(head.key)
                head = self.measure(head)
                heapq.heappush(queue, (_place(head), head))
            else:
                yield replace(head, priority=priority)

    def measure(self, suggestion: Suggestion) -> Suggestion:
        """Return a suggestion with its effect."""
        try:
            return replace(suggestion, effect=suggestion.effect or self._replay(suggestion))
        except LabError:  # The fault stands, and taking the step says what is in the way.
            return suggestion

    def _replay(self, suggestion: Suggestion) -> EditEffect | None:
        """Replay the step that a suggestion names, if that changes anything by itself."""
        study = self._study
        if suggestion.can_apply:
            return measure_suggestions(study, [suggestion])
        if suggestion.action == "archive":
            plan = Plan(study.snapshot)
            archive(plan, [study.library[suggestion.lesson]])
            return measure_change(study, plan.change("Archive"), [suggestion.lesson])
        return self._hook_effect if suggestion.action == "hook" else None

    @cached_property
    def _hook_effect(self) -> EditEffect | None:
        """None for a large history, or if the hook would never run."""
        if len(self._study.history.sessions) > MOST_SESSIONS_FOR_HOOK:
            return None
        hooked = self._with_hook()
        return measure_effect(self._study, hooked) if hooked.has_own_hook else None


def _place(
    suggestion: Suggestion, *, is_put_off: bool = False
) -> tuple[bool, bool, bool, int, str]:
    """Order by worth in tokens, after any harm that a trial has shown. Notes come last."""
    worth = suggestion.promise
    if effect := suggestion.effect:
        replays = effect.lesson or effect
        won = replays.after.likely_right - replays.before.likely_right + effect.scenario_hits_fixed
        worth = effect.tokens_saved + RIGHT_HIT_TOKENS * won
    return suggestion.is_note, is_put_off, suggestion.kind != "harmful", -worth, suggestion.key


def _without_repeats(suggestions: list[Suggestion]) -> Iterable[Suggestion]:
    """Drop an edit that an earlier one covers."""
    kept: dict[str, Suggestion] = {}
    for suggestion in suggestions:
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
