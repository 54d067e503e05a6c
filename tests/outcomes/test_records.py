"""A record in the shared store finds its workspace and its session with no transcript."""

import pytest

from lessonlab.outcomes.inputs import Input
from lessonlab.outcomes.records import join_records, read_records
from lessonlab.workspace.root import Workspace
from tests.builders import write

STORE = ".local/share/gptme-sessions/session-records.jsonl"
UUID = "019b04ae-b1c6-7c72-a134-a4c2de66058c"


def joined(home, row, keys=()):
    workspace = Workspace.at(write(home / "ws-a", {"gptme.toml": "", "src/main.py": ""}))
    write(home, {STORE: [row], "other/gptme.toml": ""})
    return list(join_records(read_records(workspace, Input("")), keys, Input("")))


@pytest.mark.parametrize(
    ("project", "harness", "is_ours"),
    [
        ("ws-a", "gptme", True),
        ("ws-a/src", "gptme", True),
        ("ws/a", "claude-code", True),
        ("ws/a", "gptme", False),
        ("ws/a/2", "claude-code", False),
        ("other", "claude-code", False),
    ],
)
def test_a_record_is_known_by_its_project(home, project, harness, is_ours):
    row = {"project": str(home / project), "harness": harness, "trajectory_path": "/gone/a.jsonl"}
    assert bool(joined(home, row)) == is_ours


@pytest.mark.parametrize("name", [f"{UUID}.jsonl", f"rollout-2026-10-01-{UUID}.jsonl.zst"])
def test_a_record_with_no_project_joins_a_session_that_the_hook_logged(home, name):
    assert joined(home, {"trajectory_path": f"/gone/{name}"}, [UUID]) == [UUID]
