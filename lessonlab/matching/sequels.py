"""What can follow a keyword's first star, worked out before the next letter is typed.

The search for that letter then starts in each session where it may match, instead of reading all.
"""

from typing import NamedTuple

import numpy as np

from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.folding import encode
from lessonlab.matching.hits import pieces_hit

_MAY_BE_IN_A_WORD = np.array(
    [chr(byte).isalnum() or byte == ord("_") or 0x80 <= byte < 0xFF for byte in range(0xFF)]
    + [False]
)
_SEQUEL = np.dtype("<u4")
_LONGEST_STAR = 64
_LEAST_BYTES_APART = 40
"""A start that is commoner than this would take too much memory, and narrow nothing down."""


class Halves(NamedTuple):
    """A keyword's text before its first star, and from there to its next."""

    start: bytes
    sequel: bytes

    @classmethod
    def of(cls, folded: str) -> "Halves | None":
        start, star, rest = folded.lstrip("*").partition("*")
        sequel, _, _ = rest.lstrip("*").partition("*")
        return cls(encode(start), encode(sequel)) if star else None


class Sequels(NamedTuple):
    """The next few bytes at each place where the star may end."""

    following: Array
    pieces: Array
    """The piece of each."""
    unknown: Array
    """The pieces where anything may follow, as in a long word."""

    def first_pieces(self, corpus: Corpus, sequel: bytes) -> Array:
        """For each session the first piece that may match, or -1 if none can."""
        known = sequel[: _SEQUEL.itemsize]
        mask = (1 << 8 * len(known)) - 1
        fits = self.following & mask == int.from_bytes(known, "little")
        pieces = np.concatenate([self.pieces[fits], self.unknown])
        first = np.full(corpus.session_count, len(corpus.pieces), np.int32)
        np.minimum.at(first, corpus.pieces["session"][pieces], pieces)
        return np.where(first < len(corpus.pieces), first, -1)


def sequels_of(corpus: Corpus, start: bytes) -> Sequels | None:
    """None if the start is too common, or the corpus next to empty."""
    text = corpus.folded
    last_whole = len(text) - _SEQUEL.itemsize
    if last_whole < len(start):
        return None
    found = _likely_places(text, start)
    if len(found) * _LEAST_BYTES_APART > len(text):
        return None
    units = np.searchsorted(corpus.unit_start, found, "right") - 1
    pieces = pieces_hit(corpus.unit_piece[units])
    at = found + len(start)
    ends = []
    owners = []
    for _ in range(_LONGEST_STAR):
        ends.append(at)
        owners.append(pieces)
        goes_on = np.flatnonzero(_MAY_BE_IN_A_WORD.take(text.take(at)))
        at = at.take(goes_on) + 1
        pieces = pieces.take(goes_on)
        if not len(at):
            break
    all_ends = np.concatenate(ends)
    all_owners = np.concatenate(owners)
    at_each_byte: Array = np.ndarray(last_whole + 1, _SEQUEL, text, strides=1)
    return Sequels(
        following=at_each_byte[np.minimum(all_ends, last_whole)],
        pieces=all_owners,
        unknown=np.concatenate([pieces, all_owners[all_ends > last_whole]]),
    )


def _likely_places(text: Array, start: bytes) -> Array:
    """Where the first, middle and last byte of the start are in place."""
    places = len(text) - len(start) + 1
    fits = text[:places] == start[0]
    for offset in {len(start) // 2, len(start) - 1} - {0}:
        fits &= text[offset : offset + places] == start[offset]
    return np.flatnonzero(fits)
