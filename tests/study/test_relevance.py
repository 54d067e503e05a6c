"""Relevance over history."""

import shutil

import numpy as np
import pytest

from lessonlab.demo.workspace import bundled, write_demo
from lessonlab.matching.relevance.texts import MomentText
from lessonlab.replay.cache import clear_cache
from lessonlab.scenarios.files import read_scenarios
from lessonlab.study.precision import Judgement, Occasion, recalibrate
from lessonlab.study.relevance import Relevance, sampling, word_statistics
from lessonlab.workspace.root import Workspace
from tests.builders import (
    bash,
    history_of,
    markdown,
    prompt,
    reply,
    result,
    snapshot,
    tally_of,
    write,
)

PUSH = "lessons/push.md"
DISK = "lessons/disk.md"
PUSH_BODY = "# Rejected pushes\n\n## Rule\nWhen a push is rejected, read the remote commits.\n"
DISK_BODY = "# Full disks\n\n## Rule\nMeasure disk usage when no space is left on the device.\n"
APT = "My push was rejected by the remote."
INAPT = "Add a push notification banner to the onboarding wizard of the mobile shop."
RUNTIMES = ["gptme", "claude-hook"]


def lesson_file(body, *keywords, **fields):
    return markdown({"match": {"keywords": list(keywords)}, **fields}, body)


def workspace(root, prompts):
    """One session for each prompt, named s0, s1 and so on."""
    files = {PUSH: lesson_file(PUSH_BODY, "push"), DISK: lesson_file(DISK_BODY, "df -h")}
    for n, text in enumerate(prompts):
        files[f"logs/s{n}.jsonl"] = [prompt(text, n), reply("On it.", n), reply("Done.", n)]
    return write(root, files)


def measured(root, runtime="gptme"):
    history = history_of(root, runtime=runtime)
    return Relevance(snapshot(root).library, history), tally_of(root, history)


def by_lesson(scores):
    return {name: scores.precision(scores.lessons == n) for n, name in enumerate(scores.names)}


def by_session(relevance, sessions, values):
    ids = [relevance.history.sessions[session].id for session in sessions]
    return dict(zip(ids, values.tolist(), strict=True))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_right_injection_scores_high_and_a_wrong_one_low(root, runtime):
    relevance, tally = measured(workspace(root, [APT, INAPT]), runtime)
    scores = relevance.of_injections(tally)
    found = by_session(relevance, tally.injections["session"], scores.probabilities)
    assert found["s0"] > 0.8
    assert found["s1"] < 0.3
    assert scores.weights.all()
    assert scores.precision().value == pytest.approx(scores.probabilities.mean())


def test_in_a_window_the_piece_that_was_hit_is_scored(root):
    turns = [prompt("Hello."), reply("Hi."), prompt(APT), prompt("Be quick."), reply()]
    relevance, tally = measured(write(workspace(root, []), {"logs/a.jsonl": turns}))
    (piece,) = relevance.of_injections(tally).pieces
    assert relevance.moment(0, piece).said == APT


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_way_to_ask_gives_the_same_number(root, runtime):
    turns = [prompt("Tidy up."), bash("ls"), result("remote: rejected"), bash("git push"), reply()]
    write(workspace(root, [APT, INAPT]), {"logs/tools.jsonl": turns})
    relevance, tally = measured(root, runtime)
    scores = relevance.of_injections(tally)
    rule = tally.libraries[runtime].rule(PUSH)
    everywhere = relevance.moments(PUSH, least=0)
    assert len(tally.injections) == 3
    for row, (session, step) in enumerate(tally.injections[["session", "piece"]].tolist()):
        piece = scores.pieces[row]
        corpus = relevance.history.segment_of(session).corpus
        as_injection = pytest.approx(scores.probabilities[row], abs=1e-6)
        assert relevance.of_step(rule, corpus, step).probability == as_injection
        spot = np.array([session]), np.array([piece])
        assert relevance.at(PUSH, *spot, rule.triggers).probabilities[0] == as_injection

        as_text = relevance.of_moment(PUSH, relevance.moment(session, piece)).probability
        here = (everywhere.sessions == session) & (everywhere.pieces == piece)
        assert relevance.at(PUSH, *spot).probabilities == pytest.approx([as_text], abs=1e-6)
        assert everywhere.probabilities[here] == pytest.approx([as_text], abs=1e-6)
        assert as_text < scores.probabilities[row]


def test_a_lesson_is_found_where_it_belongs_and_does_not_fire(root):
    relevance, tally = measured(workspace(root, [APT, "No space left on device", "Disk is odd"]))
    found = relevance.moments(DISK)
    assert len(tally.injections_of(DISK)) == 0
    assert list(by_session(relevance, found.sessions, found.pieces)) == ["s1", "s2"]
    assert relevance.survey.searched.all()


def test_keywords_are_tried_on_one_survey_that_outlasts_an_edit(root):
    saved, _ = measured(workspace(root, [APT, "Hello.", INAPT]))
    survey = saved.survey
    assert (survey.count("push"), survey.count("on it"), survey.count("pull")) == (2, 3, 0)
    first = survey.first_rows_hit("push was")
    assert by_session(saved, survey.sessions[first], first) == {"s0": first[0]}
    write(root, {PUSH: lesson_file(DISK_BODY, "pull")})
    assert Relevance(snapshot(root).library, saved.history).survey is survey


def test_keywords_change_no_score_of_a_moment(root):
    before, _ = measured(workspace(root, [APT]))
    score_before = before.of_moment(PUSH, MomentText(INAPT))
    after, _ = measured(write(root, {PUSH: lesson_file(PUSH_BODY, "notification banner")}))
    assert after.of_moment(PUSH, MomentText(INAPT)) == score_before


def test_an_edited_description_is_scored_at_once(root):
    saved, tally = measured(workspace(root, [INAPT]))
    before = saved.of_injections(tally).probabilities[0]
    write(root, {PUSH: lesson_file(PUSH_BODY, "push", description=INAPT)})
    drafted = saved.edited([snapshot(root).library[PUSH]])
    assert drafted.of_injections(tally).probabilities[0] > 0.9
    assert drafted.moments(PUSH).probabilities[0] > 0.9
    assert saved.of_injections(tally).probabilities[0] == before < 0.5


def test_after_a_keyword_edit_only_that_lesson_is_measured_again(root, monkeypatch):
    relevance, tally = measured(workspace(root, [APT, "Run df -h."]))
    before = by_lesson(relevance.of_injections(tally))
    read = []
    weigh = word_statistics.lesson_weights
    monkeypatch.setattr(
        word_statistics, "lesson_weights", lambda text: read.append(text) or weigh(text)
    )
    relevance, tally = measured(write(root, {PUSH: lesson_file(PUSH_BODY, "push was rejected")}))
    after = relevance.of_injections(tally)
    assert [text.stem for text in read] == ["push"]
    assert by_lesson(after)[DISK] == before[DISK]
    assert by_lesson(after)[PUSH].value > before[PUSH].value

    clear_cache()
    relevance, tally = measured(root)
    assert relevance.of_injections(tally).probabilities.tolist() == after.probabilities.tolist()


def test_a_damaged_cache_changes_nothing(root):
    relevance, tally = measured(workspace(root, [APT, INAPT]))
    before = relevance.of_injections(tally).precision()
    files = list(relevance.history.segments[0].folder.parent.glob("relevance-*"))
    assert len(files) == 2
    for file in files:
        file.write_bytes(b"damaged")
    for _ in range(2):
        relevance, tally = measured(root)
        assert relevance.of_injections(tally).precision() == before


def test_a_large_history_is_sampled_fairly(root, monkeypatch):
    workspace(root, [APT, INAPT, INAPT] * 100 + ["Run df -h."])
    relevance, tally = measured(root)
    whole = relevance.of_injections(tally).precision()
    monkeypatch.setattr(sampling, "SCORED_INJECTIONS", 70)
    monkeypatch.setattr(sampling, "SURVEYED_MOMENTS", 300)
    sample = relevance.of_injections(tally)
    assert not sample.weights.all()
    assert 40 < np.count_nonzero(sample.weights) < 90
    assert np.isnan(sample.probabilities[sample.weights == 0]).all()
    assert sample.precision().hits == whole.hits == 301
    assert sample.precision().value == pytest.approx(whole.value, abs=0.1)
    assert by_lesson(sample)[DISK].hits == 1
    found = relevance.moments(PUSH)
    assert 50 < relevance.survey.searched.sum() < 100
    assert relevance.survey.searched[found.sessions].all()


def test_one_more_session_usually_changes_no_score(root):
    before, _ = measured(workspace(root, [APT] * 32))
    after, _ = measured(workspace(root, [APT] * 33))
    assert after.discounts == before.discounts != {}


@pytest.mark.parametrize("line", [1, 2], ids=["the hit's line", "the step's line"])
def test_a_label_settles_its_hit_and_shifts_the_rest(root, line):
    plain, tally = measured(workspace(root, [INAPT, INAPT]))
    before = plain.of_injections(tally).probabilities
    label = Judgement(Occasion(PUSH, "s0", line), before[0], right=True)
    labelled = plain.recalibrated(recalibrate([label]))
    scores = labelled.of_injections(tally)
    found = by_session(plain, tally.injections["session"], scores.probabilities)
    assert before[1] < found["s1"] < found["s0"] == 1
    assert scores.uncalibrated.tolist() == before.tolist()
    (segment,) = plain.history.segments
    row = scores.probabilities.argmax()
    rule = tally.libraries["gptme"].rule(PUSH)
    step = tally.injections["piece"][row]
    assert labelled.of_step(rule, segment.corpus, step, "s0").probability == 1


def test_text_is_scored_with_no_history(root):
    relevance, tally = measured(write(workspace(root, []), {"logs/.keep": ""}))
    assert relevance.of_moment(PUSH, MomentText(APT)).words[0] == "push rejected"
    assert relevance.of_injections(tally).precision() is None
    assert len(relevance.moments(PUSH).sessions) == relevance.survey.count("push") == 0


def scenario_scores(root):
    """The scores of the lessons that scenarios expect, and of the others, with no history."""
    write(root, {"logs/.keep": ""})
    library = snapshot(root).library
    relevance = Relevance(library, history_of(root))
    scenarios = read_scenarios(Workspace.at(root)).scenarios
    expected = []
    others = []
    for name in library.lessons:
        for scenario in scenarios:
            scores = expected if name.endswith(scenario.expected) else others
            scores.append(relevance.of_moment(name, MomentText(scenario.text)).probability)
    return np.array(expected), np.array(others)


def test_the_demos_scenarios_rank_their_lessons_first(root):
    for name in ("lessons", "scenarios"):
        shutil.copytree(bundled(name), root / name)
    expected, others = scenario_scores(root)
    assert np.mean(expected[:, None] > others) > 0.95
    assert expected.mean() > 0.6
    assert others.mean() < 0.05


def test_in_the_demo_a_broad_keyword_looks_wrong_and_an_error_message_right(root):
    write_demo(root, 60)
    history = history_of(root, sessions=("history",), runtime="gptme")
    scores = Relevance(snapshot(root).library, history).of_injections(tally_of(root, history))
    precision = by_lesson(scores)
    assert precision["lessons/git/worktree-per-task.md"].value < 0.15
    assert precision["lessons/ci/grant-minimal-permissions.md"].value > 0.8
