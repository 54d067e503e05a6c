"""Which files the hook sends, and from which workspace."""

import json
import shutil

import pytest

from tests.builders import prompt, reply, write
from tests.cli.runner import HOOK, Lab, chatter, git, sessions, titled
from tests.hook.client import Client, installed

LOCAL = ".claude/settings.local.json"
KILN = {"lessons/kiln.md": titled("Firing", "kiln", body="Let it cool first.")}
GLAZE = titled("Coating", "glaze", body="Stir the bucket.")
SECRET = "Fix the failing tests with the secret key hunter2."


def codes(lab):
    return [finding["code"] for finding in lab.json("check")["findings"]]


def commit_all(root):
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Lessons")


@pytest.mark.parametrize("target", ["../private/credentials", "../private/diary.md", ".env"])
def test_a_link_to_a_private_file_is_never_sent(root, target):
    write(root, KILN | {target: SECRET})
    (root / "lessons/fix-failing-tests.md").symlink_to(root / target)
    client = Client(installed(root, {}))
    assert client.prompt(f"kiln. {SECRET}") == ["kiln"]
    assert codes(client.lab) == ["private-file"]


@pytest.mark.parametrize("way", ["dirs", "link"])
def test_a_folder_outside_is_sent_only_after_an_install_has_named_it(root, way):
    lab = installed(root, KILN | {"../lib/glaze.md": GLAZE, "../lib/diary.md": SECRET})
    if way == "dirs":
        write(root, {"gptme.toml": '[lessons]\ndirs = ["lessons", "../lib"]\n'})
    else:
        (root / "lessons/glaze.md").symlink_to("../../lib/glaze.md")
    assert Client(lab).prompt("kiln glaze") == ["kiln"]
    assert "unapproved-folder" in codes(lab)
    assert "are not sent" in lab.json("hook")["hook"]["problems"][0]
    lab.json("hook", "install", "--dry-run")
    assert Client(lab).prompt("glaze") == []
    assert str(root.parent / "lib") in lab.json("hook", "install")["notes"][0]
    assert Client(lab).prompt(f"glaze. {SECRET}") == ["glaze"]


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_workspace_sends_and_logs_its_own_lessons(root, relocate):
    installed(root, KILN)
    new = root.with_name("new")
    relocate(root, new)
    client = Client(Lab(new, {"lessons/kiln.md": titled("Firing", "kiln", body="New text.")}))
    client.project = new / "lessons"
    client.prompt("kiln")
    assert "New text." in client.outputs[0]
    assert len(client.log["injections"]) == 1


@pytest.mark.parametrize("first", ["main", "worktree"])
def test_a_worktree_gets_each_lesson_once(root, first):
    main = Lab(root, KILN)
    commit_all(root)
    git(root, "worktree", "add", "-q", str(root.with_name("side")))
    side = Lab(root.with_name("side"))
    for lab in (main, side) if first == "main" else (side, main):
        lab.json("hook", "install")
    assert side.json("hook")["hook"]["installed_in"] == str(root / LOCAL)
    assert (side.root / LOCAL).exists() == (first == "worktree")
    outputs = []
    for lab in (main, side):
        if (lab.root / LOCAL).exists():
            client = Client(lab)
            client.session, client.project = "one", side.root
            outputs.append(client.event("UserPromptSubmit", prompt="kiln"))
    assert sum(map(bool, outputs)) == 1
    assert side.json("hook")["hook"]["injections"] == 1
    assert codes(side) == []


def test_what_is_sent_depends_on_no_history_and_no_path(root):
    lesson = titled("Shelves", "zzz", body="Tidy the shelf from the top.")
    lab = Lab(root, {"lessons/a.md": lesson} | KILN | sessions("kiln", *chatter(9)), "lessonlab")
    commit_all(root)
    before = lab.json("list")["tokens_per_session"]
    lab.json("hook", "install")
    assert lab.json("list")["tokens_per_session"] == before > 0
    sides = lab.json("compare", "HEAD")
    assert sides["a"]["tokens"] == sides["b"]["tokens"]


def test_git_never_stages_the_personal_settings(root):
    lab = Lab(root, KILN)
    commit_all(root)
    assert "ignore" in lab.json("hook", "install")["notes"][0]
    assert lab.json("hook", "install")["notes"] == []
    git(root, "add", "-A")
    assert LOCAL.encode() not in (root / ".git/index").read_bytes()
    git(root, "add", "-f", LOCAL)
    assert "git rm --cached" in lab.run("hook", "install").stderr


@pytest.mark.parametrize(
    "fault",
    [
        {"permissions": {"allow": "Bash(make)"}},
        {"hooks": {"PreToolUse": [{"matcher": {}, "hooks": []}]}},
        {"cleanupPeriodDays": 0},
    ],
)
def test_settings_that_the_client_skips_are_no_healthy_hook(root, fault):
    lab = installed(root, KILN | sessions("kiln"))
    settings = json.loads((root / LOCAL).read_text())
    added = fault.get("hooks", {})
    hooks = {event: own + added.get(event, []) for event, own in settings["hooks"].items()}
    write(root, {LOCAL: json.dumps(settings | fault | {"hooks": hooks}, indent=1)})
    assert "skips all" in lab.json("hook")["hook"]["problems"][0]
    (finding,) = lab.json("check")["findings"]
    assert finding["line"] > 1
    assert not lab.json("list")["injections_per_session"]
    assert lab.run("hook", "install").exit_code == 2


def test_a_session_that_the_hook_missed_is_reported(root):
    later = {"timestamp": "2099-01-01T00:00:00Z"}
    lab = installed(root, KILN)
    write(root, sessions([prompt("kiln") | later, reply() | later]))
    assert "did not run" in lab.json("hook")["hook"]["problems"][0]


@pytest.mark.parametrize(
    ("command", "is_kept"),
    [
        ("./guard.sh && python3 match-lessons.py", True),
        ("python3 match-lessons.py;./guard.sh", True),
        ("python3 match-lessons.py\n./guard.sh", True),
        ("bash -c './guard.sh | python3 match-lessons.py'", True),
        ('cd "$CLAUDE_PROJECT_DIR" && python3 match-lessons.py 2>&1 || true', False),
    ],
)
def test_replace_takes_out_no_other_program(root, command, is_kept):
    hooks = [{"type": "command", "command": each} for each in ("python3 match-lessons.py", command)]
    settings = {"hooks": HOOK["hooks"] | {"PreToolUse": [{"hooks": hooks}]}}
    lab = Lab(root, KILN | {".claude/settings.json": json.dumps(settings)})
    notes = lab.json("hook", "install", "--replace")["notes"]
    assert (root / ".claude/settings.json").read_text().count("match-lessons") == is_kept
    assert ("guard.sh" in str(notes)) == is_kept


def test_an_install_that_cannot_store_its_bundle_still_succeeds(root, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("lessonlab.changes.hook_install.compile_bundle", fail)
    assert Client(installed(root, KILN)).prompt("kiln") == ["kiln"]


def test_remove_names_the_sections_that_it_strands(root):
    lab = installed(root, {"CLAUDE.md": "# P\n\n## Deploy\n\nNever on a Friday.\n"} | KILN)
    lab.json("demote", "Deploy", "--keyword", "deploy")
    (note,) = lab.json("hook", "remove")["notes"]
    assert "lessons/deploy.md" in note and "kiln" not in note
