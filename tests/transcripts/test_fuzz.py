"""No transcript, however mangled, stops a replay."""

import copy
import json
import random
from pathlib import Path

import pytest

from lessonlab.errors import LabError
from lessonlab.replay.timeline import Timeline
from lessonlab.replay.transcript_scan import scan_transcripts
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.reader import working_folder
from lessonlab.transcripts.session import Source
from tests.builders import (
    as_bytes,
    bash,
    history_of,
    lesson,
    prompt,
    reply,
    result,
    said,
    session_of,
    snapshot,
    tally_of,
    write,
)

HOOK_CONTEXT = {"type": "hook_additional_context", "content": ["## A\n*Source: a.md*"]}
CODEX_ITEMS = [
    {"type": "message", "role": "user", "content": [{"text": "kiln"}]},
    {"type": "function_call", "name": "shell", "arguments": '{"cmd": ["kiln"]}'},
    {"type": "custom_tool_call", "name": "apply_patch", "input": "kiln"},
    {"type": "function_call_output", "output": {"output": "kiln"}},
]
CODE_MODE = Path(__file__).parents[1] / "recorded/codex/code-mode.jsonl"
SOUND = [
    [
        prompt("kiln", uuid="a", cwd="/w"),
        bash("kiln", uuid="b"),
        {"type": "attachment", "attachment": HOOK_CONTEXT},
        result([{"type": "text", "text": "kiln"}]),
        reply(),
    ],
    [
        said("user", "kiln", timestamp="2026-01-01T10:00:00", metadata={"model": "m"}),
        said("system", "# Relevant Lessons\n*Path: a.md*", hide=True),
        said("assistant", '@shell(c): {"command": "kiln \\ud800"}'),
        said("assistant", "```shell\nkiln\n```", call_id="c"),
    ],
    [{"type": "response_item", "timestamp": "2026-01-01", "payload": p} for p in CODEX_ITEMS],
]
ODD_VALUES = [None, True, 0, -1.5, 10**30, float("inf"), [], {}, [None], [[1, "a"]], {"type": []}]
ODD_VALUES += [
    "",
    " ",
    "\0",
    "~\0",
    "\ud800",
    "İ kiln",
    "user",
    "assistant",
    "tool_use",
    "[[1, 2]]",
]
ODD_VALUES += ["0001-01-01T00:00:00", "9999-12-31T24:00:00", '{"\\ud800": "\\ud800"}', "```\n```"]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mangled(rng):
    records = copy.deepcopy(rng.choice(SOUND))
    for holder, key in rng.sample(list(places(records)), rng.randint(1, 5)):
        holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    content = bytearray(as_bytes(records))
    for _ in range(rng.choice([0, 0, 2])):
        content[rng.randrange(len(content))] = rng.randrange(256)
    return bytes(content)


def previewed(path):
    try:
        return session_of(path.read_bytes())
    except LabError:
        return None


def test_a_mangled_script_or_event_is_still_read_in_order():
    rng = random.Random(0)
    sound = CODE_MODE.read_text().splitlines()
    for _ in range(300):
        records = [json.loads(line) for line in sound if rng.random() < 0.9]
        for holder, key in rng.sample(list(places(records)), 30):
            holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
        lines = [message.line for message in session_of(records).messages]
        assert lines
        assert lines == sorted(lines)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_file_is_replayed_or_accounted_for(tmp_path, runtime):
    rng = random.Random(runtime)
    files = {f"logs/{n}.jsonl": mangled(rng) for n in range(400)}
    write(tmp_path, files | {"lessons/a.md": lesson("kiln")})
    history, lessons = history_of(tmp_path, runtime=runtime), snapshot(tmp_path)
    assert len(history) + history.left_out.total() == len(files)
    assert len(tally_of(tmp_path, history).matched("lessons/a.md")) > 100
    query = RUNTIMES[runtime].trigger(Channel.KEYWORD, "kiln").query
    assert len(scan_transcripts(history, [query], list(Source))) > 100
    for path in (tmp_path / name for name in files):
        assert isinstance(working_folder(path), str | None)
        if session := previewed(path):
            replayed = Timeline(lessons, runtime, session, None)
            assert replayed.why("lessons/a.md").endswith(".")
            assert all(passage.read <= len(passage.text) for passage in replayed.passages)
