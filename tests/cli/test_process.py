"""The command as a process: imports, pipes, signals and the shell."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from lessonlab import __version__
from lessonlab.cli.root import lessonlab
from tests.cli.runner import invoke

EVERY_READING_COMMAND = """
import sys
from lessonlab.cli.root import lessonlab
for command in sys.argv[1:]:
    try:
        lessonlab(command.split())
    except SystemExit as done:
        assert done.code in (0, 1), command
assert "textual" not in sys.modules
"""


def test_no_command_imports_textual(lab):
    commands = "list status check eval judge suggest tune loo usage recall journals history --help"
    more = ["show kiln", "compare lessons", "preview lessons/kiln.md", "archive kiln", "undo"]
    script = [sys.executable, "-c", EVERY_READING_COMMAND, *commands.split(), *more]
    done = subprocess.run(script, cwd=lab.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_the_help_and_the_version_import_nothing_heavy(option):
    command = [sys.executable, "-X", "importtime", "-m", "lessonlab", option]
    timings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split()[-1] for line in timings.splitlines()}
    assert imported & {"click", "numpy", "rich", "textual"} == {"click"}


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as EINVAL")
def test_a_closed_pipe_is_quiet_and_is_no_failed_gate(lab):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "lessonlab", "eval"]
    done = subprocess.run(command, cwd=lab.root, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 141
    assert b"Error" not in done.stderr


def test_an_ascii_terminal_gets_output_too(lab):
    command = [sys.executable, "-m", "lessonlab", "list"]
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    assert b"kiln" in subprocess.check_output(command, cwd=lab.root, env=os.environ | ascii_only)


def test_ctrl_c_is_no_failed_gate(lab, monkeypatch):
    def interrupt(snapshot):
        raise KeyboardInterrupt

    monkeypatch.setattr("lessonlab.advice.check.checker.check", interrupt)
    before = lab.files()
    done = lab.run("check", "--fix")
    assert (done.exit_code, done.stdout, lab.files()) == (130, "", before)


def test_version():
    assert invoke("--version").stdout == f"lessonlab {__version__}\n"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_completion_script_is_printed(shell):
    assert "_LESSONLAB_COMPLETE" in invoke("completion", shell).stdout


@pytest.mark.parametrize(("typed", "offered"), [("sug", "suggest"), ("check --fi", "--fix")])
def test_commands_and_options_are_completed(typed, offered):
    asking = {
        "_LESSONLAB_COMPLETE": "bash_complete",
        "COMP_WORDS": f"lessonlab {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert CliRunner().invoke(lessonlab, env=asking).stdout.split() == [f"plain,{offered}"]
