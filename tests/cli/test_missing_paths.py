import pytest

from tests.builders import write
from tests.calls import Step, logs
from tests.cli.runner import Lab, commit_all, git, titled

FILES = ["src/old/a.py", "src/new/a.py", "src/tools/notes.txt", "docs/examples/a.md", "out/x.js"]


def missing(lab):
    return [each for each in lab.json("check")["findings"] if each["code"] == "missing-path"]


def not_found(path):
    return ["Go.", Step("Read", {"file_path": path}, "File does not exist.", failed=True)]


@pytest.fixture
def lab(root):
    lab = Lab(root, dict.fromkeys(FILES, "text"))
    commit_all(root)
    git(root, "rm", "-rq", "src/old", "src/tools", "docs", "out")
    commit_all(write(root, {".gitignore": "out/\n"}))
    return lab


@pytest.mark.parametrize("mention", ["`src/old`", "src/old/a.py.", "[it](./src/old/)", "old/a.py"])
def test_a_path_that_git_once_had_needs_no_session(lab, mention):
    text = f"# Map\n\nSee {mention}\n"
    write(lab.root, {"CLAUDE.md": text, "lessons/map.md": titled("Map", "map", body=mention)})
    found = missing(lab)
    assert [each["file"] for each in found] == ["CLAUDE.md", "lessons/map.md"]
    assert found[0]["line"] == 3


@pytest.mark.parametrize(
    "mention",
    [
        "`new/a.py`",
        "`notes.txt`",
        "update the docs/examples",
        "`out/x.js`",
        "`src/yours.py`",
        "https://example.com/src/old/a.py",
        "`src/old/<name>.py`",
        "`../src/old`",
    ],
)
def test_what_may_be_right_is_left_alone(lab, mention):
    write(lab.root, {"CLAUDE.md": f"# Map\n\n{mention}\n"})
    assert missing(lab) == []


def test_a_path_that_never_was_takes_two_failed_sessions(lab):
    elsewhere = not_found("/etc/other/.lint.yml")
    write(lab.root, {"CLAUDE.md": "Read `.lint.yml`.\n"} | logs(not_found(".lint.yml"), elsewhere))
    assert missing(lab) == []
    write(lab.root, logs(not_found(".lint.yml"), elsewhere, not_found("./.lint.yml")))
    (found,) = missing(lab)
    assert "2 sessions failed on it: s002, s000." in found["message"]
