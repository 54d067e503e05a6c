"""State follows a git workspace, and no clone or copy takes it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from lessonlab.changes import transaction
from lessonlab.changes.draft import Draft, DraftStore, ListEdit
from lessonlab.errors import LabError
from lessonlab.workspace.git import is_stashed
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.changes.test_interruptions import KILLED, killed_at
from tests.changes.workbenches import (
    archive,
    lesson_text,
    promoting,
    restore,
    reverse,
    tree,
    workbench_at,
)

ORIGINAL = lesson_text("a")
PULL = "lessons/pull.md"
pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments):
    options = ["user.name=A", "user.email=a@example.com", "protocol.file.allow=always"]
    settings = [word for option in options for word in ("-c", option)]
    subprocess.run(["git", *settings, *arguments], cwd=folder, check=True, capture_output=True)


def repository(top, files):
    git(write(top, files), "init")
    git(top, "add", ".")
    git(top, "commit", "-m", "Start")
    return top


def history(root):
    return [step.title for step in workbench_at(root).undo_log.steps()]


@pytest.fixture
def old(tmp_path):
    return repository(tmp_path / "old", {PULL: ORIGINAL, f"sub/{PULL}": ORIGINAL})


@pytest.fixture
def new(tmp_path):
    return tmp_path / "deeper/new"


def move(old, new):
    new.parent.mkdir(exist_ok=True)
    old.rename(new)


@pytest.mark.parametrize("inside", [".", "sub"])
def test_the_history_moves_with_the_workspace_and_a_new_clone_has_none(old, new, inside):
    archive(old / inside, "pull")
    move(old, new)
    git(new, "clone", new, old)
    assert history(old / inside) == []
    archive(old / inside, "pull", reason="in the clone")
    assert len(history(new / inside)) == 1
    restore(new / inside, "pull")
    assert (new / inside / PULL).read_text() == ORIGINAL
    assert "in the clone" in (old / inside / PULL).read_text()


def test_a_clone_in_place_of_a_deleted_one_has_no_history(old, tmp_path):
    git(old, "clone", old, tmp_path / "upstream")
    archive(old, "pull")
    shutil.rmtree(old)
    git(tmp_path, "clone", "upstream", old)
    assert history(old) == []


def test_workspaces_in_one_repository_keep_apart_and_can_be_renamed(old):
    archive(old / "sub", "pull")
    git(old, "mv", "sub", "renamed")
    assert history(old) == []
    reverse(old / "renamed")
    assert (old / "renamed" / PULL).read_text() == ORIGINAL


def test_a_linked_worktree_has_its_own_history_and_takes_it_along(old, tmp_path):
    git(old, "worktree", "add", "../linked")
    archive(tmp_path / "linked", "pull")
    git(old, "worktree", "move", "../linked", "../moved")
    assert history(old) == []
    reverse(tmp_path / "moved")
    assert (tmp_path / "moved" / PULL).read_text() == ORIGINAL


def test_a_submodule_moves_with_its_parent(old, new, tmp_path):
    parent = repository(tmp_path / "parent", {"README.md": ""})
    git(parent, "submodule", "add", old, "agent")
    archive(parent / "agent", "pull")
    move(parent, new)
    reverse(new / "agent")
    assert (new / "agent" / PULL).read_text() == ORIGINAL


def test_a_copy_starts_afresh_and_never_edits_the_original(old, new):
    archive(old, "pull")
    shutil.copytree(old, new)
    before = tree(old)
    with pytest.raises(LabError, match="nothing to undo"):
        reverse(new)
    restore(new, "pull")
    reverse(new)
    assert tree(old) == before
    assert history(old) == [f"Archive {PULL}"]


@pytest.mark.parametrize("together", [True, False])
def test_a_shared_lesson_is_found_whether_it_moved_or_not(tmp_path, together):
    write(tmp_path, {"here/lib/pull.md": ORIGINAL})
    root = repository(tmp_path / "here/agent", {"gptme.toml": '[lessons]\ndirs = ["../lib"]\n'})
    archive(root, "pull")
    if together:
        move(tmp_path / "here", tmp_path / "there")
    else:
        move(root, tmp_path / "there/agent")
    reverse(tmp_path / "there/agent")
    (lesson,) = tmp_path.glob("*/lib/pull.md")
    assert lesson.read_text() == ORIGINAL


def test_a_file_that_stayed_behind_is_redone_in_its_own_place(old, new):
    workbench = workbench_at(old)
    private = workbench.workspace.state / "notes/a.txt"
    plan = workbench.plan()
    plan.bounds.allow(private)
    plan.rewrite(private, lambda _: "Private.")
    workbench.commit(plan.change("Note"))
    reverse(old)
    move(old, new)
    reverse(new, "redo")
    assert private.read_text() == "Private."


def test_a_change_that_a_stash_hides_in_part_keeps_its_step(old):
    workbench = workbench_at(old)
    workbench.commit(promoting(workbench))
    git(old, "stash")
    with pytest.raises(LabError, match=f"{PULL} is in a `git stash`"):
        reverse(old)
    git(old, "stash", "pop")
    assert not is_stashed(old / PULL)
    reverse(old)
    assert (old / PULL).read_text() == ORIGINAL
    assert not (old / "SOUL.md").exists()


def test_only_the_files_in_a_stash_count_as_stashed(old):
    for name in (PULL, "other.md"):
        git(write(old, {name: "Changed."}), "add", name)
        git(old, "stash")
    assert is_stashed(old / PULL)
    assert not is_stashed(old / "sub" / PULL)


def test_a_draft_moves_with_the_workspace(old, new):
    draft = Draft((ListEdit(PULL, "keywords", ("a",), ("b",)),))
    store = DraftStore(Workspace.at(old))
    store.save(draft)
    store.close()
    move(old, new)
    assert DraftStore(Workspace.at(new)).adopt() == draft


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_an_interrupted_change_is_settled_after_a_move(old, new):
    workbench = workbench_at(old)
    change = promoting(workbench)
    before = tree(old).keys()

    def die_halfway():
        transaction.Transaction._swap = swap_and_die
        workbench.undo_log.commit(change)

    def swap_and_die(*arguments):
        swap(*arguments)
        os._exit(KILLED)

    swap = transaction.Transaction._swap
    assert killed_at(None, die_halfway)
    assert (old / "SOUL.md").exists()
    move(old, new)
    assert "taken back" in workbench_at(new).recovered
    assert tree(new).keys() - before == {".git/lessonlab-id"}


def test_looking_and_planning_write_nothing(old, home):
    before = tree(old)
    assert workbench_at(old).archiving(["pull"]).edits
    assert tree(old) == before
    assert not tree(home)


def test_with_a_read_only_git_folder_the_history_stays_with_the_path(old, monkeypatch):
    real_open = Path.open

    def refusing(path, mode="r", *arguments, **options):  # Root may write anything.
        if ".git" in path.parts and "r" not in mode:
            raise PermissionError
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    before = tree(old)
    archive(old, "pull")
    reverse(old)
    assert tree(old) == before
