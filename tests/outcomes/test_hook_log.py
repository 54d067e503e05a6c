"""The own hook's log in the ledger, and which calls count for a draw."""

import json

import pytest

from lessonlab.hook.moments import was_invalid
from lessonlab.hook.state import ERROR_FILE
from lessonlab.outcomes.hook_log import logs_folder, read_hook_logs
from lessonlab.outcomes.rewards import TOOL_SUCCESS
from lessonlab.transcripts.results import claude_verdict
from lessonlab.transcripts.session import Outcome
from lessonlab.workspace.root import Workspace
from tests.builders import lesson, prompt, record, reply, said, write
from tests.changes.workbenches import workbench_at
from tests.hook.client import Client, installed
from tests.outcomes.histories import DROPOUT, PULL, RECORDS, counts, graded, roll, runs_of, study_of

KILN = "lessons/kiln.md"
FILES = {KILN: lesson("kiln"), "lessonlab.toml": 'sessions = "logs"\n'}
NEARLY_NEVER = 1e-9


def run_of(client):
    return runs_of(workbench_at(client.lab.root, {}).saved)[client.session]


@pytest.fixture
def client(root):
    return Client(installed(root, FILES, "--dropout", NEARLY_NEVER))


def test_a_session_counts_once_and_the_same_after_its_transcript_has_gone(client):
    client.prompt("hello")
    client.bash("make", "the kiln is cold", failed=True)
    client.bash("heat")
    client.bash("make")
    client.refused("no such file")
    client.event("SessionEnd")
    run = run_of(client)
    client.transcript.unlink()
    later = run_of(client)
    assert (run.number, later.number) == (0, None)
    for each in (run, later):
        assert len(each.injections[KILN]) == 1
        assert each.rewards == {TOOL_SUCCESS: 0.5}
        assert each.first_draws[KILN].before == (0, 1)
        assert each.first_draws[KILN].after == (2, 1)
    (effect,) = client.lab.json("loo")["lessons"]
    assert (effect["reward"], effect["reward_is_proxy"]) == (TOOL_SUCCESS, True)
    assert effect["observed"]["n_with"] == 1


def test_a_session_in_which_nothing_fired_counts_as_no_lessons(client):
    client.prompt("hello")
    client.bash("ls")
    assert client.lab.json("loo")["lessons"][0]["observed"]["n_without"] == 1


def test_a_call_that_was_under_way_at_the_draw_is_not_counted_after_it(client):
    client.prompt("hello")
    slow = {"type": "tool_use", "id": "slow", "name": "Bash", "input": {}}
    client.write("assistant", [slow])
    client.bash("ls kiln")
    client.event("PostToolUseFailure", tool_name="Bash", tool_use_id="slow", error="late")
    client.bash("ls")
    assert run_of(client).first_draws[KILN].after == (1, 0)


def test_an_abandoned_call_hides_none_after_a_prompt(client):
    client.prompt("hello")
    client.write("assistant", [{"type": "tool_use", "id": "lost", "name": "Bash", "input": {}}])
    client.prompt("kiln")
    client.bash("ls")
    assert run_of(client).first_draws[KILN].after == (1, 0)


def test_a_subagents_lesson_and_calls_are_the_sessions(client):
    client.prompt("hello")
    call = {"agent_id": "a1", "tool_name": "Bash", "tool_input": {"command": "kiln"}}
    client.event("PostToolUse", **call, tool_use_id="one")
    client.event("PostToolUseFailure", **call, tool_use_id="two", error="no")
    run = run_of(client)
    assert (run.arrived, run.injections) == ([KILN], {})
    assert run.first_draws[KILN].after == (0, 1)


@pytest.mark.parametrize(
    "error",
    [
        "The user doesn't want to proceed with this tool use.",
        "Permission to use Bash has been denied.",
        "[Request interrupted by user for tool use]",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>",
        "<tool_use_error>File has not been read yet.</tool_use_error>",
        "This command requires approval",
    ],
)
def test_the_hook_and_the_transcript_agree_on_what_is_a_failure(error):
    assert was_invalid(error) == (claude_verdict(error).outcome is Outcome.FAILED)


def test_a_call_that_the_user_rejects_is_no_failure(client):
    client.prompt("hello")
    client.refused("The user doesn't want to proceed with this tool use.")
    client.bash("ls")
    assert run_of(client).calls == (1, 0)


def test_a_grade_joins_a_log_that_has_no_transcript(client):
    client.bash("ls")
    client.transcript.unlink()
    study = workbench_at(client.lab.root, {RECORDS: [graded(client.session, 0.7)]}).saved
    assert (study.effects.reward, study.effects.baseline) == ("trajectory_grade", 0.7)


def test_a_damaged_log_is_counted(client):
    client.bash("ls")
    (logs_folder(Workspace.at(client.lab.root)) / "torn.json").write_text("{")
    study = workbench_at(client.lab.root, {}).saved
    left_out = {"damaged, or in a newer format": 1}
    assert counts(study, "sessions in lessonlab's hook log") == (2, 1, left_out)


def test_a_log_is_read_with_a_bom_and_a_name_that_is_not_unicode(client):
    client.prompt("the kiln")
    workspace = Workspace.at(client.lab.root)
    (file,) = logs_folder(workspace).glob("*.json")
    content = json.dumps(client.log).replace("kiln.md", "kiln\\udcff.md")
    file.write_text(content, encoding="utf-8-sig")
    (log,) = read_hook_logs(workspace).sessions
    assert log["injections"][0]["lesson"] == "lessons/kiln\udcff.md"


def test_a_damaged_record_of_an_error_is_not_taken_for_no_error(client):
    write(Workspace.at(client.lab.root).state, {ERROR_FILE: "{"})
    assert "error.json is damaged" in client.lab.json("status")["hook"]["last_error"]["message"]


def answered(at, *, failed):
    request = {"type": "tool_use", "id": str(at), "name": "Bash", "input": {"command": "ls"}}
    result = {"type": "tool_result", "tool_use_id": str(at), "content": "x", "is_error": failed}
    return [record("assistant", [request], at), record("user", [result], at + 5)]


def test_another_hooks_draw_counts_the_calls_requested_after_it(root):
    calls = [*answered(10, failed=True), *answered(20, failed=False), *answered(30, failed=True)]
    files = {
        "logs/a.jsonl": [prompt("Hi"), *calls, reply(at=40)],
        DROPOUT: [roll("a", PULL, at=11), roll("gone", PULL)],
    }
    runs = runs_of(study_of(root, files))
    draw = runs["a"].first_draws[PULL]
    assert (draw.before, draw.after) == ((0, 1), (1, 1))
    assert runs["a"].rewards == {TOOL_SUCCESS: 1 / 3}
    assert runs["gone"].first_draws[PULL].after is None


def test_a_gptme_log_alone_gives_the_proxy(root):
    def shell(output):
        return [said("assistant", "```shell\nls\n```"), said("system", output)]

    ran = "Ran command: `ls`\n\nNo output\n"
    log = [said("user", "Hi"), *shell(ran), *shell(f"{ran}\nReturn code: 2\n")]
    effects = study_of(root, {"logs/2026-05-28-fox/conversation.jsonl": log}).effects
    assert (effects.reward, effects.baseline) == (TOOL_SUCCESS, 0.5)
