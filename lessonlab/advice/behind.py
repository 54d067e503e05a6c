"""What lies behind a figure: the sessions that a what-if changes, and journal entries."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lessonlab.evidence.cost import WhatIf
from lessonlab.evidence.journals import JournalEntry
from lessonlab.evidence.study import Study
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.hits import pieces_hit
from lessonlab.matching.search import find_hits
from lessonlab.replay.searcher import Excerpt, excerpt
from lessonlab.replay.survey import flat_corpus
from lessonlab.replay.tally import Tally
from lessonlab.runtimes.own_hook.loading import LONG_SKILL_TOKENS
from lessonlab.runtimes.registry import RUNTIMES


class Shift(NamedTuple):
    """The lessons of which one session would get fewer tokens, and more."""

    less: list[str]
    more: list[str]


class JournalHit(NamedTuple):
    """A journal entry in which a lesson's trigger occurs."""

    entry: JournalEntry
    excerpt: Excerpt


class _Arrival(NamedTuple):
    session: int
    lesson: str


def shifts_under(study: Study, what_if: WhatIf) -> dict[int, Shift]:
    """By session, for those that it changes."""
    before = _tokens(study.tally)
    altered = _replayed_under(study, what_if)
    after = _tokens(altered) if altered else _without_long_skills(study, before)
    shifts: dict[int, Shift] = {}
    for arrival in before - after:
        shifts.setdefault(arrival.session, Shift([], [])).less.append(arrival.lesson)
    for arrival in after - before:
        shifts.setdefault(arrival.session, Shift([], [])).more.append(arrival.lesson)
    return shifts


def _replayed_under(study: Study, what_if: WhatIf) -> Tally | None:
    """None for pointers under a runtime that has none, which no policy can replay."""
    libraries = study.tally.libraries
    for name, loaded in libraries.items():
        for alternative in RUNTIMES[name].alternatives(loaded.policy, set(study.cost.by_route)):
            if alternative.description == what_if.change:
                return study.replay({**libraries, name: replace(loaded, policy=alternative.policy)})
    return None


def _tokens(tally: Tally) -> Counter[_Arrival]:
    tokens: Counter[_Arrival] = Counter()
    for lesson in tally.names:
        for session, size in tally.injections_of(lesson)[["session", "tokens"]].tolist():
            tokens[_Arrival(session, lesson)] += size
    return tokens


def _without_long_skills(study: Study, tokens: Counter[_Arrival]) -> Counter[_Arrival]:
    skills = {lesson.name for lesson in study.library if lesson.format.owns_folder}
    kept = tokens.copy()
    for arrival, size in tokens.items():
        if arrival.lesson in skills and size > LONG_SKILL_TOKENS:
            del kept[arrival]
    return kept


def journal_hits(study: Study, lesson: str) -> list[JournalHit]:
    """Newest first."""
    rule = study.for_scenarios.rule(lesson)
    entries = study.ledger.journal
    if rule is None or not entries:
        return []
    pieces = [Piece(Kind.PROMPT, entry.text, 1, 0.0, 0, [(0, 0)]) for entry in entries]
    corpus = flat_corpus([pieces])
    queries = [trigger.query for trigger in rule.triggers]
    is_hit = np.zeros(len(entries), bool)
    for hits in find_hits(corpus, queries).values():
        is_hit[pieces_hit(hits)] = True
    numbers = np.flatnonzero(is_hit).tolist()
    found = [JournalHit(entries[number], excerpt(corpus, number, queries)) for number in numbers]
    return sorted(found, key=lambda hit: hit.entry.date, reverse=True)
