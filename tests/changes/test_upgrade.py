"""What 0.2.0 stored outside the workspace, and the hook that it installed, go on working."""

import json
import shlex
import sys
from pathlib import Path

import lessonlab
from lessonlab.changes.draft import DraftStore
from lessonlab.demo.workspace import write_demo
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.changes.test_stored_formats import kiln_workspace, reply_to, sample
from tests.cli.runner import Lab
from tests.hook.client import Client

OLD_EVENTS = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "SessionEnd")
# Users' settings name this file, so it must not move.
OLD_START = str(Path(lessonlab.__file__).parent / "hook/start.py")


def test_private_labels_of_format_1_count(root):
    state = Workspace.at(kiln_workspace(root, {})).state
    for name in ("label-right-1.json", "label-wrong-1.json"):
        label_id = json.loads(sample(name))["moment"]["id"]
        write(state, {f"labels/{label_id}.json": sample(name)})
    assert len(reply_to(root, "judge", "--labelled")["labels"]) == 2
    assert reply_to(root, "list")["lessons"][0]["precision"] == 0.5


def test_a_draft_of_a_title_and_of_the_hooks_settings_is_adopted(root):
    workspace = Workspace.at(kiln_workspace(root, {}))
    write(workspace.state, {"drafts/old.json": sample("draft-1-settings.json")})
    draft = DraftStore(workspace).adopt()
    assert [(edit.field, edit.after) for edit in draft.edits] == [("title", "Open the kiln slowly")]
    settings = {edit.key: edit.value for edit in draft.settings}
    assert settings == {"threshold": 0.5, "after_tool": ("keyword",)}


def test_dismissed_failures_and_suggestions_stay_hidden(root):
    write_demo(root, 60)

    def shown():
        failures = {row["id"] for row in reply_to(root, "failures")["failures"]}
        return failures | {row["kind"] for row in reply_to(root, "suggest")["suggestions"]}

    dismissed = {"12aa5e", "overlap", "categories"}
    assert dismissed <= shown()
    write(Workspace.at(root).state, {"dismissed.json": sample("dismissed-1-failure.json")})
    assert not dismissed & shown()


def test_the_old_hook_delivers_and_goes_on_with_its_log(root):
    state = Workspace.at(kiln_workspace(root, {})).state
    words = [sys.executable, "-E", "-P", OLD_START, str(root), str(state)]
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
