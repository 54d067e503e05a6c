"""A scenario is added, changed or removed, and the rest of its file stays."""

import textwrap

import pytest
import yaml

from lessonlab.changes.scenario_edits import add_scenario, edit_scenario, remove_scenario
from lessonlab.errors import LabError
from tests.changes.layouts import AWKWARD
from tests.changes.workbenches import reverse, tree, workbench_at

FIRST = """\
- session_text: |
    git push
    rejected
  id: one  # first
  expected_lessons:
    - pull  # the main one
    - fetch
"""
SECOND = "- {id: two, session_text: hi, expected_lessons: []}\n"
TEXT = f"# Mine\n{FIRST}\n# About the next\n{SECOND}"
SAVED_AS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "indented": lambda text: "---\n" + textwrap.indent(text, "  "),
}


@pytest.fixture(params=SAVED_AS)
def saved(request):
    return SAVED_AS[request.param]


def after(root, text, change, *arguments):
    plan, path = workbench_at(root, {"scenarios/a.yaml": text}).plan(), root / "scenarios/a.yaml"
    change(plan, path, *arguments)
    return plan.text(path)


def test_any_text_is_added_and_removed_without_a_trace(root, saved):
    for text in [*AWKWARD, " lead\nand trail \n", "a\n\n\nb\n\n", "a\r\nb"]:
        fields = {"id": "new", "session_text": text, "expected_lessons": []}
        result = after(root, saved(TEXT), add_scenario, fields)
        assert result.startswith(saved(TEXT)) and yaml.safe_load(result)[2] == fields
        assert after(root, result, remove_scenario, 2) == saved(TEXT)


@pytest.mark.parametrize("text", ["", "# None yet", "[]\n", "\ufeff[]\r\n", SECOND.strip()])
def test_a_scenario_is_added_to_an_empty_or_unterminated_file(root, text):
    result = yaml.safe_load(after(root, text, add_scenario, {"id": "new"}))
    assert result == [*(yaml.safe_load(text) or []), {"id": "new"}]


@pytest.mark.parametrize("text", ["id: single\n", "7\n", "[{id: a}]\n"])
def test_a_scenario_is_not_added_to_anything_but_a_plain_list(root, text):
    with pytest.raises(LabError, match="plain list"):
        after(root, text, add_scenario, {"id": "new"})


def test_editing_a_list_keeps_its_layout_and_comments(root, saved):
    result = after(root, saved(TEXT), edit_scenario, 0, {"expected_lessons": ["pull", "push"]})
    assert result == saved(TEXT.replace("- fetch", '- "push"'))


def test_text_of_several_lines_stays_a_block(root, saved):
    result = after(root, saved(TEXT), edit_scenario, 0, {"session_text": "git push\nrefused\n"})
    assert result == saved(TEXT.replace("rejected", "refused"))


@pytest.mark.parametrize("index", [0, 1])
def test_text_can_give_way_to_messages(root, saved, index):
    messages = [{"role": "tool", "text": "a: b\nc"}]
    changed = {"session_text": None, "messages": messages, "partial": True, "tags": ["x"]}
    expected = yaml.safe_load(TEXT)
    expected[index] |= changed
    del expected[index]["session_text"]
    result = after(root, saved(TEXT), edit_scenario, index, changed)
    assert yaml.safe_load(result) == expected and "# first" in result


def test_removing_scenarios_keeps_the_comments_around_them(root, saved):
    result = after(root, saved(TEXT), remove_scenario, 0)
    assert result == saved(TEXT.replace(FIRST, ""))
    assert after(root, result, remove_scenario, 0) == saved("# Mine\n\n# About the next\n")


def test_a_file_with_one_scenario_goes_with_it_and_comes_back(root):
    workbench, path = workbench_at(root, {"scenarios/a.yaml": "id: a\n"}), root / "scenarios/a.yaml"
    path.chmod(0o600)
    before, plan = tree(root), workbench.plan()
    remove_scenario(plan, path, None)
    workbench.commit(plan.change("Delete"))
    assert not path.exists()
    reverse(root)
    assert tree(root) == before
