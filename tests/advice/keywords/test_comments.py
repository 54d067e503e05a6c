import pytest

from lessonlab.advice.keywords.comments import find_comments


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("keywords:\n- a\n# Keep\n# these\n- b\n- c", {"b": "Keep these", "c": "Keep these"}),
        ("keywords:\n# One\n- a\n# Two\n- b\n\n- c", {"a": "One", "b": "Two"}),
        ("match:\n  keywords:\n  - a  # Keep\n  - b", {"a": "Keep"}),
        ("match:\n  # Keep\n  keywords: [a, b]", {"a": "Keep", "b": "Keep"}),
        ("keywords: [a, b]  # Keep", {"a": "Keep", "b": "Keep"}),
        ("keywords:  # Keep\n- a", {"a": "Keep"}),
        ("keywords: ['issue #1', 'c#']\n# Of the status\nstatus: active", {}),
        ("keywords: [ # broken", {}),
    ],
)
def test_a_comment_covers_the_keywords_below_or_beside_it(source, wanted, newline):
    assert find_comments(source.replace("\n", newline)) == wanted
