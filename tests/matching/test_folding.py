"""The folding table, against this Python's `re`."""

import re
import sys

from hypothesis import given
from hypothesis import strategies as st

from lessonlab.matching.folding import decode, encode, fold, fold_encoded, fold_pattern_text

CASED = [c for c in map(chr, range(sys.maxunicode + 1)) if not c.lower() == c == c.upper()]


def test_folded_letters_are_equal_just_when_re_ignores_their_difference():
    lowered = "".join(sorted(set("".join(letter.lower() for letter in CASED))))
    twins = {}
    for letter in lowered:
        twins.setdefault(fold(letter), []).append(letter)
    for letter in CASED:
        found = re.findall(re.escape(letter), lowered, re.IGNORECASE)
        assert found == twins[fold_pattern_text(letter)], ascii(letter)


def test_text_with_nothing_to_fold_is_not_copied():
    text = "naïve 日本語"
    assert fold(text) is text


@given(st.text("aZ \u03a3\u03c2\u0130\u0131\u017f\u212a\xc9\xe9\u2192\U0001f642\ud800", max_size=8))
def test_encoded_text_folds_as_the_string_does(text):
    lowered, folded = fold_encoded(encode(text))
    assert decode(lowered) == text.lower()
    assert decode(folded) == fold(text.lower())
    assert (folded is lowered) == (folded == lowered)
