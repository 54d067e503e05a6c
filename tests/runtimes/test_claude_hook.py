"""What claude-hook reads, and which of the scoring lessons it delivers."""

import json

import pytest

from tests.builders import (
    bash,
    call,
    injected,
    lesson,
    markdown,
    prompt,
    result,
    timeline,
    write,
)


def fired(root, content, category=None):
    pairs = injected(timeline(root, "claude-hook", content, category))
    return [(line, name.removeprefix("lessons/").removesuffix(".md")) for line, name in pairs]


def library(root, **patterns):
    """Lessons with one pattern each, which word overlap cannot reach."""
    return write(
        root, {f"lessons/{n}.md": lesson(match={"patterns": p}) for n, p in patterns.items()}
    )


@pytest.mark.parametrize(
    ("extra", "category", "fires"),
    [
        ({"match": {"session_categories": ["Code"]}}, "cODE", True),
        ({"match": {"session_categories": "code"}}, "code", True),
        ({"match": {"session_categories": "code, triage"}}, "code", False),
        ({"match": {"session_categories": ["code"]}}, "triage", False),
        ({"match": {"session_categories": ["code"]}}, None, False),
        ({"match": {"session_categories": None}}, None, True),
        ({"metadata": {"harness": ["gptme"]}}, None, False),
        ({"metadata": {"harness": "gptme, claude-code"}}, None, True),
        ({"metadata": {"harness": []}}, None, True),
    ],
)
def test_gates(tmp_path, extra, category, fires):
    write(tmp_path, {"lessons/a.md": lesson("kiln", **extra)})
    assert fired(tmp_path, "kiln", category) == [(1, "a")] * fires
    assert injected(timeline(tmp_path, "gptme", "kiln", category)) == [(1, "lessons/a.md")]


def test_five_lessons_a_prompt_and_three_a_tool_call(tmp_path):
    library(tmp_path, **dict.fromkeys("abcdefg", "kiln"))
    assert fired(tmp_path, [prompt("kiln")]) == [(1, name) for name in "abcde"]
    assert fired(tmp_path, [bash("kiln")]) == [(1, name) for name in "abc"]


def test_old_lessons_crowd_out_new_ones_unlike_in_gptme_hook(tmp_path):
    library(tmp_path, **dict.fromkeys("abcd", "kiln"))
    records = [bash("kiln"), bash("kiln", at=60)]
    assert fired(tmp_path, records) == [(1, name) for name in "abc"]
    assert injected(timeline(tmp_path, "gptme-hook", records))[-1] == (2, "lessons/d.md")


@pytest.mark.parametrize(
    ("records", "lines"),
    [
        ([bash("kiln"), bash("glaze", at=14)], [1]),
        ([bash("kiln"), bash("glaze", at=15)], [1, 2]),
        ([bash("kiln"), bash("glaze", at=10), bash("glaze", at=16)], [1, 3]),
        ([bash("kiln"), bash("kiln", at=20), bash("glaze", at=21)], [1, 3]),
        ([bash("kiln"), prompt("glaze", at=1)], [1, 2]),
        ([prompt("kiln"), bash("glaze", at=1)], [1, 2]),
        ([bash("kiln", timestamp=None), bash("glaze", timestamp=None)], [1, 2]),
    ],
)
def test_only_a_tool_injection_pauses_and_only_tool_calls_wait(tmp_path, records, lines):
    library(tmp_path, a="kiln", b="glaze")
    assert [line for line, _ in fired(tmp_path, records)] == lines


@pytest.mark.parametrize(
    ("records", "fires"),
    [
        ([call("Grep", {"description": "door", "pattern": "kiln"})], True),
        ([call("Grep", {"path": "kiln door"})], False),
        ([call("Edit", {"file_path": "kiln door"})], False),
        ([result("." * 791 + "kiln door"), bash("ls")], True),
        ([result("." * 792 + "kiln door"), bash("ls")], False),
        ([result("kiln door"), result(" \n"), bash("ls")], True),
        ([result("kiln door"), result("later"), bash("ls")], False),
        ([result([{"type": "text", "text": "kiln door"}]), bash("ls")], False),
        ([result("kiln door"), prompt("go on")], False),
        ([result("<system-reminder>kiln door</system-reminder>"), bash("ls")], False),
        ([result(f"<system-reminder>kiln door{' ' * 800}</system-reminder>"), bash("ls")], True),
        ([prompt("kiln <system-reminder>x</system-reminder>door")], True),
        ([bash("kiln door", isSidechain=True)], False),
    ],
)
def test_the_text_of_a_step(tmp_path, records, fires):
    library(tmp_path, a="kiln door")
    assert bool(fired(tmp_path, [prompt("hello"), *records])) == fires


@pytest.mark.parametrize(
    ("matcher", "lines"), [("Edit|Write", [1]), ("*", [1, 2]), ("Ba.*", [2]), ("(", [])]
)
def test_the_registered_matcher_picks_the_tools(tmp_path, matcher, lines):
    entry = {
        "matcher": matcher,
        "hooks": [{"type": "command", "command": "python match-lessons.py"}],
    }
    write(tmp_path, {".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [entry]}})})
    library(tmp_path, a="kiln", b="glaze")
    records = [call("Edit", {"file_path": "kiln"}), bash("glaze", at=60)]
    assert [line for line, _ in fired(tmp_path, records)] == lines


def test_a_pattern_with_a_capital_never_hits(tmp_path):
    library(tmp_path, a="Kiln", b="kiln")
    assert fired(tmp_path, "Kiln") == [(1, "b")]


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("kilns", None),
        ("kiln for the ui", 0.6 + 0.45),
        ("kilns and glazes", 0.6 + 0.45),
        ("fire kiln", 0.6 + 0.6),
        ("kiln ci ui glaze", 0.6 + 0.9),
        ("agent tools kiln", None),
    ],
)
def test_a_descriptor_needs_two_words(tmp_path, text, score):
    fields = {"name": "kiln-fire-agent", "metadata": {"tags": ["ui", "ci", "glaze", "tool"]}}
    write(tmp_path, {"lessons/a/SKILL.md": markdown(fields)})
    scores = [firing.score for firing in timeline(tmp_path, "claude-hook", text).injections]
    assert scores == pytest.approx([score + 0.5] if score else [])


def test_word_overlap_alone_injects_a_lesson(tmp_path):
    write(tmp_path, {"lessons/a.md": lesson("kiln door"), "lessons/b.md": lesson("glaze")})
    (firing,) = timeline(tmp_path, "claude-hook", "the door").injections
    assert (firing.lesson, firing.score) == ("lessons/a.md", 0.9)
    assert firing.matched_by == ["bm25:0.64 (door)"]


@pytest.mark.parametrize(
    ("arms", "order"),
    [
        ({"a": {"alpha": 1, "beta": 9}, "c": {"alpha": 9}}, "cba"),
        ({"a": {"alpha": 1, "beta": 9, "confounded": True}}, "abc"),
        ({"gone": {"alpha": 0, "beta": 0}, "c": {"alpha": 9}}, "cab"),
        ({"a": {"alpha": float("nan")}, "b": None}, "abc"),
    ],
)
def test_bandit_means_break_ties(tmp_path, arms, order):
    library(tmp_path, **dict.fromkeys("abc", "kiln"))
    state = {"arms": {str(tmp_path / f"lessons/{name}.md"): arm for name, arm in arms.items()}}
    write(tmp_path, {"state/lesson-thompson/bandit-state.json": json.dumps(state)})
    assert fired(tmp_path, "kiln") == [(1, name) for name in order]


def test_a_held_out_lesson_still_takes_a_place(tmp_path, monkeypatch):
    monkeypatch.setenv("HOLDOUT_LESSONS", "B, lessons/c.md")
    library(tmp_path, **dict.fromkeys("abcd", "kiln"))
    assert fired(tmp_path, [bash("kiln")]) == [(1, "a")]
