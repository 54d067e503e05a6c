"""The manual's commands run, and its output, links and tables are true."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lessonlab.cli.root import COMMANDS
from lessonlab.demo.workspace import write_demo
from lessonlab.workspace.settings import Settings

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", PROJECT / "SKILL.md", *sorted(PROJECT.glob("docs/*.md"))]
needs_shell = pytest.mark.skipif(not shutil.which("sh"), reason="The examples need a POSIX shell.")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def output_of(line, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "160"}
    done = subprocess.run(
        line, shell=True, cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, (line, done.stderr)
    return done.stdout


@needs_shell
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_the_demo(page, tmp_path):
    write_demo(tmp_path, 60)
    for line in "".join(blocks(page, "sh")).splitlines():
        assert output_of(line, tmp_path).strip(), line


@needs_shell
def test_the_readme_shows_lines_that_the_demo_prints(tmp_path):
    write_demo(tmp_path, 1200)
    (shown,) = blocks(PROJECT / "README.md", "console")
    for example in shown.split("\n\n"):
        command, *lines = example.splitlines()
        printed = output_of(command.removeprefix("$ "), tmp_path).splitlines()
        printed_words = [line.split() for line in printed]
        assert [line for line in lines if line.split() not in printed_words] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, PROJECT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_command_and_setting_is_in_the_manual():
    commands = (PROJECT / "docs/commands.md").read_text()
    files = (PROJECT / "docs/files.md").read_text()
    names = [name for group in COMMANDS.values() for name in group]
    assert [name for name in names if f"`{name}" not in commands] == []
    assert [name for name in Settings.__struct_fields__ if f"`{name}`" not in files] == []
