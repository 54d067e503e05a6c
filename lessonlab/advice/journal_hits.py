"""The journal entries in which a lesson's triggers occur."""

from typing import NamedTuple

import numpy as np

from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.hits import pieces_hit
from lessonlab.matching.search import find_hits
from lessonlab.outcomes.journals import JournalEntry
from lessonlab.replay.searcher import Excerpt, excerpt
from lessonlab.replay.transcript_scan import flat_corpus
from lessonlab.study.study import Study


class JournalHit(NamedTuple):
    """A journal entry in which a lesson's trigger occurs."""

    entry: JournalEntry
    excerpt: Excerpt


def find_journal_hits(study: Study, lesson: str) -> list[JournalHit]:
    """Return the journal entries in which a trigger of `lesson` occurs, newest first."""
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
