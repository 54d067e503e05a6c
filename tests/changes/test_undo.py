"""Writing beside other people, and taking changes back."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from lessonlab.changes.authoring import new_lesson
from lessonlab.changes.merge import Conflict
from lessonlab.errors import LabError
from tests.builders import write
from tests.changes.workbenches import (
    archive,
    drafting,
    edit_keywords,
    keywords,
    lesson_text,
    promote,
    promoting,
    replace_in,
    restore,
    reverse,
    tree,
    workbench_at,
)


@pytest.fixture
def pull(root):
    return write(root, {"lessons/pull.md": lesson_text("a", "b")}) / "lessons/pull.md"


def test_permissions_links_and_line_ends_survive(root):
    text = lesson_text("a").replace("\n", "\r\n")
    write(root, {"real/pull.md": text, "lessons/pull.md": Path("../real/pull.md")})
    (root / "real/pull.md").chmod(0o750)
    expected = tree(root)
    expected["real/pull.md"] = text.replace('"a"\r\n', '"a"\r\n    - "b"\r\n').encode(), 0o750
    edit_keywords(root, "pull", add=["b"])
    assert tree(root) == expected


def test_long_names_that_start_alike_keep_their_own_text(root):
    names = [f"{'x' * 60}-{n}" for n in (1, 2)]
    write(root, {f"lessons/{name}.md": lesson_text(name[-1]) for name in names})
    archive(root, *names)
    assert [keywords(root, name) for name in names] == [["1"], ["2"]]


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such names")
def test_a_name_that_is_not_valid_unicode_is_changed_and_undone(root):
    name = "lessons/[b]\udcff\x1b.md"
    before = tree(write(root, {name: lesson_text("a")}))
    promote(root, name)
    restore(root, name, remove_rule=True)
    reverse(root)
    reverse(root)
    assert tree(root) == before


def test_a_draft_is_reapplied_to_a_file_that_changed_in_the_same_line(root):
    workbench = workbench_at(root, {"lessons/pull.md": "---\nmatch:\n  keywords: [a, b]\n---\n"})
    draft = drafting(workbench, "pull", add=["mine"], remove=["a"])
    replace_in(root / "lessons/pull.md", "b]", "b, theirs]")
    workbench.commit(workbench.saving(draft))
    assert keywords(root, "pull") == ["b", "theirs", "mine"]


def test_a_planned_change_is_carried_over_an_edit_elsewhere(root, pull):
    workbench = workbench_at(root)
    change = workbench.saving(drafting(workbench, "pull", add=["c"]))
    replace_in(pull, "When pushing", "Always")
    workbench.commit(change)
    assert pull.read_text() == lesson_text("a", "b", "c").replace("When pushing", "Always")


def make_folder(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(
    "meddle",
    [
        lambda path: replace_in(path, '"a"', '"A"'),
        lambda path: replace_in(path, '    - "b"\n', ""),
        Path.unlink,
        make_folder,
    ],
    ids=["same line", "together they empty the list", "deleted", "now a folder"],
)
def test_a_change_that_collides_writes_nothing(root, pull, meddle):
    workbench = workbench_at(root)
    change = workbench.saving(drafting(workbench, "pull", remove=["a"]))
    meddle(pull)
    before = tree(root)
    with pytest.raises(Conflict, match="Nothing was written"):
        workbench.commit(change)
    assert tree(root) == before and not workbench.undo_log.steps()


def test_a_merge_never_writes_a_key_or_a_table_twice(root, pull):
    workbench = workbench_at(root, {"gptme.toml": '[agent]\nname = "a"\n'})
    archiving = workbench.archiving(["pull"], "old")
    promotion = promoting(workbench)
    replace_in(root / "gptme.toml", "[agent]", "[prompt]\nfiles = []\n[agent]")
    with pytest.raises(Conflict, match=r"gptme\.toml"):
        workbench.commit(promotion)
    replace_in(pull, "match:", "archived_reason: theirs\nmatch:")
    with pytest.raises(Conflict, match=r"pull\.md"):
        workbench.commit(archiving)


def test_a_change_that_is_already_there_is_not_recorded_again(root, pull):
    workbench = workbench_at(root)
    change = workbench.archiving(["pull"])
    archive(root, "pull")
    assert not workbench.commit(change).edits and len(workbench.undo_log.steps()) == 1


def add_keywords(root, prefix):
    for word in (f"{prefix}{n}" for n in range(8)):
        while word not in keywords(root, "pull"):
            try:
                edit_keywords(root, "pull", add=[word])
            except Conflict:
                continue


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_two_processes_lose_no_edit(root, pull):
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        list(pool.map(add_keywords, [root, root], "xy"))
    assert sorted(keywords(root, "pull")[2:]) == [f"{p}{n}" for p in "xy" for n in range(8)]
    for _ in range(16):
        reverse(root)
    assert pull.read_text() == lesson_text("a", "b")


def create(root):
    workbench = workbench_at(root)
    plan = workbench.plan()
    new_lesson(plan, "git/deep/fetch")
    workbench.commit(plan.change("Create"))


def test_undo_and_redo_walk_through_every_state_across_restarts(root, pull):
    states = [tree(root)]
    for change in (
        lambda: edit_keywords(root, "pull", add=["c"], remove=["a"]),
        lambda: create(root),
        lambda: promote(root),
        lambda: restore(root, "pull", remove_rule=True),
        lambda: archive(root, "pull", "fetch"),
    ):
        change()
        states.append(tree(root))
    for action, expected in [("undo", states[-2::-1]), ("redo", states[1:])] * 2:
        for state in expected:
            reverse(root, action)
            assert tree(root) == state
        with pytest.raises(LabError, match=f"nothing to {action}"):
            reverse(root, action)


def test_the_history_lists_what_is_undone_until_a_new_change(root, pull):
    def listing():
        return [(s.title[:4], undone) for s, undone in workbench_at(root).undo_log.listing()]

    edit_keywords(root, "pull", add=["c"])
    archive(root, "pull")
    reverse(root)
    assert listing() == [("Arch", True), ("Edit", False)]
    promote(root)
    assert listing() == [("Move", False), ("Edit", False)]


def test_undo_and_redo_keep_a_later_edit(root, pull):
    edit_keywords(root, "pull", add=["c"])
    replace_in(pull, "When pushing", "Always")
    reverse(root)
    assert pull.read_text() == lesson_text("a", "b").replace("When pushing", "Always")
    replace_in(pull, "Always", "Often")
    reverse(root, "redo")
    assert pull.read_text() == lesson_text("a", "b", "c").replace("When pushing", "Often")


def test_undo_keeps_a_created_file_that_was_edited_and_skip_passes_over_it(root, pull):
    edit_keywords(root, "pull", add=["c"])
    promote(root, rule="My own words.")
    replace_in(root / "SOUL.md", "# SOUL", "# My soul")
    before = tree(root)
    with pytest.raises(Conflict, match="--skip"):
        reverse(root)
    reverse(root, "skip")
    assert tree(root) == before
    reverse(root)
    assert keywords(root, "pull") == ["a", "b"]
    restore(root, "pull", remove_rule=True)
    assert "My own words" not in (root / "SOUL.md").read_text()


@pytest.mark.parametrize("action", ["undo", "redo"])
def test_a_reversal_behind_a_stash_keeps_its_step(root, pull, action):
    wanted = pull.read_text()
    archive(root, "pull")
    if action == "redo":
        wanted = pull.read_text()
        reverse(root)
    stashed = pull.read_text()
    pull.write_text(wanted)
    with pytest.raises(Conflict, match="nothing to change"):
        reverse(root, action)
    pull.write_text(stashed)
    reverse(root, action)
    assert pull.read_text() == wanted


def test_an_undo_names_the_files_that_needed_no_change(root, pull):
    promote(root)
    (root / "SOUL.md").unlink()
    assert reverse(root).notes == ["SOUL.md needs no change."]
    assert pull.read_text() == lesson_text("a", "b")


@pytest.mark.parametrize("name", ["lessons/pull.md", ".cursor/rules/pull.mdc"])
def test_hard_links_survive_an_edit_or_a_rename_and_its_undo(root, name):
    twin = root.parent / "twin"
    os.link(write(root, {name: lesson_text("a")}) / name, twin)
    archive(root, "pull")
    (archived,) = (root / name).parent.iterdir()
    assert archived.samefile(twin)
    assert "archived" in archived.name + twin.read_text()
    reverse(root)
    assert (root / name).samefile(twin)
    assert twin.read_text() == lesson_text("a")


def test_undo_takes_back_only_the_change_that_was_agreed_to(root, pull):
    title = edit_keywords(root, "pull", add=["c"]).title
    archive(root, "pull")
    with pytest.raises(Conflict, match="Another change"):
        workbench_at(root).undo_log.reverse("undo", title)


def test_read_only_mode_writes_nothing_anywhere(root, pull, home):
    workbench = workbench_at(root, {"lessonlab.toml": "read_only = true\n"})
    before = tree(root)
    for attempt in (
        lambda: archive(root, "pull"),
        lambda: reverse(root),
        lambda: workbench.edit_by_hand("pull"),
    ):
        with pytest.raises(LabError, match="read-only"):
            attempt()
    assert tree(root) == before and not tree(home)


def test_a_write_protected_file_is_not_replaced(root, pull, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # Root may write anything.
    with pytest.raises(LabError, match=r"pull\.md is read-only"):
        archive(root, "pull")


def test_an_editors_work_can_be_undone(root, pull, monkeypatch):
    script = "import sys; open(sys.argv[1], 'a').write('More.')"
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" -S -c "{script}"')
    assert workbench_at(root).edit_by_hand("pull").edits
    assert pull.read_text().endswith("More.")
    reverse(root)
    assert pull.read_text() == lesson_text("a", "b")


def test_the_history_is_private_and_ignores_stray_files(root, pull):
    archive(root, "pull")
    folder = workbench_at(root).workspace.state / "changes"
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.iterdir()])
    (folder / "00000001 copy.json").write_text("{")
    assert reverse(root).title == "Archive lessons/pull.md"
