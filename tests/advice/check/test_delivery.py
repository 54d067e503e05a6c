"""`check` says what keeps a loaded lesson from the model."""

import json

import pytest

from lessonlab.advice.check.checker import check
from lessonlab.lessons.files import Files
from lessonlab.runtimes import registry
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.root import Workspace
from tests.advice.check.test_checker import FAULTS, problems
from tests.builders import write
from tests.cli.runner import RUNTIMES, Lab, sessions, titled

LOOM = {"lessons/loom.md": titled("Loom", "loom jam")}
SETTINGS = ".claude/settings.json"


def registering(command, **settings):
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
    return {SETTINGS: json.dumps({"hooks": hooks, **settings}, indent=1)}


@pytest.mark.parametrize(("length", "codes"), [(9_000, []), (10_000, ["too-long"])])
def test_a_lesson_past_the_clients_limit_is_named_for_the_hook_alone(tmp_path, length, codes):
    lab = Lab(tmp_path, {"lessons/loom.md": titled("Loom", "loom jam", body="x" * length)})
    lab.runtime = "claude-hook"
    assert [f["code"] for f in problems(lab)] == codes
    lab.runtime = "gptme"
    assert problems(lab) == []


@pytest.mark.parametrize(
    ("files", "code", "on_the_line"),
    [
        (registering("gptme-util hooks run"), "not-delivered", "gptme-util"),
        (registering("match-lessons.py", disableAllHooks=True), "hooks-disabled", "disableAll"),
        (registering("python3 -S match-lessons.py"), "hook-without-yaml", "-S"),
        (
            registering("uv run match-lessons.py") | {"match-lessons.py": "print()\n"},
            "hook-revision",
            "uv run",
        ),
    ],
)
def test_a_hook_that_is_badly_set_up_is_named_in_the_settings(tmp_path, files, code, on_the_line):
    (finding,) = problems(Lab(tmp_path, LOOM | files))
    assert finding["code"] == code
    assert finding["file"] == SETTINGS
    assert on_the_line in files[SETTINGS].split("\n")[finding["line"] - 1]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_runtime_under_another_name_has_the_same_findings(tmp_path, monkeypatch, runtime):
    monkeypatch.setitem(registry.RUNTIMES, "twin", type(registry.RUNTIMES[runtime])("twin"))

    def found(root, name):
        snapshot = Snapshot(Files(Workspace.at(root)), [name])
        return [(f.file, f.line, f.severity, f.code) for f in check(snapshot)]

    for name, (files, *_) in FAULTS.items():
        root = write(tmp_path / name, files)
        assert found(root, "twin") == found(root, runtime), name


@pytest.mark.parametrize(
    ("name", "codes"), [("lessons/loom.md", ["too-long"]), ("lessons/loom/SKILL.md", [])]
)
def test_our_hook_points_to_a_long_skill_as_it_is_meant_to(tmp_path, name, codes):
    text = titled("Loom", "loom jam", body="x" * 10_000, name="loom", description="Mend a loom.")
    assert [f["code"] for f in problems(Lab(tmp_path, {name: text}, "lessonlab"))] == codes


def test_check_and_list_tell_one_story_of_claude_code_without_a_hook(tmp_path):
    lab = Lab(tmp_path, LOOM | {"gptme.toml": ""} | sessions("A loom jam."))
    assert lab.json("list")["runtimes"] == ["claude-hook (hypothetical)"]
    checked = lab.run("check")
    assert "1 lesson under gptme" in checked.stdout
    assert "`list` shows what claude-hook would have sent" in " ".join(checked.stderr.split())

    write(tmp_path, registering("match-lessons.py"))
    assert "would have sent" not in " ".join(lab.run("check").stderr.split())


def test_a_user_of_gptme_alone_hears_nothing_of_claude_code(tmp_path):
    assert "Claude Code" not in Lab(tmp_path, LOOM | {"gptme.toml": ""}).run("check").output


def test_an_instruction_file_in_other_letters_is_named_where_it_does_not_load(tmp_path):
    lab = Lab(tmp_path, {".claude/claude.md": "# Rules\n"})
    loads = (tmp_path / ".claude/CLAUDE.md").exists()
    expected = [] if loads else [(".claude/claude.md", "Rename it to CLAUDE.md.")]
    assert [(each["file"], each["cure"]) for each in problems(lab)] == expected
