"""Estimated precision, waste and the next step, as the commands report them."""

import json
import random

import pytest

from lessonlab.advice.judge.labelling import Moments
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.labels import Label, SamplingDraw
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.builders import prompt, reply, write
from tests.cli.runner import Lab, chatter, sessions, titled

PUSH = "lessons/push.md"
DISK = "lessons/disk.md"
PUSH_RULE = "## Rule\nWhen a push is rejected, read the remote commits."
DISK_RULE = "## Rule\nMeasure disk usage when no space is left on the device."
APT = "My push was rejected by the remote."
INAPT = "Add a push notification banner to the onboarding wizard of the mobile shop."
FULL = "No space left on device: measure the disk usage."


def library(root, texts, keywords=("push",), runtime="gptme", **more):
    files = {
        PUSH: titled("Rejected pushes", *keywords, body=PUSH_RULE),
        DISK: titled("Full disks", "no space left", body=DISK_RULE),
        "lessonlab.toml": f'sessions = ["logs"]\nruntime = "{runtime}"\n',
    }
    return Lab(root, files | sessions(*texts) | more)


def by_lesson(listed):
    return {row["lesson"]: row for row in listed["lessons"]}


def label_wrong(root, numbers, among):
    workbench = Workbench(Workspace.at(root))
    study = workbench.saved
    ids = [session.id for session in study.history.sessions]
    moments = Moments(study, study.library[PUSH])
    asked = [moments.at(ids.index(f"s{number:03}"), 1).moment for number in numbers]
    draw = SamplingDraw("fair", among)
    workbench.label([Label(moment, False, draw, relevance=0.5, time=0) for moment in asked])
    workbench.close()


def test_the_most_wasteful_lesson_comes_first_although_another_matches_more(root):
    lab = library(root, [*[INAPT] * 4, *[FULL] * 5, *chatter(1)])
    listed = lab.json("list")
    push, disk = listed["lessons"]
    assert push["lesson"] == PUSH
    assert push["estimated_precision"] < listed["estimated_precision"] < disk["estimated_precision"]
    assert push["wasted_tokens"] == round(push["tokens"] * (1 - push["estimated_precision"]))
    assert listed["wasted_tokens"] == push["wasted_tokens"] + disk["wasted_tokens"]
    assert listed["injections_per_session"] == 0.9
    assert listed["tokens_per_session"] == (push["tokens"] + disk["tokens"]) / 10
    assert listed["history_from"] < listed["history_to"]
    assert lab.json("list", "--sort", "match")["lessons"][0]["lesson"] == DISK


def test_what_is_never_injected_has_no_precision_but_its_keyword_has(root):
    gated = titled("Rejected pushes", "push", body=PUSH_RULE, match={"session_categories": ["x"]})
    lab = library(root, [APT], runtime="claude-hook", **{PUSH: gated})
    shown = lab.json("show", "push", "--category", "code")
    assert shown["matched_sessions"] == 1
    assert shown["estimated_precision"] is None
    assert shown["triggers"][0]["estimated_precision"] > 0.5


def test_where_nothing_arrives_precision_stands_and_nothing_is_wasted(root):
    listed = library(root, [INAPT] * 3, runtime="gptme-hook").json("list")
    assert listed["estimated_precision"] is not None
    assert listed["wasted_tokens"] == 0
    assert listed["next_step"]["command"] == "lessonlab hook install"


def test_without_sessions_no_figure_is_a_number(root):
    listed = Lab(root, {PUSH: titled("Push", "push")}).json("list")
    fields = ("estimated_precision", "wasted_tokens", "tokens_per_session", "next_step")
    assert [listed[field] for field in fields] == [None] * 4


@pytest.mark.parametrize("among", ["lesson", "library"])
def test_a_label_counts_whatever_it_was_drawn_from(root, among):
    lab = library(root, [APT] * 6 + [FULL] * 6)
    unlabelled = lab.json("compare", "saved")["a"]["estimated_precision"]
    label_wrong(root, range(3), among)
    listed = lab.json("list")
    assert listed["estimate"]["fair_labels"] == 3
    assert by_lesson(listed)[PUSH]["estimate"]["fair_labels"] == 3
    assert listed["estimated_precision"] < unlabelled
    assert lab.json("compare", "saved")["a"]["estimated_precision"] == unlabelled


def test_a_label_stops_being_fair_when_an_edit_removes_its_injection(root):
    lab = library(root, [INAPT] * 20 + [APT] * 5)
    label_wrong(root, range(20), "library")
    assert lab.json("list")["estimate"]["fair_labels"] == 20
    write(root, {PUSH: titled("Rejected pushes", "push was rejected", body=PUSH_RULE)})
    assert lab.json("list")["estimate"]["fair_labels"] == 0


@pytest.mark.parametrize(
    ("texts", "more", "code"),
    [
        ([INAPT] * 40 + chatter(40), {}, "keyword-noise"),
        (chatter(3), {}, "silence"),
        ([APT, INAPT], {}, "uncertainty"),
        ([APT], {"lessons/bare.md": "---\nstatus: active\n---\n# Bare\n"}, "broken-lessons"),
    ],
)
def test_the_next_step_fits_the_trouble(root, texts, more, code):
    assert library(root, texts, **more).json("list")["next_step"]["code"] == code


def test_noise_from_word_overlap_calls_for_the_hook(root):
    texts = [f"{INAPT} Then paint shelf {n}, oil the hinges and sweep the yard." for n in range(40)]
    lab = library(root, texts, ["force push"], "claude-hook")
    listed = lab.json("list", "--keywords")
    assert listed["keywords"][0]["kind"] == "word overlap"
    assert listed["next_step"]["code"] == "overlap-noise"


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook"])
def test_keywords_add_up_and_removing_one_saves_its_tokens(root, runtime):
    keywords = ["kiln", "glaze", "clay"]
    draw = random.Random(1)
    texts = [
        [
            record
            for turn in range(2)
            for record in (prompt(draw.choice([*keywords, "hello"]), turn), reply(at=turn))
        ]
        for _ in range(30)
    ]
    lab = library(root, texts, keywords, runtime)
    before = by_lesson(lab.json("list"))[PUSH]["tokens"]
    rows = lab.json("list", "--keywords")["keywords"]
    assert sum(row["tokens"] for row in rows) == before
    assert "several causes" in [row["kind"] for row in rows]
    tokens = {row["text"]: row["tokens"] for row in rows}
    for keyword in keywords:
        others = [other for other in keywords if other != keyword]
        write(root, {PUSH: titled("Rejected pushes", *others, body=PUSH_RULE)})
        saved = before - by_lesson(lab.json("list"))[PUSH]["tokens"]
        assert saved > 0
        assert saved >= tokens[keyword]
        assert saved == tokens[keyword] or RUNTIMES[runtime].word_overlap


def test_each_keyword_is_judged_by_its_own_hits(root):
    lab = library(root, [APT, INAPT, INAPT], ["rejected", "banner"])
    rejected, banner = lab.json("show", "push")["triggers"]
    assert [rejected["sessions"], banner["sessions"]] == [1, 2]
    assert banner["tokens"] == 2 * rejected["tokens"] > 0
    assert rejected["estimated_precision"] > 2 * banner["estimated_precision"]


def test_preview_gives_the_score_that_list_counts_and_the_words_behind_it(root):
    lab = library(root, [APT])
    (injection,) = lab.json("preview", "s000")["injections"]
    assert injection["relevance"] == pytest.approx(lab.json("list")["estimated_precision"])
    assert "rejected" in " ".join(injection["relevant_words"])


def test_limit_and_brief_cut_the_rows_and_say_how_many_there_are(root):
    many = {f"lessons/topic-{n}.md": titled("Topic", f"topic {n}") for n in range(20)}
    lab = library(root, [APT], **many)
    brief = lab.json("list", "--brief")
    assert [len(brief["lessons"]), brief["total"]] == [10, 22]
    assert len(json.dumps(brief)) < 2400
    assert lab.json("list", "--limit", 3)["lessons"] == lab.json("list")["lessons"][:3]
    assert "… and 19 more" in lab.run("list", "--limit", 3).stdout


def test_a_shared_label_stays_in_the_fair_sample(root):
    lab = library(root, [INAPT] * 6)
    drawn = [case["id"] for case in lab.json("judge", "--limit", 3)["cases"] if case.get("fair")]
    lab.json("judge", *(f"--wrong={own}" for own in drawn))
    lab.json("judge", "--share", drawn[0])
    assert lab.json("list")["estimate"]["fair_labels"] == len(drawn)


@pytest.mark.parametrize(("past", "problem"), [(19, None), (20, "held back")])
def test_a_lesson_that_is_never_injected_is_not_too_broad(tmp_path, past, problem):
    rivals = {f"lessons/a{n}.md": titled(f"A{n}", "kiln", "door", "shelf") for n in range(8)}
    files = rivals | {"lessons/z.md": titled("Z", "kiln")} | sessions(*["kiln door shelf"] * past)
    rows = Lab(tmp_path, files, "claude-hook").json("list", "--sort", "name")["lessons"]
    assert (rows[-1]["match_rate"], rows[-1]["injected_sessions"]) == (1, 0)
    assert rows[-1]["problem"] == problem
    assert rows[0]["problem"].startswith("too broad")
