import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.changes.check_edits import CheckEdit, with_check
from lessonlab.changes.draft import Draft
from lessonlab.changes.splice import value_at
from lessonlab.errors import LabError
from lessonlab.lessons.document import find_header
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.builders import write

STAGING = {"when": {"command": "git add"}, "never": {"command": "git add ."}}
LESSON = "---\nmatch:\n  keywords: [stage]  # why\n---\n# Stage\n\nBy name.\n"
MEMORY = "# Rules\n\n## Git\n\nStage by name.\n\n## Tests\n\nRun them.\n"

words = st.sampled_from(["git add", "a: b", "x --- y", "é #", "it's", r"\w+", "*.go"])
filters = st.dictionaries(
    st.sampled_from(["command", "tool"]),
    words | st.lists(words, min_size=1, max_size=3),
    min_size=1,
)
one_check = st.sampled_from(["never", "before"]).flatmap(
    lambda key: st.fixed_dictionaries(
        {"when": filters, key: filters}, optional={"hold": st.booleans()}
    )
)
checks = one_check | st.lists(one_check, min_size=1, max_size=2)


def opened(root, files):
    write(root, files)
    return Workbench(Workspace.at(root))


def drafted(workbench, name, value):
    return Draft((CheckEdit.of(workbench.saved.library[name], value),))


@given(st.lists(checks, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_any_run_of_checks_reads_back_and_leaves_no_trace(values, newline):
    text = original = LESSON.replace("\n", newline)
    for value in values:
        text = with_check(text, value)
        header = find_header(text)
        assert value_at(text[header.start : header.end], ("check",)) == value
    assert with_check(text, None) == original


def test_a_field_that_stays_keeps_its_form_and_comment():
    text = "---\ncheck:\n  when: {command: git add}  # staging\n  never: {command: x}\n---\n"
    assert with_check(text, STAGING) == text.replace("x}", '"git add ."}')


def test_sections_checks_follow_one_another_in_the_settings(root):
    settings = '# Ours.\nsince = "7d"\n\n[hook]\nbudget = 5  # small\n'
    workbench = opened(root, {"CLAUDE.md": MEMORY, "lessonlab.toml": settings})
    other = {"when": {"edit": "*.go"}, "after": {"command": ["go test", "make test"]}}
    stored = {}
    steps = [("Git", STAGING), ("Tests", [other, STAGING]), ("Git", other), ("Tests", other)]
    for title, value in [*steps, ("Git", [STAGING]), ("Tests", None), ("Git", None)]:
        name = f"CLAUDE.md#{title}"
        workbench.commit(workbench.saving(drafted(workbench, name, value)))
        stored[name] = value
        text = (root / "lessonlab.toml").read_text()
        assert text.startswith(settings)
        assert tomllib.loads(text).get("checks", {}) == {k: v for k, v in stored.items() if v}
    assert (root / "CLAUDE.md").read_text() == MEMORY


@pytest.mark.parametrize("name", ["lessons/stage.md", "CLAUDE.md#Git"])
def test_a_drafted_check_shows_and_outlives_the_app(root, name):
    workbench = opened(root, {"CLAUDE.md": MEMORY, "lessons/stage.md": LESSON})
    draft = drafted(workbench, name, STAGING)
    workbench.keep_draft(draft)
    assert [check.expectation for check in workbench.current.library[name].checks] == ["never"]
    workbench.close()
    assert Workbench(Workspace.at(root)).recover_draft() == draft


@pytest.mark.parametrize("name", ["lessons/stage.md", "CLAUDE.md#Git"])
def test_a_faulty_or_outdated_check_is_not_saved(root, name):
    workbench = opened(root, {"CLAUDE.md": MEMORY, "lessons/stage.md": LESSON})
    with pytest.raises(LabError, match="expects nothing"):
        workbench.saving(drafted(workbench, name, {"when": {"command": "git"}}))
    mine = drafted(workbench, name, STAGING)
    workbench.commit(workbench.saving(drafted(workbench, name, STAGING | {"hold": True})))
    with pytest.raises(LabError, match="was changed after your edit"):
        workbench.saving(mine)
