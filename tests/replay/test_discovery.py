"""Sessions are found with no configuration."""

import json
import os
from pathlib import Path

import pytest

from lessonlab.errors import LabError
from lessonlab.replay.discovery import gptme_ran_here
from lessonlab.workspace.root import Workspace
from tests.builders import EPOCH, history_of, prompt, reply, said, write

CHAT = [said("user", "hi"), said("assistant", "hello")]
LOGS = ".local/share/gptme/logs"


def claude(folder, **extra):
    return [{"type": "summary"}, prompt("hi", cwd=str(folder), **extra), reply(**extra)]


def codex(folder):
    message = {"type": "message", "role": "assistant", "content": []}
    meta = {"type": "session_meta", "payload": {"cwd": str(folder)}}
    return [meta, {"type": "response_item", "payload": message}]


def chat(name, folder):
    config = f"[chat]\nworkspace = {json.dumps(str(folder))}\n"
    return {f"{name}/conversation.jsonl": CHAT, f"{name}/config.toml": config}


def found(root, **settings):
    history = history_of(root, **{"sessions": (), **settings})
    return {session.id: session.runtime for session in history.sessions}


@pytest.fixture
def root(home):
    return write(home / "agent", {"gptme.toml": ""})


def test_each_harness_is_found_and_limited_to_the_workspace(home, root):
    files = {
        **chat(f"{LOGS}/named", "~/agent"),
        f"{LOGS}/linked/conversation.jsonl": CHAT,
        f"{LOGS}/linked/workspace": root,
        ".claude/projects/-agent/below.jsonl": claude(root / "src"),
        ".claude/projects/-agent-2/beside.jsonl": claude(f"{root}-2"),
        ".codex/sessions/2026/01/01/rollout.jsonl": codex(root),
        ".codex/archived_sessions/above.jsonl": codex(home),
    }
    write(home, files)
    own = {"named": "gptme", "linked": "gptme", "below": "claude-hook", "rollout": "claude-hook"}
    assert found(root) == own
    assert history_of(root, sessions=()).left_out == {"ran elsewhere": 2}
    assert found(root, all_sessions=True).keys() == {*own, "beside", "above"}
    assert set(found(root, runtime="gptme-hook").values()) == {"gptme-hook"}
    assert gptme_ran_here(Workspace.at(root))
    assert not gptme_ran_here(Workspace.at(write(home / "other", {})))


@pytest.mark.parametrize("folder", [".", "", "\0", "~\0", "~no-such-user/agent"])
def test_a_working_folder_that_names_no_place_is_elsewhere(home, root, monkeypatch, folder):
    monkeypatch.chdir(root)
    write(home, {**chat(f"{LOGS}/a", folder), ".claude/projects/p/b.jsonl": claude(folder)})
    assert found(root) == {}


@pytest.mark.parametrize(
    ("variable", "below"),
    [
        ("GPTME_LOGS_HOME", ""),
        ("GPTME_LOGS_DIR", ""),
        ("XDG_DATA_HOME", "gptme/logs"),
        ("CLAUDE_CONFIG_DIR", "projects"),
        ("CODEX_HOME", "sessions"),
        ("CODEX_SESSIONS_DIR", ""),
    ],
)
def test_variables_move_the_folders(home, root, monkeypatch, variable, below):
    write(home / "moved" / below, {"p/a.jsonl": claude(root)})
    monkeypatch.setenv(variable, str(home / "moved"))
    assert list(found(root)) == ["a"]


@pytest.mark.parametrize("value", [" ", "~no-such-user/logs"])
def test_a_variable_that_names_no_folder_finds_nothing(root, monkeypatch, value):
    monkeypatch.setenv("GPTME_LOGS_HOME", value)
    assert found(root) == {}


def test_the_registered_hook_replays_claude_code(home, root):
    hooks = {
        "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "gptme-util hooks run"}]}]
    }
    write(root, {".claude/settings.json": json.dumps({"hooks": hooks})})
    write(home, {".claude/projects/p/a.jsonl": claude(root)})
    assert found(root) == {"a": "gptme-hook"}


def test_side_files_tests_and_subagents_are_no_sessions(root):
    others = ["chat/branches/main-edit-1", "chat/events", "chat/workspace/data"]
    others += [f"{name}/conversation" for name in ("chat", "tmp1", "a-gptme-evals-b", "subagent-1")]
    files = {f"{name}.jsonl": CHAT for name in others} | {
        "p/a.jsonl": claude(root),
        "p/agent-1.jsonl": claude(root, isSidechain=True),
        "p/a/subagents/agent-2.jsonl": claude(root),
        "p/empty.jsonl": "",
        "p/unanswered.jsonl": [prompt("hi")],
        "p/loop": Path(".."),
        "p/loop.jsonl": Path("loop.jsonl"),
    }
    write(root / "logs", files)
    assert found(root, sessions=("logs", "logs/p/a.jsonl")).keys() == {"chat", "a"}


def test_the_lossless_log_is_preferred(root):
    write(root, {"logs/chat/conversation.jsonl": CHAT, "logs/chat/lossless.jsonl": CHAT})
    (session,) = history_of(root).sessions
    assert (Path(session.path).name, session.compacted) == ("lossless.jsonl", True)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_opened(root):
    pipe = write(root / "logs/chat", {}) / "conversation.jsonl"
    os.mkfifo(pipe)
    assert history_of(root).files == {}
    with pytest.raises(LabError, match="neither a file nor a folder"):
        history_of(root, sessions=(str(pipe),))


def test_a_missing_folder_is_named(root):
    with pytest.raises(LabError, match="nowhere: it does not exist"):
        history_of(root, sessions=("nowhere",))


def test_a_time_window_goes_by_a_sessions_end(root):
    write(root, {f"logs/{end}.jsonl": [prompt("hi"), reply(at=end)] for end in (10, 20, 30)})
    recent = history_of(root).since(EPOCH + 20)
    assert [recent.sessions[n].id for n in recent.newest_first()] == ["30", "20"]
