"""Numbering many words at once, against numbering each."""

import random
from zlib import crc32

from hypothesis import given
from hypothesis import strategies as st

from lessonlab.matching.word_numbers import number_words

# Long words that differ only at or after the ends of the bytes that are compared.
words = st.builds(
    lambda size, end: "a" * size + end, st.integers(0, 18), st.text("abé", max_size=2)
)


def assert_each_is_numbered(texts):
    found = number_words(texts, crc32)
    expected = [(row, crc32(word)) for row, text in enumerate(texts) for word in text.split()]
    assert list(zip(found.rows.tolist(), found.numbers.tolist(), strict=True)) == expected


@given(st.lists(st.lists(words).map(" ".join).map(str.encode)))
def test_each_word_gets_its_number_and_its_text(texts):
    assert_each_is_numbered(texts)


def test_words_that_share_a_slot_stay_apart():
    rng = random.Random(1)
    assert_each_is_numbered([b" ".join(b"%x" % rng.getrandbits(48) for _ in range(5000))])


def test_a_repeated_word_is_asked_about_once():
    asked = []
    number_words([b"push push", b" push "], lambda word: asked.append(word) or 7)
    assert asked == [b"push"]
