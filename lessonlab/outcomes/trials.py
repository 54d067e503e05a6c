"""What dropout's draws show: each lesson's randomized effect, and the library's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Numbers, Rewards
from lessonlab.outcomes import statistics
from lessonlab.outcomes.rewards import less_the_plan
from lessonlab.outcomes.run import DropoutDraw, Run
from lessonlab.outcomes.statistics import Estimate

LEAST_IN_ARM = 5
NEGLIGIBLE = 0.02
SIGNIFICANT = 0.05
_FOUR_TIMES_IN_FIVE = 2.8
"""The standard errors that an effect must span to be found that often."""
_LEAST_GROWTH = 0.5
_NO_VARIANCE = 1e-12
_PRIOR_CALLS = 4
"""The share of successes before a draw leans on the usual share as if on this many calls."""
_LEAST_FOR_A_SLOPE = 20


class Idle(NamedTuple):
    """The drawn sessions that had no call, or no occasion, after the draw, and so no reward."""

    kept: int
    withheld: int
    p: float
    """Of the difference between the arms in how often that happened."""

    @property
    def is_uneven(self) -> bool:
        """Whether the lesson changes who is compared, so that its effect may be biased."""
        return self.p < SIGNIFICANT


@dataclass(frozen=True)
class Randomized:
    """The effect of keeping a lesson at its first dropout draw, with a 95% interval."""

    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int
    q: float | None = None
    sessions_needed: int | None = None
    idle: Idle | None = None
    """None if the reward is a grade."""


class _Entry(NamedTuple):
    session: int
    lesson: str
    draw: DropoutDraw


class Trials:
    """The random draws in some sessions, each with its reward.

    A grade is the session's. With no grades, a draw's reward is the share in its `after`.
    """

    def __init__(self, runs: Sequence[Run], grades: Rewards | None, session_count: int) -> None:
        self._is_by_draw = grades is None
        self._session_count = session_count
        entries = [
            _Entry(number, lesson, draw)
            for number, run in enumerate(runs)
            for lesson, draw in run.first_draws.items()
            if draw.is_random and (draw.after is not None or grades is not None)
        ]
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, entry in enumerate(entries):
            self._rows[entry.lesson].append(row)
        self._session = np.array([entry.session for entry in entries], int)
        self._kept = np.array([entry.draw.kept for entry in entries], bool)
        self._epsilon = np.array([entry.draw.epsilon for entry in entries], float)
        if grades is None:
            self._reward = _proxy_rewards(entries, runs)
            known = self._reward[~np.isnan(self._reward)]
        else:
            known = less_the_plan(grades, runs)
            self._reward = known[self._session]
        self._variance = float(known.var()) if len(known) else 0.0

    def __len__(self) -> int:
        return len(self._session)

    def of_lesson(self, name: str) -> Randomized | None:
        if name not in self._rows:
            return None
        drawn = np.array(self._rows[name], int)
        rows = self._comparable(drawn)
        if rows is None:
            return None
        estimate = statistics.randomized_effect(
            self._reward[rows], self._kept[rows], self._epsilon[rows], self._variance
        )
        return self._randomized(estimate, rows, drawn, self._sessions_needed(estimate))

    def pooled(self, names: Sequence[str]) -> Randomized | None:
        drawn = np.array([row for name in names for row in self._rows.get(name, [])], int)
        rows = self._comparable(drawn)
        if rows is None:
            return None
        return self._randomized(self._clustered(self._reward[rows], rows), rows, drawn)

    def _comparable(self, drawn: Numbers) -> Numbers | None:
        """Return the draws that have a reward, if each arm has enough."""
        rows: Numbers = drawn[~np.isnan(self._reward[drawn])]
        kept = int(self._kept[rows].sum())
        if min(kept, len(rows) - kept) < LEAST_IN_ARM or self._variance < _NO_VARIANCE:
            return None
        return rows

    def _clustered(self, values: Rewards, rows: Numbers) -> Estimate:
        return statistics.pooled_effect(
            values, self._kept[rows], self._epsilon[rows], self._session[rows]
        )

    def _randomized(
        self, estimate: Estimate, rows: Numbers, drawn: Numbers, sessions_needed: int | None = None
    ) -> Randomized:
        low, high = estimate.interval
        kept = int(self._kept[rows].sum())
        return Randomized(
            effect=estimate.value,
            low=low,
            high=high,
            p=estimate.p,
            n_kept=kept,
            n_withheld=len(rows) - kept,
            sessions_needed=sessions_needed,
            idle=self._idle(drawn) if self._is_by_draw else None,
        )

    def _idle(self, drawn: Numbers) -> Idle:
        is_idle = np.isnan(self._reward[drawn])
        if not is_idle.any():
            return Idle(0, 0, 1.0)
        kept = self._kept[drawn]
        gap = self._clustered(is_idle.astype(float), drawn)
        return Idle(int((is_idle & kept).sum()), int((is_idle & ~kept).sum()), gap.p)

    def _sessions_needed(self, estimate: Estimate) -> int:
        size = max(abs(estimate.value), NEGLIGIBLE)
        growth = (_FOUR_TIMES_IN_FIVE * estimate.error / size) ** 2 - 1
        needed = round(self._session_count * max(growth, _LEAST_GROWTH))
        return _to_two_digits(needed)


def _to_two_digits(number: int) -> int:
    digits = len(str(number))
    return round(number, 2 - digits)


def _proxy_rewards(entries: Sequence[_Entry], runs: Sequence[Run]) -> Rewards:
    """Return each draw's share of successes less the expected one; NaN if no call followed."""
    shares = [entry.draw.after.share if entry.draw.after else None for entry in entries]
    rewards = np.array(shares, float)
    rows = np.flatnonzero(~np.isnan(rewards))
    active = [entries[row] for row in rows.tolist()]
    if active:
        adjusted = less_the_plan(rewards[rows], [runs[entry.session] for entry in active])
        rewards[rows] = _less_the_start(adjusted, active)
    return rewards


def _less_the_start(reward: Rewards, entries: Sequence[_Entry]) -> Rewards:
    """Takes out what the calls before each draw foretold.

    One slope serves the whole library, so that a rare lesson's few draws cannot be overfitted.
    """
    succeeded = np.array([entry.draw.before.succeeded for entry in entries])
    calls = np.array([sum(entry.draw.before) for entry in entries])
    if len(entries) < _LEAST_FOR_A_SLOPE or not calls.any():
        return reward
    usual = succeeded.sum() / calls.sum()
    start = (succeeded + _PRIOR_CALLS * usual) / (calls + _PRIOR_CALLS)
    lesson = statistics.codes([entry.lesson for entry in entries])
    slope = statistics.within_strata(reward, start, lesson) or 0.0
    adjusted: Rewards = reward - np.clip(slope, 0, 1) * (start - start.mean())
    return adjusted
