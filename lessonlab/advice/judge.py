"""Offers a lesson's real hits and likely misses for labelling, and saves labels as scenarios."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from lessonlab.advice.impact import lesson_queries, matching
from lessonlab.advice.masking import masked
from lessonlab.advice.phrases import FILLERS
from lessonlab.advice.scenario_edits import scenario_file
from lessonlab.changes.plan import Plan
from lessonlab.changes.scenario_files import add_scenario
from lessonlab.evidence.study import Study
from lessonlab.history.search import Excerpt
from lessonlab.library.lesson import Lesson
from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.terms import Terms, words
from lessonlab.text import one_line
from lessonlab.transcripts.session import Source
from lessonlab.workspace.storage import digest

JUDGED_FILE = "judged.yaml"
_SIDE = 120
_MASKING_REACH = 4000
_NEAR_STEPS = 6000
_ROLES = {Source.AGENT: "assistant", Source.TOOL_INPUT: "command", Source.TOOL_OUTPUT: "tool"}


@dataclass(frozen=True)
class Case:
    id: str
    lesson: str
    kind: str
    """`hit` if a trigger matched, `overlap` if only shared words injected it, else `near`."""
    session: str
    excerpt: Excerpt
    """Masked, and exactly what will be saved."""
    category: str | None

    @property
    def text(self) -> str:
        return self.excerpt.before + self.excerpt.hit + self.excerpt.after


def id_prefix(lesson: Lesson) -> str:
    return re.sub(r"[^a-z0-9]+", "-", lesson.stem.lower())


def cases_for(study: Study, lesson: Lesson, limit: int) -> list[Case]:
    """Unjudged cases, no two alike. Three hits come for each case of another kind."""
    taken = {scenario.id for scenario in study.past.scenario_files.scenarios}
    hits, overlaps, near = (
        _unjudged(study, lesson, kind, steps, taken, limit)
        for kind, steps in (
            ("hit", _hits(study, lesson)),
            ("overlap", _overlaps(study, lesson)),
            ("near", near_steps(study, lesson)),
        )
    )
    rounds = zip_longest(hits[::3], hits[1::3], hits[2::3], overlaps, near)
    return [case for one_round in rounds for case in one_round if case][:limit]


Step = tuple[int, int, Sequence[Query]]
"""(session, piece, what to highlight)"""


def _unjudged(
    study: Study, lesson: Lesson, kind: str, steps: Iterator[Step], taken: set[str], limit: int
) -> list[Case]:
    history, cases = study.past.history, []
    allowed = [category.lower() for category in lesson.items("session_categories")]
    for _, (session, piece, queries) in zip(range(20 * limit + 200), steps, strict=False):
        if (excerpt := _masked_excerpt(history.segment_of(session).corpus, piece, queries)) is None:
            continue
        text = one_line(excerpt.before + excerpt.hit + excerpt.after).lower()
        own_id = f"{id_prefix(lesson)}-{digest(lesson.name, text)[:8]}"
        if own_id not in taken:
            taken.add(own_id)
            # The question is whether the text fits, so the lesson's own gate is held open.
            actual = study.past.categories[session]
            category = allowed[0] if allowed and (actual or "").lower() not in allowed else actual
            cases.append(
                Case(own_id, lesson.name, kind, history.sessions[session].id, excerpt, category)
            )
        if len(cases) == limit:
            break
    return cases


def _masked_excerpt(corpus: Corpus, piece: int, queries: Sequence[Query]) -> Excerpt | None:
    """Masks before cutting, since half a secret no longer looks like one."""

    def first_span(text: str) -> tuple[int, int] | None:
        lowered = text.lower()
        spans = (finder(query).span(lowered) for query in queries)
        return next(filter(None, spans), None) if len(lowered) == len(text) else None

    whole = corpus.text(piece)
    if (raw := first_span(whole)) is None:
        return None
    text = masked(whole[max(raw[0] - _MASKING_REACH, 0) : raw[1] + _MASKING_REACH])
    if (span := first_span(text)) is None or span[1] - span[0] > 2 * _SIDE:
        return None
    start, end = span
    before, after = text[max(start - _SIDE, 0) : start], text[end : end + _SIDE]
    before = re.sub(r"^\S*\s+", "", before) if start > _SIDE else before.lstrip()
    after = re.sub(r"\s+\S*$", "", after) if end + _SIDE < len(text) else after.rstrip()
    source, line = Source(corpus.source_at(piece, raw[0])), int(corpus.pieces["line"][piece])
    parts = (part.encode(errors="replace").decode() for part in (before, text[start:end], after))
    return Excerpt(source, line, *parts)


def _hits(study: Study, lesson: Lesson) -> Iterator[Step]:
    """The triggers take turns, so that a broad one does not hide the others."""
    queries = lesson_queries(study.snapshot, study.runtimes, lesson.name)
    lists = []
    for runtime, own in queries.items():
        for query in own:
            pieces = matching(study, {runtime: [query]})
            sessions = study.past.history.newest_first(np.flatnonzero(pieces >= 0))
            lists.append([(session, int(pieces[session]), [query]) for session in sessions])
    return (step for turn in zip_longest(*lists) for step in turn if step)


def _telling_words(lesson: Lesson) -> list[str]:
    text = " ".join([lesson.title, lesson.text_field("description"), *lesson.keywords])
    return [word for word in words(text) if word not in FILLERS and len(word) > 2]


def _highlights(ranked_words: Sequence[str]) -> list[Query]:
    return [Query("spellings", (word,)) for word in ranked_words]


def _overlaps(study: Study, lesson: Lesson) -> Iterator[Step]:
    injections = study.tally.injections_of(lesson.name)
    longest = _highlights(sorted(set(_telling_words(lesson)), key=lambda word: (-len(word), word)))
    for session, piece, channels in injections[["session", "piece", "channels"]].tolist()[::-1]:
        if not channels & 0b1111:
            yield session, piece, longest


def near_steps(study: Study, lesson: Lesson) -> Iterator[Step]:
    """Recent steps that BM25 ranks close to the lesson, in sessions where it did not fire."""
    history, lessons = study.past.history, list(study.library)
    index, own = Bm25(list(map(_telling_words, lessons))), _telling_words(lesson)
    fired = {
        *study.tally.matched(lesson.name).tolist(),
        *study.tally.injections_of(lesson.name)["session"].tolist(),
    }
    places: list[tuple[int, int]] = []
    for session in history.newest_first():
        segment = history.segment_of(session)
        start, end = (
            segment.own_from[session - segment.first],
            segment.corpus.session_piece[session - segment.first + 1],
        )
        places += [(session, piece) for piece in range(start, end) if session not in fired]
        if len(places) > _NEAR_STEPS:
            break
    texts = (history.segment_of(s).corpus.text(piece)[:2000].lower() for s, piece in places)
    terms = Terms.of([text.encode(errors="replace") for text in texts])
    shares = index.shares(sorted(set(own)), lessons.index(lesson))
    weight = np.array([shares.get(word, 0.0) for word in terms.vocabulary])[terms.column]
    shared = np.bincount(terms.row, weight > 0, len(places))
    length = np.bincount(terms.row, minlength=len(places))
    score = np.bincount(terms.row, weight, len(places)) / np.log(length + 20) * (shared >= 2)
    highlights, seen = _highlights(sorted(shares, key=lambda word: -shares[word])), set()
    for place in np.argsort(-score, kind="stable")[: np.count_nonzero(score)].tolist():
        session, piece = places[place]
        if session not in seen:
            seen.add(session)
            yield session, piece, highlights


def scenario_of(case: Case, *, should_fire: bool) -> dict[str, Any]:
    role = _ROLES.get(case.excerpt.source)
    fields: dict[str, Any] = {
        "id": case.id,
        "name": f"Judged {case.kind}: {one_line(case.excerpt.hit)[:40]}",
    }
    fields |= (
        {"messages": [{"role": role, "text": case.text}]} if role else {"session_text": case.text}
    )
    fields["expected_lessons" if should_fire else "forbidden_lessons"] = [case.lesson]
    return (
        fields
        | ({"category": case.category} if case.category else {})
        | {"partial": True, "tags": ["judged"]}
    )


def record(plan: Plan, case: Case, *, should_fire: bool) -> None:
    add_scenario(plan, scenario_file(plan, JUDGED_FILE), scenario_of(case, should_fire=should_fire))
