"""History that a resume copied into a new file counts once."""

import pytest

from lessonlab.replay import cache
from lessonlab.replay.transcript_scan import BEHAVIOUR, scan_transcripts
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from tests.builders import (
    bash,
    history_of,
    ids,
    lesson,
    prompt,
    reply,
    sessions_with,
    tally_of,
    write,
)

FIRST = [prompt("kiln", 0, uuid="1"), bash("clay", 1, uuid="2"), reply("soot", 2, uuid="3")]
LATER = [prompt("glaze and clay", 60, uuid="4"), reply("ash", 61, uuid="5")]


@pytest.fixture(params=[1, cache.SHARD_BYTES], ids=["many shards", "one shard"])
def history(request, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SHARD_BYTES", request.param)
    write(tmp_path, {f"lessons/{word}.md": lesson(word) for word in ("kiln", "clay", "glaze")})
    write(tmp_path, {"gptme.toml": ""})
    logs = {"a-resumed": FIRST + LATER, "b-first": FIRST, "c-copy": FIRST}
    write(tmp_path, {f"logs/{name}.jsonl": records for name, records in logs.items()})
    return history_of(tmp_path)


def test_a_bare_copy_is_no_session(history):
    assert ids(history, history.newest_first()) == ["a-resumed", "b-first"]
    assert history.left_out == {"copied by a resume": 1}


def test_copied_steps_match_only_in_the_first_session(history, tmp_path):
    tally = tally_of(tmp_path, history)
    expected = {"kiln": ["b-first"], "clay": ["a-resumed", "b-first"], "glaze": ["a-resumed"]}
    for word, sessions in expected.items():
        assert sessions_with(history, word) == sessions
        assert ids(history, tally.matched(f"lessons/{word}.md")) == sessions


def test_a_lesson_in_the_copied_part_is_not_injected_again(history, tmp_path):
    injections = tally_of(tmp_path, history).injections_of("lessons/clay.md")
    assert ids(history, injections["session"]) == ["b-first"]


@pytest.mark.parametrize(
    ("word", "session"), [("kiln", "b-first"), ("soot", "b-first"), ("ash", "a-resumed")]
)
def test_a_scan_of_whole_transcripts_skips_the_copied_part(history, word, session):
    query = RUNTIMES["gptme"].trigger(Channel.KEYWORD, word).query
    assert ids(history, scan_transcripts(history, [query], BEHAVIOUR)["session"]) == [session]


def test_a_logged_injection_in_the_copied_part_counts_once(tmp_path):
    def logged(name):
        context = {"type": "hook_additional_context", "content": f"## A\n*Source: {name}*"}
        return {"type": "attachment", "attachment": context}

    first = [*FIRST[:2], logged("old.md"), FIRST[2]]
    resumed = [*first, LATER[0], logged("new.md"), LATER[1]]
    write(tmp_path, {"logs/first.jsonl": first, "logs/resumed.jsonl": resumed})
    paths = {
        s.id: [injection.path for injection in s.logged] for s in history_of(tmp_path).sessions
    }
    assert paths == {"first": ["old.md"], "resumed": ["new.md"]}


def test_records_without_a_uuid_are_never_copies(tmp_path):
    write(tmp_path, {f"logs/{name}.jsonl": [prompt("kiln"), reply()] for name in "ab"})
    assert sessions_with(history_of(tmp_path), "kiln") == ["a", "b"]
