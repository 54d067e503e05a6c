"""An open workbench notices a change to any client's configuration."""

import pytest

from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.cli.runner import Lab, titled

KILN = {"lessons/kiln.md": titled("Kiln", "kiln door")}


@pytest.mark.parametrize("whose", ["project", "user"])
def test_a_change_to_codexs_settings_is_noticed(root, home, whose):
    workbench = Workbench(Workspace.at(write(root, KILN)))
    assert not workbench.configuration_is_outdated()
    write(root if whose == "project" else home, {".codex/config.toml": 'model = "a"\n'})
    assert workbench.configuration_is_outdated()


def test_the_removal_of_codexs_hook_is_noticed(root):
    Lab(root, KILN | {"AGENTS.md": "# Rules\n"}).json("hook", "install", "--shared")
    workbench = Workbench(Workspace.at(root))
    (root / ".codex/hooks.json").unlink()
    assert workbench.configuration_is_outdated()
