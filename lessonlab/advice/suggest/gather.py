"""Gathers suggestions, replays each proposed edit, and puts them in order."""

from collections.abc import Iterator

from lessonlab.advice.impact import impact_of, with_edits
from lessonlab.advice.keywords.phrases import Vocabulary
from lessonlab.advice.suggest import library, silent
from lessonlab.advice.suggest.broad import broad_lessons
from lessonlab.advice.suggest.missed import missed_in_history, missed_in_scenarios
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study


def suggest(study: Study) -> list[Suggestion]:
    unique = {s.key: s for s in reversed(list(_gather(study)))}
    found = sorted(unique.values(), key=lambda s: (s.priority, -s.weight, s.lesson, s.subject))
    edited = [suggestion for suggestion in found if suggestion.edit]
    for done, suggestion in enumerate(edited):
        study.progress("Replaying the proposed edits", done, len(edited))
        _try_edit(study, suggestion)
    return [s for s in found if s.kind != "missed" or s.edit]


def _gather(study: Study) -> Iterator[Suggestion]:
    runtimes = study.runtimes
    lessons = [
        x for x in study.library if any(study.snapshot.loaded(r).rule(x.name) for r in runtimes)
    ]
    vocabulary = Vocabulary(study.library)
    yield from missed_in_scenarios(study)
    yield from broad_lessons(study, lessons, vocabulary)
    yield from library.near_duplicates(lessons)
    yield from library.not_worth_it(study, lessons)
    if not len(study.history):
        return
    places = silent.where_triggers_occur(study)
    explained = [
        *missed_in_history(study, lessons),
        *silent.blind_spots(study, lessons, places, vocabulary),
        *silent.scaffold_keywords(study, lessons, places),
    ]
    yield from explained
    told = {suggestion.lesson for suggestion in explained}
    quiet = [
        x
        for x in lessons
        if x.keywords and x.name not in told and not len(study.tally.matched(x.name))
    ]
    yield from silent.dead_lessons(study, quiet, vocabulary)
    yield from library.stale_categories(study, lessons)
    yield from library.word_overlap(study, lessons)
    yield from library.firing_together(study, lessons)


def _try_edit(study: Study, suggestion: Suggestion) -> None:
    """An edit that cannot be made, or that fixes no miss, is withdrawn."""
    assert suggestion.edit
    try:
        after = with_edits(study.snapshot, [suggestion.edit])
    except LabError:
        suggestion.edit = None
        return
    impact = suggestion.impact = impact_of(study, suggestion.lesson, after, limit=2)
    helps = impact.sessions.gained or any(shift.is_better for shift in impact.scenarios.shifts)
    if suggestion.kind == "missed" and not helps:
        suggestion.edit = None
