"""A figure has one value, whichever command shows it."""

import re

import pytest

from lessonlab.advice.suggest import adviser
from tests.advice.suggest.studio import DUE, KILN, kiln, lab_with, only, paintwork, records
from tests.builders import prompt, reply
from tests.cli.runner import RUNTIMES, chatter, titled

LATE = [
    prompt(paintwork(1)[0]),
    reply(at=1),
    prompt("Run it: the cone has cooled.", 60),
    reply(at=61),
]
UNMATCHED = "The kiln door is hot: kilnctl unlatch before the cone has cooled."


def studio(tmp_path, runtime="gptme", more=None):
    history = [LATE, *[UNMATCHED] * 3, *paintwork(12), *chatter(9)]
    return lab_with(tmp_path, kiln("run", "bisque"), history, more, runtime)


def tokens(lab):
    return sum(row["tokens"] or 0 for row in lab.json("list")["lessons"])


def as_options(edit):
    return [
        word for verb in ("add", "remove") for text in edit[verb] for word in (f"--{verb}", text)
    ]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_suggest_keywords_and_tidy_print_the_same_numbers(tmp_path, runtime):
    lab = studio(tmp_path, runtime)
    suggestion = only(lab, "broad")
    gain = suggestion["gain"]
    assert (gain["sessions_won"], gain["sessions_lost"]) == (3, 1)

    tidied = lab.json("tidy", "--all")
    assert [row["edit"] for row in tidied["lessons"]] == [suggestion["edit"]]
    assert tidied["gain"] == gain

    before = tokens(lab)
    edited = lab.json("keywords", "kiln", *as_options(suggestion["edit"]))
    assert edited["gain"] == gain
    assert (edited["gained"]["right"], edited["lost"]["right"]) == (3, 1)
    assert before - tokens(lab) == gain["tokens_saved"]


def test_a_freed_place_that_another_lesson_takes_is_no_saving(tmp_path):
    others = {f"lessons/n{n}.md": titled(f"Noise {n}", "run") for n in range(9)}
    lab = studio(tmp_path, "claude-hook", others)
    own = max(lab.json("list")["lessons"], key=lambda row: row["tokens"])
    before = tokens(lab)
    gain = lab.json("archive", own["lesson"])["gain"]
    assert gain["tokens_saved"] == before - tokens(lab) < own["tokens"]


def test_a_category_is_measured_on_the_injections_that_it_lets_in(tmp_path):
    lesson = kiln("run", match={"session_categories": ["research"]})
    history = [DUE] * 4 + chatter(16)
    lab = lab_with(tmp_path, lesson, history, records(20, category="code"), "claude-hook")
    edited = lab.json(
        "keywords", "kiln", "--field", "session_categories", "--add", "code", "--dry-run"
    )
    assert edited["gained"]["right"] == 4
    assert edited["gain"] == only(lab, "categories")["gain"]


def test_archiving_loses_the_right_sessions_and_promoting_pays_in_every_session(tmp_path):
    lab = lab_with(
        tmp_path, kiln("run"), [DUE] * 2 + [UNMATCHED] + chatter(17), {"SOUL.md": "# Soul\n"}
    )
    spent = tokens(lab)
    archived = lab.json("archive", "kiln", "--dry-run")["gain"]
    assert (archived["tokens_saved"], archived["sessions_lost"]) == (spent, 2)
    change = lab.json("promote", "kiln", "--text", "x" * 30, "--dry-run")
    promoted = change["gain"]
    # The rule is 10 tokens, and its new heading and bullet are paid for too.
    assert "SOUL.md adds about 18 tokens to every session." in change["notes"]
    assert promoted["tokens_saved"] == spent - 20 * 18
    assert (promoted["sessions_won"], promoted["sessions_lost"]) == (1, 0)


def test_a_hook_setting_says_what_it_loses(tmp_path):
    lab = lab_with(tmp_path, kiln("bisque"), [DUE] * 3 + chatter(9), runtime="lessonlab")
    spent = tokens(lab)
    gain = lab.json("hook", "set", "threshold=1")["gain"]
    assert (gain["tokens_saved"], gain["sessions_lost"]) == (spent, 3)


@pytest.mark.parametrize(("runtime", "sides"), [("claude-hook", 2), ("lessonlab", 1)])
def test_the_hook_is_not_set_beside_itself(tmp_path, runtime, sides):
    lab = lab_with(tmp_path, kiln("bisque"), [DUE] * 3 + chatter(9), runtime=runtime)
    shown = lab.run("hook", "install", "--dry-run").stdout
    (figures,) = re.findall(r"Injections a session(.*)", shown)
    assert len(figures.split()) == sides


def test_likely_right_sessions_go_by_the_one_threshold(tmp_path):
    doubtful = "Run it: the cone has cooled, so sweep the floor, feed the cat and water the plants."
    lab = lab_with(tmp_path, kiln("run"), [DUE, doubtful, *paintwork(4), *chatter(9)])
    lost = lab.json("keywords", "kiln", "--remove", "run", "--add", "zzz", "--dry-run")["lost"]
    assert 0.3 < lost["examples"][1]["relevance"] < 0.5
    before = lab.json("hook", "install", "--dry-run")["before"]
    assert (before["injections"], before["likely_right_sessions"]) == (6, 2)
    assert lab.json("tidy")["before"]["likely_right"] == lost["right"] == 2


def test_the_precision_is_the_same_everywhere_once_hits_are_judged(tmp_path):
    lab = studio(tmp_path)
    unjudged = lab.json("list")["estimated_precision"]
    for case in lab.json("judge")["cases"][:5]:
        lab.json("judge", "--right", case["id"])
    listed = lab.json("list")
    assert listed["estimate"]["fair_labels"] > 0
    assert listed["estimated_precision"] != unjudged
    assert lab.json("tidy")["before"]["estimated_precision"] == listed["estimated_precision"]
    assert (
        lab.json("hook", "install", "--dry-run")["before"]["precision"]
        == listed["estimated_precision"]
    )
    (row,) = [row for row in listed["lessons"] if row["lesson"] == KILN]
    edited = lab.json("keywords", "kiln", "--add", "zzz", "--dry-run")
    assert edited["injected_before"]["precision"] == row["estimated_precision"]
    assert "labels are left out" in lab.run("compare", "saved").stdout


def test_the_table_and_the_detail_give_one_injection_rate_where_nothing_arrives(tmp_path):
    lab = lab_with(tmp_path, kiln("kiln door"), [DUE] * 3 + chatter(9), runtime="gptme-hook")
    assert re.search(r"Injected +25% \(3/12\)", lab.run("show", "kiln").stdout)
    lines = lab.run("list", "--columns", "inject").stdout.splitlines()
    (titles,) = [line for line in lines if "Inject " in line]
    (row,) = [line for line in lines if line.lstrip().startswith("kiln")]
    assert row[: titles.index("Inject ") + len("Inject")].endswith("25%")


def test_only_the_suggestions_at_the_head_are_replayed(tmp_path, monkeypatch):
    lessons = {
        f"lessons/n{n}.md": titled(f"Tool{n}", "run", f"rack{n} rust", body="word " * 10 * n)
        for n in range(8)
    }
    lab = lab_with(tmp_path, kiln("kiln door"), paintwork(9) + chatter(3), lessons)
    everything = lab.json("suggest")["suggestions"]
    savings = [suggestion["gain"]["tokens_saved"] for suggestion in everything]
    assert savings == sorted(savings, reverse=True)
    replayed = []
    measure = adviser.measure_suggestions
    monkeypatch.setattr(
        adviser, "measure_suggestions", lambda *args: replayed.append(1) or measure(*args)
    )
    assert lab.json("suggest", "--limit", 1)["suggestions"] == everything[:1]
    assert len(replayed) < len(everything) / 2
