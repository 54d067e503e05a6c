"""No command prints a secret that a transcript holds."""

import shlex

import pytest

from lessonlab.cli.root import COMMANDS
from tests.builders import call, markdown, prompt, reply
from tests.calls import failed, logs, ran, rejected
from tests.cli.natives import listing
from tests.cli.runner import Lab, commit_all, invoke, scenarios, titled

SECRETS = ("marmoset", "plumquiver", "glow19xyz", "q7zk2lm9", "oberlander")
PLANTED = (
    "PASS=marmoset redis-cli -a plumQuiver <key>glow19xyz</key> ghp"
    + "_q7Zk2Lm9Xw4Rt8Vb1Nc6 /home/oberlander/a"
)
SKILL = markdown(
    {"name": "firing", "description": "Use to plan a kiln schedule."},
    "# Firing\n\nRead the pyrometer and the cone pack, and keep the damper shut.\n",
)
PASSED_OVER = "Read the pyrometer and the cone pack, and keep the damper shut."
STEPS = [
    f"{PLANTED} please rotate widget {PLANTED}",
    failed(f"rotate widget {PLANTED}", f"error: cannot rotate widget with {PLANTED}"),
    ran(f"unlock {PLANTED}", f"rotate widget {PLANTED}"),
    ran(f"rotate widget {PLANTED}"),
    rejected(f"git push {PLANTED}"),
    f"No. {PLANTED}",
]
FILES = {
    "lessons/widget.md": titled("Widgets", "rotate widget", "please", body="## Rule\nOil it."),
    "lessons/wild.md": titled("Wild", "glow*"),
    "lessons/pattern.md": titled("Pattern", match={"patterns": ["PASS=.*a"]}),
    "CLAUDE.md": "# Notes\n\n## Widgets\nOil a widget before you rotate it.\n",
    ".claude/skills/firing/SKILL.md": SKILL,
    **scenarios(("rotate widget", ["widget"])),
    **logs(*[STEPS] * 25),
    "logs/invoked.jsonl": [prompt(f"Plan {PLANTED}"), call("Skill", {"skill": "firing"}), reply()],
    "logs/passed.jsonl": [listing("firing"), prompt(f"{PASSED_OVER} {PLANTED}"), reply()],
}
QUOTING = [
    "show widget",
    "show wild",
    "show pattern",
    "show firing",
    "preview s001 --all",
    "keywords wild --remove glow* --add nothing",
    "keywords firing --missed",
    "new cool --from s001:1",
    "compare HEAD --markdown --hits 3",
    "judge --context 3",
    "judge --labelled",
    "judge --share LABEL",
    "suggest",
    "failures FAILURE",
    "search widget",
]
"""These must show a mask, so that an empty answer cannot pass. Two quote nothing in JSON."""
OTHERS = [
    "list",
    "list --keywords",
    "status",
    "keywords widget --missed",
    "keywords firing --description 'Read the pyrometer.'",
    "archive widget",
    "restore widget",
    "promote widget",
    "expect widget '{when: {command: \"*\"}, must: {command: x}, hold: true}' --commands",
    "demote Widgets --keyword 'rotate widget'",
    "new cool --from FAILURE --share",
    "new cool --from s001:2 --share",
    "edit widget",
    "undo",
    "redo",
    "history",
    "check",
    "ci",
    "eval --all",
    "eval --markdown",
    "compare HEAD",
    "scenario one --text hello --expect widget",
    "tidy",
    "failures --all",
    "search marmoset",
    "hook",
    "hook install",
    "tune",
    "loo",
    "usage",
    "recall",
    "journals",
]
WITHOUT_A_WORKSPACE = ["cache", "completion bash", "demo --help"]


def test_every_command_is_tried():
    tried = {line.split()[0] for line in QUOTING + OTHERS + WITHOUT_A_WORKSPACE}
    assert tried == {name for group in COMMANDS.values() for name in group}


@pytest.fixture
def lab(root, monkeypatch):
    monkeypatch.setenv("EDITOR", "true")
    lab = Lab(root, FILES, "lessonlab")
    commit_all(root)
    lab.json("keywords", "widget", "--add", "unlock")
    return lab


def filled_in(lab, line):
    """A command's arguments, with real ids, and with what it needs done first."""
    if "FAILURE" in line:
        line = line.replace("FAILURE", lab.json("failures")["failures"][0]["id"])
    if "LABEL" in line or "--labelled" in line:
        case = lab.json("judge", "widget")["cases"][0]["id"]
        lab.json("judge", "widget", "--right", case)
        line = line.replace("LABEL", lab.json("judge", "--labelled")["labels"][0]["id"])
    if line == "restore widget":
        lab.json("archive", "widget")
    if line == "redo":
        lab.json("undo")
    if line.startswith("demote"):
        lab.json("hook", "install", "--shared")
    return shlex.split(line)


def leaked(text):
    """Also a part of a secret, as a cut or a wrapped line would leave."""
    parts = (part for secret in SECRETS for part in (secret[:5], secret[-5:]))
    return [part for part in parts if part in text.lower()]


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
@pytest.mark.parametrize("line", QUOTING + OTHERS)
def test_a_command_prints_and_writes_no_secret(lab, line, form):
    done = lab.run(*filled_in(lab, line), *form)
    assert done.exit_code in (0, 1), done.stderr
    assert leaked(done.output) == []
    if line in QUOTING and not (form and line.startswith(("compare", "preview"))):
        assert "[masked]" in done.output
    own = (text for name, text in lab.files().items() if not name.startswith(("logs/", ".git/")))
    assert leaked(b"".join(own).decode()) == []


@pytest.mark.parametrize("line", WITHOUT_A_WORKSPACE)
def test_a_command_without_a_workspace_prints_no_secret(lab, line):
    done = invoke(*line.split())
    assert done.exit_code == 0
    assert leaked(done.output) == []


def test_a_report_names_a_shared_lesson_without_the_home_folder(home):
    files = {
        "gptme.toml": '[lessons]\ndirs = ["../lib"]\n',
        "../lib/out.md": titled("Out", "step"),
        **scenarios(("step", [])),
    }
    report = Lab(home / "project", files).run("eval", "--markdown").stdout
    assert "`lib/out.md`" in report
    assert str(home) not in report
