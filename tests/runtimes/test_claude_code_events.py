"""When Claude Code runs a hook. The rules are those that 2.1.358 was seen to follow."""

import json
import subprocess

import pytest

from lessonlab.errors import FileError
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.workspace.root import Workspace
from tests.builders import (
    bash,
    call,
    history_of,
    injected,
    lesson,
    prompt,
    record,
    reply,
    said,
    stamp,
    tally_of,
    timeline,
    write,
)

HOOKS = ("claude-hook", "gptme-hook")
COMMANDS = {"claude-hook": "python3 match-lessons.py", "gptme-hook": "gptme-util hooks run"}
KILN = "lessons/kiln.md"
GLAZE = "lessons/glaze.md"
# Keywords that end inside a word share no word with the text, which keeps BM25 out.
LESSONS = {KILN: lesson("kil"), GLAZE: lesson("glaz")}


def entry(runtime, matcher=None, condition=None):
    hook = {"type": "command", "command": COMMANDS[runtime]}
    if condition:
        hook["if"] = condition
    return {"hooks": [hook]} | ({"matcher": matcher} if matcher else {})


def settings(root, prompts=(), tools=(), file=".claude/settings.json", **more):
    hooks = {"UserPromptSubmit": list(prompts), "PreToolUse": list(tools)}
    return write(root, LESSONS | {file: json.dumps({"hooks": hooks, **more})})


def fired(root, runtime, *records):
    return [name for _, name in injected(timeline(root, runtime, list(records)))]


def numbered(name, given, call_id, at=0):
    return record(
        "assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": given}], at
    )


def answer(call_id, text, at=0):
    return record("user", [{"type": "tool_result", "tool_use_id": call_id, "content": text}], at)


@pytest.mark.parametrize("runtime", HOOKS)
@pytest.mark.parametrize(
    ("matchers", "runs"),
    [
        ([None], True),
        (["*"], True),
        (["Read|Bash"], False),
        (["Read|Bash", "Write|Edit"], True),
        (["Read, Write"], True),
        (["Wri.*"], True),
        (["Writ"], False),
    ],
)
def test_matchers_select_tools(root, runtime, matchers, runs):
    settings(root, tools=[entry(runtime, matcher) for matcher in matchers])
    assert fired(root, runtime, call("Write", {"file_path": "kiln"})) == [KILN] * runs


@pytest.mark.parametrize("runtime", HOOKS)
def test_only_the_registered_event_runs(root, runtime):
    session = [prompt("kiln"), bash("glaze")]
    assert fired(settings(root, prompts=[entry(runtime)]), runtime, *session) == [KILN]
    assert fired(settings(root, tools=[entry(runtime)]), runtime, *session) == [GLAZE]


@pytest.mark.parametrize(
    ("condition", "command", "runs"),
    [
        ("Bash(git *)", "git log kiln", True),
        ("Bash(git *)", "echo kiln", False),
        ("Bash(git *)", "gitk kiln", False),
        ("Bash(git:*)", "git log kiln", True),
        ("Bash(git *)", "echo kiln && git status", True),
        ("Bash(git *)", "A=kiln git status", True),
        ("Bash(git *)", "echo kiln; git", True),
        ("Bash(git *)", "echo 'kiln; git status'", False),
        ("Bash(echo [k]iln)", "echo kiln", False),
        ("Bash(git *)", "echo kiln $(git status)", True),
        ("Bash(git *)", "if true; then echo kiln; fi", False),
        ("Bash(git *)", "for i in kiln; do echo $i; done", True),
        ("Bash(git *)", "cat <<EOF\nkiln\nEOF", True),
        ("Bash", "echo kiln", True),
        ("Read", "echo kiln", False),
    ],
)
def test_an_if_selects_commands(root, condition, command, runs):
    settings(root, tools=[entry("claude-hook", condition=condition)])
    assert fired(root, "claude-hook", bash(command)) == [KILN] * runs


def test_an_if_selects_files_and_never_holds_on_a_prompt(root):
    hook = entry("claude-hook", condition="Read(*.py)")
    settings(root, prompts=[hook], tools=[hook])
    reads = [call("Read", {"file_path": path}) for path in ("/a/glaze.md", "/a/kiln.py")]
    assert fired(root, "claude-hook", prompt("glaze"), *reads) == [KILN]


@pytest.mark.parametrize("runtime", HOOKS)
def test_the_nearest_settings_decide_whether_hooks_are_disabled(root, runtime):
    settings(root, prompts=[entry(runtime)], disableAllHooks=True)
    assert fired(root, runtime, prompt("kiln")) == []
    codes = [problem.code for problem in RUNTIMES[runtime].problems(Workspace.at(root))]
    assert "hooks-disabled" in codes
    write(root, {".claude/settings.local.json": '{"disableAllHooks": false}'})
    assert fired(root, runtime, prompt("kiln")) == [KILN]


def test_entries_of_all_settings_files_add_up(root, home):
    settings(root, prompts=[entry("claude-hook")])
    settings(home, tools=[entry("claude-hook")])
    assert fired(root, "claude-hook", prompt("kiln"), bash("glaze")) == [KILN, GLAZE]


def test_the_settings_env_reaches_the_hook(root):
    env = {"HOLDOUT_LESSONS": "kiln", "GRADE_CATEGORY": "Pottery"}
    settings(root, prompts=[entry("claude-hook")], env=env)
    write(root, {GLAZE: lesson("glaz", match={"session_categories": ["pottery"]})})
    assert fired(root, "claude-hook", prompt("kiln glaze")) == [GLAZE]


def test_settings_as_windows_saves_them_are_read_and_broken_ones_are_named(root):
    settings(root, tools=[entry("claude-hook", "Write")])
    file = root / ".claude/settings.json"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes() + b"\r\n")
    assert fired(root, "claude-hook", call("Write", {"file_path": "kiln"})) == [KILN]
    file.write_text('{\n"hooks": ,}')
    with pytest.raises(FileError, match=r"settings.json:2: not valid JSON"):
        fired(root, "claude-hook", prompt("kiln"))


@pytest.mark.parametrize("runtime", HOOKS)
@pytest.mark.parametrize("text", ["kiln", [{"type": "text", "text": "kiln"}, {"type": "image"}]])
@pytest.mark.parametrize(("mode", "runs"), [("prompt", True), ("task-notification", False)])
def test_a_prompt_sent_mid_turn_runs_the_hook(root, runtime, text, mode, runs):
    queued = {"type": "queued_command", "commandMode": mode, "prompt": text}
    records = [reply(), {"type": "attachment", "attachment": queued}]
    assert fired(write(root, LESSONS), runtime, *records) == [KILN] * runs


@pytest.mark.parametrize("runtime", HOOKS)
def test_a_refused_call_runs_no_hook_and_a_failed_one_does(root, runtime):
    records = [
        numbered("Bash", {"command": "kiln"}, "a"),
        numbered("Bash", {"command": "glaze"}, "b"),
        answer("a", "<tool_use_error>InputValidationError</tool_use_error>"),
        answer("b", "Exit code 1"),
    ]
    assert fired(write(root, LESSONS), runtime, *records) == [GLAZE]


def test_a_call_that_waits_its_turn_starts_later_and_sees_the_result_before_it(root):
    records = [
        numbered("Bash", {"command": "kiln"}, "a"),
        numbered("Bash", {"command": "true"}, "b"),
        answer("a", "glaze", at=20),
    ]
    started = {"type": "call-started", "toolUseId": "b", "timestamp": stamp(20)}
    write(root, LESSONS)
    assert fired(root, "claude-hook", *records) == [KILN]
    assert injected(timeline(root, "claude-hook", [*records, started])) == [(1, KILN), (2, GLAZE)]


@pytest.mark.parametrize(
    ("folder", "runs"),
    [(".", True), ("src", False), (".claude/worktrees/gone", True), ("../other", True)],
)
def test_the_projects_hook_does_not_run_in_a_subfolder(root, folder, runs):
    settings(root, prompts=[entry("claude-hook")])
    replayed = timeline(root, "claude-hook", [prompt("kiln", cwd=str(root / folder))])
    assert bool(replayed.injections) == runs
    assert ("subfolder" in replayed.why(KILN)) != runs


def test_a_worktree_inside_the_workspace_is_no_subfolder(root):
    settings(root, prompts=[entry("claude-hook")])
    git = ["git", "-C", root, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for command in ("init", "commit --allow-empty -m first", "worktree add side"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    assert fired(root, "claude-hook", prompt("kiln", cwd=str(root / "side"))) == [KILN]
    assert fired(root, "claude-hook", prompt("kiln", cwd=str(root / "side/src"))) == []


def test_the_users_own_hook_runs_in_a_subfolder(root, home):
    settings(home, prompts=[entry("claude-hook")])
    assert fired(write(root, LESSONS), "claude-hook", prompt("kiln", cwd=str(root / "a"))) == [KILN]


@pytest.mark.parametrize(
    ("settings", "runs"),
    [
        ('workspace = "{root}"', True),
        ('workspace = "{root}/src"', False),
        ('tools = ["shell"]', False),
    ],
)
def test_gptme_too_goes_without_in_a_subfolder_or_without_its_tool(root, settings, runs):
    log = [said("user", "kiln"), said("assistant", "Done.")]
    chat = {"logs/a/conversation.jsonl": log, "logs/a/config.toml": settings.format(root=root)}
    write(root, LESSONS | chat)
    assert len(tally_of(root, history_of(root)).injections) == runs
