"""Ranks the lessons that score at each of claude-hook's steps."""

from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import PieceMask
from lessonlab.matching.terms import Terms
from lessonlab.runtimes.claude_code.selection import SCORE, rank, trigger_scores
from lessonlab.runtimes.claude_hook.bm25 import CURVE, CurveTable, ScoreTable, bm25_scores
from lessonlab.runtimes.claude_hook.descriptors import descriptor_scores, skill_words
from lessonlab.runtimes.claude_hook.gates import gated_steps
from lessonlab.runtimes.model import FiringTable, Replay


class Ranking(NamedTuple):
    """The lessons that score, best first within a step, and the curve of every step."""

    rows: FiringTable
    curves: CurveTable


def rank_steps(replay: Replay, chosen: PieceMask | None = None) -> Ranking:
    """Rank the lessons at every step, or at those that the mask `chosen` picks."""
    if chosen is None:
        chosen = np.ones(len(replay.corpus.pieces), bool)
    least_z = replay.loaded.policy.least_z
    gates = list(gated_steps(replay))
    curves = np.zeros(len(chosen), CURVE)
    descriptors = _descriptors(replay)
    tables = [trigger_scores(replay, chosen), descriptors.compress(chosen[descriptors["step"]])]
    for gate, gated in gates:
        steps = gated & chosen
        overlap = bm25_scores(gate.index, gate.admitted, step_terms(replay), steps, least_z)
        tables.append(overlap.gains)
        curves[steps] = overlap.curves
    rows = rank(replay, np.concatenate(tables))
    for gate, gated in gates:
        own = gated[rows["step"]]
        rows["fate"][own] = gate.fates[rows["rule"][own]]
    return Ranking(rows, curves)


def _descriptors(replay: Replay) -> ScoreTable:
    """Score skills on their descriptions. No keyword edit changes that, so it is kept."""
    described = replay.loaded.derived(skill_words)
    if not len(described.skills):
        return np.empty(0, SCORE)

    def compute() -> ScoreTable:
        return np.concatenate(
            [np.empty(0, SCORE), *descriptor_scores(described, step_terms(replay))]
        )

    return replay.remembered(f"descriptors-{described.key}", compute)


def step_terms(replay: Replay) -> Terms:
    """Return the word counts of each step."""
    assert replay.corpus.terms is not None
    return replay.corpus.terms
