"""`compare --markdown`."""

import pytest
from markdown_it import MarkdownIt

from tests.builders import lesson, write
from tests.cli.runner import Lab, commit_all, scenarios, sessions, titled

SECRET = "glow7" + "9xyz"
PAST = sessions(f"The kiln door, DB_PASSWORD={SECRET} today.", "A red door.", "Lumpy glaze.")
LESSONS = {
    "lessons/kiln.md": titled("Kiln", "door"),
    "lessons/glaze.md": titled("Glaze", "glaze"),
    "lessons/clay.md": titled("Clay", "clay"),
}


@pytest.fixture
def lab(tmp_path):
    tests = scenarios(("The kiln door.", ["kiln"]), ("A red door.", []))
    lab = Lab(tmp_path / "agent", PAST | tests | LESSONS, "gptme")
    commit_all(lab.root)
    return lab


def report(lab, *options):
    done = lab.run("compare", "HEAD", "--markdown", *options)
    assert done.exit_code == 0, done.stderr
    return done.stdout


def test_it_tells_what_changed_why_and_with_what_effect(lab):
    lab.json("keywords", "kiln", "--remove", "door", "--add", "kiln door")
    lab.json("archive", "glaze", "--reason", "never useful")
    lab.json("promote", "clay", "--text", "Wedge the clay.")
    lines = report(lab).splitlines()
    assert lines[0] == "## Lessons: 3 changed"
    assert "| `lessons/kiln.md` | edited | `kiln door` | `door` |" in lines
    assert "| `lessons/glaze.md` | archived | `never useful` |" in lines
    assert "| `lessons/clay.md` | promoted | `promoted to SOUL.md` |" in lines
    assert "| Injections a session | 1.0 | 0.3 |" in lines
    assert "| Scenario precision | 0.50 | 1.00 |" in lines
    assert any(line.endswith("`lessons/kiln.md` | false hit gone |") for line in lines)


def test_a_lesson_counts_as_edited_when_only_a_setting_of_it_changed(lab):
    lab.json("expect", "kiln", "{when: {command: fire}, before: {command: load}}")
    lines = report(lab).splitlines()
    assert lines[0] == "## Lessons: 1 changed"
    assert any(line.startswith("| `lessons/kiln.md` | edited |") for line in lines)


def test_transcript_text_comes_only_when_asked_for_and_masked(lab):
    lab.json("keywords", "kiln", "--add", "kiln door")
    assert "DB_PASSWORD" not in report(lab)
    quoting = report(lab, "--hits", "2")
    assert "The kiln door, DB_PASSWORD=" in quoting
    assert SECRET not in quoting


def test_a_lesson_outside_the_workspace_is_named_without_this_machines_folders(lab, tmp_path):
    write(tmp_path, {"lib/wheel.md": titled("Wheel", "wheel")})
    write(lab.root, {"gptme.toml": '[lessons]\ndirs = ["lessons", "../lib"]\n'})
    text = report(lab)
    assert "| `lib/wheel.md` | added |" in text
    assert str(tmp_path) not in text


@pytest.mark.parametrize(
    "text",
    ["a | b", "a \\| b", "`a`` ", "</details><img src=x>", "[a](b) @c", "a\n\n# b", "a\\", "**a**"],
)
def test_users_text_cannot_break_out(lab, text):
    write(lab.root, {"lessons/kiln.md": lesson("door", text)})
    lab.json("archive", "glaze", "--reason", text)
    blocks = MarkdownIt("commonmark").enable("table").parse(report(lab))
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    spans = [token.content for token in inline if token.type == "code_inline"]
    assert spans.count(" ".join(text.split())) == 2
