"""Gathers suggestions, replays each proposed edit, and ranks them by what they gain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lessonlab.advice.suggest.blind_spots import blind_spots
from lessonlab.advice.suggest.categories import stale_categories
from lessonlab.advice.suggest.edits import measured
from lessonlab.advice.suggest.gain import Gain
from lessonlab.advice.suggest.hook_replay import WithHook
from lessonlab.advice.suggest.keywords import keyword_changes
from lessonlab.advice.suggest.logs import not_worth_it
from lessonlab.advice.suggest.near_misses import missed_in_history, missed_in_scenarios
from lessonlab.advice.suggest.pairs import firing_together, near_duplicates
from lessonlab.advice.suggest.runtime import runtime_faults
from lessonlab.advice.suggest.scaffold import scaffold_keywords
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson

_CROWD = 3


def suggest(study: Study, with_hook: WithHook) -> list[Suggestion]:
    """The greatest gain first, after any harm that a trial has shown. Notes come last."""
    lessons = [lesson for lesson in study.library if lesson.name in study.tally.numbers]
    gathered = [*_gather(study, lessons), *runtime_faults(study, with_hook)]
    ranked = sorted(_without_repeats(_worth_making(study, gathered)), key=_rank)
    ranked = _with_hook_after_broad_keywords(ranked)
    _warn_of_crowding(ranked)
    for place, suggestion in enumerate(ranked, 1):
        suggestion.priority = place
    return ranked


def _gather(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """The more exact diagnoses come first, since of two like edits the first is kept."""
    unread = list(blind_spots(study, lessons))  # Its workers end before the rest fills memory.
    yield from missed_in_scenarios(study)
    for done, lesson in enumerate(lessons):
        study.progress("Reading each lesson's hits", done, len(lessons))
        yield from missed_in_history(study, lesson)
        yield from scaffold_keywords(study, lesson)
        yield from not_worth_it(study, lesson)
    yield from keyword_changes(study, lessons)
    yield from unread
    yield from stale_categories(study, lessons)
    yield from near_duplicates(study, lessons)
    yield from firing_together(study, lessons)


def _worth_making(study: Study, suggestions: list[Suggestion]) -> Iterator[Suggestion]:
    """Measures each edit. It withdraws one that cannot be made, or that costs more than it wins."""
    for done, suggestion in enumerate(suggestions):
        study.progress("Replaying the proposed edits", done, len(suggestions))
        if suggestion.edit is None:
            yield suggestion
            continue
        try:
            tried = measured(study, suggestion)
        except LabError:
            continue
        gain = tried.gain
        if tried.kind in ("missed", "dead"):
            is_mostly_right = gain.sessions_won >= gain.sessions_wrong
            if gain.worth > 0 and (is_mostly_right or gain.scenario_hits_fixed > 0):
                yield tried
        elif gain.scenario_hits_fixed < 0 or (gain.worth < 0 and gain.hits_won < 0):
            yield _for_judging(tried)
        else:
            yield tried


def _for_judging(suggestion: Suggestion) -> Suggestion:
    """The fault stands, but the edit would do more harm than good."""
    message = (
        f"{suggestion.message} Removing it would lose too many hits that look right: "
        "judge some, or write a narrower keyword."
    )
    return replace(suggestion, message=message, gain=Gain(), edit=None, impact=None, action="judge")


def _without_repeats(suggestions: Iterable[Suggestion]) -> Iterator[Suggestion]:
    keys = set()
    edits: dict[str, list[ListEdit]] = defaultdict(list)
    found = list(suggestions)
    with_work = {suggestion.lesson for suggestion in found if not suggestion.is_note}
    for suggestion in found:
        edit = suggestion.edit
        if suggestion.key in keys or (suggestion.is_note and suggestion.lesson in with_work):
            continue
        if edit and any(_covers(earlier, edit) for earlier in edits[edit.lesson]):
            continue
        keys.add(suggestion.key)
        if edit:
            edits[edit.lesson].append(edit)
        yield suggestion


def _covers(edit: ListEdit, other: ListEdit) -> bool:
    adds_all = all(_has_form_of(keyword, edit.added) for keyword in other.added)
    return edit.field == other.field and adds_all and set(other.removed) <= set(edit.removed)


def _has_form_of(keyword: str, keywords: Iterable[str]) -> bool:
    """Whether one of the keywords is this one, or a longer or shorter form of it."""
    return any(keyword in other or other in keyword for other in keywords)


def _with_hook_after_broad_keywords(ranked: list[Suggestion]) -> list[Suggestion]:
    """While the hook would inject more than today's runtime, narrowing keywords comes first."""
    is_premature = any(item.hook_replay and item.hook_replay.is_louder for item in ranked)
    broad = [place for place, item in enumerate(ranked) if item.kind == "broad"]
    if not (is_premature and broad):
        return ranked
    end = broad[-1] + 1
    return sorted(ranked[:end], key=lambda item: item.action == "hook") + ranked[end:]


def _warn_of_crowding(suggestions: list[Suggestion]) -> None:
    """Each edit is replayed alone, so its gain does not show what they would cost together."""
    edits = [(suggestion, suggestion.edit) for suggestion in suggestions if suggestion.edit]
    takers: dict[str, set[str]] = defaultdict(set)
    for _, edit in edits:
        if edit.field == "keywords":
            for keyword in edit.added:
                takers[keyword].add(edit.lesson)
    for suggestion, edit in edits:
        for keyword in edit.added:
            if len(takers[keyword]) >= _CROWD:
                suggestion.message += (
                    f" “{keyword}” is on offer to {len(takers[keyword])} lessons, which would "
                    "all fire at once: give it to those that matter most."
                )


def _rank(suggestion: Suggestion) -> tuple[bool, bool, int, str]:
    is_harmless = suggestion.kind != "harmful"
    return suggestion.is_note, is_harmless, -suggestion.gain.worth, suggestion.key
