"""Nothing outside runtimes/ knows a runtime by its name."""

import json
import shutil

import pytest

from lessonlab.demo.workspace import write_demo
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.workspace import settings
from tests.cli.runner import invoke

COMMANDS = [
    ("list",),
    ("show", "worktree-per-task"),
    ("check", "--all"),
    ("eval",),
    ("suggest", "--all"),
    ("tune",),
    ("usage",),
    ("recall",),
    ("loo",),
    ("keywords", "quote-paths", "--field", "session_categories", "--add", "code", "--dry-run"),
    ("archive", "quote-paths", "--dry-run"),
    ("promote", "quote-paths", "--dry-run"),
]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        write_demo(root, 80)
    return root


def test_settings_accept_every_runtime():
    assert tuple(RUNTIMES) == settings.RUNTIMES


@pytest.mark.parametrize("name", RUNTIMES)
def test_a_renamed_copy_behaves_the_same_everywhere(demo, root, monkeypatch, name):
    shutil.copytree(demo, root)
    monkeypatch.setitem(RUNTIMES, "twin", type(RUNTIMES[name])("twin"))
    monkeypatch.setattr(settings, "RUNTIMES", tuple(RUNTIMES))
    original = (root / "lessonlab.toml").read_text()

    def replies(runtime):
        (root / "lessonlab.toml").write_text(f'runtime = "{runtime}"\n{original}')
        for command in COMMANDS:
            done = invoke(*command, "--workspace", root, "--json")
            assert done.exit_code in (0, 1), done.stderr
            yield json.loads(done.stdout.replace("twin", name))

    for command, real, copy in zip(COMMANDS, list(replies(name)), replies("twin"), strict=True):
        assert copy == real, command
