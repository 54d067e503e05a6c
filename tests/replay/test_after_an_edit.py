"""A replay that reuses the one before it equals a replay from nothing."""

import random

import pytest

from lessonlab.replay.cache import clear_cache
from tests.builders import history_of, lesson, tally_of, write
from tests.runtimes import random_cases


def figures(root, runtime):
    history = history_of(root, runtime=runtime)
    tally = tally_of(root, history)
    return tally.firings.tobytes(), {name: tally.matched(name).tolist() for name in tally.names}


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook", "gptme-hook"])
@pytest.mark.parametrize("seed", range(4))
def test_edits_one_after_another(tmp_path, runtime, seed):
    rng = random.Random(seed)

    def edit(number):
        keywords = [random_cases.keyword(rng) for _ in range(rng.randint(0, 3))]
        status = rng.choice(["active"] * 5 + ["archived"])
        named = {"name": random_cases.text(rng, 2)} if rng.random() < 0.2 else {}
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
