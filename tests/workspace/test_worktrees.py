import shutil
import subprocess

import pytest

from lessonlab.workspace.worktrees import checkouts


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


def test_a_deleted_worktree_counts_until_another_repository_takes_its_place(main, side):
    shutil.rmtree(side)
    assert checkouts(main) == (str(main), str(side))
    repository(side)
    assert checkouts(main) == (str(main),)
