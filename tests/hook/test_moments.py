"""The text that the hook reads is the same live and in a transcript."""

from hypothesis import given
from hypothesis import strategies as st

from lessonlab.hook import moments

lines = st.builds(str.__mul__, st.sampled_from(["", " ", "x", "7", "a 1"]), st.integers(0, 12))


@given(st.lists(lines, min_size=1, max_size=12), st.integers(1, 40), st.sampled_from("\t→"))
def test_a_file_that_was_read_is_the_same_without_its_line_numbers(some, repeats, mark):
    content = some * repeats
    numbered = "\n".join(f"{number:6}{mark}{line}" for number, line in enumerate(content, 1))
    logged = moments.logged_result("Read", numbered)
    live = moments.success_moment("Read", {}, "\n".join(content))
    assert moments.success_moment("Read", {}, logged) == live
