"""A title or description is drafted and saved as typed, and no other line changes."""

import json
import random

import pytest

from lessonlab.changes.draft import Draft, DraftStore, ListEdit, TextEdit
from lessonlab.changes.frontmatter import set_title
from lessonlab.errors import LabError
from tests.changes.layouts import AWKWARD, LISTS, random_lesson
from tests.changes.workbenches import HOOK, lesson_text, replace_in, tree, workbench_at

PULL = "lessons/pull.md"
SKILL = "---\nname: weave\ndescription: Old words\n---\n# Weave\n"


def typing(workbench, field, text, name="pull"):
    return TextEdit.of(workbench.saved.library.find(name), field, text)


def save(workbench, *edits):
    return workbench.commit(workbench.saving(Draft().plus(edits)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\n# why\na: b\n---\n\n# Old\n\n# Two\n", "---\n# why\na: b\n---\n\n# New\n\n# Two\n"),
        ("---\r\na: b\r\n---\r\n#  Old\r\nText\r\n", "---\r\na: b\r\n---\r\n#  New\r\nText\r\n"),
        ("\ufeff# Old\n", "\ufeff# New\n"),
        ("  # Old\n", "  # New\n"),
        ("```sh\n# run\n```\n# Old\n", "```sh\n# run\n```\n# New\n"),
        ("```sh\n# run\n```\n", "# New\n\n```sh\n# run\n```\n"),
        ("---\na: b\n---\n\n## Rule\n", "---\na: b\n---\n\n# New\n\n## Rule\n"),
        ("---\r\na: b\r\n---\r\nText\r\n", "---\r\na: b\r\n---\r\n# New\r\n\r\nText\r\n"),
        ("---\na: b\n---", "---\na: b\n---\n# New\n"),
        ("", "# New\n"),
    ],
)
def test_a_title_takes_the_first_headings_place_or_goes_on_top(before, after):
    assert set_title(before, "New") == after


@pytest.mark.parametrize("field", ["title", "description"])
def test_any_text_reads_back_as_typed_in_any_layout(root, field):
    rng = random.Random(field)
    for typed in [*AWKWARD, r"\1 \g<0>", "one\ntwo: 2\n\n  three", "a\n---\nb"]:
        text, keywords = random_lesson(rng, rng.choice(LISTS))
        workbench = workbench_at(root, {PULL: text})
        edit = typing(workbench, field, typed)
        workbench.draft = Draft().plus([edit])
        drafted = workbench.current.library[PULL]
        assert drafted.written(field) == edit.after
        assert edit.after.split() == typed.split()
        assert drafted.keywords == keywords


def test_saving_changes_only_the_two_lines_and_the_hook_reads_them(root):
    text = lesson_text("a", extra="description: Old  # why\n").replace("\n", "\r\n")
    workbench = workbench_at(root, HOOK | {PULL: text})
    save(workbench, typing(workbench, "title", "Rebase"), typing(workbench, "description", "a: b"))
    wanted = text.replace("Pull First", "Rebase").replace("Old", '"a: b"')
    assert (root / PULL).read_bytes() == wanted.encode()
    assert "rebase" in workbench.saved.snapshot.loaded("claude-hook").rule(PULL).document


def test_an_emptied_description_is_removed(root):
    workbench = workbench_at(root, {PULL: lesson_text("a", extra="description: >\n  Old\n")})
    save(workbench, typing(workbench, "description", " "))
    assert (root / PULL).read_text() == lesson_text("a")


@pytest.mark.parametrize(
    ("field", "typed", "reason"),
    [
        ("title", "", "needs a title"),
        ("description", "", "needs a description"),
        ("title", "\ud83d", "not valid Unicode"),
        ("author", "Me", "a skill has no `author`"),
    ],
)
def test_a_text_that_cannot_work_is_refused(root, field, typed, reason):
    workbench = workbench_at(root, {"skills/weave/SKILL.md": SKILL})
    with pytest.raises(LabError, match=reason):
        save(workbench, typing(workbench, field, typed, "weave"))


def test_an_indexed_skill_gets_its_description_in_the_index_too(root):
    index = {"skills": [{"name": "weave", "path": "weave", "description": "Old words"}]}
    files = {"skills/weave/SKILL.md": SKILL, "skills/index.json": json.dumps(index)}
    workbench = workbench_at(root, files)
    save(workbench, typing(workbench, "description", "New\nwords", "weave"))
    (entry,) = json.loads((root / "skills/index.json").read_text())["skills"]
    assert entry["description"] == "New words"


def test_someone_elses_title_is_not_overwritten_unseen(root):
    workbench = workbench_at(root, {PULL: lesson_text("a")})
    draft = Draft().plus([typing(workbench, "title", "Mine")])
    replace_in(root / PULL, "Pull First", "Theirs")
    before = tree(root)
    with pytest.raises(LabError, match="changed to 'Theirs'"):
        workbench.saving(draft)
    assert tree(root) == before
    save(workbench, *draft.replacing(typing(workbench, "title", "Mine")).edits)
    assert workbench.saved.library[PULL].title == "Mine"


def test_a_draft_holds_one_text_for_each_field_and_survives_a_restart(root):
    workbench = workbench_at(root, {PULL: lesson_text("a")})
    lesson = workbench.saved.library[PULL]
    draft = Draft().plus([ListEdit.of(lesson, ["b"]), typing(workbench, "title", "One")])
    draft = draft.replacing(typing(workbench, "title", "Two"))
    assert draft.text(lesson, "title") == "Two"
    assert draft.text(lesson, "description") == ""
    assert len(draft.edits) == 2
    assert len(draft.replacing(typing(workbench, "title", "Pull First")).edits) == 1
    assert len(draft.plus([TextEdit(PULL, "title", "Two", "Pull First")]).edits) == 1
    store = DraftStore(workbench.workspace)
    store.save(draft)
    store.close()
    assert DraftStore(workbench.workspace).adopt() == draft
