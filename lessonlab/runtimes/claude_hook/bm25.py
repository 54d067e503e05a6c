"""claude-hook's BM25 channel: a lesson gains where its score stands out from the others'."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.arrays import Counts, Numbers, PieceMask, RuleNumbers, ScoreMatrix, Scores
from lessonlab.matching.terms import Bm25, Terms
from lessonlab.runtimes.claude_code.selection import SCORE, ScoreTable, scores
from lessonlab.runtimes.model import Channel

LEAST_Z = 4.0
LEAST_SCORE = 40.0
Z_WEIGHT = 0.4
NEAR_Z = 0.25
"""A score within this much of the gate counts as near it."""

CURVE = np.dtype(
    [
        ("count", "i4"),  # The lessons that score at all.
        ("mean", "f8"),
        ("spread", "f8"),  # Infinite if they all score alike.
        ("best", "f8"),
        ("slack", "f8"),  # The least distance, in z, from a score to the gate.
        ("lead", "f8"),  # In z, the closest race for a place between two lessons that BM25 helps.
        ("lone_lead", "f8"),  # The same where it helps only one of the two.
    ]
)
"""How the scores of one step are distributed, and how near it came to another outcome."""
CurveTable = NDArray[Any]
"""Rows of CURVE."""


class Overlap(NamedTuple):
    """BM25 at some steps: what lessons gain by it, and each step's curve."""

    gains: ScoreTable
    curves: CurveTable


class _Passing(NamedTuple):
    """The cells of a block of scores that pass the hook's gate, and each step's curve."""

    step: Numbers
    column: Numbers
    z: Scores
    curves: CurveTable


def bm25_scores(
    index: Bm25, admitted: RuleNumbers, terms: Terms, chosen: PieceMask, least_z: float | None
) -> Overlap:
    """Score the steps that `chosen` picks, with an index of the rules `admitted`."""
    steps = np.flatnonzero(chosen)
    curves = np.zeros(len(steps), CURVE)
    gains = [np.empty(0, SCORE)]
    if len(admitted) and len(steps):
        known = terms.of_texts(chosen).of_words(index.words)
        for first, block in known.times(index.matrix(known.words)):
            step, column, z, own_curves = _standing_out(block, least_z)
            curves[first : first + len(block)] = own_curves
            raw = block[step, column]
            gain = Z_WEIGHT * z
            gains.append(scores(steps[first + step], admitted[column], gain, Channel.BM25, raw))
    return Overlap(np.concatenate(gains), curves)


def needed_z(count: Counts, least_z: float | None) -> Scores:
    """Return the z that passes where this many lessons score. It is lower among a few."""
    if least_z is not None:
        return np.full(len(count), least_z)
    n = np.maximum(count, 1)
    needed: Scores = np.minimum(LEAST_Z, 0.8 * (n - 1) / np.sqrt(n))
    return needed


def _standing_out(block: ScoreMatrix, least_z: float | None) -> _Passing:
    """Find the scores that pass the gate, and note each step's curve."""
    count = (block > 0).sum(axis=1, dtype=np.int32)
    n = np.maximum(count, 1)
    mean = block @ np.ones(block.shape[1]) / n
    variance = np.vecdot(block, block) / n - mean**2
    spread = np.sqrt(np.where(variance > 1e-12 * mean**2, variance, np.inf))
    best = block.max(axis=1)
    needed = needed_z(count, least_z)
    with np.errstate(invalid="ignore"):
        floor = mean + needed * spread
        near_floor = mean + (needed - NEAR_Z) * spread
    floor = np.where(best >= LEAST_SCORE, np.maximum(floor, LEAST_SCORE), floor)
    floor[count < 3] = np.finfo(float).tiny
    is_regular = (count >= 3) & np.isfinite(spread)
    near_floor = np.where(is_regular, near_floor, floor)

    step, column = np.divmod(np.flatnonzero(block >= near_floor[:, None]), block.shape[1])
    raw = block[step, column]
    # Rounding keeps equal documents tied, whatever order their sums were taken in.
    z = np.round((raw - mean[step]) / spread[step], 9)
    slack = np.where(is_regular, NEAR_Z, 0.0)
    np.minimum.at(slack, step, abs(z - needed[step]))
    np.minimum.at(slack, step, abs(raw - LEAST_SCORE) / spread[step])

    z = np.where(count[step] == 2, np.maximum(z, 0.5), z)
    z = np.where(count[step] == 1, 1.0, z)
    passes = raw >= floor[step]
    no_race = np.full(len(count), np.inf)
    curves = np.rec.fromarrays([count, mean, spread, best, slack, no_race, no_race], dtype=CURVE)
    return _Passing(step[passes], column[passes], z[passes], curves)
