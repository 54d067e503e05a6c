"""Each format says what can be edited, and no edit writes a field that nothing reads."""

import pytest

from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.errors import LabError
from lessonlab.lessons.formats import registry
from lessonlab.lessons.formats.interface import LessonFormat, ListField, Switch
from tests.changes.workbenches import (
    GPTME,
    HOOK,
    archive,
    edit_keywords,
    keywords,
    restore,
    workbench_at,
)

MATCH = "match:\n  keywords: [warp]\n"
SKILL = "---\nname: loom\ndescription: Weave\n---\n# Loom\n"
GLOBBED = f"---\nglobs: *.py\n{MATCH}---\n# Loom\n"
EVERYTHING = ("keywords", "patterns", "session_categories", "title", "description")


@pytest.mark.parametrize(
    ("name", "text", "noun", "editable"),
    [
        ("lessons/loom.md", f"---\n{MATCH}---\n", "lesson", EVERYTHING),
        ("skills/loom/SKILL.md", SKILL, "skill", EVERYTHING),
        (".cursor/rules/loom.mdc", GLOBBED, "Cursor rule", ("title", "description")),
    ],
)
def test_a_format_names_its_editable_fields(root, name, text, noun, editable):
    found = workbench_at(root, {name: text}).saved.library[name].format
    assert found.noun == noun
    assert found.editable_fields == editable


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({".cursor/rules/loom.mdc": GLOBBED}, "guesses its keywords"),
        (GPTME | {"lessons/loom.md": GLOBBED}, "Remove `globs`"),
        ({".claude/skills/loom/SKILL.md": SKILL}, "Claude Code ignores that field"),
    ],
)
def test_a_keyword_that_nothing_would_read_is_refused(root, files, reason):
    workbench_at(root, files)
    with pytest.raises(LabError, match=f"Nothing would read `keywords`.*{reason}"):
        edit_keywords(root, "loom", add=["weft"])


@pytest.mark.parametrize(
    "files", [HOOK | {"lessons/loom.md": GLOBBED}, {"skills/loom/SKILL.md": SKILL}]
)
def test_a_keyword_that_a_runtime_in_use_reads_is_written(root, files):
    workbench_at(root, files)
    edit_keywords(root, "loom", add=["weft"])
    assert "weft" in keywords(root, "loom")


def test_a_useless_keyword_can_be_removed_from_a_cursor_rule(root):
    workbench_at(root, {".cursor/rules/loom.mdc": GLOBBED})
    edit_keywords(root, "loom", remove=["warp"])
    assert keywords(root, "loom") == []


def test_broken_frontmatter_has_a_match_block_only_if_it_says_so(root):
    files = {
        "lessons/a.md": "---\nabout: a: b\nmatch:\nkeywords:\n- warp\n---\n",
        "lessons/b.md": "---\nabout: a: b\nkeywords: [weft]\n---\n",
    }
    a, b = workbench_at(root, files).saved.library
    assert a.fields == {"about": "a: b", "match": {"keywords": ["warp"]}}
    assert b.fields == {"about": "a: b", "keywords": ["weft"]}


class PathRule(LessonFormat):
    noun = "path rule"
    folders = (".tool/rules",)
    lists = {"paths": ListField(("paths",))}
    switch = Switch("disabled", active=False, retired=True)
    native_reader = "Tool"

    def claims(self, document):
        return document.name.startswith(".tool/rules/")

    def faults(self, document):
        return ()

    def status(self, document):
        return "archived" if document.fields.get("disabled") else "active"


def test_a_new_format_needs_nothing_but_its_class(root, monkeypatch):
    monkeypatch.setattr(registry, "FORMATS", (PathRule(), *registry.FORMATS))
    file = root / ".tool/rules/loom.md"
    workbench = workbench_at(root, {".tool/rules/loom.md": "---\npaths: [a]\n---\n# Loom\n"})
    edit = ListEdit.of(workbench.saved.library.find("loom"), ["b"], field="paths")
    assert workbench.commit(workbench.saving(Draft((edit,)))).notes == []
    edited = file.read_text()
    assert 'paths: [a, "b"]' in edited
    with pytest.raises(LabError, match="a path rule has no `keywords`"):
        edit_keywords(root, "loom", add=["weft"])
    archive(root, "loom")
    assert "disabled: true" in file.read_text()
    restore(root, "loom")
    assert file.read_text() == edited
