"""Suggestions about runtimes, routing, pairs of lessons and worth."""

import random

import pytest

from lessonlab.advice.suggest import adviser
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
    forecast = lab.json("hook", "install", "--dry-run")
    saved = forecast["before"]["tokens"] - forecast["after"]["tokens"]
    assert suggestion["gain"]["tokens_saved"] == saved > 0
    assert "hook install" in lab.run("suggest", "--apply", suggestion["id"]).stderr


def test_what_the_client_ignores_or_cuts_is_one_item(tmp_path):
    history = [DUE] * 3 + chatter(9)
    lab = lab_with(tmp_path, kiln("kiln door"), history, runtime="gptme-hook")
    suggestion = only(lab, "delivery")
    assert "Claude Code ignores all" in suggestion["message"]
    assert "kiln (3)" in suggestion["message"]
    assert suggestion["gain"]["sessions_won"] == 3
    lab.runtime = "claude-hook"
    assert not found(lab, "delivery")
    (tmp_path / KILN).write_text(kiln("kiln door") + "Keep the kiln door shut.\n" * 500)
    assert "3 cut" in only(lab, "delivery")["message"]


def test_broad_keywords_come_before_a_hook_that_would_send_all_their_hits(tmp_path):
    noisy = {f"lessons/n{n}.md": titled(f"Noise {n}", "fence") for n in range(9)}
    history = [DUE, *paintwork(60)]
    lab = lab_with(tmp_path, kiln("kiln door"), history, noisy, "gptme-hook")
    suggestions = [s for s in lab.json("suggest")["suggestions"] if s["kind"] != "duplicate"]
    assert [item["kind"] for item in suggestions[:10]] == ["broad"] * 9 + ["delivery"]
    assert suggestions[9]["gain"]["tokens_saved"] < 0


def test_a_large_history_is_not_replayed_under_the_hook(tmp_path, monkeypatch):
    lab = lab_with(tmp_path, kiln("kiln door"), [DUE] * 3 + chatter(9), runtime="gptme-hook")
    assert "Tokens a session" in lab.run("suggest").stdout
    monkeypatch.setattr(adviser, "MOST_SESSIONS_FOR_HOOK", 11)
    assert "Tokens a session" not in lab.run("suggest").stdout
    assert only(lab, "delivery")["gain"] is None


def test_a_hook_that_is_not_replayed_comes_after_the_edits_that_are(tmp_path, monkeypatch):
    history = [DUE] * 3 + paintwork(9) + chatter(8)
    lab = lab_with(tmp_path, kiln("kiln door", "fence"), history, runtime="gptme-hook")
    assert [s["kind"] for s in lab.json("suggest")["suggestions"]] == ["delivery", "broad"]
    monkeypatch.setattr(adviser, "MOST_SESSIONS_FOR_HOOK", 11)
    assert [s["kind"] for s in lab.json("suggest")["suggestions"]] == ["broad", "delivery"]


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
