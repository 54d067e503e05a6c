"""Finding the workspace, and the checkout, from a folder."""

import pytest

from lessonlab.workspace.git import Checkout
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state
from lessonlab.workspace.worktrees import checkouts
from tests.builders import write

AGENT = {"agent/.git/HEAD": "", "agent/gptme.toml": ""}
SUBMODULE = {
    "agent/.gitmodules": '[submodule "contrib"]\n\tpath = my contrib\n',
    "agent/my contrib/.git": "gitdir: ../.git/modules/contrib\n",
    "agent/my contrib/lessons/a.md": "",
}
CLONE = {"agent/projects/app/.git/HEAD": ""}


@pytest.mark.parametrize(
    ("files", "start", "found"),
    [
        ({"app/.git/HEAD": "", "app/.claude/settings.json": ""}, "app/src", "app"),
        ({"app/.claude/settings.json": ""}, "app/src", "app"),
        ({"app/.git/HEAD": "", "gptme.toml": ""}, "app", "app"),
        ({"work/lessons/a.md": "", "work/app/.git/HEAD": ""}, "work/app", "work/app"),
        ({}, "lessons/git", ""),
        (AGENT, "agent/journal", "agent"),
        (AGENT | SUBMODULE, "agent/my contrib/lessons", "agent"),
        (AGENT | SUBMODULE | CLONE, "agent/projects/app", "agent/projects/app"),
        (AGENT | {"agent/empty/.git/note": ""}, "agent/empty", "agent"),
    ],
)
def test_the_workspace_is_sought_only_within_the_project(home, files, start, found):
    write(home, {"lessons/piano.md": "# Piano\n", **files})
    (home / start).mkdir(parents=True, exist_ok=True)
    assert Workspace.above(home / start).root == home / found


def test_an_empty_git_folder_is_no_checkout_and_is_not_written_to(tmp_path):
    (tmp_path / ".git").mkdir()
    claim_state(tmp_path)
    assert Checkout.around(tmp_path) is None
    assert checkouts(tmp_path) == (str(tmp_path),)
    assert not any((tmp_path / ".git").iterdir())
