"""Replays agree with what the real clients did. README.md says how they were recorded."""

import json
import shutil
from pathlib import Path

import pytest

from lessonlab.transcripts.session import Outcome
from tests.builders import read_transcript
from tests.cli.runner import Lab

HERE = Path(__file__).parent
SESSIONS = [
    pytest.param(runtime, HERE / runtime / name, lessons, id=f"{runtime}/{name}")
    for runtime in ("gptme", "claude-hook")
    for name, lessons in json.loads((HERE / runtime / "expected.json").read_text()).items()
]


def results(name):
    session = read_transcript(HERE / name)
    assert session.damaged == 0
    return [part for message in session.messages for part in message.parts if part.call]


@pytest.mark.parametrize(("runtime", "transcript", "lessons"), SESSIONS)
def test_a_replay_injects_what_the_runtime_did(tmp_path, runtime, transcript, lessons):
    lab = Lab(shutil.copytree(HERE / "workspace", tmp_path / "workspace"))
    injections = lab.json("preview", transcript, "--runtime", runtime)["injections"]
    replayed = [injection["lesson"] for injection in injections]
    if runtime == "gptme":  # It leaves the order of ties to the file system.
        assert sorted(replayed) == sorted(lessons)
    else:
        assert replayed == lessons


@pytest.mark.parametrize(("runtime", "transcript", "lessons"), SESSIONS)
def test_the_transcript_logs_what_the_runtime_did(runtime, transcript, lessons):
    logged = read_transcript(transcript).logged
    assert [injection.path.removeprefix("/tmp/ws/") for injection in logged] == lessons


@pytest.mark.parametrize("name", ["claude-code.jsonl", "codex.jsonl"])
def test_a_replay_of_the_shared_hook_is_what_each_client_got(tmp_path, name):
    lab = Lab(shutil.copytree(HERE / "team", tmp_path / "team"), runtime=None)
    lab.json("hook", "install", "--shared")
    transcript = HERE / "shared-hook" / name
    received = json.loads((HERE / "shared-hook/expected.json").read_text())[name]
    assert [each["lesson"] for each in lab.json("preview", transcript)["injections"]] == received
    assert "approximate" not in lab.run("preview", transcript).stdout
    logged = read_transcript(transcript).logged
    assert [injection.path.removeprefix("/tmp/ws/") for injection in logged] == received
    assert sum(result.is_own_hold for result in results(transcript)) == 1


def test_calls_that_claude_code_turned_down_never_ran():
    found = [(result.outcome, result.ran) for result in results("claude-hook/refusals.jsonl")]
    assert found == [(Outcome.FAILED, False), (Outcome.DENIED, False), (Outcome.HELD, False)]


def test_a_background_tasks_report_is_not_the_users_prompt():
    messages = read_transcript(HERE / "claude-hook/background.jsonl").messages
    assert [message.is_typed for message in messages if message.prompt] == [True, False]


def test_each_command_of_a_codex_script_is_a_call_of_its_own():
    patch = "*** Begin Patch\n*** Update File: {}\n-{}\n+two\n*** End Patch"
    found = results("codex/code-mode.jsonl")
    assert [(result.call.text, result.outcome, result.ran) for result in found] == [
        ("ls nope", Outcome.FAILED, True),
        ("cat notes.txt", Outcome.SUCCEEDED, True),
        ("cat gone.txt", Outcome.FAILED, True),
        (patch.format("/tmp/ws/notes.txt\n@@ -1 +1 @@", "one"), Outcome.SUCCEEDED, True),
        (patch.format("notes.txt\n@@", "zzz"), Outcome.FAILED, True),
        ("echo first", Outcome.SUCCEEDED, True),
        ("rm -rf build", Outcome.DENIED, False),
        ("text(6 * 7);", Outcome.SUCCEEDED, True),
    ]
    assert found[2].complaint == "cat: gone.txt: No such file or directory"
