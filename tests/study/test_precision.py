"""Estimates of precision, on simulated hits whose truth is known."""

import numpy as np
import pytest

from lessonlab.study.precision import (
    LIBRARY_SPREAD,
    AnswerCount,
    InjectionGroup,
    Judgement,
    Occasion,
    estimate,
    estimate_lesson,
    estimate_library,
    moved_by,
    recalibrate,
)

HITS = 400
LESSONS = 20
TRIALS = 200
LIBRARIES = {"fair": -0.5, "noisy": -3.0}
"""The mean log-odds of the lessons' scores."""


def chance(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def judged(probability, right, count=1, lesson="a"):
    return [Judgement(Occasion(lesson, "s", line), probability, right) for line in range(count)]


def group(score, right=0, wrong=0, unanswered=100, is_triggered=True):
    return InjectionGroup("a", is_triggered, AnswerCount(right, wrong, unanswered), score, score)


def judge_a_simulated_library(rng, level, lessons_own_spread):
    """Return the true precision, and the library's estimate before and after each answer."""
    sizes = np.maximum(150 // np.arange(1, LESSONS + 1), 1)
    log_odds = rng.normal(level, 1, LESSONS)
    errors = rng.normal(0, LIBRARY_SPREAD) + rng.normal(0, lessons_own_spread, LESSONS)
    truths = [rng.random(n) < p for n, p in zip(sizes, chance(log_odds + errors), strict=True)]
    lessons = [[group(p, unanswered=n)] for n, p in zip(sizes, chance(log_odds), strict=True)]
    estimates = [estimate_library(lessons)]
    for own, truth in zip(lessons, truths, strict=True):
        while (answers := own[0].answers).questions:
            own[0] = own[0]._replace(answers=answers.plus([bool(truth[answers.answered])]))
            estimates.append(estimate_library(lessons))
    return np.concatenate(truths).mean(), estimates


@pytest.mark.parametrize(("library", "spread"), [("fair", 1.3), ("fair", 2.5), ("noisy", 1.3)])
def test_the_librarys_interval_holds_the_truth_and_no_answer_widens_it(library, spread):
    rng = np.random.default_rng(1)
    covered = []
    for _ in range(TRIALS):
        truth, estimates = judge_a_simulated_library(rng, LIBRARIES[library], spread)
        widths = [each.high - each.low for each in estimates]
        assert max(np.diff(widths)) < 1e-12
        assert widths[-1] < widths[0]
        stages = [estimates[0], estimates[10], estimates[-1]]
        covered.append([each.low <= truth <= each.high for each in stages])
    coverage = np.mean(covered, axis=0)
    print(f"{library}, {spread}: after 0, 10 and all answers {coverage.round(2)}")
    assert min(coverage) >= 0.9


@pytest.mark.parametrize(
    ("right", "wrong", "unanswered", "questions"),
    [
        (0, 0, 9, 2),
        (1, 0, 9, 1),
        (2, 0, 9, 0),
        (1, 1, 9, 2),
        (1, 3, 9, 0),
        (3, 3, 9, 0),
        (0, 0, 1, 1),
    ],
)
def test_a_lesson_is_clear_when_one_verdict_leads_by_two(right, wrong, unanswered, questions):
    assert estimate_lesson([group(0.5, right, wrong, unanswered)]).questions == questions


def test_a_lessons_interval_is_that_of_its_beta_distribution():
    found = estimate_lesson([group(0.3, right=3, wrong=1, unanswered=100_000)])
    draws = np.random.default_rng(1).beta(3.3, 1.7, 100_000)
    assert found[:3] == pytest.approx([0.66, *np.quantile(draws, [0.025, 0.975])], abs=0.02)


def test_two_answers_outweigh_the_score():
    assert estimate_lesson([group(0.62, wrong=2)]).value < 0.25
    assert estimate_lesson([group(0.34, right=2)]).value > 0.75


def test_a_small_part_of_a_lessons_injections_is_not_asked_about():
    loose = group(0.5, right=2, is_triggered=False)
    assert estimate_lesson([loose, group(0.5, unanswered=5)]).questions == 0
    assert estimate_lesson([loose, group(0.5, unanswered=50)]).questions == 2


def test_evidence_moves_a_score_only_as_far_as_it_is_a_surprise():
    assert moved_by(0.03, judged(0.9, True, 3)) < 0.04
    assert 0.1 < moved_by(0.03, judged(0.1, True, 3)) < 0.3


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


def test_labels_move_their_own_lesson_most_and_others_a_little():
    recalibration = recalibrate(judged(0.1, True, 6))
    own, other = (recalibration.apply(lesson, np.array(0.1)) for lesson in "ab")
    assert 0.1 < other < 0.25 < 0.5 < own


def test_labels_that_agree_with_the_scores_move_nothing():
    agreeing = judged(0.25, True) + judged(0.25, False, 3)
    assert recalibrate(agreeing).apply("a", np.array(0.25)) == pytest.approx(0.25, abs=1e-9)


@pytest.mark.parametrize("score", [0.0, 0.001, 0.999, 1.0])
def test_many_labels_overrule_any_score(score):
    labels = judged(score, True, 300) + judged(score, False, 300)
    near_score = np.clip([score], 1e-4, 1 - 1e-4)
    assert recalibrate(labels).apply("a", near_score) == pytest.approx(0.5, abs=0.02)
