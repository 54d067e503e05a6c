"""Files that earlier releases wrote must stay readable. Add samples to stored/; change none."""

import base64
import hashlib
import json
import os
from pathlib import Path

import platformdirs
import pytest

from lessonlab.changes.draft import Draft, DraftStore, ListEdit, Repair
from lessonlab.errors import LabError
from lessonlab.scenarios.baseline import Saved, read_baseline
from lessonlab.workspace.root import Workspace
from tests.builders import lesson, prompt, reply, write
from tests.changes.workbenches import reverse, tree, workbench_at
from tests.cli.runner import invoke


def sample(name):
    return (Path(__file__).parent / "stored" / name).read_text(encoding="utf-8")


ARCHIVED = "---\nstatus: archived\n---\n"
ACTIVE = "---\nstatus: active\n---\n"
PROMOTED = {"lessons/pull.md": ARCHIVED, "SOUL.md": "- Pull.\n"}


def record_of_format_1(root):
    """The sample, as a workspace at `root` would have written it. It holds absolute paths."""

    def relocated(raw):
        name = base64.b64decode(raw).decode().removeprefix("/agent/")
        return base64.b64encode(os.fsencode(root / name)).decode()

    record = json.loads(sample("undo-1.json"))
    for edit in record["change"]["edits"]:
        edit["raw_path"] = relocated(edit["raw_path"])
    for paths in record["change"]["retired"].values():
        paths[:] = map(relocated, paths)
    return json.dumps(record)


def state_of_format_1(root):
    """The folder is named after the workspace's path."""
    name = hashlib.blake2b(ascii((str(root),)).encode(), digest_size=10).hexdigest()
    return Path(platformdirs.user_state_dir("lessonlab"), name)


def assert_undone(root):
    change = reverse(root)
    assert change.promoted == {"lessons/pull.md": ("SOUL.md", "Pull.")}
    assert change.retired == {"lessons/pull.md": [os.fsencode(root / "lessons/pull.md")]}
    assert (root / "lessons/pull.md").read_text() == ACTIVE
    assert not (root / "SOUL.md").exists()


def test_an_undo_record_of_format_1_is_undone(root):
    write(state_of_format_1(root), {"changes/00000001.json": record_of_format_1(root)})
    assert_undone(write(root, PROMOTED))


def test_an_undo_record_of_format_2_is_undone_wherever_the_workspace_is(root):
    workspace = Workspace.at(write(root, PROMOTED))
    write(workspace.state, {"changes/00000001.json": sample("undo-2.json")})
    assert_undone(root)


def test_state_of_format_1_is_adopted_whole_and_then_follows_the_workspace(root):
    stored = {
        "changes/00000001.json": record_of_format_1(root),
        "drafts/old.json": sample("draft-1.json"),
        "dismissed.json": '{"format": 1, "dismissed": ["broad:lessons/pull.md:git"]}',
    }
    write(state_of_format_1(root), stored)
    workbench_at(root, PROMOTED | {".git/HEAD": ""})
    moved = root.rename(root.with_name("moved"))
    state = Workspace.at(moved).state
    assert {name: (state / name).read_text() for name in stored} == stored
    assert_undone(moved)


def test_an_interrupted_change_of_format_1_is_taken_back(root):
    name = hashlib.blake2b(b"('pull.md',)", digest_size=10).hexdigest()
    before = tree(write(root, {"lessons/pull.md": ACTIVE}))
    write(root, {"SOUL.md": "- Pull.\n", f"lessons/.lessonlab-{name}.new": ARCHIVED})
    write(state_of_format_1(root), {"changes/pending": record_of_format_1(root)})
    assert "taken back" in workbench_at(root).recovered
    assert tree(root) == before


def test_a_draft_of_format_1_is_adopted(root):
    workspace = Workspace.at(write(root, {}))
    write(workspace.state, {"drafts/old.json": sample("draft-1.json")})
    edit = ListEdit("lessons/pull.md", "keywords", ("git",), ("git pull",))
    assert DraftStore(workspace).adopt() == Draft((edit, Repair("lessons/push.md", "fence")))


def test_a_baseline_of_format_1_is_read_and_written_alike(root):
    write(root, {"scenarios/baseline.json": sample("baseline-1.json")})
    baseline = read_baseline(Workspace.at(root))
    hits = {"lessons/pull.md": ["keyword:git"]}
    false_hits = {"lessons/x.md": ["word overlap"]}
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


def test_a_baseline_whose_format_is_no_number_says_so(root):
    workspace = Workspace.at(write(root, {"scenarios/baseline.json": '{"format": "1"}'}))
    with pytest.raises(LabError, match="Expected `int`, got `str`"):
        read_baseline(workspace)


def kiln_workspace(root, files):
    """The workspace in which the samples of labels and dismissals were made."""
    texts = ["open the kiln door now", "shut the front door", "paint the garage door", "oil a door"]
    logs = {f"logs/{n}.jsonl": [prompt(text), reply()] for n, text in enumerate(texts)}
    own = {"lessons/kiln.md": lesson("door", "kiln door"), "lessonlab.toml": 'sessions = "logs"'}
    return write(root, own | logs | files)


def reply_to(root, *arguments):
    return json.loads(invoke(*arguments, "--workspace", root, "--json").stdout)


def test_labels_of_format_1_count_and_are_not_asked_again(root):
    kiln_workspace(root, {"scenarios/judged.yaml": sample("judged-1.yaml")})
    assert reply_to(root, "eval")["totals"] == {"tp": 1, "fp": 1, "fn": 0}
    asked = {case["text"] for case in reply_to(root, "judge", "kiln")["cases"]}
    assert asked == {"paint the garage door", "oil a door"}


def test_a_dismissal_of_format_1_still_hides_its_suggestion(root):
    def kinds():
        return [row["kind"] for row in reply_to(root, "suggest")["suggestions"]]

    kiln_workspace(root, {})
    assert "broad" in kinds()
    write(state_of_format_1(root), {"dismissed.json": sample("dismissed-1.json")})
    assert "broad" not in kinds()
