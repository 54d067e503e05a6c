"""A lesson's title, sections and code blocks are found by one rule for fences."""

import pytest

from lessonlab.outline import CODE_BLOCK, find_gist, find_section, find_title

BLOCKS = ["```sh\n# a\n## B\n```", "~~~\n# a\n## B\n~~~", "````md\n```\n# a\n## B\n```\n````"]


@pytest.mark.parametrize("block", BLOCKS)
def test_a_comment_in_code_is_no_heading(block):
    body = f"{block}\n# Kiln\n\n## rule:\nShut it.\n{block}\n### More\nSlowly.\n## Context\nHot."
    assert body[find_title(body)] == "Kiln"
    assert find_section(body, "Rule") == f"Shut it.\n{block}\n### More\nSlowly."
    assert find_section(body, "Context") == "Hot."
    assert find_section(body, "B") == ""


def test_code_on_one_line_opens_no_block():
    body = "```make```\n## Rule\nShut it.\n- Then:\n  ```sh title\n  make\n  ```"
    assert find_section(body, "Rule").startswith("Shut it.")
    blocks = [found.group("language", "code") for found in CODE_BLOCK.finditer(body)]
    assert blocks == [("sh", "  make\n")]


def test_the_gist_is_what_says_when_a_lesson_applies_or_else_its_opening():
    assert find_gist("# K\n## Rule\nA\n## Pattern\nB\n## When to use it\nC") == "A\nC"
    assert find_gist("x" * 700) == "x" * 600
