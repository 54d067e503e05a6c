"""A file that does not parse is reported with a cause that its author can find."""

import pytest

from tests.builders import lesson
from tests.cli.runner import Lab

LESSONS = {"lessons/a.md": lesson("kiln door"), "gptme.toml": '[lessons]\ndirs = ["lessons"]\n'}
NO_BREAK = "Replace the no-break space in line 2 with a plain space."


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("lessons/b.md", "---\nstatus:\xa0active\nmatch: {keywords: [a]}\n---\n# B\n", NO_BREAK),
        ("lessons/b.md", lesson("ab").replace("ab", "a\x1b[0m"), "Remove the control character."),
        ("scenarios/a.yaml", "- id: a\n\xa0 name: b\n  tags: [c]\n", NO_BREAK),
        ("lessonlab.toml", "# Ours\nsimulated =\xa0true\n", NO_BREAK),
        ("lessons/index.json", '{\n"skills": [],}', "index.json:2: warning bad-index"),
        ("lessons/index.json", '\ufeff{"skills": []}', "BOM"),
    ],
)
def test_the_cause_is_named(tmp_path, name, content, said):
    done = Lab(tmp_path, LESSONS | {name: content}).run("check")
    assert said in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("content", ['{"skills": []}', "not an index of skills"])
def test_other_index_files_are_left_alone(tmp_path, content):
    done = Lab(tmp_path, LESSONS | {"lessons/index.json": content}).run("check")
    assert "0 errors, 0 warnings" in done.stdout
