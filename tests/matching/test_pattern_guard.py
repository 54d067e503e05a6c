"""A text that is too slow costs a pattern that text alone, and is waited for once."""

import pytest

from lessonlab.errors import LabError
from lessonlab.matching import pattern_guard
from lessonlab.matching.pattern_guard import PatternGuard, guard
from lessonlab.matching.slow_texts import Slowness
from lessonlab.replay import cache, engine
from lessonlab.replay.engine import replay_history
from lessonlab.replay.history import slow_patterns
from lessonlab.replay.searcher import Searcher, queries_for
from lessonlab.replay.transcript_scan import BEHAVIOUR, scan_transcripts
from lessonlab.runtimes.model import Channel
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import Settings
from tests.builders import (
    history_of,
    ids,
    injected,
    lesson,
    prompt,
    reply,
    result,
    said,
    snapshot,
    tally_of,
    timeline,
    write,
)

RUNAWAY = r"(a+)+b"
BAIT = "b " + "a" * 60 + "!"
QUERIES = queries_for(Channel.PATTERN, [RUNAWAY])


@pytest.fixture
def impatient():
    own = PatternGuard(grace=0.05, budget=0.19)
    yield own
    own.close()


@pytest.fixture
def restart(monkeypatch):
    """Makes the shared guard impatient, and gives a function that makes it a new process's."""

    def forget():
        monkeypatch.setattr(guard, "runaways", set())
        monkeypatch.setattr(guard, "_outside_history", pattern_guard._Scope())

    monkeypatch.setattr(guard, "_grace", 0.05)
    monkeypatch.setattr(guard, "_budget", 0.19)
    monkeypatch.setattr(cache, "SHARD_BYTES", 1)
    forget()
    return forget


@pytest.fixture
def stops(monkeypatch):
    """Grows by one for each child that has to be ended."""
    ended = []
    stop = pattern_guard._stop
    monkeypatch.setattr(pattern_guard, "_stop", lambda child: ended.append(stop(child)))
    return ended


def history_with(root, texts):
    files = {f"logs/s{n}.jsonl": [prompt(text), reply()] for n, text in enumerate(texts)}
    write(root, files | {"lessons/a.md": lesson(match={"patterns": [RUNAWAY]})})
    return history_of(root, runtime="claude-hook")


def found_by_typing(history):
    return ids(history, (Searcher(history).pieces(QUERIES) >= 0).nonzero()[0])


def told_to_check(root):
    settings = Settings(sessions=("logs",), runtime="claude-hook")
    return slow_patterns(Workspace(root, settings), [RUNAWAY, "other"])


def test_only_the_slow_text_is_left_out(impatient):
    assert impatient.search(RUNAWAY, 0, ["ab", BAIT, "aab"]) == [(0, 2), None, (0, 3)]
    assert impatient.search("b+", 0, ["abb", "\ud800"]) == [(1, 3), None]
    assert impatient.slowness(RUNAWAY) == Slowness(texts=1, given_up=False)
    assert impatient.runaways == {RUNAWAY}


def test_a_text_that_recurs_is_waited_for_once(impatient, stops):
    assert impatient.search(RUNAWAY, 0, [BAIT] * 10 + ["ab"])[-1] == (0, 2)
    assert len(stops) == 1


def test_a_pattern_that_is_slow_on_everything_is_given_up(impatient, stops):
    texts = ["ab", *(f"{BAIT}{n}" for n in range(100))]
    assert set(impatient.search(RUNAWAY, 0, texts)) == {None}
    assert impatient.slowness(RUNAWAY) == Slowness(texts=4, given_up=True)
    assert len(stops) == 4


def test_a_child_that_ended_while_idle_blames_no_pattern(impatient):
    impatient.search("a", 0, ["a"])
    (child,) = impatient._idle
    child.kill()
    child.wait()
    assert impatient.search("b", 0, ["ab"]) == [(1, 2)]


def test_a_child_that_is_killed_at_work_blames_no_text(impatient, monkeypatch):
    monkeypatch.setattr(pattern_guard, "_send", lambda child, request: child.kill())
    with pytest.raises(LabError, match="was killed"):
        impatient.search("a", 0, ["a"])
    assert not impatient.has_stopped("a")


def test_every_search_leaves_out_the_same_text_and_waits_once(tmp_path, restart, stops):
    history = history_with(tmp_path, ["ab", BAIT, "aab"])
    assert told_to_check(tmp_path) == {}
    for _ in range(2):
        tally = tally_of(tmp_path, history)
        assert tally.runaways == guard.runaways == {RUNAWAY}
        assert ids(history, tally.matched("lessons/a.md")) == ["s0", "s2"]
        assert found_by_typing(history) == ["s0", "s2"]
        sightings = scan_transcripts(history, QUERIES["claude-hook"], BEHAVIOUR)
        assert ids(history, sightings["session"]) == ["s0", "s2"]
        previewed = timeline(tmp_path, "claude-hook", [prompt(BAIT), prompt("ab"), reply()])
        assert injected(previewed) == [(2, "lessons/a.md")]
        assert told_to_check(tmp_path) == {RUNAWAY: Slowness(texts=1, given_up=False)}
        restart()
    assert len(stops) == 1


def test_workers_leave_out_the_same_text(tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "runaways", set())
    monkeypatch.setattr(cache, "SHARD_BYTES", 1)
    monkeypatch.setattr(engine, "_PARALLEL_BYTES", 0)
    history = history_with(tmp_path, ["ab", BAIT, "aab"])
    tally = tally_of(tmp_path, history)
    history.workers.close()
    assert ids(history, tally.matched("lessons/a.md")) == ["s0", "s2"]
    assert history.slow([RUNAWAY]) == {RUNAWAY: Slowness(texts=1, given_up=False)}


def test_a_pattern_that_is_given_up_counts_nowhere_until_the_texts_go(tmp_path, restart):
    history = history_with(tmp_path, ["ab", *(f"{BAIT}{n}" for n in range(8)), "aab"])
    libraries = {"claude-hook": snapshot(tmp_path).loaded("claude-hook")}
    for _ in range(2):
        for outcome in replay_history(history, libraries, [None] * 10):
            assert outcome.given_up == {RUNAWAY}
            assert len(outcome.matches) == len(outcome.firings) == 0
        assert found_by_typing(history) == []
        assert told_to_check(tmp_path)[RUNAWAY].given_up
        assert injected(timeline(tmp_path, "claude-hook", "ab")) == [(1, "lessons/a.md")]
        restart()
    for number in range(1, 9):
        (tmp_path / f"logs/s{number}.jsonl").unlink()
    history = history_of(tmp_path, runtime="claude-hook")
    assert ids(history, tally_of(tmp_path, history).matched("lessons/a.md")) == ["s0", "s9"]
    assert told_to_check(tmp_path) == {}


def test_a_pattern_that_is_given_up_in_one_history_counts_in_another(tmp_path, restart):
    slow = history_with(tmp_path / "slow", ["ab", *(f"{BAIT}{n}" for n in range(8))])
    assert tally_of(tmp_path / "slow", slow).is_unknown("lessons/a.md")
    quick = history_with(tmp_path / "quick", ["ab"])
    assert ids(quick, tally_of(tmp_path / "quick", quick).matched("lessons/a.md")) == ["s0"]
    assert told_to_check(tmp_path / "quick") == {}


def test_slow_text_that_only_a_scan_reads_costs_the_replay_nothing(tmp_path, restart):
    outputs = [result(f"{BAIT}{n}") for n in range(8)]
    write(tmp_path, {"logs/long.jsonl": [prompt("hello"), *outputs, reply()]})
    history = history_with(tmp_path, ["ab"])
    assert len(scan_transcripts(history, QUERIES["claude-hook"], BEHAVIOUR)) == 0
    assert history.given_up([RUNAWAY], "scan") == {RUNAWAY}
    assert ids(history, tally_of(tmp_path, history).matched("lessons/a.md")) == ["s0"]


@pytest.mark.parametrize("pattern", [r"(a+)+ b", r"(a+)+ b(?!x)"])
def test_a_slow_first_prompt_is_one_text_in_all_its_windows(tmp_path, restart, pattern):
    turns = [said("assistant", f"step {n}") for n in range(12)]
    ending = [said("assistant", "a"), said("user", "b"), said("assistant", "")]
    write(tmp_path, {"logs/s.jsonl": [said("user", f"x {BAIT}"), *turns, *ending]})
    history = history_of(tmp_path)
    assert Searcher(history).pieces(queries_for(Channel.PATTERN, [pattern]))[0] >= 0
    assert history.slow([pattern]) == {pattern: Slowness(texts=1, given_up=False)}
