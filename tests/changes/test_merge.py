"""Three-way merges, and the diffs that are shown."""

import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.changes.change import FileEdit
from lessonlab.changes.merge import merge


def lines(letters):
    return "".join(f"{letter}\n" for letter in letters).encode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("abcde", "Abcde", "abcdE", "AbcdE"),
        ("abc", "Abc", "aBc", "ABc"),
        ("abc", "ab", "abcd", "abd"),
        ("abc", "aBc", "axbc", "axBc"),
        ("abc", "aBc", "aBc", "aBc"),
        ("abc", "aBc", "aXc", None),
        ("abc", "aBc", "ac", None),
        ("ab", "axb", "ayb", None),
        ("abcd", "aXd", "abYd", None),
    ],
)
def test_changes_merge_unless_they_touch_the_same_line(base, ours, theirs, merged):
    expected = merged and lines(merged)
    assert merge(lines(base), lines(ours), lines(theirs)) == expected
    assert merge(lines(base), lines(theirs), lines(ours)) == expected


def test_a_line_without_an_end_does_not_run_into_the_next():
    assert merge(b"a\nb\n", b"a\nB", b"a\nb\nc\n") is None


@given(st.lists(st.sampled_from("-ot="), max_size=12))
def test_a_merge_that_succeeds_holds_exactly_both_sides_changes(fates):
    def version(*sides):
        return lines(f"{n}{fate}" if fate in sides else n for n, fate in enumerate(fates))

    merged = merge(version(), version("o", "="), version("t", "="))
    assert merged in (None, version("o", "t", "="))


def test_a_megabyte_of_identical_lines_is_merged_and_shown():
    body = b"a\n" * 500_000
    assert merge(b"x\n" + body, b"y\n" + body, b"x\n" + body + b"z\n") == b"y\n" + body + b"z\n"
    shown = FileEdit(b"f", b"x\n" + body, b"y\n" + body).diff("f")
    assert shown == "--- f\n+++ f\n@@ -1,3 +1,3 @@\n-x\n+y\n a\n a"


@pytest.mark.parametrize(
    ("old", "new"), [("", "a"), ("ab", ""), ("a", "a"), ("abcdefghij", "aBcdefghjk"), ("a", "ab")]
)
def test_a_diff_is_in_the_unified_format(old, new):
    expected = difflib.unified_diff(list(old), list(new), "f", "f", n=2, lineterm="")
    assert FileEdit(b"f", lines(old), lines(new)).diff("f") == "\n".join(expected)


def test_a_megabyte_that_changes_at_both_ends_is_merged():
    body = b"a\nb\n" * 125_000
    ours = b"y\n" + body + b"m\n" + body + b"z\n"
    merged = merge(b"x\n" + body + b"m\n" + body, ours, b"x\n" + body + b"M\n" + body)
    assert merged == ours.replace(b"m", b"M")


@given(st.text("abc", max_size=30), st.text("abc", max_size=30))
def test_a_diff_turns_the_old_lines_into_the_new(old, new):
    rebuilt, at = "", 0
    for line in FileEdit(b"f", lines(old), lines(new)).diff("f").splitlines()[2:]:
        if line.startswith("@@"):
            start = max(int(line.split()[1][1:].partition(",")[0]) - 1, 0)
            rebuilt, at = rebuilt + old[at:start], start
            continue
        if line[0] != "+":
            assert old[at] == line[1]
            at += 1
        if line[0] != "-":
            rebuilt += line[1]
    assert rebuilt + old[at:] == new
