"""Associations, confound flags and verdicts."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lessonlab.outcomes.effects import HOW_TO_LOG, in_a_sentence
from lessonlab.outcomes.leave_one_out import HOW_TO_GRADE, HOW_TO_RANDOMIZE, measure_effects
from tests.changes.workbenches import lesson_text
from tests.outcomes.histories import PULL, QUOTE, run_with, study_of


@pytest.fixture
def library(root):
    return study_of(root, {PULL: lesson_text("a")}).library


def around(mean, number, *injected, **options):
    """Sessions whose rewards average exactly `mean`, if `number` is even."""
    return [run_with(mean + 0.1 * (-1) ** n, injected, **options) for n in range(number)]


def flags(effect):
    return [confound.flag for confound in effect.confounds]


def test_the_observed_difference_is_welchs_and_gives_no_verdict(library):
    runs = around(0.7, 10, PULL) + around(0.5, 100)
    unlogged = run_with(0.0)
    unlogged.is_logged = False
    effects = measure_effects([*runs, unlogged, run_with(None, [PULL])], library)
    seen, rewards = effects.by_name[PULL].observed, [r.rewards["trajectory_grade"] for r in runs]
    assert (seen.n_with, seen.n_without, effects.sessions) == (10, 100, 110)
    assert (seen.delta, seen.within_category, effects.baseline) == approx((0.2, 0.2, 57 / 110))
    assert seen.p == approx(stats.ttest_ind(rewards[:10], rewards[10:], equal_var=False).pvalue)
    assert [effect.verdict for effect in effects.lessons] == ["observed-only", "too-few"]
    assert flags(effects.by_name[PULL]) == [] and effects.leanings["higher"] == 1
    assert effects.missing == [HOW_TO_RANDOMIZE]


@pytest.mark.parametrize(("n_with", "n_without"), [(4, 200), (50, 99)])
def test_too_few_sessions_give_no_difference(library, n_with, n_without):
    effect = measure_effects(around(1, n_with, PULL) + around(0, n_without), library).by_name[PULL]
    assert effect.observed.delta is None and "Too few" in in_a_sentence(effect)


def test_what_is_missing_is_explained(library):
    assert measure_effects([], library).missing == [HOW_TO_LOG]
    assert measure_effects([run_with(None, [PULL])], library).missing == [HOW_TO_GRADE]


def test_one_comparison_uses_one_scale(library):
    outcomes = [run_with(None, [PULL], outcome=1.0, journal=0.3) for _ in range(20)]
    effects = measure_effects(around(0.5, 10, PULL) + around(0.5, 100) + outcomes, library)
    assert (effects.reward, effects.by_name[PULL].observed.delta) == ("trajectory_grade", 0)
    assert measure_effects(outcomes, library).reward == "outcome"
    assert measure_effects([run_with(None, journal=0.3)], library).reward == "journal"


@pytest.mark.parametrize(
    ("target", "scale", "delta"),
    [
        ("Harm", "harm", -0.4),
        ("[harm, alignment]", "harm + alignment", -0.1),
        ("ungraded", "trajectory_grade", 0.1),
    ],
)
def test_a_lesson_is_judged_on_its_target_grade(root, target, scale, delta):
    library = study_of(root, {PULL: lesson_text("a", extra=f"target_grade: {target}\n")}).library
    runs = around(0.6, 10, PULL, harm=0.5, alignment=0.7) + around(
        0.5, 100, harm=0.9, alignment=0.5
    )
    effects = measure_effects(runs, library).by_name
    assert (effects[PULL].reward, effects[PULL].observed.delta) == (scale, approx(delta))
    assert effects[QUOTE].reward == "trajectory_grade"


@pytest.mark.parametrize("shift", [0.2, -0.2])
@pytest.mark.parametrize(
    ("text", "sessions", "flag"),
    [
        (lesson_text("a"), 44, "common"),
        (lesson_text("Permission Denied"), 10, "error"),
        (lesson_text("daily standup"), 10, "monitoring"),
        (lesson_text("a", extra="confound_note: hard tasks\n"), 10, "note"),
    ],
    ids=["common", "error", "monitoring", "note"],
)
def test_confounds_are_flagged_for_either_sign(root, text, sessions, flag, shift):
    runs = around(0.5 + shift, sessions, PULL) + around(0.5, 100)
    effects = measure_effects(runs, study_of(root, {PULL: text}).library)
    assert flags(effects.by_name[PULL]) == [flag] and effects.leanings["confounded"] == 1
    assert ("only evidence against it" in in_a_sentence(effects.by_name[PULL])) == (shift < 0)


@pytest.mark.parametrize(
    ("hard", "expected"),
    [
        ({"category": "triage", "duration": 60}, ["adjustment"]),
        ({"category": "monitoring", "duration": 60}, ["monitoring", "adjustment"]),
        ({"duration": 9000}, ["adjustment"]),
    ],
)
def test_a_difference_that_category_or_length_explains_is_flagged(library, hard, expected):
    runs = around(0.2, 10, PULL, **hard) + around(0.2, 20, **hard) + around(0.6, 100, duration=60)
    effect = measure_effects(runs, library).by_name[PULL]
    assert flags(effect) == expected and effect.observed.adjusted == approx(0)


def test_ghosts_are_listed_apart(root):
    library = study_of(root, {QUOTE: lesson_text("a").replace("active", "archived")}).library
    runs = around(0.2, 10, QUOTE) + around(0.2, 10, "lessons/gone.md") + around(0.5, 100)
    effects = measure_effects(runs, library)
    assert {e.lesson: flags(e) for e in effects.ghosts} == {
        "lessons/gone.md": ["ghost"],
        QUOTE: ["ghost"],
    }
    assert [effect.lesson for effect in effects.lessons] == [PULL]
    assert effects.leanings["lower"] == effects.leanings["confounded"] == 0


def trial(effect, withheld, epsilon=0.2):
    kept = around(0.4 + effect, withheld * 4, PULL, draws={PULL: (True, epsilon)})
    return kept + around(0.4, withheld, draws={PULL: (False, epsilon)})


@pytest.mark.parametrize(
    ("effect", "withheld", "verdict"),
    [(0.1, 30, "helpful"), (-0.1, 30, "harmful"), (0.0, 300, "negligible"), (0.02, 30, "unclear")],
)
def test_verdicts_rest_on_the_draws(library, effect, withheld, verdict):
    effects = measure_effects(trial(effect, withheld), library)
    found = effects.by_name[PULL]
    assert (found.verdict, found.randomized.n_withheld) == (verdict, withheld)
    assert (found.randomized.effect, effects.pooled.effect) == approx((effect, effect))
    assert (found.randomized.sessions_needed is not None) == (verdict == "unclear")


def test_the_sessions_said_to_be_needed_do_settle_it(library):
    needed = measure_effects(trial(0.03, 20), library).by_name[PULL].randomized.sessions_needed
    assert (
        measure_effects(trial(0.03, 20 + needed // 5), library).by_name[PULL].verdict == "helpful"
    )
    assert 300 < needed < 600


def test_a_lesson_that_was_never_at_risk_has_no_effect(library):
    assert measure_effects(trial(0.1, 30, epsilon=0.0), library).by_name[PULL].randomized is None


def test_an_observed_sign_that_misleads_is_marked(library):
    effect = measure_effects(trial(0.1, 30) + around(0.9, 400), library).by_name[PULL]
    assert effect.verdict == "helpful" and effect.observed.delta < 0 and effect.signs_disagree


NAMES = [f"lessons/{n}.md" for n in range(25)]


def null_world(rng, sessions=400):
    """No lesson does anything, but long sessions match more and score higher."""
    length = rng.normal(size=sessions)
    matched = rng.random((sessions, len(NAMES))) < 0.2 * np.exp(0.6 * length)[:, None]
    kept, reward = (
        rng.random(matched.shape) > 0.25,
        0.5 + 0.1 * (length + rng.normal(size=sessions)),
    )
    runs = []
    for n in range(sessions):
        draws = {NAMES[k]: (bool(kept[n, k]), 0.25) for k in np.flatnonzero(matched[n])}
        runs.append(run_with(reward[n], [name for name in draws if draws[name][0]], draws))
    return runs


def test_false_discoveries_are_controlled_where_associations_abound(root):
    library = study_of(root, dict.fromkeys(NAMES, lesson_text("a"))).library
    rng = np.random.default_rng(1)
    worlds = [measure_effects(null_world(rng), library).lessons for _ in range(50)]
    misled = [any(effect.verdict in ("helpful", "harmful") for effect in w) for w in worlds]
    associated = [sum(effect.leaning is not None for effect in w) for w in worlds]
    assert sum(misled) <= 5
    assert np.mean(associated) > 15
