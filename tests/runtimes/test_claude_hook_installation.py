import hashlib
import json

import pytest

from lessonlab.runtimes.claude_hook import installation
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.workspace.root import Workspace
from tests.builders import write

SCRIPT = "print()\n"


@pytest.fixture(autouse=True)
def known_revision(monkeypatch):
    digest = hashlib.sha256(SCRIPT.encode()).hexdigest()
    monkeypatch.setattr(installation, "_REVISION_SHA256", digest)


def problems(root, command, files):
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
    write(root, {".claude/settings.json": json.dumps({"hooks": hooks}, indent=1), **files})
    return list(RUNTIMES["claude-hook"].problems(Workspace.at(root)))


@pytest.mark.parametrize(
    ("script", "codes"),
    [(SCRIPT, []), (SCRIPT.replace("\n", "\r\n"), []), (SCRIPT + "#\n", ["hook-revision"])],
)
def test_another_revision_is_named(tmp_path, script, codes):
    command = 'uv run "$CLAUDE_PROJECT_DIR/hooks/match-lessons.py"'
    found = problems(tmp_path / "my agent", command, {"hooks/match-lessons.py": script})
    assert [(problem.code, problem.line) for problem in found] == [(code, 8) for code in codes]


def test_a_missing_script_is_only_a_note(root):
    (found,) = problems(root, "python3 match-lessons.py", {})
    assert (found.code, found.severity) == ("hook-not-found", "info")


@pytest.mark.parametrize(
    ("python", "files", "lacks"),
    [
        ("python3 -S", {}, True),
        (".venv/bin/python", {".venv/pyvenv.cfg": ""}, True),
        (".venv/bin/python", {".venv/pyvenv.cfg": "include-system-site-packages = true"}, False),
        (
            ".venv/bin/python",
            {".venv/pyvenv.cfg": "", ".venv/lib/p/site-packages/yaml/a": ""},
            False,
        ),
    ],
)
def test_a_python_without_pyyaml_is_named(root, python, files, lacks):
    found = problems(root, f"{python} match-lessons.py", {"match-lessons.py": SCRIPT, **files})
    assert [problem.code for problem in found] == ["hook-without-yaml"] * lacks


@pytest.mark.parametrize(("place", "runs"), [("elsewhere", True), ("agent/bin", False)])
def test_a_python_on_the_path_is_asked_unless_the_workspace_supplies_it(
    tmp_path, root, monkeypatch, place, runs
):
    python = write(tmp_path / place, {"python3": "#!/bin/sh\nexit 3\n"}) / "python3"
    python.chmod(0o755)
    monkeypatch.setenv("PATH", str(python.parent))
    found = problems(root, "python3 match-lessons.py", {"match-lessons.py": SCRIPT})
    assert [problem.code for problem in found] == ["hook-without-yaml"] * runs
