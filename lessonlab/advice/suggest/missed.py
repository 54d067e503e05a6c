"""Keywords that narrowly miss: by inflection, hyphen, word order or a line break."""

import re
from collections.abc import Iterator
from itertools import permutations

from lessonlab.advice.impact import keyword_hits
from lessonlab.advice.keywords.phrases import FILLERS, session_counts, stem
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.text import count, one_line

_WORD = re.compile(r"[^\W_]+")
_JOINING = "a hyphen, space or underscore"
_MOST_WORDS = 4
_MOST_RATE = 0.15
"""A variant that matches more sessions than this is another keyword, not a near miss."""


def _near_miss(keyword: str, text: str) -> str | None:
    """The stretch of a text that has the keyword's words, in any form or order."""
    wanted = [stem(word) for word in _WORD.findall(keyword) if word not in FILLERS]
    found = [m for m in _WORD.finditer(text) if m[0] not in FILLERS]
    stems = [stem(m[0]) for m in found]
    if not wanted:
        return None
    for n in range(len(found) - len(wanted) + 1):
        if sorted(stems[n : n + len(wanted)]) == sorted(wanted):
            stretch = text[found[n].start() : found[n + len(wanted) - 1].end()]
            if len(stretch) <= len(keyword) + 16:
                return stretch
    joined = "".join(_WORD.findall(keyword))
    return joined if len(wanted) > 1 and joined in text else None


def _fix(lesson: Lesson, keyword: str, seen: str) -> tuple[str, ListEdit]:
    """How the text differs, and an edit that matches it as well as what matched before."""
    ours, theirs = re.split(r"([\W_]+)", keyword.lower()), re.split(r"([\W_]+)", seen)
    if "\n" in seen:
        pattern = r"\s+".join(map(re.escape, seen.split()))
        return "a line break", ListEdit.of(lesson, [pattern], field="patterns")
    same_gaps = ours[1::2] == theirs[1::2]
    if same_gaps and list(map(stem, ours)) == list(map(stem, theirs)):
        parts = (a if a == b else stem(a) + "*" for a, b in zip(ours, theirs, strict=True))
        return "a plural or inflection", ListEdit.of(lesson, ["".join(parts)], [keyword])
    reordered = list(map(stem, ours[::2])) != list(map(stem, theirs[::2])) and len(theirs) > 1
    return "word order or filler words" if reordered else _JOINING, ListEdit.of(lesson, [seen])


def missed_in_scenarios(study: Study) -> Iterator[Suggestion]:
    for result in study.scores.results:
        text = result.scenario.text.lower()
        for name in filter(study.for_scenarios.rule, result.misses):
            lesson = study.library[name]
            for keyword in lesson.keywords:
                if keyword.lower() not in text and (seen := _near_miss(keyword.lower(), text)):
                    way, edit = _fix(lesson, keyword, seen)
                    message = (
                        f"“{keyword}” misses “{one_line(seen)}” in the scenario "
                        f"{result.scenario.id}, by {way}."
                    )
                    yield Suggestion("missed", lesson.name, keyword, message, 2, edit)
                    break


def _variants(keyword: str) -> set[str]:
    parts = re.split(r"([ _-])", keyword)
    words, found = parts[::2], set()
    for n, part in enumerate(parts):
        if n % 2:
            options = [" ", "-", "_", "\n"]
        elif len(part) > 3 and part.isalpha() and part not in FILLERS:
            options = [stem(part) + end for end in ("s", "e", "es", "ed", "ing", "y", "ies")]
            # At the end of a keyword, a bare stem would also match the start of other words.
            if n < len(parts) - 1 or part == stem(part) + "s":
                options.append(stem(part))
        else:
            continue
        found |= {"".join([*parts[:n], option, *parts[n + 1 :]]) for option in options}
    if len(words) <= 3 and FILLERS.isdisjoint(words):
        found |= set(map(" ".join, permutations(words)))
    return {variant for variant in found if keyword not in variant}


def missed_in_history(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """Looks only at lessons that match nothing: for the others, a variant is a matter of taste."""
    variants = {
        (lesson.name, keyword): _variants(keyword.lower())
        for lesson in lessons
        if not len(study.tally.matched(lesson.name))
        for keyword in lesson.keywords
        if "*" not in keyword and 1 < len(re.split("[ _-]", keyword)) <= _MOST_WORDS
    }
    counts = session_counts(study, [variant for own in variants.values() for variant in own])
    most = max(_MOST_RATE * len(study.history), 1)
    for (name, keyword), own in variants.items():
        sessions, seen = max(((counts[v], v) for v in own if counts[v] <= most), default=(0, ""))
        if sessions:
            way, edit = _fix(study.library[name], keyword, seen)
            message = (
                f"“{keyword}” never matches, but “{one_line(seen)}” is in "
                f"{count(sessions, 'session')}: it misses by {way}."
            )
            shown = keyword_hits(study, seen, 2)
            yield Suggestion(
                "missed", name, keyword, message, sessions / most, edit, examples=shown
            )
