"""The sessions that can be compared on one reward scale."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lessonlab.matching.arrays import Counts, Mask, Numbers, Rewards, Scores
from lessonlab.outcomes.run import Run
from lessonlab.outcomes.statistics import codes

Scale = tuple[str, ...]
"""The name of one reward, or of several grades to take the mean of."""

TOOL_SUCCESS = "tool_success_proxy"
"""The share of tool calls that succeed, which stands in for a grade."""
PROXY: Scale = (TOOL_SUCCESS,)
FOLLOWED = "followed"
"""The share of a check's occasions that were followed: the reward of a lesson that has one."""
_LENGTH_BANDS = 5
_SMALLEST_GROUP = 20


def scale_name(scale: Scale) -> str:
    return " + ".join(scale)


def rewarded(runs: Sequence[Run], scale: Scale) -> list[Run]:
    names = set(scale)
    return [run for run in runs if run.rewards.keys() >= names]


class RewardSample:
    """The sessions that have a reward on one scale."""

    def __init__(self, runs: Sequence[Run], scale: Scale) -> None:
        self.name = scale_name(scale)
        self.is_proxy = scale == PROXY
        self.runs = rewarded(runs, scale)
        totals = [sum(run.rewards[name] for name in scale) for run in self.runs]
        self.reward = np.array(totals) / len(scale)
        self.exposed: dict[str, list[int]] = defaultdict(list)
        for number, run in enumerate(self.runs):
            for name in run.in_context:
                self.exposed[name].append(number)

    @cached_property
    def category(self) -> Numbers:
        return codes([run.category for run in self.runs])

    @cached_property
    def _lengths(self) -> Scores | None:
        """Durations where most records give them. Under the proxy, the number of calls."""
        if self.is_proxy:
            return np.array([sum(run.calls or ()) for run in self.runs])
        given = [run.record.duration if run.record else None for run in self.runs]
        if given.count(None) >= len(given) / 2:
            return None
        return np.array([duration or 0 for duration in given])

    @cached_property
    def _lessons_injected(self) -> Counts:
        return np.array([len(run.in_context) for run in self.runs])

    def category_and_length(self, exposed: Mask) -> Numbers:
        """Group sessions by both. An unknown length is how many other lessons came."""
        length = self._lessons_injected - exposed if self._lengths is None else self._lengths
        edges = np.quantile(length, np.arange(1, _LENGTH_BANDS) / _LENGTH_BANDS)
        strata: Numbers = self.category * _LENGTH_BANDS + np.searchsorted(edges, length)
        return strata

    @cached_property
    def monitoring(self) -> Mask:
        return np.array([run.category == "monitoring" for run in self.runs])


def less_the_plan(reward: Rewards, runs: Sequence[Run]) -> Rewards:
    """Rewards less the mean for what was fixed before their sessions began.

    A lesson can change a session's length and final category, so those are left alone.
    """
    records = (run.record for run in runs)
    group = codes([(each.planned, each.model, each.harness) if each else None for each in records])
    sizes = np.bincount(group)
    means = np.bincount(group, reward) / sizes
    adjusted: Rewards = reward - np.where(sizes >= _SMALLEST_GROUP, means, reward.mean())[group]
    return adjusted
