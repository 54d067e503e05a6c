"""A runaway pattern is stopped and reported, and the rest carries on."""

import pytest

from lessonlab.matching.pattern_guard import PatternGuard, guard
from tests.builders import history_of, ids, lesson, prompt, reply, tally_of, write

RUNAWAY = r"(a+)+$"
BAIT = "a" * 60 + "!"


@pytest.fixture
def impatient():
    own = PatternGuard(grace=0.2)
    yield own
    own.close()


def test_a_runaway_is_stopped_for_good_and_other_patterns_still_run(impatient):
    assert impatient.search(RUNAWAY, 0, ["aa", BAIT]) == [None, None]
    assert impatient.search(RUNAWAY, 0, ["aa"]) == [None]
    assert impatient.search("b+", 0, ["abb", "\ud800"]) == [(1, 3), None]
    assert impatient.runaways == {RUNAWAY}


def test_a_child_that_ended_while_idle_blames_no_pattern(impatient):
    impatient.search("a", 0, ["a"])
    (child,) = impatient._idle
    child.kill()
    child.wait()
    assert impatient.search("b", 0, ["ab"]) == [(1, 2)]


def test_a_replay_reports_the_runaway_and_does_not_cache_its_silence(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "_credit", {RUNAWAY: 0.2})
    files = {"lessons/a.md": lesson(match={"patterns": [RUNAWAY]}), "lessons/b.md": lesson("aaa")}
    write(tmp_path, files | {"logs/s.jsonl": [prompt(BAIT), reply()]})
    history = history_of(tmp_path)
    for _ in range(2):
        monkeypatch.setattr(guard, "runaways", set())
        tally = tally_of(tmp_path, history)
        assert tally.runaways == {RUNAWAY}
        assert ids(history, tally.matched("lessons/b.md")) == ["s"]
