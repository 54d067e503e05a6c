"""Bad usage and bad input end in one message and status 2."""

import shlex

import pytest

from tests.builders import write
from tests.cli.runner import invoke


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("show klin", "Did you mean kiln?"),
        ("preview nothing.txt", "nothing.txt"),
        ("preview lessons", "lessons"),
        ("keywords kiln --remove 'kiln dor'", "Did you mean kiln door?"),
        ("keywords kiln --add ''", "never match"),
        ("keywords kiln --field patterns --add '('", "not a valid pattern"),
        ("list --since soon", "soon"),
        ("list --sessions nowhere", "nowhere"),
        ("eval --scenarios nowhere", "nowhere"),
        ("eval --tag nothing", "nothing"),
        ("undo", "nothing to undo"),
        ("redo --dry-run", "nothing to redo"),
        ("new kiln", "kiln"),
        ("promote glaze", "Rule"),
        ("suggest --apply nothing", "nothing"),
        ("judge --right a --wrong a", "both"),
        ("scenario fresh", "not complete"),
        ("scenario case0 --remove", "Did you mean case-0?"),
        ("scenario fresh --text x --expect klin", "Did you mean kiln?"),
        ("show " + "x" * 5000, "No lesson"),
        ("compare " + "x" * 5000, "neither"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_input_is_named(lab, command, words):
    before = lab.files()
    done = lab.run(*shlex.split(command))
    assert (done.exit_code, done.stdout, lab.files()) == (2, "", before)
    assert words in done.stderr


@pytest.mark.parametrize(
    ("file", "content", "command", "place"),
    [
        ("scenarios/b.yaml", "session_text: a\nexpected_lesson: []\n", "eval", "b.yaml:2"),
        ("scenarios/b.yaml", "id: a\nname: b: c\n", "tune", "b.yaml:2"),
        ("scenarios/baseline.json", "{\n,", "eval", "baseline.json:2"),
        ("lessonlab.toml", "\nruntme = 'gptme'\n", "list", "lessonlab.toml:2"),
        ("gptme.toml", "\n[lessons\n", "check", "gptme.toml:2"),
    ],
)
def test_a_bad_file_is_named_with_its_line(lab, file, content, command, place):
    write(lab.root, {file: content})
    done = lab.run(command)
    assert done.exit_code == 2
    assert place in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["lst"], "list"),
        (["--runtime", "gptme", "list"], "Options follow the command"),
        (["list", "--workspace", "nowhere"], "nowhere"),
        (["demo"], "needs a terminal"),
        ([], "needs a terminal"),
    ],
)
def test_bad_usage_says_what_to_do(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    done = invoke(*arguments)
    assert done.exit_code == 2
    assert words in done.stderr
