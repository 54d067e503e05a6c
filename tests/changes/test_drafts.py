import os

import pytest

from lessonlab.changes.draft import Draft, DraftStore, ListEdit
from lessonlab.errors import LabError
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.changes.workbenches import HOOK, drafting, edit_keywords, lesson_text, tree, workbench_at


def adding(word, lesson="lessons/pull.md"):
    return Draft((ListEdit(lesson, "keywords", ("a",), ("a", word)),))


@pytest.fixture
def workspace(root):
    return Workspace.at(write(root, {"lessons/pull.md": lesson_text("a")}))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_draft_is_adopted_only_after_its_process_has_died(workspace):
    hear, tell = os.pipe()
    wait, release = os.pipe()
    if (child := os.fork()) == 0:
        try:
            store = DraftStore(workspace)
            store.save(adding("half an emoji \ud83d"))
            os.write(tell, b".")
            os.read(wait, 1)
        finally:
            os._exit(9)
    os.close(tell)
    os.read(hear, 1)
    while_alive = DraftStore(workspace).adopt()
    os.write(release, b".")
    os.waitpid(child, 0)
    heir = DraftStore(workspace)
    assert not while_alive
    assert heir.adopt() == adding("half an emoji \ud83d")
    assert not DraftStore(workspace).adopt()


def test_abandoned_drafts_are_merged_and_a_damaged_one_is_left(workspace):
    for word in "xy":
        store = DraftStore(workspace)
        store.save(adding(word))
        store.close()
    damaged = write(workspace.state, {"drafts/damaged.json": "{"}) / "drafts/damaged.json"
    heir = DraftStore(workspace)
    assert sorted(heir.adopt().edits[0].added) == ["x", "y"]
    heir.save(Draft())
    heir.close()
    assert list(damaged.parent.glob("*.json")) == [damaged]


def test_edits_that_cancel_out_leave_no_draft():
    assert not adding("x").plus([ListEdit("lessons/pull.md", "keywords", ("a", "x"), ("a",))])


def test_a_draft_shows_in_the_current_study_and_not_on_disk(workspace):
    workbench = workbench_at(workspace.root)
    before = tree(workspace.root)
    workbench.draft = drafting(workbench, "pull", add=["b"]).plus(
        adding("x", "lessons/gone.md").edits
    )
    assert workbench.current.library.find("pull").keywords == ["a", "b"]
    assert workbench.saved.library.find("pull").keywords == ["a"]
    with pytest.raises(LabError, match=r"gone\.md has been deleted or moved"):
        workbench.saving(workbench.draft)
    assert tree(workspace.root) == before


@pytest.mark.parametrize("keyword", ["*", " ", "\ud83d"])
def test_a_keyword_that_cannot_work_is_refused(workspace, keyword):
    with pytest.raises(LabError, match=r"never match|not valid"):
        edit_keywords(workspace.root, "pull", add=[keyword])


def test_removing_the_last_keyword_warns_and_does_not_crash_the_hook(workspace):
    change = edit_keywords(write(workspace.root, HOOK), "pull", remove=["a"])
    assert any("wants at least one" in note for note in change.notes)
    assert not workbench_at(workspace.root).saved.snapshot.loaded("claude-hook").crashes
