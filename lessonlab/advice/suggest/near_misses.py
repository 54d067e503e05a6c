"""Keywords that miss a scenario or a moment by an inflection, hyphen, word order or line break."""

import re
from collections.abc import Iterator
from itertools import permutations

from lessonlab.advice.edit.session_relevance import split_matches
from lessonlab.advice.keywords.phrases import FILLERS
from lessonlab.advice.session_matches import with_edits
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
_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$")
_ENDINGS = ("s", "e", "es", "ed", "ing", "y", "ies")
_GAPS = (" ", "-", "_")
_MOST_WORDS = 4
_MOST_REORDERED = 3
_SHORTEST_INFLECTED = 4
_MOST_FILLING = 16
"""Characters that a near miss may have beyond the keyword's own."""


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
        return _find_alike(keyword, text)
    # A label is private, so the spelling must come from the keyword alone.
    return next((variant for variant in _respell(keyword) if variant in text), None)


def missed_in_history(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """Suggest variants of keywords that match nothing. For others it is a matter of taste."""
    survey = study.relevance.survey
    silent = [
        (lesson, keyword, _respell(keyword.lower()))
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
    way = _describe_difference(keyword.lower(), variant)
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
    fixed = study.score_change(edited).fixed
    gained, _ = split_matches(study, edited, lesson.name, _EXAMPLES)
    if fixed > 0 or (fixed == 0 and gained.right >= max(gained.wrong, 1)):
        promise = RIGHT_HIT_TOKENS * (fixed + gained.right)
        shown = [each.example for each in gained.examples if each.is_right]
        yield Suggestion("missed", lesson.name, keyword, message, promise, edit, examples=shown)


def _stem(word: str) -> str:
    """Return the start that a word's forms share, which a stemmer's answer need not be."""
    return _ENDING.sub("", word)


def _stems(text: str) -> list[str]:
    return [_stem(word) for word in _WORD.findall(text)]


def _respell(keyword: str) -> list[str]:
    """List the spellings that are one change away from a lower-case keyword of a few words."""
    parts = re.split(r"([ _-])", keyword)
    words = parts[::2]
    if "*" in keyword or not 1 < len(words) <= _MOST_WORDS:
        return []
    found = set()
    for place, part in enumerate(parts):
        is_last = place == len(parts) - 1
        options = list(_GAPS) if part in _GAPS else _forms(part, is_last=is_last)
        for option in options:
            found.add("".join([*parts[:place], option, *parts[place + 1 :]]))
    if len(words) <= _MOST_REORDERED and FILLERS.isdisjoint(words):
        found.update(map(" ".join, permutations(words)))
    return sorted(variant for variant in found if keyword not in variant)


def _forms(word: str, *, is_last: bool) -> list[str]:
    if len(word) < _SHORTEST_INFLECTED or not word.isalpha() or word in FILLERS:
        return []
    stem = _stem(word)
    forms = [stem + ending for ending in _ENDINGS]
    # At the end of a keyword, a bare stem would also match the start of other words.
    if not is_last or word == f"{stem}s":
        forms.append(stem)
    return forms


def _find_alike(keyword: str, text: str) -> str | None:
    """Find the stretch of a text that has the keyword's words, in any form or order.

    It quotes the text, so it is only for text that is already in the workspace.
    """
    words = _WORD.findall(keyword)
    wanted = sorted(_stem(word) for word in words if word not in FILLERS)
    if not wanted:
        return None
    found = [word for word in _WORD.finditer(text) if word[0] not in FILLERS]
    stems = [_stem(word[0]) for word in found]
    for first in range(len(found) - len(wanted) + 1):
        end = first + len(wanted)
        if sorted(stems[first:end]) == wanted:
            stretch = text[found[first].start() : found[end - 1].end()]
            if len(stretch) <= len(keyword) + _MOST_FILLING:
                return stretch
    joined = "".join(words)
    return joined if len(wanted) > 1 and joined in text else None


def _describe_difference(keyword: str, variant: str) -> str:
    """Say how a variant differs, in words that follow "it misses by"."""
    if "\n" in variant:
        return "a line break"
    if "".join(_WORD.findall(keyword)) == "".join(_WORD.findall(variant)):
        return "a hyphen, space or underscore"
    if _stems(keyword) == _stems(variant):
        return "a plural or inflection"
    return "word order or filler words"
