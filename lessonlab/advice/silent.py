"""Why a lesson does not match: a blind spot, dead keywords, or a situation that never arose."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from lessonlab.advice.impact import keyword_hits
from lessonlab.advice.phrases import FILLERS, Vocabulary, session_counts, tokens
from lessonlab.advice.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.recall import should_fire_queries
from lessonlab.evidence.study import Study
from lessonlab.history.survey import survey
from lessonlab.history.timeline import unread_phrase
from lessonlab.library.lesson import Lesson
from lessonlab.text import count
from lessonlab.transcripts.session import Source

Places = dict[str, dict[tuple[str, Source], set[int]]]
"""By lesson, then by trigger text and source: the sessions where it occurs."""
_SOURCES = tuple(source for source in Source if source is not Source.LESSON)
_ALWAYS_LOADED = ("SOUL.md", "AGENTS.md", "CLAUDE.md")
_RARE = 0.1


def where_triggers_occur(study: Study) -> Places:
    history, libraries = study.past.history, study.tally.libraries
    owners = should_fire_queries(libraries)
    queries = sorted(owners)
    texts = {
        (t.query, r.name): t.text.strip()
        for loaded in libraries.values()
        for r in loaded.rules
        for t in r.triggers
    }
    places: Places = defaultdict(lambda: defaultdict(set))
    for query, session, source, _, _ in survey(
        history, queries, _SOURCES, study.past.progress
    ).tolist():
        for runtime, name in owners[queries[query]]:
            if runtime == history.sessions[session].runtime:
                places[name][texts[queries[query], name], Source(source)].add(session)
    return places


def blind_spots(study: Study, lessons: list[Lesson], places: Places) -> Iterator[Suggestion]:
    """Lessons whose triggers occur at least four times in five where the runtime never looks."""
    history = study.past.history
    for lesson in lessons:
        matched = set(study.tally.matched(lesson.name).tolist())
        own = {
            key: s - matched
            for key, s in places[lesson.name].items()
            if key[1] is not Source.SCAFFOLD
        }
        unseen = set().union(*own.values())
        if unseen and len(unseen) >= 4 * len(matched) and (len(unseen) > 1 or len(history) < 20):
            (text, source), sessions = max(own.items(), key=lambda pair: (len(pair[1]), pair[0]))
            where = unread_phrase(history.sessions[min(sessions)].runtime, source)
            message = (
                f"In {count(len(sessions), 'session')}, “{text}” occurs only in {where}. A rule "
                "in SOUL.md is always in context."
            )
            yield Suggestion(
                "blind-spot", lesson.name, text, message, len(unseen), action="promote"
            )


def scaffold_keywords(study: Study, lessons: list[Lesson], places: Places) -> Iterator[Suggestion]:
    files = [study.workspace.root / name for name in _ALWAYS_LOADED]
    loaded = {
        f.name: (study.snapshot.files.read_or_none(str(f.resolve())) or b"")
        .decode(errors="replace")
        .lower()
        for f in files
    }
    for lesson in lessons:
        for keyword in lesson.keywords:
            own = {
                source: s for (text, source), s in places[lesson.name].items() if text == keyword
            }
            scaffold = own.pop(Source.SCAFFOLD, set())
            if not scaffold or len(set().union(*own.values())) > _RARE * len(scaffold):
                continue
            holder = next(
                (f" ({name})" for name, text in loaded.items() if keyword.lower() in text), ""
            )
            fires = len(np.intersect1d(study.tally.matched(lesson.name, keyword), list(scaffold)))
            effect = (
                f"It fires there in {count(fires, 'session')}"
                if fires
                else "The runtime does not read it there"
            )
            message = (
                f"“{keyword}” occurs in {count(len(scaffold), 'session')}, all but only in "
                f"scaffold or always-loaded files{holder}. {effect}."
            )
            edit = (
                ListEdit.of(lesson, remove=[keyword])
                if fires and len(lesson.keywords) > 1
                else None
            )
            shown = keyword_hits(study, keyword, 2)
            yield Suggestion("scaffold", lesson.name, keyword, message, fires, edit, examples=shown)


def dead_lessons(
    study: Study, lessons: list[Lesson], vocabulary: Vocabulary
) -> Iterator[Suggestion]:
    """If a lesson's own phrases occur, its situation arose and its keywords failed."""
    total = len(study.past.history)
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
    """Phrases that it repeats, that other lessons avoid, and that share a word with its topic."""
    topic = set(tokens(" ".join([lesson.title, *lesson.keywords]))) - FILLERS
    fitting = [
        phrase
        for phrase, times in vocabulary.counts(lesson).items()
        if " " in phrase and times > 1 and vocabulary.elsewhere(lesson, phrase) < 0.03
        if not topic.isdisjoint(tokens(phrase))
    ]
    return sorted(fitting, key=lambda phrase: (-vocabulary.weight(lesson, phrase), phrase))[:5]
