"""A message or a file that cannot be read is counted, and its cause is named."""

import json

import pytest

from lessonlab.errors import LabError
from lessonlab.transcripts.damage import Damage
from tests.builders import as_bytes, history_of, prompt, record, reply, said, session_of, write
from tests.cli.runner import Lab


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


CLAUDE = [prompt("Hi"), reply()]
GPTME = [said("user", "Hi"), said("assistant", "Ho")]
CODEX = [item("message", role=role, content=[{"text": "Hi"}]) for role in ("user", "assistant")]
WRONG_FORMS = [
    (Damage.LINE_ENDS, lambda records: as_bytes(records).replace(b"\n", b"\r")),
    (Damage.ARRAY, json.dumps),
    (Damage.ARRAY, lambda records: "\ufeff" + json.dumps(records, indent=2)),
    (Damage.INDENTED, lambda records: "\n".join(json.dumps(each, indent=2) for each in records)),
    (Damage.ENCODING, lambda records: as_bytes(records).decode().encode("utf-16")),
]


@pytest.mark.parametrize(
    ("sound", "odd"),
    [
        (CLAUDE, record("User", "Hi")),
        (CLAUDE, record("human", "Hi")),
        (CLAUDE, {"type": "user", "message": "Hi"}),
        (CLAUDE, record("assistant", [{"type": "TOOL_USE", "name": "Bash", "input": {}}])),
        (CLAUDE, record("user", [{"type": "Tool_result", "content": "Hi"}])),
        (GPTME, said("User", "Hi")),
        (CODEX, item("message", role="User", content=[{"text": "Hi"}])),
        (CODEX, item("function_call ", name="shell")),
        (CODEX, CODEX[0] | {"type": "Response_item"}),
    ],
)
def test_a_message_of_an_unknown_kind_is_a_damaged_line(sound, odd):
    assert session_of([*sound, odd]).damaged == 1


@pytest.mark.parametrize(
    ("sound", "other"),
    [
        (CLAUDE, {"type": "a-new-kind", "message": "Saved."}),
        (CLAUDE, record("system", "Compacted.")),
        (CLAUDE, record("api-request-blob", [{"type": "text", "text": "Hi"}])),
        (CLAUDE, record("a-new-kind", "Hi")),
        (CLAUDE, record("assistant", [{"type": "thinking", "thinking": ""}])),
        (CLAUDE, record("assistant", [{"type": "server_tool_use", "input": {}}])),
        (CLAUDE, record("user", [{"type": "image"}])),
        (GPTME, said("tool", "Hi")),
        (CODEX, item("reasoning")),
        (CODEX, item("message", role="developer", content=[])),
        (CODEX, {"type": "turn_context", "payload": {}}),
        (CODEX, {"type": "a_new_kind", "payload": {"type": "message"}}),
    ],
)
def test_a_clients_other_records_are_no_damage(sound, other):
    assert session_of([*sound, other]).damaged == 0


@pytest.mark.parametrize("records", [CLAUDE, GPTME, CODEX])
@pytest.mark.parametrize(("damage", "save"), WRONG_FORMS)
def test_a_file_in_another_form_is_refused_with_the_cause(tmp_path, records, damage, save):
    write(tmp_path, {"logs/a.jsonl": save(records)})
    assert history_of(tmp_path).left_out == {damage: 1}
    with pytest.raises(LabError, match=damage):
        session_of(save(records))


def test_one_in_a_clients_own_folder_is_not_said_to_have_run_elsewhere(home, root):
    write(home, {".claude/projects/w/a.jsonl": json.dumps([prompt("Hi", cwd=str(root)), reply()])})
    assert history_of(root, sessions=()).left_out == {Damage.ARRAY: 1}


def test_a_text_to_preview_may_be_a_json_array():
    assert session_of('[{"a": 1}]', "note.txt").messages[0].text == '[{"a": 1}]'


@pytest.mark.parametrize(
    ("records", "damage"),
    [
        ([prompt("Hi"), record("Assistant", "Ho")], Damage.NO_REPLY),
        ([each | {"timestamp": 1_780_000_000_000} for each in CLAUDE], Damage.NO_REPLY),
        ([each | {"timestamp": "01/02/2026 10:00"} for each in GPTME], Damage.TIMES),
    ],
)
def test_a_session_that_damage_hides_is_warned_of(tmp_path, records, damage):
    lab = Lab(tmp_path, {"logs/a.jsonl": records})
    caveats = lab.json("status", "--sessions", tmp_path / "logs")["caveats"]
    assert f"Left out of transcripts: 1 file ({damage})." in caveats


def test_one_bad_time_or_none_at_all_loses_no_session(tmp_path):
    one_bad = [prompt("Hi") | {"timestamp": "soon"}, reply()]
    write(tmp_path, {"logs/a.jsonl": one_bad, "logs/b.jsonl": GPTME, "logs/c.jsonl": CODEX})
    assert len(history_of(tmp_path)) == 3
