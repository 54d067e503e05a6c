"""Suggestions about runtimes, routing, pairs of lessons and worth."""

import random

import pytest

from lessonlab.workbench import Workbench
from tests.advice.suggest.studio import (
    DUE,
    KILN,
    KILN_BODY,
    found,
    kiln,
    lab_with,
    only,
    paintwork,
    records,
)
from tests.builders import EPOCH, bash, markdown, prompt, result
from tests.cli.runner import chatter, titled


def test_word_overlap_is_one_item_whose_cure_is_the_hook(tmp_path):
    skills = {
        f"lessons/{name}.md": markdown({"name": name, "description": f"Schedule porcelain {what}"})
        for name, what in (("firing-plan", "batches"), ("drying-plan", "racks"))
    }
    command = "schedule the porcelain invoice export for accounting, payroll, audit and tax review"
    history = [[prompt("Hi."), bash(command), result("ok")]] * 6 + chatter(14)
    lab = lab_with(tmp_path, kiln("kiln door"), history, skills, "claude-hook")
    suggestion = only(lab, "overlap")
    assert (suggestion["lesson"], suggestion["action"]) == ("", "hook")
    assert "12 of 12 injections" in suggestion["message"]
    assert "firing-plan (6)" in suggestion["message"]
    assert suggestion["examples"][0]["hit"] in ("schedule", "porcelain")
    spent = lab.json("hook", "install", "--dry-run")["before"]["tokens"]
    assert f"for {spent:,} tokens" in suggestion["message"]
    assert "hook install" in lab.run("suggest", "--apply", suggestion["id"]).stderr


def test_what_the_client_ignores_or_cuts_is_one_item(tmp_path):
    history = [DUE] * 3 + chatter(9)
    lab = lab_with(tmp_path, kiln("kiln door"), history, runtime="gptme-hook")
    suggestion = only(lab, "delivery")
    assert "Claude Code ignores all" in suggestion["message"]
    assert "kiln (3)" in suggestion["message"]
    lab.runtime = "claude-hook"
    assert not found(lab, "delivery")
    (tmp_path / KILN).write_text(kiln("kiln door") + "Keep the kiln door shut.\n" * 500)
    assert "3 cut" in only(lab, "delivery")["message"]


def test_the_hook_is_not_replayed_until_the_user_asks(tmp_path, monkeypatch):
    monkeypatch.delattr(Workbench, "hook_forecast")
    lab = lab_with(tmp_path, kiln("kiln door"), [DUE] * 3 + chatter(9), runtime="gptme-hook")
    assert "Next: lessonlab hook install --dry-run" in lab.run("suggest").stdout
    assert only(lab, "delivery")["gain"] is None


def test_a_category_is_proposed_only_for_hits_that_look_right(tmp_path):
    def lab(name, history):
        lesson = kiln("run", match={"session_categories": ["research"]})
        more = records(20, category="code")
        return lab_with(tmp_path / name, lesson, history + chatter(16), more, "claude-hook")

    suggestion = only(lab("due", [DUE] * 4), "categories")
    assert suggestion["edit"]["field"] == "session_categories"
    assert suggestion["edit"]["add"] == ["code"]
    assert suggestion["gain"]["sessions_won"] == 4
    assert not found(lab("unrelated", paintwork(4)), "categories")


def test_a_misspelt_category_is_named(tmp_path):
    lesson = kiln("kiln door", match={"session_categories": ["reserch"]})
    lab = lab_with(tmp_path, lesson, chatter(3), records(3, category="research"), "claude-hook")
    assert "research" in only(lab, "categories")["message"]


def test_near_duplicates_are_paired(tmp_path):
    twin = {"lessons/oven.md": titled("Kiln doors", "hot door", body=KILN_BODY)}
    suggestion = only(lab_with(tmp_path, kiln("kiln door"), (), twin), "duplicate")
    assert suggestion["lesson"] == "lessons/oven.md"
    assert KILN in suggestion["message"]


@pytest.mark.parametrize(("effect", "kinds"), [(-0.3, ["harmful"]), (0.0, []), (0.3, [])])
def test_only_randomized_harm_proposes_archiving(tmp_path, effect, kinds):
    rng = random.Random(1)
    entry = [{"path": KILN}]
    rolls = []
    grades = []
    for n in range(200):
        kept = n % 2
        own = {"session_id": f"s{n}", "ts": EPOCH + n, "timestamp": EPOCH + n}
        roll = {"epsilon": 0.5, "matched": entry * kept, "withheld": entry * (1 - kept)}
        rolls.append(own | roll)
        grades.append(own | {"trajectory_grade": 0.5 + effect * kept + rng.gauss(0, 0.03)})
    logs = {"state/lesson-dropout/a.jsonl": rolls, "state/sessions/session-records.jsonl": grades}
    lab = lab_with(tmp_path, kiln("kiln door"), (), logs, "claude-hook")
    assert [s["kind"] for s in lab.json("suggest")["suggestions"]] == kinds


def test_a_costly_lesson_that_is_never_used_is_named(tmp_path):
    injected = {"ts": EPOCH, "event": "UserPromptSubmit", "lessons": [{"path": KILN}]}
    rows = [injected | {"session_id": f"s{n:03}"} for n in range(100)]
    logs = {"state/lesson-trajectories/a.jsonl": rows}
    lesson = titled("Kiln", "kiln door", body=KILN_BODY * 12)
    lab = lab_with(tmp_path, lesson, chatter(100), logs, "claude-hook")
    assert "100 logged injections" in only(lab, "costly")["message"]
