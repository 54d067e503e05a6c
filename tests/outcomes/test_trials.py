"""The tool-success proxy, in simulated worlds whose truth is known."""

import numpy as np
import pytest
from pytest import approx

from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.outcomes.leave_one_out import PROXY_NOTE, measure_effects
from lessonlab.outcomes.rewards import TOOL_SUCCESS
from lessonlab.outcomes.run import NO_CALLS, DropoutDraw, Run
from lessonlab.replay.calls.table import Success
from lessonlab.transcripts.session import LoggedInjection
from tests.changes.workbenches import lesson_text
from tests.outcomes.histories import PULL, run_with, study_of

AT_THE_PROMPT = "lessons/prompt.md"
ON_A_FAILURE = "lessons/failure.md"
WHEN_LONG = "lessons/long.md"
RARE = "lessons/rare.md"
NAMES = [AT_THE_PROMPT, ON_A_FAILURE, WHEN_LONG, RARE]
RATE = 0.2


@pytest.fixture
def library(root):
    return study_of(root, dict.fromkeys(NAMES, lesson_text("a"))).library


def success(outcomes):
    return Success(sum(outcomes), len(outcomes) - sum(outcomes))


def session(outcomes, draws):
    """`draws` gives (calls before it, kept) for each lesson."""
    run = Run("", is_logged=True, calls=success(outcomes))
    if outcomes:
        run.rewards[TOOL_SUCCESS] = run.calls.share
    for name, (at, kept) in draws.items():
        run.first_draws[name] = DropoutDraw(
            kept, RATE, 0, success(outcomes[:at]), success(outcomes[at:])
        )
        if kept:
            point = "PostToolUseFailure" if name == ON_A_FAILURE else ""
            run.injections[name] = [LoggedInjection(name, 0, point=point)]
    return run


def null_session(rng):
    """No lesson does anything. Most calls succeed, and hard sessions fail more and run longer."""
    failing = rng.beta(0.8, 6)
    length = rng.geometric(1 / (8 + 60 * failing)) - 1
    outcomes = (rng.random(length) > failing).tolist()
    moments = {}
    if rng.random() < 0.4:
        moments[AT_THE_PROMPT] = 0
    if False in outcomes:
        moments[ON_A_FAILURE] = outcomes.index(False) + 1
    if length >= 20:
        moments[WHEN_LONG] = 20
    if rng.random() < 0.15:
        moments[RARE] = max(length - int(rng.integers(4)), 0)
    return session(outcomes, {name: (at, rng.random() > RATE) for name, at in moments.items()})


def test_where_nothing_works_intervals_cover_and_false_verdicts_are_rare(library):
    rng = np.random.default_rng(1)
    worlds = [measure_effects([null_session(rng) for _ in range(250)], library) for _ in range(300)]
    trials = {name: [world.by_name[name].randomized for world in worlds] for name in NAMES}
    trials["pooled"] = [world.pooled for world in worlds]
    for name, found in trials.items():
        covered = [trial.low <= 0 <= trial.high for trial in found if trial]
        assert len(covered) > 150 and 0.92 <= np.mean(covered) <= 0.99, name
        assert np.mean([trial.idle.is_uneven for trial in found if trial]) < 0.08, name
    verdicts = [{effect.verdict for effect in world.lessons} for world in worlds]
    assert np.mean([bool(each & {"helpful", "harmful"}) for each in verdicts]) <= 0.06
    on_failure = [world.by_name[ON_A_FAILURE] for world in worlds]
    assert np.mean([effect.leaning == "confounded" for effect in on_failure]) > 0.9


def late_lesson(rng, gain, sessions=300):
    """It is drawn after 30 calls, and acts on the 10 that follow."""
    runs = []
    for _ in range(sessions):
        skill = rng.uniform(0.2, 0.8)
        kept = rng.random() > RATE
        chances = [skill] * 30 + [skill + gain * kept] * 10
        runs.append(session((rng.random(40) < chances).tolist(), {WHEN_LONG: (30, kept)}))
    return runs


def test_an_effect_is_measured_from_the_draw_on(library):
    rng = np.random.default_rng(2)
    worlds = [measure_effects(late_lesson(rng, 0.1, 120), library) for _ in range(200)]
    trials = [world.by_name[WHEN_LONG].randomized for world in worlds]
    assert np.mean([trial.effect for trial in trials]) == approx(0.1, abs=0.008)
    assert np.mean([trial.low <= 0.1 <= trial.high for trial in trials]) >= 0.92


def test_the_calls_before_the_draw_narrow_the_interval(library):
    runs = late_lesson(np.random.default_rng(3), 0.1)
    adjusted = measure_effects(runs, library).by_name[WHEN_LONG]
    for run in runs:
        run.first_draws[WHEN_LONG] = run.first_draws[WHEN_LONG]._replace(before=NO_CALLS)
    plain = measure_effects(runs, library).by_name[WHEN_LONG].randomized
    assert adjusted.randomized.high - adjusted.randomized.low < 0.85 * (plain.high - plain.low)
    assert adjusted.verdict == "helpful"
    assert in_a_sentence(adjusted).count("proxy") == 2


@pytest.mark.parametrize(("stopped", "is_uneven"), [(10, False), (40, True)])
def test_sessions_with_no_later_call_are_counted_and_an_imbalance_is_named(
    library, stopped, is_uneven
):
    def arm(kept, idle):
        calls = [[True, number % 2 == 0] for number in range(50)] + [[True]] * idle
        return [session(outcomes, {RARE: (1, kept)}) for outcomes in calls]

    effects = measure_effects(arm(True, stopped) + arm(False, 10), library)
    trial = effects.by_name[RARE].randomized
    assert (trial.n_kept, trial.idle.kept, trial.idle.withheld) == (50, stopped, 10)
    assert (trial.effect, trial.idle.is_uneven) == (approx(0), is_uneven)
    sentence = in_a_sentence(effects.by_name[RARE])
    assert f"{stopped} of {50 + stopped} kept, 10 of 60 withheld" in sentence
    assert ("biased" in sentence) == ("biased" in effects.notes[-1]) == is_uneven


def graded_sessions(number):
    return [run_with(0.5, **{TOOL_SUCCESS: 1.0}) for _ in range(number)]


@pytest.mark.parametrize(
    ("graded", "ungraded", "draws", "reward", "sessions"),
    [
        (3, 200, {}, TOOL_SUCCESS, 203),
        (30, 5, {}, "trajectory_grade", 30),
        (105, 2000, {}, "trajectory_grade", 105),
        (300, 10, {PULL: (0, True)}, "trajectory_grade", 300),
        (300, 105, {PULL: (0, True)}, TOOL_SUCCESS, 405),
    ],
)
def test_grades_give_way_to_the_proxy_only_where_they_cover_too_little(
    library, graded, ungraded, draws, reward, sessions
):
    runs = graded_sessions(graded) + [session([True], draws) for _ in range(ungraded)]
    effects = measure_effects(runs, library)
    assert (effects.reward, effects.sessions) == (reward, sessions)
    assert {effect.reward for effect in effects.lessons} == {reward}
    unused = f"Grades are not used: they cover too little ({graded} sessions)."
    assert effects.notes == ([PROXY_NOTE, unused] if effects.is_proxy else [])
