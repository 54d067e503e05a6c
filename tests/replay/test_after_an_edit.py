"""A replay that reuses the one before it equals a replay from nothing."""

import random

import pytest

from lessonlab.replay.cache import clear_cache
from lessonlab.runtimes.claude_hook import incremental
from tests.builders import history_of, lesson, tally_of, write
from tests.runtimes import random_cases


def figures(root, runtime):
    history = history_of(root, runtime=runtime)
    tally = tally_of(root, history)
    return tally.firings.tobytes(), {name: tally.matched(name).tolist() for name in tally.names}


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook", "gptme-hook", "lessonlab"])
@pytest.mark.parametrize("seed", range(8))
def test_edits_one_after_another(tmp_path, monkeypatch, runtime, seed):
    rng = random.Random(seed)
    monkeypatch.setenv("GPTME_LESSONS_MAX_SESSION", str(seed % 4 + 1))

    def edit(number):
        keywords = [random_cases.keyword(rng) for _ in range(rng.randint(0, 3))]
        status = rng.choice(["active"] * 9 + ["archived"])
        named = {"name": random_cases.text(rng, 2)} if rng.random() < 0.1 else {}
        write(tmp_path, {f"lessons/{number}.md": lesson(*keywords, status=status, **named)})

    for number in range(8):
        edit(number)
        logs = {
            f"logs/{number}/conversation.jsonl": random_cases.gptme_log(rng, 2 * number),
            f"logs/{number}.jsonl": random_cases.claude_transcript(rng, 2 * number),
        }
        write(tmp_path, logs)
    figures(tmp_path, runtime)
    for _ in range(3):
        for _ in range(2):
            edit(rng.randrange(8))
            reused = figures(tmp_path, runtime)
        clear_cache()
        assert reused == figures(tmp_path, runtime)


def prose(rng, size):
    """Words as unevenly common as a language's, so that BM25 has a curve to stand out from."""
    return " ".join(f"w{int(300 ** rng.random())}x" for _ in range(size))


@pytest.mark.parametrize("lessons", [5, 25, 80])
@pytest.mark.parametrize("seed", range(3))
def test_bm25_after_edits_decides_as_a_fresh_replay(tmp_path, monkeypatch, lessons, seed):
    rng = random.Random(seed)
    descriptions = [prose(rng, rng.randint(2, 25)) for _ in range(lessons)]
    spared = []

    bound = incremental.doubtful_steps

    def doubtful_steps(*arguments):
        doubtful = bound(*arguments)
        spared.append(int((~doubtful).sum()))
        return doubtful

    def edit(number):
        keywords = [prose(rng, rng.randint(1, 2)) for _ in range(rng.randint(1, 2))]
        text = lesson(*keywords, description=descriptions[number])
        write(tmp_path, {f"lessons/{number}.md": text})

    monkeypatch.setattr(incremental, "doubtful_steps", doubtful_steps)
    for number in range(lessons):
        edit(number)
    for number in range(40):
        records = random_cases.claude_transcript(rng, 30, lambda r: prose(r, r.randint(1, 50)))
        write(tmp_path, {f"logs/{number}.jsonl": records})
    figures(tmp_path, "claude-hook")
    for edits in (1, 1, 2):
        for _ in range(edits):
            edit(rng.randrange(lessons))
            reused = figures(tmp_path, "claude-hook")
        clear_cache()
        assert reused == figures(tmp_path, "claude-hook")
    assert sum(spared) or lessons < 80
