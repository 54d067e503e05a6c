"""The vector search stops no later than the first true match."""

import random
import re

import pytest

from lessonlab.matching.wildcards import wildcard_search


@pytest.mark.parametrize("seed", range(40))
def test_no_match_is_passed_over(seed):
    rng = random.Random(seed)

    def letters(least, most):
        return "".join(rng.choices("aab_ .é—\0(", k=rng.randint(least, most)))

    parts = [letters(1, rng.choice([2, 2, 40])) for _ in range(rng.randint(2, 4))]
    exact = re.compile(r"\w*?".join(map(re.escape, parts)))
    for _ in range(30):
        planted = letters(0, 2).join(parts)
        before = letters(0, 50)
        text = letters(0, 300) + planted + letters(0, 300)
        start = len(before.encode())
        content = (before + text).encode()
        at = wildcard_search("*".join(parts), memoryview(content))(start, len(content))
        if found := exact.search(text):
            assert start <= at < start + len(text[: found.end()].encode())


def test_a_stretch_without_a_match():
    search = wildcard_search("te*t", memoryview(b"test te t"))
    assert [search(0, 9), search(1, 9), search(4, 4)] == [3, -1, -1]
