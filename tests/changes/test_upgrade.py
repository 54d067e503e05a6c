"""What 0.2.0 stored outside the workspace, and the hook that it installed, go on working."""

import json
import shlex
import sys

from lessonlab.hook.bundle import START_FILE
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.changes.test_stored_formats import kiln_workspace, reply_to, sample
from tests.cli.runner import Lab
from tests.hook.client import Client

OLD_EVENTS = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "SessionEnd")


def test_private_labels_of_format_1_count(root):
    state = Workspace.at(kiln_workspace(root, {})).state
    for name in ("label-right-1.json", "label-wrong-1.json"):
        label_id = json.loads(sample(name))["moment"]["id"]
        write(state, {f"labels/{label_id}.json": sample(name)})
    assert len(reply_to(root, "judge", "--labelled")["labels"]) == 2
    assert reply_to(root, "list")["lessons"][0]["precision"] == 0.5


def test_the_old_hook_delivers_and_goes_on_with_its_log(root):
    state = Workspace.at(kiln_workspace(root, {})).state
    words = [sys.executable, "-E", "-P", START_FILE, str(root), str(state)]
    entries = [{"hooks": [{"type": "command", "command": f"{shlex.join(words)} || true"}]}]
    settings = json.dumps({"hooks": dict.fromkeys(OLD_EVENTS, entries)})
    write(state, {"hook/sessions/old.json": sample("hook-log-1.json"), "hook/bundle": "old form"})
    lab = Lab(root, {".claude/settings.local.json": settings})

    assert Client(lab).prompt("the kiln door") == ["kiln"]
    resumed = Client(lab)
    resumed.session = "old"
    assert resumed.bash("open the kiln door") == []
    assert resumed.log["outcomes"] == [1, 0, 1]
    assert len(resumed.log["draws"]) == 1

    health = lab.json("status")["hook"]
    assert (health["sessions"], health["injections"]) == (2, 2)
    assert "lessonlab hook install" in health["problems"][0]
