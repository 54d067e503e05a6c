"""Whatever lessons, transcripts, scenarios and file names hold is shown as text."""

import json
import os
import re
import sys

import pytest

from tests.builders import EPOCH, bash, prompt, reply, result
from tests.cli.runner import Lab, sessions, strict_json

HARD = "[/b][red]\x1b]0;x\x07\x1b[2J\x9b\r\x08\u202e漢字שלום:smile:"
DRIVES_A_TERMINAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")
FILE = {"linux": os.fsdecode(b"\xff") + "[red]\x1b[2J\u202e漢"}.get(sys.platform, "[red]漢")
COMMANDS = [
    "list",
    "show kiln",
    "show {file}",
    "preview s000 --all --why {file}",
    "status",
    "check --all",
    "check --fix --dry-run",
    "eval --all",
    "eval --markdown",
    "eval --save-baseline",
    "compare lessons/more",
    "judge kiln {file}",
    "suggest --all",
    "tune",
    "loo --all",
    "usage --all",
    "recall --all",
    "journals --all",
    "keywords kiln",
    "keywords {file} --add hinge",
    "archive kiln {file}",
    "promote kiln",
    "promote {file}",
    "scenario a --text {hard} --expect {file}",
    "show {hard}",
    "preview {hard}",
    "list --category {hard}",
    "list --{hard}",
    "list extra --sort {hard}",
    "status {hard}",
]


def quoted(text):
    return json.dumps(text)


@pytest.fixture
def lab(tmp_path):
    def page(*keywords, more=""):
        front = f"match:\n  keywords: [{', '.join(map(quoted, keywords))}]\n{more}"
        return f"---\n{front}---\n# {HARD}\n\n## Rule\nA door {HARD} shuts.\n"

    text = f"door {HARD} \ud800 door"
    name = f"lessons/{FILE}.md"
    scenario = {"id": HARD, "name": HARD, "tags": [HARD], "session_text": f"door {HARD}"}
    record = {"session_id": "s000", "ts": EPOCH, "category": HARD, "trajectory_grade": 0.5}
    files = {
        "lessons/kiln.md": page("door", HARD, more=f"category: {quoted(HARD)}\n"),
        name: page("door"),
        f"lessons/more/{FILE}2.md": page("door", more=f"status: {quoted(HARD)}\n"),
        f"lessons/more/{FILE}3.md": "\ufeff" + page("door"),
        f"scenarios/{FILE}.yaml": json.dumps(scenario | {"expected_lessons": ["kiln", HARD]}),
        f"journal/2026-03-01/{FILE}.md": f"# {HARD}\ndoor\n",
        f"logs/{FILE}.jsonl": [prompt(text), reply(text)],
        "state/sessions/session-records.jsonl": [record],
        "state/lesson-trajectories/a.jsonl": [
            record | {"event": HARD, "lessons": [{"path": name}, {"path": text}]}
        ],
    }
    transcript = [prompt(text), reply(text), bash(text), result(text), bash("ls", 60)]
    return Lab(tmp_path, files | sessions(transcript, text, text))


@pytest.mark.parametrize("command", COMMANDS)
def test_nothing_drives_the_terminal(lab, command):
    arguments = [word.format(file=FILE, hard=HARD) for word in command.split()]
    done = lab.run(*arguments)
    assert done.exit_code < 2 or "{hard}" in command, done.stderr
    output = done.output_bytes.decode()
    assert not DRIVES_A_TERMINAL.search(output)
    assert "😄" not in output
    if done.exit_code < 2:
        lab.run("undo")
        assert strict_json(lab.run(*arguments, "--json").stdout_bytes.decode("ascii"))


def test_markup_and_wide_text_are_shown_as_written(lab):
    shown = lab.run("show", "kiln").stdout
    assert "[/b][red]" in shown
    assert "漢字שלום:smile:" in shown


def test_markdown_keeps_names_inside_code_spans(tmp_path):
    row = {"id": "<b>@me | `x`\n# y", "session_text": "a", "expected_lessons": ["![x](y)"]}
    markdown = Lab(tmp_path, {"scenarios/a.yaml": json.dumps(row)}).run("eval", "--markdown").stdout
    outside_code = re.sub(r"(`+).*?(?<!`)\1(?!`)", "", markdown)
    assert "@me" in markdown
    assert not any(sign in outside_code for sign in ("<b>", "@me", "# y", "![x]"))
