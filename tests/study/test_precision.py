"""Estimates of precision, on simulated hits whose truth is known."""

import numpy as np
import pytest

from lessonlab.matching.relevance.fitted import LESSON_SPREAD
from lessonlab.study.precision import LIBRARY_SPREAD, Judgement, Occasion, estimate, recalibrate

HITS = 400
LESSONS = 20
TRIALS = 300
FAULTS = {
    "none": lambda truth, rng: truth,
    "uninformative": lambda truth, rng: rng.permutation(truth),
    "inverted": lambda truth, rng: -truth,
    "too high": lambda truth, rng: truth + 3,
    "too low": lambda truth, rng: truth - 3,
}


def chance(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def judged(probability, right, count=1, lesson="a", fair=True):
    occasions = [Occasion(lesson, "session", line) for line in range(count)]
    return [Judgement(occasion, probability, right, fair) for occasion in occasions]


def estimate_after_labels(rng, scores, right, lessons, count):
    """The whole path: draw fairly, recalibrate, settle the labelled hits, estimate."""
    names = [f"lesson{number}" for number in lessons]
    drawn = rng.choice(HITS, count, replace=False)
    labels = [Judgement(Occasion(names[n], "", n), scores[n], right[n], True) for n in drawn]
    probabilities = recalibrate(labels).apply(names, scores).copy()
    probabilities[drawn] = right[drawn]
    return estimate(probabilities, labels, lessons=lessons)


@pytest.mark.parametrize("fault", FAULTS)
def test_after_twenty_fair_labels_the_interval_is_honest_whatever_the_score(fault):
    rng = np.random.default_rng(1)
    covered = []
    widths = []
    for _ in range(TRIALS):
        truth = rng.uniform(-5, 4) + rng.normal(0, 1.5, HITS)
        right = rng.random(HITS) < chance(truth)
        scores = chance(FAULTS[fault](truth, rng))
        found = estimate_after_labels(rng, scores, right, rng.integers(LESSONS, size=HITS), 20)
        assert found.low <= found.value <= found.high
        covered.append(found.low <= right.mean() <= found.high)
        widths.append(found.high - found.low)
    print(f"{fault}: coverage {np.mean(covered):.3f}, width {np.mean(widths):.2f}")
    assert np.mean(covered) >= 0.95
    assert np.mean(widths) < 0.4


@pytest.mark.parametrize("labels", [0, 5])
def test_with_few_labels_the_interval_allows_for_the_usual_miscalibration(labels):
    rng = np.random.default_rng(2)
    covered = []
    for _ in range(TRIALS):
        lessons = rng.integers(rng.choice([1, LESSONS]), size=HITS)
        scored = rng.uniform(-4, 2) + rng.normal(0, 1.5, HITS)
        errors = rng.normal(0, LIBRARY_SPREAD) + rng.normal(0, LESSON_SPREAD, LESSONS)[lessons]
        right = rng.random(HITS) < chance(scored + errors)
        found = estimate_after_labels(rng, chance(scored), right, lessons, labels)
        covered.append(found.low <= right.mean() <= found.high)
    print(f"{labels} labels: coverage {np.mean(covered):.3f}")
    assert 0.9 <= np.mean(covered) < 1


def test_without_labels_the_estimate_is_the_mean_score():
    found = estimate(np.array([0.1, 0.5]), weights=np.array([30.0, 10.0]))
    assert found.value == pytest.approx(0.2)
    assert found.hits == 40


def test_no_hits_have_no_precision():
    assert estimate(np.empty(0)) is None


def test_errors_of_many_lessons_partly_cancel():
    scores = np.full(HITS, 0.3)
    one = estimate(scores)
    many = estimate(scores, lessons=np.arange(HITS) % LESSONS)
    assert one.low < many.low < many.high < one.high


def test_a_sample_is_less_certain_than_the_whole():
    scores = np.array([0.01, 0.99] * 200)
    assert estimate(scores[:8], weights=np.full(8, 50.0)).high > estimate(scores).high + 0.1


def test_when_every_hit_is_labelled_the_precision_is_known():
    assert estimate(np.array([1.0, 0.0, 0.0, 0.0]))[:3] == (0.25, 0.25, 0.25)


def test_twenty_wrong_of_many_do_not_make_it_zero():
    assert 0 < estimate(np.full(HITS, 0.05), judged(0.05, False, 20)).value < 0.05


def test_chosen_labels_are_not_counted_as_a_sample():
    scores = np.full(HITS, 0.05)
    assert estimate(scores, judged(0.9, True, 30, fair=False)) == estimate(scores)


def test_labels_move_their_own_lesson_most_and_others_a_little():
    scores = np.array([0.1, 0.1])
    own, other = recalibrate(judged(0.1, True, 6)).apply(["a", "b"], scores)
    assert 0.1 < other < 0.25 < 0.5 < own


def test_labels_that_agree_with_the_scores_move_nothing():
    agreeing = judged(0.25, True) + judged(0.25, False, 3)
    assert recalibrate(agreeing).shift_of("a") == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("score", [0.0, 0.001, 0.999, 1.0])
def test_many_labels_overrule_any_score(score):
    labels = judged(score, True, 300) + judged(score, False, 300)
    near_score = np.clip([score], 1e-4, 1 - 1e-4)
    assert recalibrate(labels).apply("a", near_score) == pytest.approx(0.5, abs=0.02)


def test_a_doubtful_hit_of_an_unlabelled_lesson_would_teach_most():
    recalibration = recalibrate(judged(0.5, True, 5) + judged(0.5, False, 5))
    fresh, known, sure, labelled = recalibration.would_teach(
        ["b", "a", "b", "b"], np.array([0.5, 0.5, 0.01, 1.0])
    )
    assert fresh > known > 0
    assert fresh > sure > labelled == 0
