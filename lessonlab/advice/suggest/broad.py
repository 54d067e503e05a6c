"""Keywords that match too much."""

import re
from collections import Counter
from collections.abc import Iterator

from lessonlab.advice.impact import keyword_hits
from lessonlab.advice.keywords.narrowing import Narrowing, holds
from lessonlab.advice.keywords.phrases import Vocabulary, session_counts
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import BROAD
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import Example
from lessonlab.text import count, percent

_NOISY_WORD = 0.2
_LEAST_SESSIONS = 3
"""Fewer matches than this say nothing, whatever share of a short history they are."""
_SAMPLE = 60


def broad_lessons(
    study: Study, lessons: list[Lesson], vocabulary: Vocabulary
) -> Iterator[Suggestion]:
    cases = []
    for done, lesson in enumerate(lessons):
        study.progress("Reading the hits of broad keywords", done, len(lessons))
        complaints = {k: text for k in lesson.keywords if (text := _complaint(study, lesson, k))}
        if complaints:
            hits = [hit for keyword in complaints for hit in keyword_hits(study, keyword, _SAMPLE)]
            cases.append((complaints, Narrowing(study, lesson, list(complaints), hits, vocabulary)))
        elif _is_broad(study, len(study.tally.matched(lesson.name))):
            yield _broad_as_a_whole(study, lesson)
    counts = session_counts(study, [p for _, narrowing in cases for p in narrowing.candidates])
    for complaints, narrowing in cases:
        yield _narrowed(study, complaints, narrowing, counts)


def _rate(study: Study, sessions: int) -> float:
    return sessions / max(len(study.history), 1)


def _is_broad(study: Study, sessions: int) -> bool:
    return sessions >= _LEAST_SESSIONS and _rate(study, sessions) > BROAD


def _complaint(study: Study, lesson: Lesson, keyword: str) -> str | None:
    sessions, total = len(study.tally.matched(lesson.name, keyword)), len(study.history)
    reach = f"{percent(_rate(study, sessions))} of sessions ({sessions:,} of {total:,})"
    if _is_broad(study, sessions):
        return f"“{keyword}” matches {reach}"
    if " " in keyword:
        return None
    if sessions >= _LEAST_SESSIONS:
        if "*" not in keyword and (word := _usual_host(keyword_hits(study, keyword, _SAMPLE))):
            return f"“{keyword}” mostly hits inside other words, such as “{word}”"
        if _rate(study, sessions) > _NOISY_WORD:
            return f"the single word “{keyword}” matches {reach}"
    results = study.scores.results
    wrong = sum(lesson.name in r.false_hits and holds(keyword, r.scenario.text) for r in results)
    right = sum(lesson.name in r.hits and holds(keyword, r.scenario.text) for r in results)
    if wrong > max(right, 1):
        return f"the single word “{keyword}” fires wrongly in {count(wrong, 'scenario')}"
    return None


def _usual_host(hits: list[Example]) -> str | None:
    """If most hits lie inside another word, the commonest such word."""
    hosts = Counter(filter(None, map(_host_word, hits)))
    return hosts.most_common(1)[0][0] if hosts.total() > len(hits) / 2 else None


def _host_word(hit: Example) -> str | None:
    excerpt = hit.excerpt
    left = re.search(r"[^\W\d_]*\Z", excerpt.before[-20:])
    right = re.match(r"[^\W\d_]*", excerpt.after[:20])
    prefix = left[0] if left and excerpt.hit[:1].isalpha() else ""
    suffix = right[0] if right and excerpt.hit[-1:].isalpha() else ""
    inflected = re.fullmatch(r"\w?(?:e?s|e?d|ing|ers?)?", suffix.lower())
    return prefix + excerpt.hit + suffix if prefix or not inflected else None


def _narrowed(
    study: Study, complaints: dict[str, str], narrowing: Narrowing, counts: dict[str, int]
) -> Suggestion:
    lesson, added = narrowing.lesson, narrowing.replacements(counts)
    told = "; ".join(complaints.values())
    suggestion = Suggestion(
        "broad",
        lesson.name,
        ",".join(complaints),
        f"{told[0].upper()}{told[1:]}.",
        _rate(study, len(study.tally.matched(lesson.name))),
        examples=narrowing.hits[:3],
    )
    if added is None or not (added or narrowing.kept):
        suggestion.message += " No narrower phrase was found: judge some hits, or write one."
        suggestion.action = "judge"
        return suggestion
    suggestion.edit = ListEdit.of(lesson, added, complaints)
    if narrowing.hits and not (narrowing.kept_sessions or any(counts[p] for p in added)):
        suggestion.message += (
            " No hit seems to be about this lesson, so after this edit it matches no past session."
            " If some hits were right, judge them first."
        )
    return suggestion


def _broad_as_a_whole(study: Study, lesson: Lesson) -> Suggestion:
    """No one keyword is to blame: it is a pattern, a name, or many keywords together."""
    rules = (loaded.rule(lesson.name) for loaded in study.tally.libraries.values())
    triggers = {(t.text.strip(), t.channel) for rule in rules if rule for t in rule.triggers}
    sessions, text, channel = max(
        (len(study.tally.matched(lesson.name, t)), t, c) for t, c in triggers
    )
    rate = _rate(study, len(study.tally.matched(lesson.name)))
    message = (
        f"It matches {percent(rate)} of sessions, most through the {channel.label} “{text}” "
        f"({percent(_rate(study, sessions))})."
    )
    return Suggestion("broad", lesson.name, text, message, rate, action="judge")
