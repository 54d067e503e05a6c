"""What Claude Code shows the model of a hook's output."""

import json
import random

import numpy as np
import pytest

from lessonlab.runtimes.registry import RUNTIMES
from tests.builders import markdown, snapshot, timeline, write


def sized(root, *lengths, letter="x"):
    """Lessons that all fire on “kiln”, in this order."""
    bodies = [letter * length for length in lengths]
    files = {
        f"lessons/{n}.md": markdown({"match": {"keywords": ["kil"]}}, b)
        for n, b in enumerate(bodies)
    }
    write(root, files)
    return bodies


def printed(root, bodies):
    """The output as match-lessons.py builds it."""
    parts = []
    for n, body in enumerate(bodies):
        parts += [f"### {n}", f"*Source: {root}/lessons/{n}.md*\n", body, ""]
    return "## Matched Lessons (auto-injected)\n\n" + "\n".join(parts)


def deliveries(root, runtime="claude-hook"):
    return [firing.delivery for firing in timeline(root, runtime, "kiln").injections]


@pytest.mark.parametrize(("extra", "expected"), [(0, ["whole", "whole"]), (1, ["cut", "lost"])])
def test_the_limit_is_10000_characters_of_the_whole_output(root, extra, expected):
    room = 10_000 - len(printed(root, ["x" * 5000, ""]))
    sized(root, 5000, room + extra)
    assert deliveries(root) == expected


def test_characters_are_counted_as_javascript_counts_them(root):
    sized(root, 6000, letter="é")
    assert deliveries(root) == ["whole"]
    sized(root, 6000, letter="🔥")
    assert deliveries(root) == ["cut"]


def test_a_short_lesson_survives_in_the_preview_and_tokens_count_what_arrives(root):
    bodies = sized(root, 300, 9000, 900)
    injections = timeline(root, "claude-hook", "kiln").injections
    assert [firing.delivery for firing in injections] == ["whole", "cut", "lost"]
    shown = printed(root, bodies)[:2000].rpartition("\n")[2]
    assert [firing.tokens for firing in injections] == [100, len(shown) // 3, 0]


@pytest.mark.parametrize("seed", range(20))
def test_each_output_is_cut_by_itself(root, seed):
    chance = random.Random(seed)
    bodies = sized(root, *(chance.choice([200, 1500, 4000, 9000]) for _ in range(5)))
    counts = [chance.randint(1, 5) for _ in range(4)]
    expected = []
    for count in counts:
        is_cut = len(printed(root, bodies[:count])) > 10_000
        for n in range(count):
            end = len(printed(root, bodies[: n + 1])) - 1
            start = end - len(bodies[n])
            expected.append(is_cut * ((end > 2000) + (start >= 2000)))
    steps = np.repeat(np.arange(len(counts)), counts)
    rules = np.concatenate([np.arange(count) for count in counts])
    loaded = snapshot(root).loaded("claude-hook")
    assert RUNTIMES["claude-hook"].arrivals(loaded, steps, rules).delivery.tolist() == expected


def test_nothing_of_gptme_hook_arrives_unless_its_output_is_wrapped(root):
    sized(root, 300)
    assert deliveries(root, "gptme-hook") == ["lost"]
    assert "ignores all" in timeline(root, "gptme-hook", "kiln").why("lessons/0.md")
    command = "gptme-util hooks run | jq '{hookSpecificOutput: .}'"
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
    write(root, {".claude/settings.json": json.dumps({"hooks": hooks})})
    assert deliveries(root, "gptme-hook") == ["whole"]


def test_gptme_cuts_nothing(root):
    sized(root, 20_000, 20_000)
    assert deliveries(root, "gptme") == ["whole", "whole"]
