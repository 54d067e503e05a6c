import os

import pytest

from lessonlab.demo.workspace import write_demo
from tests.advice.failures.conftest import burnt, quiet
from tests.builders import EPOCH, said, write
from tests.calls import failed, logs, ran
from tests.cli.runner import Lab, commit_all, titled

BODY = "## Rule\nWhen kilnctl says that the kiln is still too hot to open, run coolant."


def top(lab):
    return lab.json("failures")["failures"][0]


def add_lesson(lab, keyword):
    write(lab.root, {"lessons/cool.md": titled("Too hot to open", keyword, body=BODY)})


def test_failures_are_grouped_ranked_and_kept_apart(lab):
    listed = lab.json("failures")
    kiln, glaze = listed["failures"]
    assert kiln["failure"] == "error: the kiln at … is still too hot to open"
    assert (kiln["sessions"], kiln["calls"], glaze["sessions"]) == (4, 8, 2)
    assert kiln["recoveries"] == [{"next": "coolant, then kilnctl again", "sessions": 4}]
    assert "/srv/k3" in kiln["example"]
    assert kiln["trend"][0] > kiln["trend"][-1]
    assert [row["examples"][0]["said"] for row in listed["stops"]] == ["Never on main."]
    assert [row["failure"] for row in listed["routine"]] == ["pytest reports problems"]


def test_the_same_failure_in_gptme_joins_the_row(lab):
    output = "Ran command: `kilnctl`\n\n`error: the kiln at /x is still too hot to open`\n\n"
    log = [said("assistant", "```shell\nkilnctl\n```"), said("system", output + "Return code: 1\n")]
    before = top(lab)
    write(lab.root, {"logs/chat/conversation.jsonl": log})
    assert (top(lab)["id"], top(lab)["sessions"]) == (before["id"], 5)


def test_a_dismissed_row_is_hidden_until_it_is_asked_for(lab):
    kiln = top(lab)["id"]
    assert lab.run("failures", "--dismiss", kiln, "--dismiss", "nothing").exit_code == 2
    assert top(lab)["id"] == kiln
    lab.json("failures", "--dismiss", kiln)
    assert top(lab)["id"] != kiln
    assert lab.json("failures", "--all")["failures"][0]["dismissed"]
    lab.json("failures", "--undismiss", kiln)
    assert top(lab)["id"] == kiln


def test_limit_and_brief_keep_the_reply_small(lab):
    listed = lab.json("failures", "--limit", 1, "--brief")
    (row,) = listed["failures"]
    assert listed["not_shown"] == 1
    assert set(row) == {"id", "failure", "sessions", "calls", "tokens", "arrives"}


def test_a_failure_is_shown_without_credentials_or_escapes(root):
    steps = ["Go.", failed("login --password hunter2x", "error: denied [bold] \x1b]0;title\x07")]
    lab = Lab(root, logs(steps, steps) | {"lessons/README.md": ""})
    shown = lab.run("failures", top(lab)["id"]).stdout
    assert "[bold]" in shown
    assert "hunter2x" not in shown
    assert "\x1b]" not in shown


@pytest.mark.parametrize(
    ("runtime", "keyword", "arrives", "why"),
    [
        ("claude-hook", "unload it", "before", ""),
        ("claude-hook", "too hot to open", "after", "too late for that call"),
        ("claude-hook", "kilnctl", "after", "too late for that call"),
        ("lessonlab", "unload it", "before", ""),
        ("lessonlab", "too hot to open", "after", "too late for that call"),
        ("gptme", "unload it", "before", ""),
        ("gptme", "kilnctl", "after", "too late for that call"),
        ("gptme", "too hot to open", "never", "never reads an error"),
        ("gptme-hook", "unload it", "never", "Never in 4 sessions"),
    ],
)
def test_coverage_says_when_the_lesson_arrives(lab, runtime, keyword, arrives, why):
    add_lesson(lab, keyword)
    write(lab.root, {"lessons/other.md": titled("Shelves", "unload it", body="Dust them.")})
    lab.runtime = runtime
    (cover,) = top(lab)["lessons"]
    assert (cover["lesson"], cover["arrives"], cover[arrives]) == ("lessons/cool.md", arrives, 4)
    assert why in cover["why"]


def test_the_rate_is_split_where_git_first_saw_the_lesson(lab, monkeypatch):
    add_lesson(lab, "unload it")
    assert top(lab)["lessons"][0]["observed"] is None
    monkeypatch.setitem(os.environ, "GIT_AUTHOR_DATE", f"{EPOCH + 9000} +0000")
    commit_all(lab.root)
    rates = top(lab)["lessons"][0]["observed"]
    assert (rates["failing_before"], rates["sessions_before"]) == (3, 3)
    assert (rates["failing_after"], rates["sessions_after"]) == (1, 11)
    assert "association" in lab.run("failures", top(lab)["id"]).stdout


def test_dropout_shows_that_a_lesson_stops_the_repeat(root):
    repeating = [
        burnt(n, failed("kilnctl", "error: the kiln at /k is still too hot to open"))
        for n in range(8)
    ]
    sessions = [*map(burnt, range(8)), *repeating, *quiet(3)]
    rolls = []
    for number in range(16):
        arm = "matched" if number < 8 else "withheld"
        roll = {"ts": EPOCH, "session_id": f"s{number:03}", "epsilon": 0.5}
        rolls.append(roll | {"matched": [], "withheld": [], arm: [{"path": "lessons/cool.md"}]})
    lab = Lab(root, logs(*sessions) | {"state/lesson-dropout/all.jsonl": rolls}, "claude-hook")
    add_lesson(lab, "too hot to open")
    trial = top(lab)["lessons"][0]["randomized"]
    assert (trial["effect"], trial["n_kept"], trial["n_withheld"]) == (-1, 8, 8)
    assert trial["high"] < 0


def test_a_history_with_no_failures_says_so(root):
    lab = Lab(root, logs(["Go.", ran("ls")]) | {"lessons/README.md": ""})
    assert "No failure recurs in 1 session." in lab.run("failures").stdout


def test_failures_need_sessions_and_no_lessons(root):
    (root / "logs").mkdir(parents=True)
    printed = Lab(root, {}).run("failures").stdout
    assert "No past sessions" in printed
    assert "No lessons" not in printed


def test_the_demos_first_failure_has_no_lesson_and_becomes_a_passing_scenario(root):
    write_demo(root, 200)
    lab = Lab(root)
    planted = top(lab)
    assert "Target database" in planted["failure"]
    assert planted["lessons"] == []
    hits = lab.json("eval")["totals"]["tp"]
    lab.json("new", "upgrade-first", "--from", planted["id"])
    assert lab.json("eval")["totals"]["tp"] == hits + 1
    assert top(lab)["arrives"] == "after"
