"""Files that earlier releases wrote must stay readable. Add samples to stored/; change none."""

import base64
import json
import os
from pathlib import Path

import pytest

from lessonlab.changes.draft import Draft, ListEdit, Repair
from lessonlab.changes.draft_store import DraftStore
from lessonlab.errors import LabError
from lessonlab.scenarios.baseline import Saved, read_baseline
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.changes.workbenches import reverse, workbench_at


def sample(name):
    return (Path(__file__).parent / "stored" / name).read_text(encoding="utf-8")


def test_an_undo_record_of_format_1_is_undone(root):
    archived = "---\nstatus: archived\n---\n"
    workspace = Workspace.at(write(root, {"lessons/pull.md": archived, "SOUL.md": "- Pull.\n"}))
    record = json.loads(sample("undo-1.json"))
    for edit in record["change"]["edits"]:  # Records hold whole paths.
        name = base64.b64decode(edit["raw_path"]).decode().removeprefix("/agent/")
        edit["raw_path"] = base64.b64encode(os.fsencode(root / name)).decode()
    write(workspace.state, {"changes/00000001.json": json.dumps(record)})
    change = reverse(root)
    assert change.promoted == {"lessons/pull.md": ("SOUL.md", "Pull.")}
    assert (root / "lessons/pull.md").read_text() == "---\nstatus: active\n---\n"
    assert not (root / "SOUL.md").exists()


def test_a_draft_of_format_1_is_adopted(root):
    workspace = Workspace.at(write(root, {}))
    write(workspace.state, {"drafts/old.json": sample("draft-1.json")})
    edit = ListEdit("lessons/pull.md", "keywords", ("git",), ("git pull",))
    assert DraftStore(workspace).adopt() == Draft((edit, Repair("lessons/push.md", "fence")))


def test_a_baseline_of_format_1_is_read_and_written_alike(root):
    write(root, {"scenarios/baseline.json": sample("baseline-1.json")})
    baseline = read_baseline(Workspace.at(root))
    hits, false_hits = {"lessons/pull.md": ["keyword:git"]}, {"lessons/x.md": ["word overlap"]}
    assert baseline.runtime == "claude-hook"
    assert baseline.scenarios == {"push": Saved(hits, false_hits, ["lessons/push.md"])}
    assert baseline.as_text() == sample("baseline-1.json")


def test_files_of_a_newer_format_are_left_alone(root):
    newer = '{"format": 999}'
    workspace = Workspace.at(write(root, {"scenarios/baseline.json": newer}))
    write(workspace.state, {"changes/00000001.json": newer, "drafts/new.json": newer})
    for read in (workbench_at(root).undo_log.steps, lambda: read_baseline(workspace)):
        with pytest.raises(LabError, match="newer lessonlab"):
            read()
    assert not DraftStore(workspace).adopt()
    assert (workspace.state / "drafts/new.json").read_text() == newer
