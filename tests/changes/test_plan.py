"""What a plan refuses, and what it warns of."""

import pytest

from lessonlab.errors import LabError
from tests.builders import write
from tests.changes.workbenches import GPTME, HOOK, lesson_text, workbench_at

PULL = "lessons/pull.md"


def rewriting(root, name, text, files=None):
    plan = workbench_at(root, {PULL: lesson_text("a")} | (files or {})).plan()
    plan.rewrite(root / name, lambda _: text)
    return plan.change("Edit")


def test_a_change_that_would_crash_a_runtime_is_refused(root):
    with pytest.raises(LabError, match=f"Refused: {PULL} would crash claude-hook"):
        rewriting(root, PULL, "---\nmatch:\n  keywords:\n---\n# Pull\n", HOOK)


def test_a_change_that_would_break_a_lesson_is_refused(root):
    write(root, GPTME)
    with pytest.raises(LabError, match=f"Refused: gptme would drop {PULL}"):
        rewriting(root, PULL, "---\nmatch:\n  keywords: [a\n---\n# Pull\n")


@pytest.mark.parametrize("name", ["gptme.toml", "lessons/index.json"])
def test_a_change_that_would_not_parse_is_refused(root, name):
    with pytest.raises(LabError, match=f"Refused: {name} could not be parsed"):
        rewriting(root, name, '["a" "b"]')


def test_a_lesson_that_stops_or_starts_loading_is_named(root):
    write(root, GPTME)
    stopping = rewriting(root, PULL, lesson_text("a").replace("active", "archived"))
    assert stopping.notes[0].startswith(f"gptme stops loading {PULL}")
    starting = rewriting(root, "lessons/push.md", lesson_text("b", title="Push"))
    assert starting.notes == ["gptme starts loading lessons/push.md."]
