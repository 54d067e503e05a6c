"""Whatever a runtime in use does not load, `check` names."""

import errno
import os
from pathlib import Path

import pytest

from tests.advice.check.test_checker import FAULTS, HEALTHY, MATCH, one, page
from tests.changes.workbenches import workbench_at
from tests.cli.runner import RUNTIMES, Lab, titled

SITUATIONS = {name: fault[0] for name, fault in FAULTS.items()} | HEALTHY
SITUATIONS["renamed"] = {"lessons/loom.md.archived": page()}


def findings(lab):
    return [(f["file"], f["severity"], f["code"]) for f in lab.json("check")["findings"]]


@pytest.mark.parametrize("name", SITUATIONS)
def test_every_lesson_that_is_not_loaded_has_a_finding(tmp_path, name):
    lab = Lab(tmp_path, SITUATIONS[name])
    snapshot = workbench_at(tmp_path).saved.snapshot
    for lab.runtime in RUNTIMES:
        left_out = snapshot.library.lessons.keys() - snapshot.loaded(lab.runtime).numbers.keys()
        found = lab.json("check")["findings"]
        assert left_out <= {f["file"] for f in found if lab.runtime in f["runtimes"]}


@pytest.mark.parametrize(
    ("beside", "severity"),
    [
        ({}, "warning"),
        ({"lessons/a.md": titled("Another", "weft")}, "warning"),
        ({"lessons/git-worktree/.git": "gitdir: ../../.git/modules/x\n"}, "warning"),
        ({"lessons/git-worktree/.git": "gitdir: /repo/.git/worktrees/x\n"}, "info"),
        ({"lessons/a.md": page()}, "info"),
    ],
)
def test_a_lesson_under_a_worktree_folder_is_lost_unless_it_is_a_copy(tmp_path, beside, severity):
    lab = Lab(tmp_path, {"lessons/git-worktree/a.md": page()} | beside, "gptme")
    assert findings(lab) == [("lessons/git-worktree/a.md", severity, "worktree")]


@pytest.mark.parametrize(
    ("link", "target", "severity", "code", "words"),
    [
        ("lessons/gone", "nowhere", "warning", "unreadable-folder", "link to nowhere"),
        ("lessons/logo.png", "nowhere", "info", "unreadable-folder", "link to nowhere"),
        ("lessons/round", "round", "warning", "unreadable-folder", "loop"),
        ("lessons/up", "..", "warning", "link-loop", "holds it"),
        ("lessons/here", ".", "warning", "link-loop", "holds it"),
        ("skills", "nowhere", "warning", "unreadable-folder", "link to nowhere"),
        ("skills", "skills", "warning", "unreadable-folder", "loop"),
    ],
)
def test_a_link_that_leads_to_no_lessons_is_named(tmp_path, link, target, severity, code, words):
    lab = Lab(tmp_path, one(page()) | {link: Path(target)})
    for lab.runtime in RUNTIMES:
        assert findings(lab) == [(link, severity, code)]
        assert words in lab.json("check")["findings"][0]["message"]


@pytest.mark.parametrize("locked", ["lessons", "lessons/private"])
def test_a_folder_without_permission_is_named(tmp_path, monkeypatch, locked):
    """Simulated, since permissions do not bind the root user."""
    lab = Lab(tmp_path, {"lessons/private/a.md": page()}, "gptme")
    scandir = os.scandir

    def refusing(path):
        if str(path) == str(tmp_path / locked):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert findings(lab) == [(locked, "warning", "unreadable-folder")]


@pytest.mark.parametrize(("extra", "severity"), [("", "info"), (MATCH, "warning")])
def test_a_colon_does_not_make_a_claude_skill_need_a_runtime(tmp_path, extra, severity):
    name = ".claude/skills/a/SKILL.md"
    lab = Lab(tmp_path, {name: page(f"name: a\ndescription: Two modes: a and b\n{extra}")}, "gptme")
    assert findings(lab) == [(name, severity, "not-searched")]
