"""Keyword rates in journals. No runtime reads a journal, so these figures are only a proxy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.hits import pieces_hit
from lessonlab.matching.search import find_hits
from lessonlab.outcomes.journals import JournalEntry
from lessonlab.outcomes.observed import LEAST_WITH
from lessonlab.outcomes.statistics import welch
from lessonlab.replay.transcript_scan import flat_corpus
from lessonlab.runtimes.model import LoadedLibrary

PROXY_NOTE = "A proxy: journals are the agent's own summaries, and no runtime matches on them."


@dataclass(frozen=True)
class Proxy:
    """How often one lesson's triggers occur in journal entries."""

    lesson: str
    entries: int
    rate: float
    triggers: dict[str, int]
    delta: float | None
    """Mean effectiveness of the entries that it matches, less that of the others."""
    p: float | None


def journal_proxies(entries: Sequence[JournalEntry], loaded: LoadedLibrary) -> list[Proxy]:
    if not entries:
        return []
    corpus = flat_corpus([[Piece(Kind.PROMPT, e.text, 1, 0.0, 0, [(0, 0)]) for e in entries]])
    hits = find_hits(corpus, loaded.queries)
    score = np.array([entry.effectiveness for entry in entries], float)
    found = []
    for rule in loaded.rules:
        matched = np.zeros(len(entries), bool)
        sightings = {
            trigger: np.unique(pieces_hit(hits[trigger.query])) for trigger in rule.triggers
        }
        for found_in in sightings.values():
            matched[found_in] = True
        arms = [score[side & ~np.isnan(score)] for side in (matched, ~matched)]
        estimate = welch(*arms) if min(map(len, arms)) >= LEAST_WITH else None
        triggers = {trigger.text: len(found_in) for trigger, found_in in sightings.items()}
        figures = (estimate.value, estimate.p) if estimate else (None, None)
        found.append(
            Proxy(rule.name, int(matched.sum()), float(matched.mean()), triggers, *figures)
        )
    return sorted(found, key=lambda proxy: -proxy.entries)
