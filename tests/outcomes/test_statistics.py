"""The estimators against SciPy, and against simulated worlds whose truth is known."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lessonlab.outcomes import statistics


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("sizes", [(5, 100), (40, 3000)])
def test_welch_agrees_with_scipy(rng, sizes):
    one, other = rng.normal(0.6, 0.3, sizes[0]), rng.normal(0.5, 0.1, sizes[1])
    ours, theirs = statistics.welch(one, other), stats.ttest_ind(one, other, equal_var=False)
    assert (ours.p, ours.freedom) == approx((theirs.pvalue, theirs.df))
    assert ours.interval == approx(tuple(theirs.confidence_interval()))


def test_equal_constant_rewards_are_no_evidence():
    assert statistics.welch(np.full(5, 0.1), np.full(300, 0.1)).p == 1


def test_q_values_agree_with_scipy(rng):
    p = [*rng.random(50) ** 3, 0.01, 0.01, 0.0, 1.0]
    assert statistics.benjamini_hochberg(p) == approx(stats.false_discovery_control(p))
    assert statistics.benjamini_hochberg([]) == []


def test_the_difference_within_strata_is_a_regression_coefficient(rng):
    stratum = rng.choice([0, 1, 4], 300)
    exposed = (rng.random(300) < 0.1 + 0.15 * stratum).astype(float)
    reward = 0.1 * stratum + 0.05 * exposed + rng.normal(0, 0.1, 300)
    design = np.column_stack([exposed, *(stratum == s for s in (0, 1, 4))])
    expected = np.linalg.lstsq(design, reward)[0][0]
    assert statistics.within_strata(reward, exposed, stratum) == approx(expected)
    assert statistics.within_strata(reward, (stratum == 1).astype(float), stratum) is None


def test_with_one_dropout_rate_and_many_sessions_the_effect_is_welchs(rng):
    reward, kept = rng.normal(0.5, 0.2, 3000), rng.random(3000) > 0.2
    ours = statistics.randomized_effect(reward, kept, np.full(3000, 0.2), reward.var())
    theirs = stats.ttest_ind(reward[kept], reward[~kept], equal_var=False)
    assert ours.interval == approx(tuple(theirs.confidence_interval()), abs=1e-3)


def rewards(rng, mean, two_valued):
    if two_valued:
        return (rng.random(len(mean)) < mean).astype(float)
    return mean + rng.normal(0, 0.15, len(mean))


WORLDS = {
    # sessions, dropout rates, mean reward under each rate, effect, two-valued
    "common": (600, [0.2], [0.5], 0.1, False),
    "rare": (30, [0.2], [0.5], 0.1, False),
    "two-valued": (300, [0.2], [0.5], 0.1, True),
    "two-valued and rare": (30, [0.2], [0.5], 0.1, True),
    "two-valued, rare and mostly zero": (40, [0.2], [0.14], 0.0, True),
    "unequal rates": (300, [0.05, 0.5], [0.7, 0.3], 0.1, False),
    "unequal rates, two-valued and rare": (60, [0.05, 0.5], [0.7, 0.3], 0.1, True),
}


def coverage(rng, world, trials):
    sessions, rates, means, effect, two_valued = WORLDS[world]
    variance = rewards(rng, rng.choice(means, 10_000), two_valued).var()
    covered = []
    while len(covered) < trials:
        era = rng.integers(len(rates), size=sessions)
        epsilon = np.array(rates)[era]
        kept = rng.random(sessions) > epsilon
        if (~kept).sum() >= 5:
            reward = rewards(rng, np.array(means)[era] + effect * kept, two_valued)
            low, high = statistics.randomized_effect(reward, kept, epsilon, variance).interval
            covered.append(low <= effect <= high)
    return np.mean(covered)


@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_the_truth_about_95_times_in_100(rng, world):
    most = 0.995 if "mostly zero" in world else 0.98  # There it errs on the safe side.
    assert 0.935 <= coverage(rng, world, 1500) <= most


@pytest.mark.parametrize(("share", "sessions"), [(0.14, 100), (0.03, 600), (0.9, 100)])
def test_tiny_p_values_stay_rare_when_nearly_all_rewards_are_equal(rng, share, sessions):
    """False-discovery control reads the far tail, which coverage at 95% does not test."""
    kept, epsilon = np.arange(sessions) % 5 > 0, np.full(sessions, 0.2)
    worlds = (rng.random((3000, sessions)) < share).astype(float)
    p = [statistics.randomized_effect(w, kept, epsilon, share * (1 - share)).p for w in worlds]
    assert np.mean(np.array(p) < 0.005) <= 0.006


def pooled_coverage(rng, sessions, trials, effect=0.02):
    covered = []
    for _ in range(trials):
        session = np.repeat(np.arange(sessions), rng.integers(1, 9, sessions))
        era = rng.integers(2, size=sessions)
        epsilon = np.array([0.1, 0.4])[era][session]
        kept = (rng.random(len(session)) > epsilon).astype(float)
        reward = rewards(rng, 0.6 - 0.2 * era + effect * np.bincount(session, kept), False)
        low, high = statistics.pooled_effect(reward[session], kept, epsilon, session).interval
        covered.append(low <= effect <= high)
    return np.mean(covered)


@pytest.mark.parametrize("sessions", [25, 400])
def test_the_pooled_interval_covers_the_truth(rng, sessions):
    assert 0.93 <= pooled_coverage(rng, sessions, 1500) <= 0.98
