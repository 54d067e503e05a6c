from pathlib import Path

import pytest

from tests.builders import write
from tests.cli.runner import Lab, commit_all, git, scenarios, sessions, titled

PAST = sessions("The kiln door.", "A red door.", "A blue door.", "Lumpy glaze.") | scenarios(
    ("The kiln door.", ["kiln"]), ("A red door.", [])
)
NARROW = titled("Kiln", "kiln door")
BROAD = titled("Kiln", "door")
GLAZE = titled("Glaze", "glaze")


def matches(comparison):
    """By lesson to blame: its matched sessions on each side."""
    return {
        row["lesson"]: tuple(row[side] and row[side]["matched_sessions"] for side in "ab")
        for row in comparison["lessons"]
    }


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "agent", PAST | {"lessons/kiln.md": NARROW}, "gptme")


@pytest.mark.parametrize("given", ["old", "old/lessons"])
def test_a_folder_is_compared_with_the_noisiest_lesson_first(lab, tmp_path, given):
    write(tmp_path / "old/lessons", {"kiln.md": BROAD, "glaze.md": GLAZE, "skills/README.md": "x"})
    comparison = lab.json("compare", tmp_path / given)
    assert list(matches(comparison).items()) == [
        ("lessons/kiln.md", (3, 1)),
        ("lessons/glaze.md", (1, None)),
    ]
    assert [comparison[side]["precision"] for side in "ab"] == [0.5, 1.0]
    assert [comparison[side]["injections"] for side in "ab"] == [4, 1]


@pytest.mark.parametrize("runtime", ["gptme", "gptme-hook"])
def test_adding_a_shared_library_changes_nothing_else(lab, tmp_path, runtime):
    write(tmp_path, {"shared/lessons/glaze.md": GLAZE, "shared/lessons/kiln.md": BROAD})
    write(tmp_path, {"team/red.md": titled("Red", "red")})
    own = {
        "gptme.toml": '[lessons]\ndirs = ["lessons", "../team"]\n',
        ".claude/skills/blue/SKILL.md": "---\nname: blue\n---\n# Blue\n",
    }
    write(lab.root, own)
    lab.runtime = runtime
    comparison = lab.json("compare", "saved", "saved+../shared/lessons")
    assert matches(comparison) == {(tmp_path / "shared/lessons/glaze.md").as_posix(): (None, 1)}


def test_adding_a_folder_that_is_already_there_changes_nothing(lab):
    assert matches(lab.json("compare", "saved", "saved+lessons")) == {}


@pytest.mark.parametrize("top", [".", ".."])
def test_a_revision_is_compared_also_from_a_subfolder(lab, top):
    commit_all(lab.root / top)
    write(lab.root, {"lessons/kiln.md": BROAD})
    assert matches(lab.json("compare", "HEAD")) == {"lessons/kiln.md": (1, 3)}


def test_a_revision_brings_linked_folders_and_those_beside_the_workspace(tmp_path):
    files = PAST | {
        "gptme.toml": '[lessons]\ndirs = ["lessons", "../team", "../../outside"]\n',
        "lessons": Path("../store"),
    }
    lab = Lab(tmp_path / "repo/agent", files, "gptme")
    write(tmp_path, {"repo/store/kiln.md": NARROW, "repo/team/glaze.md": GLAZE})
    write(tmp_path, {"outside/red.md": titled("Red", "red")})
    commit_all(tmp_path / "repo")
    assert matches(lab.json("compare", "HEAD")) == {}
    write(tmp_path, {"repo/team/glaze.md": titled("Glaze", "door")})
    assert list(matches(lab.json("compare", "HEAD")).values()) == [(1, 3)]


def test_a_submodule_comes_at_its_pinned_commit(lab, tmp_path):
    commit_all(write(tmp_path / "upstream", {"lessons/glaze.md": GLAZE}))
    write(lab.root, {"gptme.toml": '[lessons]\ndirs = ["lessons", "shared/lessons"]\n'})
    git(lab.root, "init", "-q")
    git(lab.root, "submodule", "add", tmp_path / "upstream", "shared")
    commit_all(lab.root)
    commit_all(write(lab.root / "shared", {"lessons/glaze.md": titled("Glaze", "door")}))
    assert matches(lab.json("compare", "HEAD")) == {"shared/lessons/glaze.md": (1, 3)}


@pytest.mark.parametrize("given", ["nowhere", "saved+nowhere", "saved+", ""])
def test_an_unknown_side_is_named(lab, given):
    done = lab.run("compare", given)
    assert done.exit_code == 2
    assert f"{given!r} is neither" in done.stderr
