"""Turns the words of many texts into numbers, without making an object of each occurrence."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Hashes, Numbers, Offsets

_HALF = 8
"""A word is compared as two numbers of this many bytes."""
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(_HALF + 1)], np.uint64)
_MIXER = np.uint64(0x9E37_79B9_7F4A_7C15)


class NumberedWords(NamedTuple):
    """Each word of some texts, in order."""

    rows: Numbers
    """The place of its text."""
    numbers: Numbers


def number_words(texts: Sequence[bytes], number_of: Callable[[bytes], int]) -> NumberedWords:
    """Number each word of some texts that hold only words and spaces.

    `number_of` is not asked about most repeats, so it must always give a word the same number.
    """
    joined = b" ".join([b"", *texts, b" " * 2 * _HALF])
    is_in_word = np.frombuffer(joined, np.uint8) != ord(" ")
    edges = np.flatnonzero(is_in_word[1:] != is_in_word[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]

    text_ends = np.cumsum([len(text) + 1 for text in texts])
    words_in_text = np.diff(np.searchsorted(starts, text_ends), prepend=0)
    rows = np.repeat(np.arange(len(texts)), words_in_text)

    same = _find_equal_words(joined, starts, ends - starts)
    asked = np.flatnonzero(same == np.arange(len(same)))
    spans = zip(starts[asked].tolist(), ends[asked].tolist(), strict=True)
    numbers = np.empty(len(same), np.int64)
    numbers[asked] = [number_of(joined[start:end]) for start, end in spans]
    return NumberedWords(rows, numbers.take(same))


def _find_equal_words(text: bytes, starts: Offsets, sizes: Numbers) -> Numbers:
    """Return, for each word, the place of an equal one that stands for it. That may be itself.

    Words take slots in a hash table, where the last one stays. A word that finds another word in
    its slot, or is too long to compare, stands for itself.
    """
    places = np.arange(len(starts))
    at_each_byte: Hashes = np.ndarray(len(text) - _HALF, "<u8", text, strides=(1,))
    head = at_each_byte[starts] & _FIRST_BYTES.take(sizes, mode="clip")
    tail = at_each_byte[starts + _HALF] & _FIRST_BYTES.take(sizes - _HALF, mode="clip")

    slot_bits = len(starts).bit_length() + 1
    slots = ((head * _MIXER ^ tail) * _MIXER >> 64 - slot_bits).astype(np.intp)
    table = np.empty(1 << slot_bits, np.intp)
    table[slots] = places
    holders = table.take(slots)

    is_equal = (head.take(holders) == head) & (tail.take(holders) == tail) & (sizes < 2 * _HALF)
    return np.where(is_equal, holders, places)
