"""Scores, and the baseline that guards them."""

import pytest
import yaml
from pytest import approx

from lessonlab.scenarios.baseline import make_baseline, regressions
from lessonlab.scenarios.scoring import HitCounts, ScoreDiff
from tests.builders import write
from tests.changes.workbenches import lesson_text, workbench_at
from tests.outcomes.histories import PULL, QUOTE, study_of

SKILL = "skills/deploy/SKILL.md"


def scenario(text, *expected, **fields):
    return {"session_text": text, "expected_lessons": list(expected), **fields}


def study_with(root, *scenarios, settings=""):
    files = {"scenarios/s.yaml": yaml.safe_dump(scenarios), SKILL: "---\nname: deploy\n---\n"}
    return study_of(root, files, settings)


def test_headlines_are_means_over_the_scenarios_where_each_is_defined(root):
    scores = study_with(
        root,
        scenario("push rejected, spaces", "pull"),
        scenario("push rejected", "git/pull.md", "quote"),
        scenario("nothing", "quote"),
        scenario("nothing"),
    ).scores
    assert scores.totals == HitCounts(2, 1, 2)
    assert (scores.precision, scores.recall, scores.f1) == approx((0.75, 0.5, 4 / 9))
    assert scores.by_lesson == {PULL: HitCounts(2, 0, 0), QUOTE: HitCounts(0, 1, 2)}


def test_a_partial_scenario_judges_only_the_lessons_named(root):
    partial = scenario("push rejected, spaces, deploy", "pull", forbidden_lessons=["deploy"])
    (result,) = study_with(root, partial | {"partial": True}).scores.results
    assert (result.hits, result.false_hits) == ([PULL], [SKILL])


@pytest.mark.parametrize(("runtime", "hits"), [("gptme", []), ("claude-hook", [PULL])])
def test_tool_output_counts_only_where_the_runtime_reads_it(root, runtime, hits):
    given = {"messages": [{"role": "tool", "text": "push rejected"}], "expected_lessons": ["pull"]}
    assert study_with(root, given, settings=f'runtime = "{runtime}"').scores.results[0].hits == hits


def test_without_scenarios_the_scores_are_unknown(root):
    scores = study_of(root, {}).scores
    assert scores.precision is scores.recall is scores.f1 is None


def test_the_baseline_catches_lost_hits_and_new_false_hits(root):
    scenarios = [
        scenario("push rejected", "pull", id="narrowed"),
        scenario("deploy", "Deploy", id="deleted"),
        scenario("spaces", id="known noise"),
        scenario("nothing", "pull", id="known miss"),
        scenario("tabs", id="widened"),
    ]
    before = study_with(root, *scenarios)
    baseline = make_baseline(before.scores, before.reasons, "gptme")
    assert regressions(baseline, before.scores, before.reasons) == []
    write(root, {PULL: lesson_text("other"), QUOTE: lesson_text("spaces", "tabs")})
    (root / SKILL).unlink()
    after = workbench_at(root).saved
    assert list(map(str, regressions(baseline, after.scores, after.reasons))) == [
        f"narrowed: {PULL} no longer fires; it fired by keyword:push rejected",
        f"deleted: {SKILL} no longer fires; it fired by skill:deploy",
        f"widened: {QUOTE} now fires wrongly, by keyword:tabs",
    ]
    flipped = ScoreDiff(before.scores, after.scores).flipped(to_passing=False)
    assert flipped == ["narrowed", "deleted", "widened"]


def test_a_saved_baseline_fixes_the_runtime(root):
    study_with(root, scenario("spaces", "quote"), settings='runtime = "claude-hook"')
    workbench = workbench_at(root)
    workbench.commit(workbench.saving_baseline())
    assert study_of(root, {}).suite.runtime == "claude-hook"
