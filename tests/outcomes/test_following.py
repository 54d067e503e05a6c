"""LOO by the share of a check's occasions that were followed."""

import random
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lessonlab.checks.parsing import parse_checks
from lessonlab.outcomes.effects import Effect, Effects, what_loo_needs
from lessonlab.outcomes.following import Following
from lessonlab.outcomes.observed import Observed
from lessonlab.outcomes.rewards import FOLLOWED, TOOL_SUCCESS
from lessonlab.outcomes.run import DropoutDraw, Run
from lessonlab.replay.calls.table import Success
from lessonlab.replay.occasions import OCCASION, replay_checks
from lessonlab.runtimes.action_table import ActionTable
from lessonlab.transcripts.session import Delivery, LoggedInjection
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.builders import read_transcript, said, session_of, write
from tests.checks.samples import FORMAT, STAGE
from tests.hook.test_checks import checked, started

NAME = "lessons/a.md"


def found_in(verdicts_by_session):
    """Each session's occasions lie at the lines and times 10, 20 and so on."""
    places = [
        (session, 10 * (n + 1), not followed)
        for session, own in enumerate(verdicts_by_session)
        for n, followed in enumerate(own)
    ]
    rows = np.zeros(len(places), OCCASION)
    for field, column in {"session": 0, "line": 1, "time": 1, "verdict": 2}.items():
        rows[field] = [place[column] for place in places]
    history = SimpleNamespace(sessions=verdicts_by_session)
    return SimpleNamespace(rows=rows, having=lambda *_: rows, history=history, is_unknown=False)


def drawn(number, kept, time=1.0, rate=0.5):
    injections = {NAME: [LoggedInjection(NAME, time)]} if kept else {}
    draws = {NAME: DropoutDraw(kept, rate, time)}
    return Run(str(number), number=number, is_logged=True, injections=injections, first_draws=draws)


def simulate(seed, effect, sessions, rate):
    """A session has a habit, and up to 40 occasions that all go by it."""
    chance = random.Random(seed)
    runs, verdicts = [], []
    for number in range(sessions):
        kept = chance.random() > rate
        habit = chance.betavariate(0.3, 0.3) * (1 - effect) + effect * kept
        verdicts.append([chance.random() < habit for _ in range(chance.choice([1, 2, 5, 40]))])
        runs.append(drawn(number, kept, rate=rate))
    following, found = Following(runs), found_in(verdicts)
    return following.randomize(NAME, found), following.observe(NAME, found, None)


@pytest.mark.parametrize(("sessions", "rate"), [(20, 0.5), (60, 0.2), (60, 0.5)])
def test_a_lesson_with_no_effect_is_seldom_called_helpful(sessions, rate):
    worlds = [simulate(seed, 0, sessions, rate) for seed in range(400)]
    helpful = sum(bool(trial and trial.low > 0) for trial, _ in worlds)
    associated = sum(seen.is_significant for _, seen in worlds)
    assert helpful <= 0.04 * len(worlds)
    assert associated <= 0.07 * len(worlds)


def test_a_real_effect_is_found_in_sixty_sessions():
    trials = [simulate(seed, 0.5, 60, 0.5)[0] for seed in range(50)]
    assert all(trial.low > 0 for trial in trials)
    assert np.mean([trial.effect for trial in trials]) == pytest.approx(0.5, abs=0.03)


def test_only_occasions_after_the_arrival_had_the_lesson():
    runs = [drawn(number, kept=True, time=15.0) for number in range(5)]
    found = found_in([[False, True, True]] * 5)
    seen = Following(runs).observe(NAME, found, None)
    assert (seen.n_with, seen.n_without, seen.delta) == (5, 5, 1)
    runs[0].injections[NAME][0].delivery = Delivery.LOST
    assert Following(runs).observe(NAME, found, None) == Observed(4, 5)


def test_a_trial_counts_from_the_draw_and_prefers_the_hooks_record():
    runs = [drawn(number, kept=number < 5, time=15.0) for number in range(10)]
    found = found_in([[False, True]] * 5 + [[True, False]] * 5)
    assert Following(runs).randomize(NAME, found).effect == 1
    runs[0].followed_after_draw[NAME] = Success(0, 1)
    assert Following(runs).randomize(NAME, found).effect == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("reward", "seen", "logs", "words"),
    [
        (TOOL_SUCCESS, Observed(3, 9), {}, "add a check"),
        ("outcome", Observed(7, 90), {}, "needs 10 more sessions"),
        (FOLLOWED, Observed(0, 9), {}, "install the hook"),
        (FOLLOWED, Observed(0, 9), {"has_logs": True}, "make it arrive in time"),
        (FOLLOWED, Observed(9, 0), {"has_logs": True}, "turn on dropout"),
        (FOLLOWED, Observed(9, 2), {"has_draws": True}, "needs 3 more sessions"),
        (FOLLOWED, Observed(9, 9, 0.1, 0.5), {}, None),
    ],
)
def test_an_unknown_difference_says_what_it_needs(reward, seen, logs, words):
    effects = Effects(lessons=[Effect(NAME, reward, seen, [], None)], **logs)
    found = found_in([[True]]) if reward == FOLLOWED else None
    assert what_loo_needs(effects, NAME, found) == words


def test_the_hooks_record_counts_only_while_the_check_is_the_same(root):
    def followed_after_draw():
        with closing(Workbench(Workspace.at(root))) as workbench:
            return [
                own
                for run in workbench.saved.ledger.runs
                for own in run.followed_after_draw.values()
            ]

    client = started(root, checked(fmt=FORMAT | {"hold": True}), "--dropout", 0.999999999)
    client.edit("cart.py")
    client.bash("git commit")
    assert followed_after_draw() == [Success(0, 1)]
    write(root, checked(fmt=STAGE))
    assert followed_after_draw() == []


def count_occasions(session, command):
    checks = parse_checks({"when": {"command": command}, "never": {"command": "rm"}}).checks
    return len(replay_checks(ActionTable.of_session(session), checks))


@pytest.mark.parametrize(
    ("form", "command"), [("markdown", "sed"), ("xml", "sed"), ("tool", "echo")]
)
def test_real_gptme_logs_have_occasions(form, command):
    log = Path(__file__).parents[1] / "recorded/gptme" / form / "conversation.jsonl"
    assert count_occasions(read_transcript(log), command) == 1


@pytest.mark.parametrize(
    "heading", ["Started background shell job #1", "Promoted to background shell job #1 after 120s"]
)
def test_a_gptme_command_in_the_background_ran(heading):
    log = [
        said("user", "go"),
        said("assistant", "```shell\nmake test\n```"),
        said("system", f"{heading}: `make test`"),
    ]
    assert count_occasions(session_of(log), "make test") == 1
