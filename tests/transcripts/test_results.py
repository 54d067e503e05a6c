import json

import pytest

from lessonlab.transcripts.session import Outcome, Source
from tests.builders import prompt, record, said, session_of

OK, FAILED, REJECTED, INTERRUPTED, SKIPPED, DENIED, HELD, UNKNOWN = Outcome


def results(records):
    parts = (part for message in session_of(records).messages for part in message.parts)
    return [part for part in parts if part.source is Source.TOOL_OUTPUT]


@pytest.mark.parametrize(
    ("output", "outcome", "complaint"),
    [
        ("Exit code 2\nno kiln", FAILED, "no kiln"),
        ("<tool_use_error>File does not exist.</tool_use_error>", FAILED, "File does not exist."),
        ("The user doesn't want to proceed. the user said:\nWait.", REJECTED, "Wait."),
        (
            "The user doesn't want to. the user said:\nThe user wants to clarify these questions.",
            REJECTED,
            "",
        ),
        (
            "Permission to use Bash has been denied.",
            DENIED,
            "Permission to use Bash has been denied.",
        ),
        ("Exit code 1\nUser rejected the terms", FAILED, "User rejected the terms"),
        ("PreToolUse:Bash hook error: [a.sh]: Use uv.", HELD, "[a.sh]: Use uv."),
        ("Exit code 137\n[Request interrupted by user for tool use]\nok", INTERRUPTED, ""),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", SKIPPED, ""),
    ],
)
def test_claude_code_flags_all_of_these_and_its_words_tell_them_apart(output, outcome, complaint):
    block = {"type": "tool_result", "content": output, "is_error": True}
    (result,) = results([prompt("Go."), record("user", [block])])
    assert (result.failed, result.outcome, result.complaint) == (True, outcome, complaint)


def decided(decision, source):
    return {"permissionDecision": {"decision": decision, "source": source}}


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"toolDenialKind": "user-rejected"}, REJECTED),
        ({"toolDenialKind": "user-rejected"} | decided("reject", "user_reject"), REJECTED),
        ({"toolDenialKind": "user-rejected"} | decided("reject", "config"), DENIED),
        ({"toolDenialKind": "permission-rule"}, DENIED),
        ({"toolDenialKind": "permission-rule"} | decided("reject", "hook"), HELD),
        ({"toolDenialKind": "automode-unavailable"}, DENIED),
        ({"toolDenialKind": "a-new-kind"}, DENIED),
        ({"toolDenialKind": "interrupted"}, INTERRUPTED),
        ({"toolDenialKind": "cancelled"}, SKIPPED),
        (decided("accept", "hook"), FAILED),
    ],
)
def test_claude_codes_fields_tell_a_stop_whatever_its_words(fields, outcome):
    use = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "ls"}}
    block = {"type": "tool_result", "tool_use_id": "a", "content": "New words.", "is_error": True}
    (result,) = results([record("assistant", [use]), record("user", [block], **fields)])
    assert (result.outcome, result.ran) == (outcome, outcome in (FAILED, INTERRUPTED))


@pytest.mark.parametrize(
    ("output", "outcome", "complaint"),
    [
        ("Ran command: `ls`\n\n```stdout\nReturn code: 1\nx\n```\n\n", OK, ""),
        ("Ran allowlisted command: `ls x`\n\n`no x`\n\nReturn code: 2\n", FAILED, "no x"),
        (
            "Ran command:\n```bash\n`a`\n\nb\n```\n\n```stderr\nc\nd\n```\n\nReturn code: 1\n",
            FAILED,
            "c\nd",
        ),
        ("Ran command: `false`\n\nNo output\nReturn code: 1\n", FAILED, ""),
        ("Command timed out (after 5s): `a`\n\nx", FAILED, "Command timed out (after 5s): `a`"),
        ("Error during execution: Patch failed: no chunk", FAILED, "Patch failed: no chunk"),
        ("Error executing tool 'shell': boom", FAILED, "boom"),
        ("File not found: a.txt", FAILED, "File not found: a.txt"),
        (
            "Executed code block.\n\nException during execution on line 1:\n  KeyError: 1",
            FAILED,
            "KeyError: 1",
        ),
        ("Executed code block.\n\nResult:\n```\nError: 3\n```", OK, ""),
        ("Command denied: `rm`\n\nNo.", DENIED, "Command denied: `rm`\n\nNo."),
        ("Declined by user", REJECTED, ""),
        ("Execution declined by user", REJECTED, ""),
        ("Operation aborted: user chose not to run.", REJECTED, ""),
        ("Save aborted: user refused to create a missing folder.", REJECTED, ""),
        ("Command interrupted: `sleep 9`\n\nProcess interrupted\n", INTERRUPTED, ""),
        ("Interrupted by user", INTERRUPTED, ""),
        ("Tool 'shell' was not executed (interrupted).", SKIPPED, ""),
    ],
)
def test_gptme_says_how_a_call_went_in_words(output, outcome, complaint):
    (result,) = results([said("assistant", "```shell\nls\n```"), said("system", output)])
    assert (result.outcome, result.complaint) == (outcome, complaint)
    assert result.failed == (outcome is not OK)


@pytest.mark.parametrize(
    "reply",
    [
        "```save a.txt\nhello\n```\n\n```shell\nmake\n```",
        '<tool-use><save args="a.txt">hello</save></tool-use>\n'
        "<tool-use><shell>make</shell></tool-use>",
    ],
)
def test_gptme_results_come_in_order_among_notices(reply):
    outputs = ["Saved to a.txt", "Shellcheck found issues", "Ran command: `make`\n\nNo output\n"]
    found = results([said("assistant", reply), *(said("system", text) for text in outputs)])
    assert [result.call and result.call.tool for result in found] == ["save", None, "shell"]


def test_gptme_results_of_the_tool_format_go_by_id():
    reply = '@shell(a): {"command": "one"}\n@shell(b): {"command": "two"}'
    answers = [said("system", "Note"), *(said("system", "Ran command", call_id=i) for i in "ba")]
    found = results([said("assistant", reply), *answers])
    assert [r.call and r.call.arguments["command"] for r in found] == [None, "two", "one"]


@pytest.mark.parametrize(
    ("output", "outcome", "complaint"),
    [
        ("Exit code: 0\nWall time: 0.1 seconds\nOutput:\nExit code: 1\n", OK, ""),
        ("Exit code: 2\nWall time: 0.1 seconds\nOutput:\nno kiln\n", FAILED, "no kiln"),
        ("Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 1\nOutput:\nx", FAILED, "x"),
        (
            "Chunk ID: a\nWall time: 1 seconds\nProcess running with session ID 3\nOutput:\n",
            UNKNOWN,
            "",
        ),
        (json.dumps({"output": "no kiln", "metadata": {"exit_code": 1}}), FAILED, "no kiln"),
        (json.dumps({"output": "fine", "metadata": {"exit_code": 0}}), OK, ""),
        ({"content": "no kiln", "success": False}, FAILED, "no kiln"),
        ("apply_patch verification failed: x", FAILED, "apply_patch verification failed: x"),
        ("exec command rejected by user", REJECTED, ""),
        ('exec_command failed: CreateProcess { Rejected("rejected by user") }', REJECTED, ""),
        ("user cancelled MCP tool call", REJECTED, ""),
        (
            "approval policy is Never; reject command",
            DENIED,
            "approval policy is Never; reject command",
        ),
        ("Command blocked by PreToolUse hook: Use uv.. Command: one", HELD, "Use uv."),
        ("Tool call blocked by PreToolUse hook: No. Tool: shell", HELD, "No"),
        ("unsupported custom tool call: a", FAILED, "unsupported custom tool call: a"),
        ("Script terminated\nWall time 1 seconds\nOutput:\n", INTERRUPTED, ""),
        ("Wall time: 3.0 seconds\naborted by user", INTERRUPTED, ""),
    ],
)
def test_codex_results_go_by_id_and_exit_code(output, outcome, complaint):
    items = [
        {"type": "function_call", "name": "shell", "call_id": "a", "arguments": '{"cmd": "one"}'},
        {"type": "function_call", "name": "shell", "call_id": "b", "arguments": '{"cmd": "two"}'},
        {"type": "function_call_output", "call_id": "a", "output": output},
    ]
    (result,) = results([{"type": "response_item", "payload": item} for item in items])
    assert (result.call.text, result.outcome, result.complaint) == ("one", outcome, complaint)
