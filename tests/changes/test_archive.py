"""An archived lesson stops firing, and a restored one comes back to the byte."""

import json
import shutil
from pathlib import Path

import pytest

from lessonlab.errors import LabError
from tests.builders import write
from tests.changes.workbenches import (
    HOOK,
    archive,
    edit_keywords,
    keywords,
    lesson_text,
    loaded,
    replace_in,
    restore,
    tree,
    workbench_at,
)

PULL = lesson_text("push")
CURSOR_RULE = "---\ndescription: Types\nglobs: *.py\n---\n# Types\n"
SHARED = {
    "gptme.toml": '[lessons]\ndirs = ["lessons", "contrib/lessons"]\n',
    "lessons/README.md": "",
    "contrib/.git": "gitdir: elsewhere\n",
    "contrib/lessons/git/pull.md": PULL,
}


def skill(name):
    return f"---\nname: {name}\ndescription: A skill.\n---\n# {name}\n"


def indexed(*names, indent=2):
    entries = [{"name": name, "path": name, "keywords": ["é😀", "old"]} for name in names]
    files = {f"skills/{name}/SKILL.md": skill(name) for name in names}
    return files | {"skills/index.json": json.dumps({"skills": entries}, indent=indent)}


def forget_history(root):
    shutil.rmtree(workbench_at(root).workspace.state)


WORKSPACES = {
    "plain": {"lessons/pull.md": PULL},
    "no status": {"lessons/pull.md": PULL.replace("status: active\n", "")},
    "crlf": {"lessons/pull.md": PULL.replace("\n", "\r\n")},
    "bom": {"lessons/pull.md": "\ufeff" + PULL},
    "no frontmatter": {"lessons/pull.md": "# Pull\n"},
    "broken yaml": {"lessons/pull.md": PULL.replace("match:", "a: b: c\nmatch:")},
    "cut by dashes": {"lessons/pull.md": lesson_text("a --- b")},
    "unclosed": {"lessons/pull.md": "---\nmatch:\n  keywords: [a]\n# Pull\n"},
    "not utf-8": {"lessons/pull.md": PULL.encode("utf-16")},
    "too large": {"lessons/pull.md": PULL + "x" * 1_000_000},
    "dangling link": {"lessons/pull.md": Path("nowhere.md")},
    "globs": {"lessons/pull.md": CURSOR_RULE},
    "cursor rule": {".cursor/rules/pull.mdc": CURSOR_RULE},
    "linked cursor rule": {"r.mdc": CURSOR_RULE, ".cursor/rules/pull.mdc": Path("../../r.mdc")},
    "link to a shared file": SHARED | {"lessons/pull.md": Path("../contrib/lessons/git/pull.md")},
    "skill": {"skills/pull/SKILL.md": skill("pull")},
    "indexed skill": indexed("pull"),
    "skill with a namesake": {"skills/pull/SKILL.md": skill("pull")}
    | {".gptme/skills/other/SKILL.md": skill("pull")},
    "shared copy at the same path": SHARED | {"lessons/git/pull.md": PULL},
    "shared copy at another path": SHARED | {"lessons/pull.md": PULL},
    "broken, over a shared copy": SHARED | {"lessons/git/pull.md": "\ufeff" + PULL},
}


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook", "gptme-hook"])
@pytest.mark.parametrize("kind", WORKSPACES)
def test_archiving_silences_and_restoring_gives_the_same_bytes(root, kind, runtime):
    write(root, WORKSPACES[kind] | {"lessonlab.toml": f'runtime = "{runtime}"'})
    name = next(n for n in reversed(WORKSPACES[kind]) if "pull" in n)
    before = tree(root)
    archive(root, name, reason="no longer: needed --- at all")
    assert loaded(root, runtime) == []
    assert workbench_at(root).saved.library[name].status == "archived"
    assert not archive(root, name).edits
    restore(root, name)
    assert tree(root) == before


@pytest.mark.parametrize("kind", ["plain", "bom", "linked cursor rule", "indexed skill"])
def test_restoring_works_without_the_undo_history(root, kind):
    before = loaded(write(root, WORKSPACES[kind]))
    archive(root, "pull", reason="old")
    forget_history(root)
    restore(root, "pull")
    lesson = workbench_at(root).saved.library.find("pull")
    assert loaded(root) == before and lesson.status == "active"
    assert "archived" not in lesson.text


def test_restoring_keeps_an_edit_made_while_archived(root):
    archive(write(root, WORKSPACES["plain"]), "pull", reason="old")
    replace_in(root / "lessons/pull.md", '"old"', '"older"')
    edit_keywords(root, "pull", add=["more"])
    restore(root, "pull")
    assert (root / "lessons/pull.md").read_text() == lesson_text("push", "more")


def test_restoring_never_overwrites_a_new_file_of_the_same_name(root):
    archive(write(root, WORKSPACES["cursor rule"]), "pull")
    write(root, {".cursor/rules/pull.mdc": "New.\n"})
    before = tree(root)
    assert "already active" in restore(root, "pull").notes[0]
    assert tree(root) == before


@pytest.mark.parametrize("kind", ["shared copy at the same path", "shared copy at another path"])
def test_the_submodule_is_left_alone_when_a_local_lesson_is_archived(root, kind):
    name = list(WORKSPACES[kind])[-1]
    archive(write(root, WORKSPACES[kind]), name)
    assert (root / "contrib/lessons/git/pull.md").read_text() == PULL


def test_a_shared_lesson_is_changed_in_place_with_an_offer_of_local(root):
    change = archive(write(root, SHARED), "pull")
    assert [Path(edit.path) for edit in change.edits] == [root / "contrib/lessons/git/pull.md"]
    assert any("--local" in note for note in change.notes)


@pytest.mark.parametrize("hook", [{}, HOOK], ids=["gptme", "claude-hook"])
@pytest.mark.parametrize("restored", ["lessons/git/pull.md", "contrib/lessons/git/pull.md"])
def test_a_local_copy_silences_a_shared_lesson(root, hook, restored):
    before = tree(write(root, SHARED | hook))
    archive(root, "pull", local=True)
    assert loaded(root, "claude-hook" if hook else "gptme") == []
    assert (root / "contrib/lessons/git/pull.md").read_text() == PULL
    restore(root, restored)
    assert tree(root) == before


def test_a_local_copy_takes_a_keyword_edit(root):
    edit_keywords(write(root, SHARED), "pull", add=["new"], local=True)
    assert loaded(root) == ["lessons/git/pull.md"]
    assert keywords(root, "lessons/git/pull.md") == ["push", "new"]
    assert keywords(root, "contrib/lessons/git/pull.md") == ["push"]


@pytest.mark.parametrize(
    "files",
    [
        SHARED | HOOK | {"gptme.toml": '[lessons]\ndirs = ["contrib/lessons", "lessons"]\n'},
        SHARED | {"contrib/lessons/git/pull.md": CURSOR_RULE},
        {"lessons/vendor/.git": "gitdir: elsewhere\n", "lessons/vendor/pull.md": PULL},
    ],
    ids=["shared folder first", "ignores status", "submodule inside"],
)
def test_a_local_copy_that_would_not_work_is_refused(root, files):
    before = tree(write(root, files))
    with pytest.raises(LabError, match="in place"):
        archive(root, "pull", local=True)
    assert tree(root) == before


def test_a_bulk_change_is_one_step_and_its_lessons_come_back_singly(root):
    write(root, indexed("one", "two") | WORKSPACES["plain"] | {".cursor/t.mdc": CURSOR_RULE})
    assert archive(root, "one", "two", "pull", "t", "pull").title == "Archive 4 lessons"
    assert loaded(root) == [] and len(workbench_at(root).undo_log.steps()) == 1
    restore(root, "one", "t")
    assert loaded(root) == [".cursor/t.mdc", "skills/one/SKILL.md"]


def test_skills_of_one_index_archived_apart_come_back_together(root):
    before = loaded(write(root, indexed("one", "two", "three")))
    for name in ("one", "two"):
        archive(root, name)
    restore(root, "one", "two")
    assert loaded(root) == before


def test_a_link_and_its_target_can_be_archived_together(root):
    files = {".cursor/a.mdc": CURSOR_RULE, ".cursor/b.mdc": Path("a.mdc")}
    before = tree(write(root, files))
    archive(root, "a", "b")
    assert loaded(root) == []
    restore(root, "a", "b")
    assert tree(root) == before


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_indexed_skills_keywords_are_edited_in_its_index(root, indent, newline):
    files = indexed("one", "two", indent=indent)
    text = files["skills/index.json"] = files["skills/index.json"].replace("\n", newline)
    index = write(root, files) / "skills/index.json"
    new = 'say "--- \x07"'
    edit_keywords(root, "two", add=[new])
    expected = json.loads(text)
    expected["skills"][1]["keywords"].append(new)
    assert json.loads(index.read_bytes()) == expected
    edit_keywords(root, "two", remove=[new])
    assert index.read_bytes() == text.encode()
