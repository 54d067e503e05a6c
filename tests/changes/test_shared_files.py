"""Two workspaces, each with a state folder of its own, that write to one lesson."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from lessonlab.changes import locks
from lessonlab.changes.merge import Conflict
from lessonlab.errors import LabError
from tests.builders import write
from tests.changes.test_interruptions import killed_at
from tests.changes.workbenches import (
    archive,
    drafting,
    edit_keywords,
    keywords,
    lesson_text,
    tree,
    workbench_at,
)

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def sharing(folder, kind):
    """Two workspaces, and the lesson that both reach."""
    lesson = write(folder, {"lib/pull.md": lesson_text("a", "b")}) / "lib/pull.md"
    pair = [folder / "one", folder / "two"]
    for root in pair:
        if kind == "folder":
            write(root, {"gptme.toml": '[lessons]\ndirs = ["../lib"]\n'})
        else:
            (root / "lessons").mkdir(parents=True)
            os.link(lesson, root / "lessons/pull.md")
    return pair


def is_committed(workbench, change):
    try:
        return bool(workbench.undo_log.commit(change).edits)
    except Conflict:
        return False


@pytest.mark.parametrize("kind", ["folder", "hard link"])
def test_an_edit_is_in_the_file_exactly_if_it_succeeded(tmp_path, monkeypatch, kind):
    for turn in range(15):
        pair = sharing(tmp_path / str(turn), kind)
        workbenches = []
        for root in pair:
            monkeypatch.setenv("LESSONLAB_STATE_DIR", str(tmp_path / f"state-{root.name}"))
            workbenches.append(workbench_at(root))
        changes = [
            workbench.saving(drafting(workbench, "pull", add=[workbench.workspace.root.name]))
            for workbench in workbenches
        ]
        names = tree(pair[0].parent).keys()
        with ThreadPoolExecutor(2) as pool:
            outcomes = list(pool.map(is_committed, workbenches, changes))
        assert any(outcomes)
        assert outcomes == [root.name in keywords(root, "pull") for root in pair]
        assert tree(pair[0].parent).keys() == names


@pytest.mark.parametrize("kind", ["folder", "hard link"])
def test_a_writer_waits_for_the_file_whoever_holds_it(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.03)
    root, _ = sharing(tmp_path, kind)
    held = locks.files_locked([str(tmp_path / "lib/pull.md")])
    with held, pytest.raises(LabError, match="still writing"):
        archive(root, "pull")
    assert archive(root, "pull").edits


@needs_fork
@pytest.mark.parametrize("kind", ["folder", "hard link"])
def test_one_workspaces_recovery_keeps_the_others_edit(tmp_path, kind):
    for step in count():
        crashing, other = sharing(tmp_path / str(step), kind)
        names = tree(other.parent).keys()
        workbench = workbench_at(crashing)
        change = workbench.saving(drafting(workbench, "pull", remove=["a"]))
        if not killed_at(step, lambda: workbench.undo_log.commit(change)):  # noqa: B023
            break
        edit_keywords(other, "pull", add=["c"])
        is_recorded = bool(workbench_at(crashing).undo_log.steps())
        assert keywords(other, "pull") == (["b", "c"] if is_recorded else ["a", "b", "c"]), step
        assert tree(other.parent).keys() == names
    assert step > 8
