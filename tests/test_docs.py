"""The manual's commands run, and its links and key tables are true."""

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


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.skipif(not shutil.which("sh"), reason="The examples are for a POSIX shell.")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_the_demo(page, tmp_path):
    write_demo(tmp_path, 60)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for line in "".join(blocks(page, "sh")).splitlines():
        done = subprocess.run(
            line, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
        )
        assert done.returncode == 0, (line, done.stderr)
        assert done.stdout.strip(), line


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
