"""The estimators. SciPy is imported late, because most commands never need it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Mask, Numbers, Rewards, Scores, SessionNumbers

PRIOR_SESSIONS = 4
"""An arm's variance leans on the whole history's as if on this many sessions. Without it, five
equal rewards would claim perfect certainty."""
_DIGITS = 12
"""Beyond these, a difference is a rounding error."""


class Estimate(NamedTuple):
    """A value with its standard error and degrees of freedom."""

    value: float
    error: float
    freedom: float

    @property
    def p(self) -> float:
        from scipy.special import stdtr

        if self.error == 0:
            return float(self.value == 0)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    @property
    def interval(self) -> tuple[float, float]:
        from scipy.special import stdtrit

        half = float(stdtrit(self.freedom, 0.975)) * self.error
        return self.value - half, self.value + half


class _Arm(NamedTuple):
    """One side of a comparison."""

    mean: float
    variance: float
    """Of one session's reward."""
    size: float
    freedom: float

    @property
    def squared_error(self) -> float:
        return self.variance / self.size


def _difference(one: _Arm, other: _Arm) -> Estimate:
    """Estimate two arms' difference, with Welch and Satterthwaite's degrees of freedom."""
    total = one.squared_error + other.squared_error
    spread = sum(arm.squared_error**2 / arm.freedom for arm in (one, other))
    freedom = total * total / spread if spread else one.freedom + other.freedom
    value = round(one.mean - other.mean, _DIGITS)
    return Estimate(value, round(math.sqrt(total), _DIGITS), freedom)


def _plain_arm(reward: Rewards) -> _Arm:
    return _Arm(float(reward.mean()), float(reward.var(ddof=1)), len(reward), len(reward) - 1)


def welch(one: Rewards, other: Rewards) -> Estimate:
    return _difference(_plain_arm(one), _plain_arm(other))


def within_strata(reward: Rewards, exposed: Mask, stratum: Numbers) -> float | None:
    """The difference between sessions of the same stratum."""
    sizes = np.maximum(np.bincount(stratum), 1)
    x = exposed - (np.bincount(stratum, exposed) / sizes)[stratum]
    y = reward - (np.bincount(stratum, reward) / sizes)[stratum]
    if (weight := float(x @ x)) < 1e-9:
        return None
    return float(x @ y) / weight


def _weighted_arm(reward: Rewards, weight: Scores, prior_variance: float) -> _Arm:
    share = weight / weight.sum()
    size = 1 / float(share @ share)
    mean = float(share @ reward)
    squares = float(share**2 @ (reward - mean) ** 2) * size**2
    freedom = size - 1 + PRIOR_SESSIONS
    variance = (squares + PRIOR_SESSIONS * prior_variance) / freedom
    return _Arm(mean, variance, size, freedom)


def randomized_effect(reward: Rewards, kept: Mask, epsilon: Scores, variance: float) -> Estimate:
    """Kept minus withheld. Weighting each session by the chance of the other draw makes the arms
    alike when the dropout rate differs between sessions."""
    one = _weighted_arm(reward[kept], epsilon[kept], variance)
    other = _weighted_arm(reward[~kept], 1 - epsilon[~kept], variance)
    apart = _difference(one, other)
    # Where most rewards are 0, a small arm that misses the rare 1s looks both low and certain.
    # The error that the arms share does not fall for that, and the wider interval is the one used.
    freedom = one.freedom + other.freedom
    shared = (one.variance * one.freedom + other.variance * other.freedom) / freedom
    together = Estimate(apart.value, math.sqrt(shared * (1 / one.size + 1 / other.size)), freedom)
    return max(apart, together, key=lambda estimate: estimate.interval[1])


def pooled_effect(
    reward: Rewards, kept: Mask, epsilon: Scores, session: SessionNumbers
) -> Estimate:
    """The mean effect of keeping one lesson. A session's draws share its reward, so the error is
    clustered by session."""
    surprise = kept - (1 - epsilon)
    centred = reward - reward.mean()
    weight = float(surprise @ surprise)
    value = float(surprise @ centred) / weight
    residual = centred - value * surprise
    influence = np.bincount(session, surprise * residual)
    sessions = len(np.unique(session))
    freedom = max(sessions - 1, 1)
    clustered = float(influence @ influence)
    # That is too small when the few withheld miss the rare low rewards. What the dropout rates
    # lead one to expect is not.
    expected = float((epsilon * (1 - epsilon)) @ residual**2)
    error = math.sqrt(max(clustered, expected) * sessions / freedom) / weight
    return Estimate(value, error, freedom)


def benjamini_hochberg(p: Sequence[float]) -> list[float]:
    order = np.argsort(p)
    scaled = np.asarray(p)[order] * len(p) / np.arange(1, len(p) + 1)
    q = np.empty(len(p))
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return [float(value) for value in q]


def codes(labels: Sequence[object]) -> Numbers:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.intp)
