"""Why a lesson does not match: a blind spot, dead keywords, or a situation that never arose."""

import os
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from lessonlab.advice.impact import keyword_hits
from lessonlab.advice.keywords.phrases import Vocabulary, content_stems, session_counts
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.recall import should_fire_queries
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.survey import survey
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import count
from lessonlab.transcripts.session import Source

Places = dict[str, dict[tuple[str, Source], set[int]]]
"""By lesson, then by trigger text and source: the sessions where it occurs."""
_SOURCES = tuple(source for source in Source if source is not Source.LESSON)
_ALWAYS_LOADED = ("SOUL.md", "AGENTS.md", "CLAUDE.md")
_SOURCE_OF = {int(source): source for source in Source}
_MOST_SURVEYED = 500
"""Whole transcripts are read again whenever a keyword changes, so only the latest are."""
_RARE = 0.1
_SHORT_HISTORY = 20
_LEAST_SCAFFOLD = 3
_MOST_ELSEWHERE = 0.03


def _surveyed(study: Study) -> set[int]:
    return set(study.history.newest_first()[:_MOST_SURVEYED])


def _of_surveyed(study: Study, sessions: int) -> str:
    if len(study.history) <= _MOST_SURVEYED:
        return count(sessions, "session")
    return f"{sessions:,} of the latest {_MOST_SURVEYED:,} sessions"


def where_triggers_occur(study: Study) -> Places:
    history, libraries = study.history, study.tally.libraries
    owners = should_fire_queries(libraries)
    queries = sorted(owners)
    texts = {
        (trigger.query, rule.name): trigger.text.strip()
        for loaded in libraries.values()
        for rule in loaded.rules
        for trigger in rule.triggers
    }
    only = np.zeros(len(history.sessions), bool)
    only[list(_surveyed(study))] = True
    sightings = survey(history, queries, _SOURCES, study.progress, only)
    places: Places = defaultdict(lambda: defaultdict(set))
    for number, session, source in sightings[["query", "session", "source"]].tolist():
        query = queries[number]
        for runtime, name in owners[query]:
            if runtime == history.sessions[session].runtime:
                places[name][texts[query, name], _SOURCE_OF[source]].add(session)
    return places


def blind_spots(
    study: Study, lessons: list[Lesson], places: Places, vocabulary: Vocabulary
) -> Iterator[Suggestion]:
    """Lessons whose triggers occur at least four times in five where the runtime never looks."""
    history, surveyed = study.history, _surveyed(study)
    least = 1 if len(history) < _SHORT_HISTORY else 2
    for lesson in lessons:
        matched = surveyed.intersection(study.tally.matched(lesson.name).tolist())
        unseen = {
            (text, source): sessions - matched
            for (text, source), sessions in places[lesson.name].items()
            if source is not Source.SCAFFOLD and not _is_everyday_word(lesson, text, vocabulary)
        }
        if not unseen:
            continue
        (text, source), sessions = max(unseen.items(), key=lambda pair: (len(pair[1]), pair[0]))
        missed = len(set().union(*unseen.values()))
        if len(sessions) >= least and missed >= 4 * len(matched):
            where = RUNTIMES[history.sessions[min(sessions)].runtime].why_unread(source)
            message = (
                f"In {_of_surveyed(study, len(sessions))}, “{text}” occurs only in {where}. "
                "A rule in SOUL.md is always in context."
            )
            yield Suggestion("blind-spot", lesson.name, text, message, missed, action="promote")


def _is_everyday_word(lesson: Lesson, trigger: str, vocabulary: Vocabulary) -> bool:
    """That such a word turns up in some file or output does not show that the lesson was due."""
    return trigger.isalpha() and vocabulary.elsewhere(lesson, trigger.lower()) > 0


def scaffold_keywords(study: Study, lessons: list[Lesson], places: Places) -> Iterator[Suggestion]:
    always_loaded = _always_loaded_texts(study)
    for lesson in lessons:
        for keyword in lesson.keywords:
            own = {src: s for (text, src), s in places[lesson.name].items() if text == keyword}
            scaffold = own.pop(Source.SCAFFOLD, set())
            elsewhere = set().union(*own.values())
            if len(scaffold) < _LEAST_SCAFFOLD or len(elsewhere) > _RARE * len(scaffold):
                continue
            holders = [name for name, text in always_loaded.items() if keyword.lower() in text]
            place = f"scaffold or always-loaded files{f' ({holders[0]})' if holders else ''}"
            only = "almost only" if elsewhere else "only"
            extent = _of_surveyed(study, len(scaffold))
            message = f"“{keyword}” occurs {only} in {place}, in {extent}."
            fires = len(scaffold.intersection(study.tally.matched(lesson.name, keyword).tolist()))
            if fires:
                message += f" It fires there in {count(fires, 'session')}."
            else:
                message += " The runtime does not read it there."
            can_go = fires and len(lesson.keywords) > 1
            edit = ListEdit.of(lesson, remove=[keyword]) if can_go else None
            shown = keyword_hits(study, keyword, 2)
            yield Suggestion("scaffold", lesson.name, keyword, message, fires, edit, examples=shown)


def _always_loaded_texts(study: Study) -> dict[str, str]:
    texts = {}
    for name in _ALWAYS_LOADED:
        content = study.snapshot.files.read_or_none(os.path.realpath(study.workspace.root / name))
        texts[name] = (content or b"").decode(errors="replace").lower()
    return texts


def dead_lessons(
    study: Study, lessons: list[Lesson], vocabulary: Vocabulary
) -> Iterator[Suggestion]:
    """If a lesson's own phrases occur, its situation arose and its keywords failed."""
    total = len(study.history)
    signs = {lesson.name: _signs(lesson, vocabulary) for lesson in lessons}
    counts = session_counts(study, [phrase for own in signs.values() for phrase in own])
    for lesson in lessons:
        seen = [
            phrase for phrase in signs[lesson.name] if 0 < counts[phrase] <= max(_RARE * total, 1)
        ]
        if seen:
            sessions = counts[seen[0]]
            message = (
                f"No keyword ever matches, yet its own phrase “{seen[0]}” is in "
                f"{count(sessions, 'session')}: the situation seems to arise."
            )
            edit, shown = ListEdit.of(lesson, seen[:1]), keyword_hits(study, seen[0], 2)
            yield Suggestion("dead", lesson.name, seen[0], message, sessions, edit, examples=shown)
        else:
            message = (
                "Neither its keywords nor its own phrases single out any of "
                f"{count(total, 'session')}: the situation has not arisen. That is no reason to "
                "archive it."
            )
            yield Suggestion("dormant", lesson.name, "", message)


def _signs(lesson: Lesson, vocabulary: Vocabulary) -> list[str]:
    """Phrases that it repeats, that other lessons avoid, and that are made of its topic's words."""
    title = content_stems(f"{lesson.title} {lesson.stem}")
    topic, counts = title | content_stems(" ".join(lesson.keywords)), vocabulary.counts(lesson)

    def is_sign(phrase: str) -> bool:
        if counts[phrase] < 2 or vocabulary.elsewhere(lesson, phrase) > _MOST_ELSEWHERE:
            return False
        stems = content_stems(phrase)
        return len(stems) > 1 and stems <= topic and not stems.isdisjoint(title)

    signs = filter(is_sign, vocabulary.whole_phrases(lesson))
    return sorted(signs, key=lambda phrase: (-vocabulary.weight(lesson, phrase), phrase))[:5]
