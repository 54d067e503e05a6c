"""A timeline says why a lesson fires or not, and what was read."""

import pytest

from tests.builders import bash, call, lesson, prompt, reply, result, said, timeline, write

KILN = lesson("kiln")
OTHERS = {f"lessons/{name}.md": lesson("kiln", "glaze") for name in "abc"}


@pytest.mark.parametrize(
    ("runtime", "records", "answer"),
    [
        ("gptme-hook", [prompt("hi"), bash("kiln")], "It fires at line 2, by keyword:kiln."),
        ("claude-hook", [prompt("hi"), reply("kiln")], "(line 2) only in the agent's own words"),
        ("claude-hook", [call("Edit", {"new": "kiln"})], "only in tool input that claude-hook"),
        ("claude-hook", [result("kiln")], "only in tool output that claude-hook does not read"),
        ("claude-hook", [prompt("<system-reminder>kiln</system-reminder>")], "a system reminder"),
        ("claude-hook", [prompt("hi")], "anywhere in this session, and it shares too few words"),
        ("gptme", [said("assistant", ""), said("system", "kiln")], "which gptme never reads"),
        ("gptme", [said("assistant", "kiln")], "where no later step of gptme reads them"),
        ("gptme", [said("user", "hi")], "None of its triggers occurs anywhere in this session."),
    ],
)
def test_why_names_where_the_trigger_occurs(tmp_path, runtime, records, answer):
    write(tmp_path, {"lessons/z.md": KILN})
    assert answer in timeline(tmp_path, runtime, records).why("lessons/z.md")


@pytest.mark.parametrize(
    ("files", "records", "answer"),
    [
        (OTHERS, [bash("kiln glaze")], "but others outranked it (5 a prompt, 3 a tool call)."),
        (OTHERS, [bash("glaze"), bash("kiln", at=1)], "but the hook was in its 15 s pause"),
        ({"lessons/a.md": "---\n- x\n---\n"}, "kiln", "or a file crashes it."),
        ({"lessons/a/z.md": KILN}, "kiln", "lessons/a/z.md has the same file name"),
        ({"lessons/z.md": lesson("kiln", status="draft")}, "kiln", "its status is draft."),
        ({"lessons/z.md": lesson("kiln", match={"session_categories": "a"})}, "kiln", "category"),
        ({"lessons/z.md": lesson("kiln", metadata={"harness": "codex"})}, "kiln", "harness"),
    ],
)
def test_why_names_the_rule_that_held_it_back(tmp_path, files, records, answer):
    write(tmp_path, {"lessons/z.md": KILN, **files})
    assert answer in timeline(tmp_path, "claude-hook", records).why("lessons/z.md")


@pytest.mark.parametrize(
    ("variable", "value", "answer"),
    [
        ("GPTME_LESSONS_MAX_SESSION", "3", "the session's limit"),
        ("GPTME_LESSONS_MAX_PER_TURN", "3", "the turn's limit"),
        ("GPTME_LESSONS_HOLDOUT", "z", "the holdout list"),
        ("GPTME_LESSONS_AUTO_INCLUDE", "false", "switched off"),
    ],
)
def test_why_names_gptmes_settings(tmp_path, monkeypatch, variable, value, answer):
    monkeypatch.setenv(variable, value)
    write(tmp_path, {"lessons/z.md": KILN, **OTHERS})
    assert answer in timeline(tmp_path, "gptme", "kiln").why("lessons/z.md")


def test_why_says_when_a_runtime_does_not_look_there(tmp_path):
    write(tmp_path, {"skills/a/SKILL.md": lesson("kiln", name="a")})
    answer = timeline(tmp_path, "claude-hook", "kiln").why("skills/a/SKILL.md")
    assert answer == "claude-hook cannot match it: it does not look in this folder."


@pytest.mark.parametrize(
    ("runtime", "read"),
    [
        ("claude-hook", [8, 0, 0, 800, 2, 0]),
        ("gptme-hook", [8, 0, 0, 0, 2, 0]),
        ("gptme", [8, 4, 4, 0, 0, 0]),
    ],
)
def test_passages_mark_what_is_read(tmp_path, runtime, read):
    write(tmp_path, {"lessons/z.md": KILN})
    records = [prompt("the KILN"), reply("Sure"), call("Edit", {"file_path": "a.py"})]
    records += [result("x" * 900), bash("ls"), result("end")]
    passages = timeline(tmp_path, runtime, records).passages
    assert [passage.read for passage in passages] == read
    assert passages[0].hits == [(4, 8)]


def test_of_two_outputs_that_start_alike_only_the_latest_is_read(tmp_path):
    start = "=" * 100
    records = [result(f"{start} one"), result(f"{start} two"), bash("ls"), result(f"{start} end")]
    passages = timeline(tmp_path, "claude-hook", records).passages
    assert [passage.read for passage in passages] == [0, 104, 2, 0]
