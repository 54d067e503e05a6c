"""What a repository's links and settings can make lessonlab write to."""

import shutil
from pathlib import Path

import pytest

from tests.builders import write
from tests.changes.workbenches import lesson_text, tree
from tests.cli.runner import Lab, scenarios

PULL = lesson_text("fetch first")
PROJECT = {".git/HEAD": "", "lessons/pull.md": PULL, "CLAUDE.md": "# Notes\n"}
CASES = scenarios(("fetch first", ["pull"]))
SHARED = {"gptme.toml": '[lessons]\ndirs = ["../lib", "lessons"]\n'}
ELSEWHERE = {
    "docs/diary.md": "# Diary\n",
    "docs/data.json": "{}\n",
    "docs/tool.toml": "",
    "docs/cases.yaml": "[]\n",
    "lib/push.md": lesson_text("rejected", title="Push", rule="Fetch."),
}
DOCS = Path("../../docs")


@pytest.fixture
def project(home):
    write(home, ELSEWHERE | {".claude/CLAUDE.md": "# Mine\n"})
    return lambda files: Lab(home / "project", PROJECT | files, "lessonlab")


def outside(home):
    return {name: tree(home / name) for name in ("docs", "lib", ".claude")}


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"SOUL.md": Path("../docs/diary.md")}, "promote pull"),
        ({"SOUL.md": Path("../docs/missing.md")}, "promote pull"),
        ({"SOUL.md": Path("../.claude/CLAUDE.md")}, "promote pull"),
        ({"SOUL.md": Path("../lib/push.md"), **SHARED}, "promote pull"),
        ({"SOUL.md": Path(".git/config")}, "promote pull"),
        ({"AGENTS.md": Path("../docs/diary.md")}, "promote pull --to AGENTS.md"),
        ({"CLAUDE.md": Path("../docs/diary.md")}, "promote pull"),
        ({"scenarios/baseline.json": DOCS / "data.json", **CASES}, "eval --save-baseline"),
        ({"scenarios": Path("../docs")}, "scenario a --text hello"),
        ({"lessonlab.toml": 'scenarios = "~/docs"\n'}, "scenario a --text hello"),
        ({"lessonlab.toml": Path("../docs/tool.toml")}, "hook set dropout=0.1"),
        ({".claude": Path("../docs")}, "hook install"),
        ({".claude/settings.local.json": DOCS / "data.json"}, "hook install"),
        ({"lessons/git": DOCS}, "new git/rebase"),
        ({"lessons/diary.md": DOCS / "diary.md"}, "archive diary"),
        ({"lessons/diary.md": DOCS / "diary.md"}, "keywords diary --add today"),
        ({"../lib/diary.md": Path("../docs/diary.md"), **SHARED}, "archive diary"),
    ],
)
def test_a_write_that_would_stray_is_refused_whole(home, project, files, command, options):
    lab = project(files)
    before = outside(home), tree(lab.root)
    done = lab.run(*command.split(), *options)
    assert done.exit_code == 2
    assert "Refused: " in done.stderr and "Nothing was written." in done.stderr
    (lab.root / ".git/lessonlab-id").unlink(missing_ok=True)
    assert (outside(home), tree(lab.root)) == before


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (SHARED, "keywords push --add behind"),
        (SHARED, "archive push"),
        (SHARED, "new git/rebase"),
        ({"lessons/push.md": Path("../../lib/push.md")}, "keywords push --add behind"),
        ({"skills": Path("../lib"), "gptme.toml": '[lessons]\ndirs = ["skills"]\n'}, "new rebase"),
        ({"../.claude/rules/mine.md": "Be brief.\n"}, "archive mine"),
        ({}, "promote pull --to ~/.claude/CLAUDE.md"),
        ({}, "scenario a --text hello --scenarios ../docs"),
    ],
)
def test_a_shared_library_and_what_the_user_names_are_written(home, project, files, command):
    lab = project(files)
    before = outside(home)
    assert lab.json(*command.split())["written"]
    assert outside(home) != before
    lab.json("undo")
    assert outside(home) == before


def test_a_section_is_demoted_into_a_library_outside(home, project):
    lab = project(SHARED | {"CLAUDE.md": "# Notes\n\n## Kilns\nLet it cool.\n"})
    lab.json("hook", "install")
    lab.json("demote", "Kilns", "--keyword", "open the kiln")
    assert "Let it cool." in (home / "lib/kilns.md").read_text()


def test_a_link_within_the_checkout_is_followed(project):
    lab = project({"SOUL.md": Path("docs/soul.md"), "docs/soul.md": "# Soul\n"})
    lab.json("promote", "pull")
    assert "Pull before you push." in (lab.root / "docs/soul.md").read_text()


def test_a_redo_does_not_follow_a_link_that_was_pulled_since(home, project):
    lab = project({"lessons/git/keep.md": lesson_text("keep")})
    lab.json("new", "git/rebase")
    lab.json("undo")
    shutil.rmtree(lab.root / "lessons/git")
    (lab.root / "lessons/git").symlink_to(DOCS)
    assert "now leads to" in lab.run("redo").stderr
    assert not (home / "docs/rebase.md").exists()
