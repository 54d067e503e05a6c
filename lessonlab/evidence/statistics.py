"""The estimators. SciPy is imported late, because most commands never need it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lessonlab.matching.corpus import Array

PRIOR_SESSIONS = 4
"""An arm's variance leans on the whole history's as if on this many sessions. Without it, five
equal rewards would claim perfect certainty."""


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


def _difference(
    means: Sequence[float], variances: Sequence[float], df: Sequence[float]
) -> Estimate:
    total = sum(variances)
    spread = sum(v * v / f for v, f in zip(variances, df, strict=True))
    freedom = total * total / spread if spread else sum(df)
    return Estimate(round(float(means[0] - means[1]), 12), round(math.sqrt(total), 12), freedom)


def welch(one: Array, other: Array) -> Estimate:
    arms = [one, other]
    variances = [float(arm.var(ddof=1)) / len(arm) for arm in arms]
    return _difference([arm.mean() for arm in arms], variances, [len(arm) - 1 for arm in arms])


def within_strata(reward: Array, exposed: Array, stratum: Array) -> float | None:
    """The difference between sessions of the same stratum."""
    sizes = np.maximum(np.bincount(stratum), 1)
    x = exposed - (np.bincount(stratum, exposed) / sizes)[stratum]
    y = reward - (np.bincount(stratum, reward) / sizes)[stratum]
    if (weight := float(x @ x)) < 1e-9:
        return None
    return float(x @ y) / weight


def randomized_effect(reward: Array, kept: Array, epsilon: Array, variance: float) -> Estimate:
    """Kept minus withheld. Weighting each session by the chance of the other draw makes the arms
    alike when the dropout rate differs between sessions."""
    means, spreads, sizes = np.empty((3, 2))
    for n, (arm, weight) in enumerate(((kept, epsilon), (~kept, 1 - epsilon))):
        y = reward[arm]
        w = weight[arm] / weight[arm].sum()
        sizes[n] = 1 / (w @ w)
        means[n] = w @ y
        squares = (w * w) @ (y - means[n]) ** 2 * sizes[n] ** 2
        spreads[n] = (squares + PRIOR_SESSIONS * variance) / (sizes[n] - 1 + PRIOR_SESSIONS)
    df = sizes - 1 + PRIOR_SESSIONS
    apart = _difference(means.tolist(), (spreads / sizes).tolist(), df.tolist())
    # Where most rewards are 0, a small arm that misses the rare 1s looks both low and certain.
    # The error that the arms share does not fall for that, and the wider interval is the one used.
    shared = math.sqrt(float(spreads @ df / df.sum() * (1 / sizes).sum()))
    together = Estimate(apart.value, shared, float(df.sum()))
    return max(apart, together, key=lambda estimate: estimate.interval[1])


def pooled_effect(reward: Array, kept: Array, epsilon: Array, session: Array) -> Estimate:
    """The mean effect of keeping one lesson. A session's draws share its reward, so the error is
    clustered by session."""
    surprise = kept - (1 - epsilon)
    centred = reward - reward.mean()
    weight = float(surprise @ surprise)
    value = float(surprise @ centred) / weight
    influence = np.bincount(session, surprise * (centred - value * surprise))
    sessions = len(np.unique(session))
    error = math.sqrt(float(influence @ influence) * sessions / max(sessions - 1, 1)) / weight
    return Estimate(value, error, max(sessions - 1, 1))


def benjamini_hochberg(p: Sequence[float]) -> list[float]:
    order = np.argsort(p)
    scaled = np.asarray(p)[order] * len(p) / np.arange(1, len(p) + 1)
    q = np.empty(len(p))
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return [float(value) for value in q]


def codes(labels: Sequence[object]) -> Array:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.intp)
