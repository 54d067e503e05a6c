"""Every command's JSON on the demo is what tests/pins holds.

After a change that is meant to move a figure or a field, run `make pins` and read the diff.
"""

import json
import os
import re
import shlex
import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import click
import pytest

from lessonlab import __version__
from lessonlab.cli.root import lessonlab
from lessonlab.demo.workspace import write_demo
from tests.cli.runner import invoke, strict_json
from tests.conftest import AGENT_VARIABLES

PINS = Path(__file__).parents[1] / "pins"
SESSIONS = 150
DEMO_WRITTEN = datetime(2025, 6, 1, tzinfo=UTC)
PATH_LENGTH = 160
"""The hook names each lesson's file, so the length of the workspace's path counts in tokens."""

ARCHIVE = "archive portable-sed --reason Outdated"
INSTALL = "hook install --replace"
LABEL = ["judge --limit 1", "judge --right {cases[0][id]}"]
SCRIPTS = {
    "archive": [f"{ARCHIVE} --dry-run"],
    "cache": ["cache --clear --dry-run"],
    "check": ["check"],
    "ci": ["ci --scenarios few"],
    "check-fix": ["check --fix --dry-run"],
    "compare": ["compare lessons/git lessons/git+lessons/web"],
    "demo": ["demo --to another --size 2"],
    "demote": [INSTALL, "demote 'Tagging a release' --keyword 'git tag' --dry-run"],
    "edit": ["edit portable-sed"],
    "eval": ["eval --tag git"],
    "eval-save-baseline": ["eval --scenarios few --save-baseline --dry-run"],
    "expect": ["expect force-with-lease --commands"],
    "failures": ["failures --limit 2"],
    "failures-dismiss": ["failures", "failures --dismiss {failures[0][id]} --limit 1 --dry-run"],
    "history": [ARCHIVE, "history"],
    "hook": ["hook show"],
    "hook-curve": [INSTALL, "hook curve"],
    "hook-install": [f"{INSTALL} --dry-run"],
    "hook-remove": [INSTALL, "hook remove --dry-run"],
    "hook-set": [INSTALL, "hook set threshold=0.5 --dry-run"],
    "journals": ["journals"],
    "judge": ["judge --limit 3"],
    "judge-labelled": [*LABEL, "judge --labelled"],
    "judge-right": ["judge --limit 1", "judge --right {cases[0][id]} --dry-run"],
    "judge-share": [*LABEL, "judge --labelled", "judge --share {labels[0][id]} --dry-run"],
    "keywords": ["keywords stage-before-commit --add 'git status' --dry-run"],
    "keywords-missed": ["keywords force-with-lease --missed"],
    "list": ["list --sort tokens --limit 3"],
    "list-brief": ["list --brief"],
    "list-gptme": ["list --sort tokens --limit 5 --brief --runtime gptme"],
    "list-gptme-hook": ["list --sort tokens --limit 5 --brief --runtime gptme-hook"],
    "list-keywords": ["list --keywords category:web"],
    "list-lessonlab": ["list --sort tokens --limit 5 --brief --runtime lessonlab"],
    "loo": ["loo"],
    "new": ["new tag-releases --keyword 'git tag' --rule 'Annotate each tag.' --dry-run"],
    "new-from": ["failures", "new upgrade-first --from {failures[0][id]} --dry-run"],
    "preview": ["preview --why force-with-lease lessons/git/force-with-lease.md"],
    "promote": ["promote stage-before-commit --dry-run"],
    "recall": ["recall --since 2025-05-29"],
    "redo": [ARCHIVE, "undo", "redo --dry-run"],
    "restore": [ARCHIVE, "restore portable-sed --dry-run"],
    "scenario": ["scenario spaces --text 'cd: too many arguments' --expect quote-paths --dry-run"],
    "search": ["search 'git push' --limit 2"],
    "show": ["show stage-before-commit --hits 2"],
    "status": ["status"],
    "suggest": ["suggest --limit 4"],
    "suggest-apply": [
        "suggest worktree-per-task",
        "suggest --apply {suggestions[0][id]} --dry-run",
    ],
    "suggest-brief": ["suggest --brief"],
    "tidy": ["tidy --brief"],
    "tidy-apply": ["tidy --apply --dry-run"],
    "tune": ["tune commit-message-format --apply --dry-run"],
    "undo": [ARCHIVE, "undo --dry-run"],
    "usage": ["usage"],
}
"""The last command of each is pinned. Braces take a value from the JSON of the one before."""


@pytest.fixture(scope="module")
def utc():
    """Days are in local time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="module")
def demo(tmp_path_factory, utc):
    folder = tmp_path_factory.mktemp("pinned")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(AGENT_VARIABLES)]:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.setattr(time, "time", DEMO_WRITTEN.timestamp)
        write_demo(folder / "demo", SESSIONS)
    (folder / "demo/few").mkdir()
    shutil.copy(folder / "demo/scenarios/workflow.yaml", folder / "demo/few")
    for path in folder.rglob("*"):  # Transcripts are indexed in the order of these times.
        os.utime(path, (DEMO_WRITTEN.timestamp(),) * 2)
    return folder / "demo"


def run(script):
    reply = {}
    for line in script:
        done = invoke(*shlex.split(line.format(**reply)), "--json")
        assert done.exit_code in (0, 1), done.stderr
        reply = strict_json(done.stdout)
    return {"command": script[-1], "exit": done.exit_code, "json": reply}


def readable(value):
    """Rounds off the digits that depend on the processor, and splits a text into its lines."""
    if isinstance(value, dict):
        return {name: readable(item) for name, item in value.items()}
    if isinstance(value, str) and "\n" in value:
        return {"<lines>": value.split("\n")}
    if isinstance(value, list):
        return [readable(item) for item in value]
    return round(value, 6) + 0.0 if isinstance(value, float) else value


def without_this_run(text, paths):
    """Replaces this machine's paths, the version, and any time after the demo was written."""

    def name_if_recent(found):
        return "<now>" if found[0][:10] > str(DEMO_WRITTEN.date()) else found[0]

    for name, path in paths.items():
        text = text.replace(str(path), name)
    text = text.replace(f'"{__version__}"', '"<version>"')
    text = re.sub(r"(?<=/state/)[0-9a-f]{20}", "<workspace key>", text)
    return re.sub(r"\d{4}-\d\d-\d\d(T[\d:.+]+)?", name_if_recent, text)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_command_prints_its_pin(name, demo, home, tmp_path, monkeypatch):
    workspace = f"{tmp_path}/demo".ljust(PATH_LENGTH, "_")
    monkeypatch.chdir(shutil.copytree(demo, workspace))
    monkeypatch.setenv("EDITOR", "true")
    monkeypatch.setenv("LESSONLAB_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("LESSONLAB_STATE_DIR", str(home / "state"))
    printed = json.dumps(readable(run(SCRIPTS[name])), indent=1, ensure_ascii=False) + "\n"
    paths = {
        "<demo>": workspace,
        "<home>": home,
        "<python>": sys.executable,
        "<project>": PINS.parents[1],
    }
    printed = without_this_run(printed, paths)
    pin = PINS / f"{name}.json"
    if os.environ.get("REWRITE_PINS"):
        pin.write_text(printed, encoding="utf-8")
    assert printed == pin.read_text(encoding="utf-8"), "If this is meant, run `make pins`."


def commands_with_json():
    """Each as its words. A first argument with choices, as `hook` has, makes subcommands."""
    for name in lessonlab.list_commands(None):
        parameters = lessonlab.get_command(None, name).params
        if any("--json" in parameter.opts for parameter in parameters):
            yield (name,)
            first = parameters[0]
            if isinstance(first, click.Argument) and isinstance(first.type, click.Choice):
                yield from ((name, choice) for choice in first.type.choices)


def test_every_command_has_a_pin():
    pinned = {tuple(script[-1].split()[:size]) for script in SCRIPTS.values() for size in (1, 2)}
    assert ("hook", "install") in set(commands_with_json())
    assert set(commands_with_json()) - pinned == set()
