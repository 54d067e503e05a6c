"""Keywords that narrowly miss a scenario, or a moment at which their lesson belongs."""

import re
from collections.abc import Iterator

from lessonlab.advice.edit.effect import count_fixed
from lessonlab.advice.edit.session_relevance import split_matches
from lessonlab.advice.session_matches import with_edits
from lessonlab.advice.suggest import spelling
from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.files import Scenario
from lessonlab.study.study import Study
from lessonlab.text import one_line

_PROMISING = 0.1
"""A moment with this relevance may look right once a keyword's hit counts in its favour."""
_EXAMPLES = 6


def missed_in_scenarios(study: Study) -> Iterator[Suggestion]:
    for result in study.scores.results:
        scenario = result.scenario
        place = "a line that you labelled" if scenario.label else f"the scenario {scenario.id}"
        for name in filter(study.for_scenarios.rule, result.misses):
            lesson = study.library[name]
            for keyword in lesson.keywords:
                if variant := _variant_in(scenario, keyword.lower()):
                    yield from _suggest_variant(study, lesson, keyword, variant, place)
                    break


def _variant_in(scenario: Scenario, keyword: str) -> str | None:
    text = scenario.text.lower()
    if keyword in text:
        return None
    if scenario.label is None:
        return spelling.near_miss(keyword, text)
    # A label is private, so the spelling must come from the keyword alone.
    return next((variant for variant in spelling.variants(keyword) if variant in text), None)


def missed_in_history(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """Suggest variants of keywords that match nothing. For others it is a matter of taste."""
    survey = study.relevance.survey
    silent = [
        (lesson, keyword, spelling.variants(keyword.lower()))
        for lesson in lessons
        for keyword in lesson.keywords
        if not len(study.tally.matched(lesson.name, keyword))
    ]
    survey.search(variant for _, _, variants in silent for variant in variants)
    for done, (lesson, keyword, variants) in enumerate(silent):
        study.progress("Looking for near misses", done, len(silent))
        seen = {each: _count_missed(study, lesson, each) for each in filter(survey.count, variants)}
        if any(seen.values()):
            commonest = max(seen, key=lambda variant: (seen[variant], -len(variant)))
            yield from _suggest_variant(study, lesson, keyword, commonest, "past sessions")


def _count_missed(study: Study, lesson: Lesson, variant: str) -> int:
    """Count a variant's promising hits in the sessions that a lesson never reaches."""
    hits = study.relevance.in_survey(lesson.name).where(study.relevance.survey.rows_hit(variant))
    missed = hits.outside(study.sessions_reached(lesson.name))
    return int((missed.probabilities >= _PROMISING).sum())


def _suggest_variant(
    study: Study, lesson: Lesson, keyword: str, variant: str, place: str
) -> Iterator[Suggestion]:
    """Suggest it if it fixes a scenario, or if half of the sessions that it gains look right."""
    way = spelling.difference(keyword.lower(), variant)
    message = f"“{keyword}” misses “{one_line(variant)}” in {place}, by {way}."
    if "\n" in variant:
        pattern = r"\s+".join(map(re.escape, variant.split()))
        edit = ListEdit.of(lesson, [pattern], field="patterns")
    elif variant in keyword.lower():
        edit = ListEdit.of(lesson, [variant], [keyword])
    else:
        edit = ListEdit.of(lesson, [variant])
    try:
        edited = study.with_snapshot(with_edits(study.snapshot, [edit]))
    except LabError:
        return
    fixed = count_fixed(study.score_change(edited))
    gained, _ = split_matches(study, edited, lesson.name, _EXAMPLES)
    if fixed > 0 or (fixed == 0 and gained.right >= max(gained.wrong, 1)):
        promise = RIGHT_HIT_TOKENS * (fixed + gained.right)
        shown = [each.example for each in gained.examples if each.is_right]
        yield Suggestion("missed", lesson.name, keyword, message, promise, edit, examples=shown)
