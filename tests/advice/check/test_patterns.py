import pytest

from lessonlab.advice.check.patterns import runs_away
from tests.cli.runner import Lab, sessions, titled


@pytest.mark.parametrize("pattern", [r"(\w+\s?)+$", r"error (x*)*y", r"(.+)+$", r"(a|aa)+b"])
def test_a_runaway_pattern_is_found(pattern):
    assert runs_away(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        r"git push.*--force",
        r"(\w+\.)+\w+",
        r"(?:\s+-\w+)*\s+rm",
        r"(foo|bar)+baz",
        r"(\d{1,3}\.){3}\d+",
        r"error.*line.*column",
        r'"(?:[^"\\]|\\.)*"',
        r"(/[\w.-]+)+\.py",
        r"(a++)+b",
    ],
)
def test_an_ordinary_pattern_is_not_blamed(pattern):
    assert not runs_away(pattern)


def test_check_fails_on_a_runaway_pattern(tmp_path):
    lab = Lab(tmp_path, {"lessons/a.md": titled("A", match={"patterns": [r"(\w+\s?)+$"]})})
    assert [f["code"] for f in lab.json("check")["findings"]] == ["runaway-pattern"]
    assert lab.run("check").exit_code == 1


def test_every_pattern_with_capitals_is_repaired_in_place(tmp_path):
    patterns = ["E_JAM", "torn", "ENOENT|not found"]
    lab = Lab(tmp_path, {"lessons/a.md": titled("A", match={"patterns": patterns})}, "claude-hook")
    lab.json("check", "--fix")
    repaired = lab.json("keywords", "a", "--field", "patterns")["patterns"]
    assert repaired == ["(?i)E_JAM", "torn", "(?i)ENOENT|not found"]
    assert lab.fires("got ENOENT")


def test_a_pattern_that_was_too_slow_on_a_past_text_is_named(tmp_path):
    lesson = {"lessons/a.md": titled("A", match={"patterns": [".*tests?.*fail"]})}
    lab = Lab(tmp_path, lesson | sessions("the tests fail", "failed " + "test " * 5000))
    assert lab.json("check")["findings"] == []
    lab.json("list")
    (finding,) = lab.json("check")["findings"]
    assert finding["code"] == "slow-pattern"
    assert "`.*tests?.*fail` was too slow on 1 text" in finding["message"]
