"""With no options, each kind of folder gives something useful or says what it needs."""

import pytest

from tests.builders import write
from tests.cli.runner import commit_all, git, invoke, strict_json, titled

KILN = titled("Kiln", "kiln door")
SKILL = "---\nname: firing-plan\ndescription: Plan a firing\n---\n# Firing plan\n"
READING = "list status check judge suggest loo usage recall journals history"


def empty(root):
    return write(root, {})


def without_history(root):
    return write(root, {"lessons/kiln.md": KILN})


def only_skills(root):
    return write(root, {".claude/skills/firing-plan/SKILL.md": SKILL})


def with_a_submodule(root):
    commit_all(write(root.parent / "upstream", {"lessons/kiln.md": KILN}))
    commit_all(write(root, {"gptme.toml": '[lessons]\ndirs = ["lessons", "shared/lessons"]\n'}))
    git(root, "submodule", "add", root.parent / "upstream", "shared")
    return root


@pytest.mark.parametrize(
    ("make", "subfolder", "lessons", "advice"),
    [
        (empty, ".", [], "lessonlab demo"),
        (without_history, ".", ["lessons/kiln.md"], "--sessions"),
        (without_history, "src/deep", ["lessons/kiln.md"], "--sessions"),
        (only_skills, ".", [".claude/skills/firing-plan/SKILL.md"], "--sessions"),
        (only_skills, ".claude/skills", [".claude/skills/firing-plan/SKILL.md"], "--sessions"),
        (with_a_submodule, ".", ["shared/lessons/kiln.md"], "--sessions"),
        (with_a_submodule, "shared/lessons", ["shared/lessons/kiln.md"], "--sessions"),
    ],
)
def test_every_command_has_an_answer(tmp_path, monkeypatch, make, subfolder, lessons, advice):
    monkeypatch.chdir(write(make(tmp_path / "agent") / subfolder, {}))
    listed = strict_json(invoke("list", "--json").stdout)["lessons"]
    assert [(row["lesson"], row["match_rate"]) for row in listed] == [(n, None) for n in lessons]
    for command in ("list", "status", "judge", "suggest"):
        assert advice in " ".join(invoke(command).stdout.split()), command
    for command in READING.split():
        done = invoke(command)
        assert (done.exit_code, bool(done.stdout.strip())) == (0, True), command
    for command in ("eval", "tune"):
        done = invoke(command)
        assert done.exit_code == 2
        assert "judge" in done.stderr.lower()


def test_check_in_an_empty_folder_says_that_it_found_no_lessons(tmp_path):
    assert "lessonlab demo" in " ".join(invoke("check", "--workspace", tmp_path).output.split())
