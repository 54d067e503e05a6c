import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from rich.text import Text

from lessonlab.replay.searcher import Excerpt
from lessonlab.transcripts.session import Source
from lessonlab.views.hits import hit_line

context = st.text("ab 語\n\x1b[", max_size=160)


def drawn(excerpt, width):
    console = Console(width=width)
    with console.capture() as captured:
        console.print(hit_line(excerpt, width, [Text("02-16 "), Text("tool output ")]))
    return captured.get()


@given(context, st.integers(1, 40), context, st.integers(40, 120))
def test_a_hit_that_fits_is_whole_on_one_line(before, length, after, width):
    hit = "X" * length
    (shown,) = drawn(Excerpt(Source.USER, 1, before, hit, after), width).splitlines()
    assert hit in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("width", [5, 20])
def test_a_hit_wider_than_the_pane_wraps(width):
    assert drawn(Excerpt(Source.USER, 1, "a", "X" * 50, "b"), width).count("X") == 50
