"""Each format gives one Session, its parts marked by source."""

import codecs
import json

import pytest

from lessonlab.errors import LabError
from lessonlab.transcripts import jsonl
from tests.builders import (
    as_bytes,
    bash,
    prompt,
    read_transcript,
    record,
    reply,
    result,
    said,
    session_of,
    write,
)


def parts(session):
    return [(m.line, part.source.label, part.text) for m in session.messages for part in m.parts]


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def test_gptme_sources():
    lessons = (
        "# Relevant Lessons\n\n## A\n\n*Path: /w/a.md*\n\n*Matched by: tool:shell*\n\n## Rule\n"
    )
    lessons += "*Path: /w/b.md*\n\n*Matched by: 2 keyword(s)*\n"
    log = [
        (said("system", "You are Ada", hide=True, pinned=True), "scaffold"),
        (said("user", "Fix it"), "user"),
        (said("system", lessons, hide=True), "injected lesson"),
        (said("assistant", "Looking"), "agent"),
        (said("system", f"Ran cat\n{lessons}"), "tool output"),
        (said("tool", "quiet", hide=True, call_id="c1"), "tool output"),
        (said("system", "<budget:token_budget>", hide=True), "scaffold"),
        (said("user", "<system>Go on</system>"), "scaffold"),
        (said("user", "Sum up", metadata={"compaction_checkpoint_view": "v"}), "scaffold"),
    ]
    session = session_of([entry for entry, _ in log])
    assert [source for _, source, _ in parts(session)] == [source for _, source in log]
    assert [(i.path, i.line, i.channel) for i in session.logged] == [
        ("/w/a.md", 3, "tool"),
        ("/w/b.md", 3, ""),
    ]
    assert (session.harness, session.compacted) == ("gptme", True)


@pytest.mark.parametrize(
    ("written", "fences"),
    [
        ("```shell\nmake all\n```", ("shell",)),
        ("<tool-use>\n<shell>make all</shell>\n</tool-use>", ()),
        ('<function_calls><invoke name="shell">make all</invoke></function_calls>', ()),
        ('<tool-use><shell args="< in">make all</shell></tool-use>', ()),
        ('@shell(call_7): {\n"command": "make all"}', ()),
        ('@shell(call_7):{"command": "make all"}', ()),
    ],
)
def test_gptme_tool_formats(written, fences):
    (message,) = session_of([said("assistant", f"First:\n{written}\n\nThen rest.")]).messages
    before, tool, after = message.parts
    assert (before.text, tool.text, after.text) == ("First:\n", written, "\n\nThen rest.")
    assert (tool.source.label, tool.tool) == ("tool input", "shell")
    assert (tool.arguments["command"], message.fences) == ("make all", fences)


def test_a_call_quoted_in_a_code_block_is_the_agents_words():
    text = '```text\n@shell(c): {"command": "ls"}\n<tool-use><shell>ls</shell></tool-use>\n```'
    assert parts(session_of([said("assistant", text)])) == [(1, "agent", text)]


@pytest.mark.parametrize(
    ("config", "off"), [('[chat]\ntools = ["shell"]', True), ("[chat]", False), ("[[", False)]
)
def test_a_gptme_log_takes_its_id_and_tools_from_its_folder(tmp_path, config, off):
    write(tmp_path, {"chat/conversation.jsonl": [said("user", "hi")], "chat/config.toml": config})
    session = read_transcript(tmp_path / "chat/conversation.jsonl")
    assert (session.id, session.lessons_off) == ("chat", off)


def test_claude_code_sources():
    blocks = [{"type": "text", "text": t} for t in ("<ide_selection>x", "one", "two")]
    command = "<command-message>m</command-message><command-name>/go</command-name>"
    session = session_of(
        [
            {"type": "summary", "summary": "A title"},
            prompt([*blocks, {"type": "image"}]),
            record("assistant", [{"type": "thinking", "thinking": "hm"}]),
            bash("ls"),
            result([{"type": "text", "text": "a.txt"}], toolUseResult={"stdout": "a.txt"}),
            prompt("Caveat", isMeta=True),
            prompt("So far", isCompactSummary=True),
            prompt("<bash-input>pwd"),
            prompt(f"{command}<command-args>far\naway</command-args>"),
            prompt("Warmup", isSidechain=True),
        ]
    )
    assert parts(session) == [
        (2, "user", "one\ntwo"),
        (3, "agent", "hm"),
        (4, "tool input", "ls"),
        (5, "tool output", "a.txt"),
        (6, "scaffold", "Caveat"),
        (7, "scaffold", "So far"),
        (8, "scaffold", "<bash-input>pwd"),
        (9, "user", "/go far\naway"),
    ]
    assert (session.harness, session.compacted, session.damaged) == ("claude-code", True, 0)


def test_claude_code_logged_injections():
    text = "## Matched Lessons (auto-injected)\n\n### A\n*Source: /w/a.md*\nBody\n"
    text += "### B (predicted)\n*Source: /w/b.md — a note*\n"
    context = {"type": "hook_additional_context", "hookEvent": "PreToolUse", "content": [text]}
    echo = {"type": "hook_success", "content": text}
    other = {"type": "hook_additional_context", "content": "Branch: main"}
    attachments = [{"type": "attachment", "attachment": a} for a in (echo, context, other)]
    session = session_of([bash("ls"), *attachments])
    assert [(i.path, i.line, i.point, i.channel) for i in session.logged] == [
        ("/w/a.md", 3, "PreToolUse", ""),
        ("/w/b.md", 3, "PreToolUse", "predicted"),
    ]
    assert parts(session)[1:] == [(3, "injected lesson", text), (4, "scaffold", "Branch: main")]


def test_codex_sources():
    def message(role, text):
        return item("message", role=role, content=[{"type": "input_text", "text": text}])

    session = session_of(
        [
            {"type": "session_meta", "payload": {"cwd": "/w"}},
            message("developer", "Rules"),
            message("user", "<environment_context></environment_context>"),
            message("user", "Fix it"),
            {"type": "event_msg", "payload": {"type": "user_message", "message": "Fix it"}},
            item("function_call", name="shell", arguments=json.dumps({"cmd": ["git", "log"]})),
            item("function_call_output", output={"output": "abc", "code": 0}),
            item("custom_tool_call", name="apply_patch", input="*** Begin"),
            item("custom_tool_call_output", output=[{"text": "ok"}]),
            message("assistant", "Done"),
        ]
    )
    assert session.harness == "codex"
    assert parts(session) == [
        (2, "scaffold", "Rules"),
        (3, "scaffold", "<environment_context></environment_context>"),
        (4, "user", "Fix it"),
        (6, "tool input", "git log"),
        (7, "tool output", "abc"),
        (8, "tool input", "*** Begin"),
        (9, "tool output", "ok"),
        (10, "agent", "Done"),
    ]


def test_a_launchers_first_prompt_is_scaffold():
    session = session_of([prompt("BOOT now"), reply(), prompt("BOOT again")], markers=["BOOT"])
    assert [source for _, source, _ in parts(session)] == ["scaffold", "agent", "user"]


@pytest.mark.parametrize("make", [prompt, lambda text: said("user", text)])
class TestLines:
    def test_damaged_ones_are_skipped_and_counted(self, make):
        good = as_bytes([make("kept")])
        damaged = [b'{"cut": "sh\n', b"[1]\n", good.strip() + b" extra\n", b"[" * 100_000 + b"\n"]
        session = session_of(b"".join([*damaged, b" \n", good, good[:20]]))
        assert (parts(session), session.damaged) == ([(6, "user", "kept")], 5)

    def test_a_bom_and_crlf_change_nothing(self, make):
        plain = as_bytes([make("one"), make("two")])
        assert session_of(codecs.BOM_UTF8 + plain.replace(b"\n", b"\r\n")) == session_of(plain)

    def test_odd_characters_do_not_lose_one(self, make):
        content = as_bytes([make("a\ud83db") | {"cost": float("nan")}, make("aXb"), make("aYb")])
        session = session_of(content.replace(b"aXb", b"a\xffb").replace(b"Y", "\u2028".encode()))
        assert [text for _, _, text in parts(session)] == ["a?b", "a\ufffdb", "a\u2028b"]

    def test_one_over_the_limit_is_skipped(self, make, monkeypatch):
        monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 200)
        session = session_of([make("x" * 700), make("kept")])
        assert (parts(session), session.damaged) == ([(2, "user", "kept")], 1)


def test_plain_text_is_one_prompt():
    assert parts(session_of("\ufeffone\r\ntwo", "note.txt")) == [(1, "user", "one\ntwo")]


@pytest.mark.parametrize(
    ("content", "name", "problem"),
    [("hi".encode("utf-16"), "note.txt", "not UTF-8"), ('{"a": 1}', "a.jsonl", "holds no gptme")],
)
def test_other_input_is_refused_by_name(content, name, problem):
    with pytest.raises(LabError, match=f"{name}:1: {problem}"):
        session_of(content, name)


@pytest.mark.parametrize(
    ("text", "fields", "runs_a_hook", "is_typed"),
    [
        ("<task-notification>\nDone.</task-notification>", {}, True, False),
        ('<teammate-message teammate_id="a">Hi</teammate-message>', {}, True, False),
        ("New words.", {"origin": {"kind": "task-notification"}}, True, False),
        ("New words.", {"promptSource": "system"}, True, False),
        ("<task-notification> is what?", {"origin": {"kind": "human"}}, True, True),
        ("Operation stopped by hook: no", {}, False, False),
        ("Unknown skill: shpi", {}, False, False),
        ("Unknown skill: ship is what it says. Why?", {}, True, True),
    ],
)
def test_what_claude_code_writes_in_the_users_name_is_not_typed(
    text, fields, runs_a_hook, is_typed
):
    (message,) = session_of([prompt(text, **fields)]).messages
    assert (message.prompt, message.is_typed) == (runs_a_hook, is_typed)


def test_codex_says_which_blocks_the_user_typed():
    texts = ["New context.", "# Open tabs\n## My request for Codex:\nFix it"]
    message = item(
        "message",
        role="user",
        content=[{"text": text} for text in texts],
        internal_chat_message_metadata_passthrough={"content_item_kinds": ["a.new", "user.text"]},
    )
    assert parts(session_of([message])) == [
        (1, "scaffold", "New context.\n# Open tabs"),
        (1, "user", "Fix it"),
    ]
