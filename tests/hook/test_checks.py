"""The installed hook on lessons with checks."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from lessonlab.hook.state import verdicts_after
from lessonlab.outcomes.hook_log import all_calls
from tests.builders import markdown, write
from tests.checks.samples import FORMAT, READ_FIRST, SLOW, STAGE, TEST
from tests.cli.runner import titled
from tests.hook.client import Client, installed

HOLD = {"hold": True}


def checked(**checks):
    """Lessons that only a breach brings."""
    fields = {"match": {"keywords_only": True}}
    return {f"lessons/{n}.md": markdown(fields | {"check": c}) for n, c in checks.items()}


def started(root, files, *options):
    client = Client(installed(root, files, *options))
    client.prompt("hello")
    return client


def test_an_agent_that_follows_the_rules_pays_nothing(root):
    client = started(root, checked(fmt=FORMAT | HOLD, stage=STAGE, test=TEST))
    client.edit("cart.py")
    client.bash("echo 'git commit'; make test fmt && git add cart.py && git commit -m 'git add .'")
    client.stop()
    assert client.sent == client.replayed() == []


def test_each_breach_brings_the_lesson_whatever_the_budget(root):
    client = started(root, checked(stage=STAGE) | {"lessonlab.toml": "[hook]\nbudget = 1\n"})
    assert client.bash("git add .") == client.bash("git add .", failed=True) == ["stage"]
    assert client.outputs[0].endswith("Expected: no `git add .`.")
    assert client.replayed() == client.sent and not client.holds


def test_a_call_is_held_once_and_is_no_failure(root):
    error = {"lessons/error.md": titled("Errors", "hook error")}
    client = started(root, checked(fmt=FORMAT | HOLD) | error)
    for _ in range(2):
        client.edit("cart.py")
        assert client.bash("git commit -m secretword") == ["fmt"]
        assert client.bash("cd . && git commit -m secretword") == []
    client.stop()
    client.event("SessionEnd")
    assert (client.holds, all_calls(client.log)) == (2, (4, 0))
    assert "secretword" not in json.dumps(client.log) and "cart" not in json.dumps(client.log)
    rows = client.lab.json("preview", client.transcript)["injections"]
    assert [row["point"] for row in rows] == ["PreToolUse"] * 2
    failures = client.lab.json("failures", "--all")
    assert not (failures["failures"] or failures["stops"] or failures["routine"])


def test_parallel_calls_and_subagents_are_each_held_once(root):
    client = started(root, checked(style=READ_FIRST | HOLD))

    def attempt(number):
        given = {"file_path": f"{number % 3}.py"}
        agent = ["", "helper"][number % 2]
        return bool(client.event("PreToolUse", tool_name="Write", tool_input=given, agent_id=agent))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(attempt, range(6)))
        assert not any(pool.map(attempt, range(6)))


def test_a_stop_reminds_once_until_the_rule_has_been_followed(root):
    client = started(root, checked(test=TEST))
    client.edit("cart.py")
    assert client.stop() == ["test"]
    client.edit("cart.py")
    assert client.stop() == []
    client.prompt("test it")
    client.bash("make test")
    client.edit("cart.py")
    assert client.stop() == ["test"]
    assert client.replayed() == client.sent


def test_a_fork_and_a_new_check_start_from_the_transcript(root):
    client = started(root, checked(stage=STAGE))
    client.edit("cart.py")
    write(root, checked(fmt=FORMAT))
    fork = Client(client.lab)
    shutil.copy(client.transcript, fork.transcript)
    assert client.bash("git commit") == fork.bash("git commit") == ["fmt"]


def test_a_fault_of_ours_lets_the_call_run(root):
    client = started(root, checked(slow=SLOW | HOLD, bad={"hold": True}, stage=STAGE | HOLD))
    assert client.edit("cart.py", "a" * 80 + "!") == client.replayed() == []
    assert "slow.md" in client.lab.json("hook")["hook"]["last_error"]["message"]
    client.command = f"ulimit -f 0; {client.command}"
    client.bash("git add .")
    assert not client.holds


def test_dropout_withholds_all_and_logs_the_occasions_after_its_draw(root):
    files = checked(fmt=FORMAT | HOLD, stage=STAGE, test=TEST)
    client = started(root, files, "--dropout", 0.999999999)
    client.edit("cart.py")
    client.bash("git add . && git commit")
    client.bash("git add cart.py")
    client.stop()
    assert client.sent == client.replayed() == []
    after = {draw["lesson"]: verdicts_after(client.log, draw) for draw in client.log["draws"]}
    assert after == {
        "lessons/fmt.md": [False],
        "lessons/stage.md": [True],
        "lessons/test.md": [False],
    }


def test_a_call_that_no_check_concerns_loads_no_parser(root):
    client = started(root, checked(fmt=FORMAT | HOLD, slow=SLOW))
    client.command = client.command.replace(" -E ", " -X importtime -E ").replace("|| true", "2>&1")
    given = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "git status"}}
    for name in ("PreToolUse", "PostToolUse"):
        printed = client.run(json.dumps(given | {"hook_event_name": name}))
        imported = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
        assert "lessonlab.checks.check" in imported
        assert not imported & {"tree_sitter", "regex", "pathspec", "msgspec", "dataclasses"}
