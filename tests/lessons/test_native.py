"""Skills and rules as their clients see them. Claude Code 2.1.358 gave the expected values."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.lessons.files import Files
from lessonlab.lessons.native import Scope
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.skills import rule, skill, skill_at


def modes(root, files):
    snapshot = Snapshot(Files(Workspace.at(write(root, files))), ["claude-hook"])
    return {lesson.name: snapshot.native(lesson.name).mode for lesson in snapshot.library}


@pytest.mark.parametrize(
    ("name", "text", "mode"),
    [
        (skill_at("a"), skill(status="archived"), "offered"),
        (skill_at("a"), skill(**{"disable-model-invocation": "true"}), "user-only"),
        (skill_at("a/b"), skill(), "too-deep"),
        (".claude/skills/a.md", skill(), "flat"),
        (".claude/skills/a/skill.md", skill(), "misnamed"),
        (".agents/skills/a.md", skill(triggers=["kiln"]), "foreign"),
        (".claude/rules/README.md", "Read me.", "always"),
        (".claude/rules/a.md", rule(), "always"),
        (".claude/rules/a.md", rule("**"), "always"),
        (".claude/rules/a.md", "---\npaths:\n  - **/*.py\n---\n", "always"),
        (".claude/rules/a.md", "---\npaths: **/*.py\n---\n", "scoped"),
        (".claude/rules/a/b.md", "\ufeff" + rule("src").replace("\n", "\r\n"), "scoped"),
    ],
)
def test_how_a_file_loads(root, name, text, mode):
    assert modes(root, {name: text}) == {name: mode}


def test_skill_overrides(root):
    overrides = {"a": "off", "b": "name-only", "c": "user-invocable-only", "d": "on"}
    files = {skill_at(name): skill() for name in overrides}
    files[".claude/settings.json"] = json.dumps({"skillOverrides": overrides})
    assert list(modes(root, files).values()) == ["off", "name-only", "user-only", "offered"]


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".claude/skills/a", "../../.agents/skills/a"),
        (".claude/skills", "../.agents/skills"),
        (skill_at("a"), "../../../.agents/skills/a/SKILL.md"),
    ],
)
def test_a_linked_skill_is_listed_once_for_both_clients(root, link, target):
    name = ".agents/skills/a/SKILL.md"
    write(root, {name: skill(), link: Path(target)})
    snapshot = Snapshot(Files(Workspace.at(root)), ["claude-hook"])
    assert list(snapshot.library.lessons) == [name]
    assert snapshot.readers == ["Claude Code", "Codex"]


def test_codex_lists_a_skill_by_its_name_and_claude_code_by_its_folder(root):
    name = ".agents/skills/a/SKILL.md"
    write(root, {name: skill(name="kiln"), ".claude/skills": Path("../.agents/skills")})
    views = Snapshot(Files(Workspace.at(root)), ["claude-hook"]).natives[name]
    handles = {view.home.client.title: view.handle for view in views}
    assert handles == {"Codex": "kiln", "Claude Code": "a"}


def test_a_personal_skill_shadows_the_projects(root, home):
    write(home, {skill_at("a"): skill()})
    personal = (home / skill_at("a")).as_posix()
    assert modes(root, {skill_at("a"): skill()}) == {skill_at("a"): "shadowed", personal: "offered"}


def test_a_skills_other_pages_are_no_lessons(root):
    files = {skill_at("a"): skill(), ".claude/skills/a/forms.md": skill(name="forms")}
    assert list(modes(root, files | {".claude/skills/README.md": "# Ours"})) == [skill_at("a")]


@pytest.mark.parametrize(
    "sign", [".claude/rules/a.md", ".claude/settings.json", ".agents/skills/a"]
)
def test_a_project_with_only_a_clients_folder_is_a_workspace(root, sign):
    write(root, {sign: "{}", "src/a.py": ""})
    assert Workspace.above(root / "src").root == root


@pytest.mark.parametrize(
    ("paths", "holds"),
    [
        (["*.py"], True),
        (["src/**/*.{py,ts}"], True),
        (["lib/**, src/**"], True),
        (["/src/**"], True),
        (["deep"], True),
        (["SRC/**"], True),
        (["src/**", "!src/deep/**"], True),
        (["./src/**"], False),
        (["src/*.py"], False),
    ],
)
def test_what_paths_take_in(paths, holds):
    assert Scope(paths).holds("src/deep/a.py") is holds


@given(st.lists(st.text("{},*[]!\\/-a ", max_size=12), max_size=3))
def test_no_glob_takes_in_a_file_outside_the_project(paths):
    scope = Scope(paths)
    assert scope.holds("a/a") in (True, False)
    assert not scope.holds("/a/a")
