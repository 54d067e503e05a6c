"""Keywords that narrowly miss a scenario, or a moment at which their lesson belongs."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from lessonlab.advice.suggest import spelling
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.files import Scenario
from lessonlab.text import one_line

_PROMISING = 0.1
"""A moment with this relevance may look right once a keyword's hit counts in its favour."""
_MOMENTS_READ = 40


def missed_in_scenarios(study: Study) -> Iterator[Suggestion]:
    for result in study.scores.results:
        scenario = result.scenario
        place = "a line that you labelled" if scenario.label else f"the scenario {scenario.id}"
        for name in filter(study.for_scenarios.rule, result.misses):
            lesson = study.library[name]
            for keyword in lesson.keywords:
                if variant := _variant_in(scenario, keyword.lower()):
                    yield _missed(lesson, keyword, variant, place)
                    break


def _variant_in(scenario: Scenario, keyword: str) -> str | None:
    text = scenario.text.lower()
    if keyword in text:
        return None
    if scenario.label is None:
        return spelling.near_miss(keyword, text)
    # A label is private, so the spelling must come from the keyword alone.
    return next((variant for variant in spelling.variants(keyword) if variant in text), None)


def missed_in_history(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    """Only for keywords that match nothing. For the others, a variant is a matter of taste."""
    silent = (k for k in lesson.keywords if not len(study.tally.matched(lesson.name, k)))
    variants = {keyword: spelling.variants(keyword.lower()) for keyword in silent}
    if not any(variants.values()):
        return
    texts = _unmatched_moments(study, lesson.name)
    for keyword, spellings in variants.items():
        seen = Counter(variant for text in texts for variant in spellings if variant in text)
        if seen:
            commonest = max(seen, key=lambda variant: (seen[variant], -len(variant)))
            yield _missed(lesson, keyword, commonest, "past sessions")


def _unmatched_moments(study: Study, name: str) -> list[str]:
    """In lower case, the likeliest moments of the sessions that a lesson does not match."""
    moments = study.relevance.moments(name, _PROMISING)
    rows = np.flatnonzero(~np.isin(moments.sessions, study.tally.matched(name)))
    texts = []
    for row in rows[:_MOMENTS_READ].tolist():
        corpus = study.history.segment_of(moments.sessions.item(row)).corpus
        texts.append(corpus.lowered(moments.pieces.item(row)))
    return texts


def _missed(lesson: Lesson, keyword: str, variant: str, place: str) -> Suggestion:
    way = spelling.difference(keyword.lower(), variant)
    message = f"“{keyword}” misses “{one_line(variant)}” in {place}, by {way}."
    if "\n" in variant:
        pattern = r"\s+".join(map(re.escape, variant.split()))
        edit = ListEdit.of(lesson, [pattern], field="patterns")
    elif variant in keyword.lower():
        edit = ListEdit.of(lesson, [variant], [keyword])
    else:
        edit = ListEdit.of(lesson, [variant])
    return Suggestion("missed", lesson.name, keyword, message, edit=edit)
