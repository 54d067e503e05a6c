"""Both gptme runtimes against the real program. gptme is imported late, under a scratch home."""

import json
import logging
import random
import re
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from lessonlab.text import epoch
from tests.builders import injected, lesson, said, timeline, write
from tests.runtimes import random_cases

SETTINGS = [
    {},
    {},
    {"GPTME_LESSONS_MAX_SESSION": "6"},
    {"LESSONS_MAX_PER_TURN": "2"},
    {"GPTME_LESSONS_MAX_PER_TURN": "1", "GPTME_LESSONS_MAX_SESSION": "many"},
    {"GPTME_LESSONS_HOLDOUT": "a, B.md,archive/c.md,one", "GPTME_LESSONS_EXTRA_DIRS": "shared/a"},
]


@pytest.fixture
def root(tmp_path, monkeypatch, caplog):
    """gptme leaves the order of files to the file system, and lessonlab sorts them."""
    unsorted = Path.rglob
    monkeypatch.setattr(Path, "rglob", lambda folder, glob: sorted(unsorted(folder, glob)))
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.ERROR)
    return tmp_path


def gptme_injections(root, log):
    """(line, lesson, number of reasons) from the real STEP_PRE hook."""
    from gptme.config import set_config_from_workspace
    from gptme.message import Message
    from gptme.tools import lessons

    set_config_from_workspace(root)
    lessons._lesson_index_var.set(None)
    lessons._reset_session_stats()
    messages, found = [], []
    manager = SimpleNamespace(log=SimpleNamespace(messages=messages), workspace=root)
    for line, entry in enumerate(log, 1):
        if entry["role"] == "assistant":
            for message in list(lessons._auto_include_lessons(manager)):
                messages.append(message)
                listed = re.findall(r"\*Path: (.+)\*\n\n.*\n\n\*Matched by: (\d+)", message.content)
                found += [(line, str((root / p).relative_to(root)), int(n)) for p, n in listed]
        if not entry["content"].startswith("# Relevant Lessons"):
            messages.append(Message(entry["role"], entry["content"]))
    return found


def our_injections(root, log):
    return [(f.line, f.lesson, len(f.matched_by)) for f in timeline(root, "gptme", log).injections]


@pytest.mark.parametrize("seed", range(36))
def test_gptme_injects_the_same_lessons_for_as_many_reasons(root, monkeypatch, seed):
    rng = random.Random(seed)
    write(root, random_cases.odd_library(rng))
    for name, value in SETTINGS[seed % len(SETTINGS)].items():
        monkeypatch.setenv(name, value)
    logs = [random_cases.gptme_log(rng, length) for length in (4, 20, 50)]
    assert [our_injections(root, log) for log in logs] == [
        gptme_injections(root, log) for log in logs
    ]


def test_a_lesson_message_takes_a_place_in_the_window(root, monkeypatch):
    monkeypatch.setenv("GPTME_LESSONS_MAX_PER_TURN", "1")
    write(root, {"lessons/a.md": lesson("old", "old"), "lessons/b.md": lesson("old", "new")})
    log = [said("user", "hello"), said("user", "old"), said("assistant", "")]
    log += [*[said("system", "output")] * 7, said("user", "new"), said("assistant", "")]
    expected = [(3, "lessons/a.md", 2), (12, "lessons/b.md", 1)]
    assert our_injections(root, log) == gptme_injections(root, log) == expected


def test_a_session_gets_twenty_lessons(root):
    write(root, {f"lessons/{n:02}.md": lesson("git") for n in range(25)})
    log = [said("user", "git"), said("assistant", "git"), said("assistant", "")]
    expected = [(2, f"lessons/{n:02}.md", 1) for n in range(20)]
    assert our_injections(root, log) == gptme_injections(root, log) == expected


def hook_event(record):
    content = record["message"]["content"]
    if isinstance(content, str) and not record.get("isMeta"):
        return {"hook_event_name": "UserPromptSubmit", "prompt": content}
    if isinstance(content, list) and content[0].get("name") in ("Bash", "Read"):
        tool = {"tool_name": content[0]["name"], "tool_input": content[0]["input"]}
        return {"hook_event_name": "PreToolUse", **tool}
    return None


def gptme_hook_injections(root, records, state):
    from click.testing import CliRunner
    from gptme.cli import cmd_hooks

    found = []
    for line, record in enumerate(records, 1):
        if event := hook_event(record):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(cmd_hooks, "_STATE_DIR", state)
                patch.setattr(time, "time", lambda record=record: epoch(record["timestamp"]))
                done = CliRunner().invoke(
                    cmd_hooks.run, [], json.dumps(event | {"session_id": "s"})
                )
            context = json.loads(done.stdout).get("additionalContext", "")
            paths = re.findall(r"\*Source: (.+)\*", context)
            found += [(line, str(Path(path).relative_to(root))) for path in paths]
    return found


@pytest.mark.parametrize("seed", range(14))
def test_gptme_hook_injects_the_same_lessons(root, home, seed):
    rng = random.Random(seed)
    write(root, random_cases.odd_library(rng))
    records = random_cases.claude_transcript(rng, 25)
    expected = gptme_hook_injections(root, records, home / "state")
    assert injected(timeline(root, "gptme-hook", records)) == expected
