"""Keywords that fire on what every session is told, and on little else."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lessonlab.advice.session_matches import matching
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Array
from lessonlab.replay.searcher import Example, Queries, queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.transcripts.session import Source, split_reminders

_ALWAYS_LOADED = ("SOUL.md", "AGENTS.md", "CLAUDE.md")
_LEAST_SESSIONS = 3
_LEAST_SHARE = 0.9
_SESSIONS_READ = 20


def scaffold_keywords(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    """Name keywords that hit scaffold first. A lesson comes once a session, so it is spent."""
    for keyword in lesson.keywords:
        sessions = len(study.tally.matched(lesson.name, keyword))
        if sessions < _LEAST_SESSIONS:
            continue
        queries = queries_for(Channel.KEYWORD, [keyword])
        pieces = matching(study, queries)
        sample = study.history.newest_first(np.flatnonzero(pieces >= 0))[:_SESSIONS_READ]
        in_scaffold = _read_scaffold_hits(study, sample, pieces, queries)
        if not in_scaffold:
            continue
        holder = _always_loaded_holder(study, keyword)
        place = f"scaffold ({holder})" if holder else "scaffold"
        message = (
            f"“{keyword}” fires on {place} in {count(sessions, 'session')}, whatever the task."
        )
        suggestion = Suggestion("scaffold", lesson.name, keyword, message)
        suggestion.examples = hits.distinct(in_scaffold)
        if len(lesson.keywords) > 1:
            suggestion.edit = ListEdit.of(lesson, remove=[keyword])
            suggestion.promise = study.tally.totals_of(lesson.name).tokens
        else:
            suggestion.message += " It is the only keyword: write a narrower one."
        yield suggestion


def _read_scaffold_hits(
    study: Study, sessions: Sequence[int], pieces: Array, queries: Queries
) -> list[Example]:
    """Return the sessions' hits in scaffold, or nothing as soon as too many lie elsewhere."""
    found = []
    for read, session in enumerate(sessions, 1):
        piece = pieces.item(session)
        if _may_hold_scaffold(study, session, piece) and (
            example := _scaffold_hit(study, session, piece, queries)
        ):
            found.append(example)
        if len(sessions) - (read - len(found)) < _LEAST_SHARE * len(sessions):
            return []
    return found


def _may_hold_scaffold(study: Study, session: int, piece: int) -> bool:
    """Tell this without cutting an excerpt, which is slow."""
    corpus = study.history.segment_of(session).corpus
    first, last = np.searchsorted(corpus.sources[:, 0], [piece, piece + 1])
    is_marked = Source.SCAFFOLD in corpus.sources[first:last, 2].tolist()
    return is_marked or any(
        is_reminder for _, is_reminder in split_reminders(corpus.lowered(piece))
    )


def _scaffold_hit(study: Study, session: int, piece: int, queries: Queries) -> Example | None:
    """The hit in a piece, if it is in scaffold. A system reminder is that, wherever it stands."""
    example = study.searcher.example(session, piece, queries)
    if example.excerpt.source is Source.SCAFFOLD:
        return example
    text = study.history.segment_of(session).corpus.lowered(piece)
    hit = example.excerpt.hit.lower()
    holders = [is_reminder for stretch, is_reminder in split_reminders(text) if hit in stretch]
    if holders and all(holders):
        return replace(example, excerpt=replace(example.excerpt, source=Source.SCAFFOLD))
    return None


def _always_loaded_holder(study: Study, keyword: str) -> str | None:
    for name in _ALWAYS_LOADED:
        content = study.snapshot.files.read_or_none(os.path.realpath(study.workspace.root / name))
        if content and keyword.lower() in content.decode(errors="replace").lower():
            return name
    return None
