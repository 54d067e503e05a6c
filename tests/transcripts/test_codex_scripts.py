"""Code mode, in the forms that tests/recorded does not hold."""

import json

import pytest

from lessonlab.replay.calls.recorder import Recorder
from lessonlab.transcripts.session import Outcome
from tests.builders import session_of

OK, FAILED, REJECTED, _, _, _, HELD, UNKNOWN = Outcome
PAGINATED = {"type": "session_meta", "payload": {"id": "a", "history_mode": "paginated"}}


def item(kind, key="c", **fields):
    return {"type": "response_item", "payload": {"type": kind, "call_id": key, **fields}}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def script(*commands, key="c"):
    calls = (f"await tools.exec_command({json.dumps({'cmd': command})});" for command in commands)
    return item("custom_tool_call", key, name="exec", input="\n".join(calls))


def ended(command, code, **fields):
    given = {"id": "exec-1", "command": ["/bin/zsh", "-lc", command], "exit_code": code}
    return event("item_completed", item={"type": "CommandExecution", **given, **fields})


def output(*printed, status="completed", key="c"):
    texts = [f"Script {status}\nWall time 1 seconds\nOutput:\n", *printed]
    return item("custom_tool_call_output", key, output=[{"text": text} for text in texts])


def calls(*records):
    parts = (part for message in session_of(list(records)).messages for part in message.parts)
    return [(part.call.text, part.outcome) for part in parts if part.call]


def test_without_events_the_commands_are_those_that_the_script_spells_out():
    source = r"""// It's {cmd: "not this"}
        await tools.exec_command({workdir: "/w", cmd: 'echo \'a\'\nls'});
        text("cmd: 'nor this'"); await tools.exec_command({"cmd": `echo \ud83d\ude00`});"""
    asked = item("custom_tool_call", name="exec", input=source)
    assert calls(asked, output("a")) == [("echo 'a'\nls", UNKNOWN), ("echo 😀", UNKNOWN)]


def test_a_printed_result_gives_the_exit_code():
    printed = [json.dumps({"exit_code": code, "output": "text"}) for code in (0, 2)]
    assert calls(script("a", "b"), output(*printed)) == [("a", OK), ("b", FAILED)]


def test_with_events_a_command_that_has_none_did_not_run():
    assert calls(PAGINATED, script("a", "b"), ended("b", 1), output()) == [("b", FAILED)]


@pytest.mark.parametrize(
    ("opening", "first"),
    [
        ([PAGINATED, script("a1", "b2", "c3"), ended("a1", 0)], OK),
        ([script("a1", "b2", "c3")], UNKNOWN),
    ],
)
def test_a_hook_holds_one_command_and_the_later_ones_never_start(opening, first):
    error = "Script error:\nCommand blocked by PreToolUse hook: Not so. Command: b2"
    assert calls(*opening, output(error, status="failed")) == [("a1", first), ("b2", HELD)]


def test_a_declined_command_is_rejected():
    declined = ended("a", None, status="declined")
    assert calls(PAGINATED, script("a"), declined, output()) == [("a", REJECTED)]


def test_a_command_that_ends_after_its_script_is_kept():
    assert calls(PAGINATED, script("a"), output(), ended("a", 1))[-1] == ("a", FAILED)


def test_two_scripts_of_one_reply_count_each_command_once():
    asked = [script("a", key="x"), script("b", key="y")]
    answered = [ended("b", 1), ended("a", 0), output(key="x"), output(key="y")]
    assert calls(PAGINATED, *asked, *answered) == [("b", FAILED), ("a", OK)]


def test_a_direct_call_is_not_counted_again_for_its_event():
    asked = item("function_call", name="exec_command", arguments='{"cmd": "a"}')
    answer = item("function_call_output", output="Exit code: 1\nOutput:\nbad")
    assert calls(PAGINATED, asked, ended("a", 1, id="c"), answer) == [("a", FAILED)]


def test_older_events_give_patches_and_mcp_calls():
    changes = {"a.txt": {"type": "add", "content": "new\n"}}
    patched = event("patch_apply_end", call_id="exec-1", success=True, changes=changes)
    invocation = {"server": "s", "tool": "t", "arguments": {"query": "kiln"}}
    asked = event("mcp_tool_call_end", call_id="exec-2", invocation=invocation, result={"Err": "x"})
    assert calls(script(), patched, asked, output()) == [
        ("*** Begin Patch\n*** Add File: a.txt\n+new\n*** End Patch", OK),
        ("kiln", FAILED),
    ]


def test_a_failure_seen_by_polling_belongs_to_the_command():
    recorder = Recorder()
    records = [
        item("function_call", name="exec_command", arguments='{"cmd": "git push"}'),
        item(
            "function_call_output", output="Chunk ID: a\nProcess running with session ID 7\nOutput:"
        ),
        item("function_call", name="write_stdin", arguments='{"session_id": 7}'),
        item("function_call_output", output="Exit code: 1\nOutput:\nTo origin\nerror: behind"),
    ]
    for message in session_of(records).messages:
        recorder.note(message)
    (found,) = recorder.finish().occurrences
    assert (found.action, found.cause.form) == ("git push", "error: behind")
