import shutil
import subprocess

import pytest

from lessonlab.workspace.worktrees import checkouts
from tests.builders import history_of, prompt, reply, write


def git(folder, *arguments):
    settings = ["user.name=Sam", "user.email=sam@example.com", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    command = ["git", *options, *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def repository(folder):
    (folder / "agent").mkdir(parents=True)
    (folder / "agent/gptme.toml").touch()
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


@pytest.fixture
def main(tmp_path):
    return repository(tmp_path.resolve() / "main")


@pytest.fixture
def side(main):
    git(main, "worktree", "add", "../side")
    return main.parent / "side"


def test_a_folder_outside_git_is_its_only_checkout(tmp_path):
    assert checkouts(tmp_path) == (str(tmp_path.resolve()),)


def test_worktrees_are_found_from_either_side(main, side):
    assert checkouts(main) == (str(main), str(side))
    assert checkouts(side) == (str(side), str(main))


def test_a_workspace_in_a_subfolder_maps_to_that_subfolder(main, side):
    assert checkouts(side / "agent") == (str(side / "agent"), str(main / "agent"))


def test_a_submodule_is_no_worktree(main):
    git(main, "submodule", "add", repository(main.parent / "library"), "library")
    assert checkouts(main) == (str(main),)
    assert checkouts(main / "library") == (str(main / "library"),)


def test_a_deleted_worktree_counts_while_git_lists_it(main, side):
    shutil.rmtree(side)
    assert checkouts(main) == (str(main), str(side))


def test_a_removed_worktree_counts_if_it_was_seen(main, side):
    checkouts(main)
    git(main, "worktree", "remove", side)
    assert checkouts(main) == (str(main), str(side))


def test_another_repository_in_its_place_is_no_worktree(main, side):
    checkouts(main)
    git(main, "worktree", "remove", side)
    repository(side)
    assert checkouts(main) == (str(main),)


def test_a_session_in_a_new_worktree_is_the_workspaces(main, home):
    def found():
        return sorted(session.id for session in history_of(main / "agent", sessions=()).sessions)

    def started_in(folder):
        return [prompt("hi", cwd=str(main.parent / folder)), reply()]

    projects = home / ".claude/projects/p"
    write(projects, {"here.jsonl": started_in("main/agent")})
    assert found() == ["here"]
    git(main, "worktree", "add", "../side")
    write(projects, {"there.jsonl": started_in("side/agent"), "above.jsonl": started_in("side")})
    assert found() == ["here", "there"]
