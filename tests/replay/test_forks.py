"""What gptme and Codex copy, paste or start by themselves counts once or not at all."""

import pytest

from lessonlab.errors import LabError
from lessonlab.replay.transcript_scan import BEHAVIOUR, scan_transcripts
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.damage import zstd
from tests.builders import (
    as_bytes,
    history_of,
    ids,
    prompt,
    reply,
    said,
    session_of,
    sessions_with,
    write,
)


def chat(day, text, fraction=".123456"):
    stamp = f"2026-10-{day:02}T09:00:00{fraction}"
    return [said("user", text, timestamp=stamp), said("assistant", "Done.", timestamp=stamp)]


def heading(thread, **fields):
    return [("session_meta", {"id": thread, **fields})]


def turn(*blocks):
    def message(role, texts):
        content = [{"type": "input_text", "text": text} for text in texts]
        return "response_item", {"type": "message", "role": role, "content": content}

    return [message("user", blocks), message("assistant", ["Done."])]


def rollout(day, items):
    stamp = f"2026-10-{day:02}T09:00:00Z"
    return [{"timestamp": stamp, "type": kind, "payload": payload} for kind, payload in items]


def history_with(root, **logs):
    return history_of(write(root, {f"logs/{name}.jsonl": log for name, log in logs.items()}))


def surveyed(history, word):
    query = RUNTIMES["gptme"].trigger(Channel.KEYWORD, word).query
    return ids(history, scan_transcripts(history, [query], BEHAVIOUR)["session"])


def test_a_gptme_fork_counts_from_where_it_parts(tmp_path):
    first = chat(1, "kiln")
    history = history_with(tmp_path, first=first, fork=first + chat(2, "glaze"), unused=first)
    assert len(history) == 2
    assert sessions_with(history, "kiln") == surveyed(history, "kiln") == ["first"]
    assert sessions_with(history, "glaze") == ["fork"]


def test_a_copied_reply_that_only_the_fork_reads_counts_for_the_fork(tmp_path):
    first = chat(1, "kiln")
    history = history_with(tmp_path, first=first, fork=first + chat(2, "glaze"))
    assert sessions_with(history, "done. glaze") == sessions_with(history, "done") == ["fork"]
    assert sessions_with(history, "kiln done") == []


def test_gptme_sessions_that_begin_alike_all_count(tmp_path):
    logs = {"a": chat(1, "kiln"), "b": chat(2, "kiln")}
    logs |= {"c": chat(3, "kiln", fraction=""), "d": chat(3, "kiln", fraction="")}
    assert sessions_with(history_with(tmp_path, **logs), "kiln") == ["a", "b", "c", "d"]


def test_codex_forks_count_from_where_they_part(tmp_path):
    parent = heading("p") + turn("kiln")
    child = heading("c", forked_from_id="p") + parent + turn("glaze")
    grandchild = heading("g", forked_from_id="c") + child + turn("soot")
    without_headings = heading("w", forked_from_id="p") + turn("kiln") + turn("ash")
    logs = {"p": parent, "c": child, "g": grandchild, "w": without_headings}
    dated = {name: rollout(day, items) for day, (name, items) in enumerate(logs.items(), 1)}
    history = history_with(tmp_path, **dated)
    for word, session in {"kiln": "p", "glaze": "c", "soot": "g", "ash": "w"}.items():
        assert sessions_with(history, word) == surveyed(history, word) == [session]


def test_a_codex_fork_keeps_the_history_of_a_parent_that_is_gone(tmp_path):
    fork = heading("c", forked_from_id="p") + heading("p") + turn("kiln") + turn("glaze")
    assert sessions_with(history_with(tmp_path, c=rollout(2, fork)), "kiln") == ["c"]


def test_codex_sessions_that_begin_alike_both_count(tmp_path):
    logs = {name: rollout(1, heading(name) + turn("kiln")) for name in "ab"}
    assert sessions_with(history_with(tmp_path, **logs), "kiln") == ["a", "b"]


@pytest.mark.parametrize(
    "fields",
    [
        {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}},
        {"source": {"subagent": {"other": "guardian"}}},
        {"source": {"internal": "memory_consolidation"}},
        {"source": "cli", "thread_source": "guardian_review"},
    ],
)
def test_a_thread_that_codex_started_is_no_session(tmp_path, fields):
    parent = heading("p", source="cli", thread_source="user") + turn("glaze")
    helper = heading("h", **fields) + parent + turn("kiln")
    history = history_with(tmp_path, p=rollout(1, parent), h=rollout(2, helper))
    assert ids(history, history.newest_first()) == ["p"]


@pytest.mark.parametrize(
    ("text", "is_typed"),
    [
        ("# AGENTS.md instructions for /w\n\n<INSTRUCTIONS>\nkiln\n</INSTRUCTIONS>", False),
        ("<skill>\n<name>kiln</name>\n</skill>\n", False),
        ('<codex_internal_context source="goal">kiln</codex_internal_context>', False),
        ("<external_page>kiln</external_page>", False),
        ("<SUBAGENT_NOTIFICATION>kiln</subagent_notification>", False),
        ("# AGENTS.md should mention the kiln", True),
        ("<skill> tags break the kiln", True),
        ("<error_log>kiln</error_log>", True),
    ],
)
def test_what_codex_pastes_is_no_prompt(tmp_path, text, is_typed):
    history = history_with(tmp_path, a=rollout(1, heading("a") + turn(text, "glaze")))
    assert bool(sessions_with(history, "kiln")) == is_typed
    assert sessions_with(history, "glaze") == ["a"]


CODEX = as_bytes(rollout(1, heading("a") + turn("kiln")))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl.zst", CODEX),
        ("a.JSONL.ZST", as_bytes([prompt("kiln"), reply()])),
        ("a/conversation.jsonl.zst", as_bytes(chat(1, "kiln"))),
    ],
)
def test_a_compressed_transcript_reads_like_a_plain_one(tmp_path, name, content):
    two_frames = zstd.compress(content[:50]) + zstd.compress(content[50:])
    history = history_of(write(tmp_path, {f"logs/{name}": two_frames}))
    assert sessions_with(history, "kiln") == surveyed(history, "kiln") == ["a"]
    assert session_of(two_frames, name).messages == session_of(content).messages


def test_a_plain_file_outranks_its_compressed_twin(tmp_path):
    write(tmp_path, {"logs/a.jsonl": CODEX, "logs/a.jsonl.zst": zstd.compress(CODEX)})
    assert list(history_of(tmp_path).files) == [str(tmp_path / "logs/a.jsonl")]


@pytest.mark.parametrize("content", [zstd.compress(CODEX)[:-9], CODEX], ids=["cut", "not zstd"])
def test_a_damaged_compressed_file_is_named(tmp_path, content):
    history = history_of(write(tmp_path, {"logs/a.jsonl.zst": content}))
    assert len(history) == 0
    assert history.left_out.total() == 1
    with pytest.raises(LabError, match=r"a\.jsonl\.zst: damaged Zstandard data"):
        session_of(content, "a.jsonl.zst")
