"""The hook under Codex."""

import json
import shutil
from pathlib import Path

import pytest

from lessonlab.workspace.codex_settings import codex_home, own_codex_hooks
from tests.builders import write
from tests.cli.runner import titled
from tests.hook.client import Client, installed, stems_in

CODEX = ".codex/hooks.json"
RECORDED = Path(__file__).parent.parent / "recorded"


def codex_client(root, files):
    return Client(installed(root, files | {"AGENTS.md": "# P\n"}, "--shared"), CODEX)


def events_at(record):
    """Yield what Codex tells the hook once it has written this record, or for a prompt, before."""
    payload = record["payload"]
    item = payload.get("item", {})
    if "user.text" in str(payload):
        yield {"hook_event_name": "UserPromptSubmit", "prompt": payload["content"][0]["text"]}
    elif payload.get("role") == "assistant":
        yield {"hook_event_name": "Stop"}
    elif "blocked by PreToolUse" in str(payload):
        call = {"tool_name": "Bash", "tool_input": {"command": "git add ."}}
        yield {"hook_event_name": "PreToolUse", "tool_use_id": "exec-held", **call}
    elif "id" in item and "fragments" not in item:
        tool = "Bash" if "command" in item else "apply_patch"
        call = {"tool_name": tool, "tool_input": {"command": item.get("command", [""])[-1]}}
        yield {"hook_event_name": "PostToolUse", "tool_use_id": item["id"], **call}


def test_the_live_hook_says_again_what_it_said_to_the_real_codex(root):
    shutil.copytree(RECORDED / "team", root, dirs_exist_ok=True)
    client = codex_client(root, {})
    session = {"session_id": client.session, "transcript_path": str(client.transcript)}
    answers = []
    for line in (RECORDED / "shared-hook/codex.jsonl").read_text().splitlines():
        record = json.loads(line.replace("/tmp/ws", str(root))) | {"timestamp": None}
        with client.transcript.open("a") as stream:
            print(json.dumps(record, separators=(",", ":")), file=stream)
        answers += [client.run(json.dumps(event | session)) for event in events_at(record)]
    answers = [json.loads(answer) for answer in answers if answer]
    texts = [a.get("reason") or a["hookSpecificOutput"]["additionalContext"] for a in answers]
    sent = [stem for text in texts for stem in stems_in(text)]
    assert sent == ["kiln", "missing", "patch", "glaze", "staging", "review", "kiln"]
    assert [answer["decision"] for answer in answers if "decision" in answer] == ["block"]
    assert client.log["outcomes"] == [1, 0, 0, 1, 1, 1]  # The hold is not among them.


def prompt_in_codex(client, text):
    """Return the hook's output, and the injections of a rollout's replay."""
    output = client.event("UserPromptSubmit", prompt=text)
    for role in ("user", "assistant"):
        payload = {"type": "message", "role": role, "content": [{"text": text}]}
        client.write("response_item", payload=payload)
    return output, client.lab.json("preview", client.transcript)["injections"]


def test_its_limit_is_in_bytes(root):
    client = codex_client(root, {"lessons/kiln.md": titled("Firing", "kiln", body="窯" * 4000)})
    output, (replayed,) = prompt_in_codex(client, "kiln")
    assert "read that file first" in output
    assert replayed["tokens"] == client.log["injections"][0]["tokens"]
    in_claude_code = Client(client.lab, ".claude/settings.json")
    assert "窯" * 4000 in in_claude_code.event("UserPromptSubmit", prompt="kiln")


@pytest.mark.parametrize(("harness", "sent"), [("codex", 1), ("claude-code", 0)])
def test_a_lesson_for_one_client_goes_to_that_one(root, harness, sent):
    lesson = titled("Firing", "kiln").replace("---", f"---\nmetadata: {{harness: [{harness}]}}", 1)
    output, replayed = prompt_in_codex(codex_client(root, {"lessons/kiln.md": lesson}), "kiln")
    assert len(stems_in(output)) == len(replayed) == sent


def test_hook_says_what_the_user_has_yet_to_trust(root):
    lab = codex_client(root, {"lessons/kiln.md": titled("Firing", "kiln")}).lab

    def problems():
        return " ".join(each for each in lab.json("hook")["hook"]["problems"] if "Codex" in each)

    assert "not trusted this project" in problems()
    assert not codex_home().exists()
    config = f'[projects."{root}"]\ntrust_level = "trusted"\n'
    for hook in own_codex_hooks(root):
        write(codex_home(), {"config.toml": config})
        assert hook.event in problems()
        config += f'[hooks.state."{hook.key}"]\ntrusted_hash = "{hook.hash}"\n'
    write(codex_home(), {"config.toml": config})
    assert problems() == ""
    write(root, {CODEX: (root / CODEX).read_text().replace("15", "20", 1)})
    assert "for UserPromptSubmit." in problems()


def test_the_hash_is_the_one_that_codex_gave(root):
    codex_client(root, {})
    hashes = {hook.event: hook.hash for hook in own_codex_hooks(root)}
    assert (
        hashes["Stop"] == "sha256:44ed349b4d46a0d824770fb4b6b9ccfb077ef4fb4e9c467021bbe6df551894f5"
    )
