"""claude-hook's BM25 channel: a lesson gains where its score stands out from the others'."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.corpus import Array
from lessonlab.matching.terms import Terms
from lessonlab.runtimes.claude_code.selection import scores
from lessonlab.runtimes.model import Channel, Rule

LEAST_Z = 4.0
LEAST_SCORE = 40.0
Z_WEIGHT = 0.4


class _Passing(NamedTuple):
    """The cells of a block of scores that pass the hook's gate, and their z."""

    step: Array
    column: Array
    z: Array


@lru_cache(maxsize=16)
def index_of(documents: tuple[tuple[str, ...], ...]) -> Bm25:
    return Bm25(documents)


def bm25_scores(
    rules: Sequence[Rule], admitted: Array, terms: Terms, chosen: Array, least_z: float | None
) -> Iterator[Array]:
    """Gains at the steps that the mask `chosen` picks, among the rules numbered `admitted`."""
    if not len(admitted):
        return
    index = index_of(tuple(rules[n].document for n in admitted.tolist()))
    steps = np.flatnonzero(chosen)
    known = index.known_terms(terms, np.where(chosen, np.cumsum(chosen) - 1, -1))
    for first, block in known.times(index.matrix(known.vocabulary), len(steps)):
        step, column, z = _standing_out(block, least_z)
        raw = block[step, column]
        yield scores(steps[first + step], admitted[column], Z_WEIGHT * z, Channel.BM25, raw)


def _standing_out(block: Array, least_z: float | None) -> _Passing:
    scoring = np.count_nonzero(block, axis=1)
    n = np.maximum(scoring, 1)
    mean = block.sum(axis=1) / n
    variance = np.einsum("ij,ij->i", block, block) / n - mean**2
    spread = np.sqrt(np.where(variance > 1e-12 * mean**2, variance, np.inf))
    needed = np.minimum(LEAST_Z, 0.8 * (n - 1) / np.sqrt(n)) if least_z is None else least_z
    with np.errstate(invalid="ignore"):
        floor = mean + needed * spread
    floor = np.where(block.max(axis=1) >= LEAST_SCORE, np.maximum(floor, LEAST_SCORE), floor)
    floor[scoring < 3] = np.finfo(float).tiny
    step, column = np.divmod(np.flatnonzero(block >= floor[:, None]), block.shape[1])
    # Rounding keeps equal documents tied, whatever order their sums were taken in.
    z = np.round((block[step, column] - mean[step]) / spread[step], 9)
    z = np.where(scoring[step] == 2, np.maximum(z, 0.5), z)
    return _Passing(step, column, np.where(scoring[step] == 1, 1.0, z))
