"""The sessions that can be compared on one reward scale."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lessonlab.evidence.run import Run
from lessonlab.evidence.statistics import codes
from lessonlab.matching.corpus import Array

SCALES = ("trajectory_grade", "outcome", "journal")
"""The first of these that any logged session has is the default."""
_LENGTH_BANDS = 5
_SMALLEST_GROUP = 20


def default_scale(runs: Sequence[Run]) -> str | None:
    present = {scale for run in runs if run.is_logged for scale in run.rewards}
    return next((scale for scale in SCALES if scale in present), None)


class Sample:
    """The logged sessions that have a reward on one scale, or the mean of several grades."""

    def __init__(self, runs: Sequence[Run], scales: tuple[str, ...]) -> None:
        self.name = " + ".join(scales)
        self.runs = [r for r in runs if r.is_logged and all(s in r.rewards for s in scales)]
        self.reward = np.array([sum(r.rewards[s] for s in scales) / len(scales) for r in self.runs])
        self.exposed: dict[str, list[int]] = defaultdict(list)
        self.drawn: dict[str, list[tuple[int, bool, float]]] = defaultdict(list)
        for number, run in enumerate(self.runs):
            for name in run.arrived:
                self.exposed[name].append(number)
            for name, (kept, epsilon) in run.first_draws.items():
                if 0 < epsilon < 1:
                    self.drawn[name].append((number, kept, epsilon))

    @cached_property
    def category(self) -> Array:
        return codes([run.category for run in self.runs])

    @cached_property
    def _durations(self) -> Array | None:
        given = [run.record.duration if run.record else None for run in self.runs]
        if given.count(None) >= len(given) / 2:
            return None
        return np.array([duration or 0 for duration in given])

    @cached_property
    def _lessons_injected(self) -> Array:
        return np.array([len(run.arrived) for run in self.runs])

    def category_and_length(self, exposed: Array) -> Array:
        """Length is the duration where records give it, else how many other lessons came."""
        length = self._lessons_injected - exposed if self._durations is None else self._durations
        edges = np.quantile(length, np.arange(1, _LENGTH_BANDS) / _LENGTH_BANDS)
        strata: Array = self.category * _LENGTH_BANDS + np.searchsorted(edges, length)
        return strata

    @cached_property
    def monitoring(self) -> Array:
        return np.array([run.category == "monitoring" for run in self.runs])

    @cached_property
    def adjusted(self) -> Array:
        """Reward less the mean for what was fixed before the session began. A lesson can change
        a session's length and final category, so those are left alone."""
        records = (run.record for run in self.runs)
        group = codes([(r.planned, r.model, r.harness) if r else None for r in records])
        sizes = np.bincount(group)
        means = np.bincount(group, self.reward) / sizes
        adjusted: Array = (
            self.reward - np.where(sizes >= _SMALLEST_GROUP, means, self.reward.mean())[group]
        )
        return adjusted

    @cached_property
    def variance(self) -> float:
        return float(self.adjusted.var())
