"""Hits and matches come out of their packing as they went in."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.matching.hits import HitTable, Matches, is_unsure, pack_hit, pack_hits, piece_hit


@given(st.lists(st.tuples(st.integers(0, 2**30 - 1), st.booleans())))
def test_hits_unpack_to_what_was_packed(found):
    pieces = [piece for piece, _ in found]
    doubts = [unsure for _, unsure in found]
    packed = pack_hits(pieces, unsure=np.array(doubts, bool))
    assert packed.tolist() == [pack_hit(piece, unsure=unsure) for piece, unsure in found]
    assert [(piece_hit(hit), is_unsure(hit)) for hit in sorted(packed.tolist())] == sorted(found)
    table = HitTable.of([pack_hits([]), packed])
    assert [column.tolist() for column in table] == [[1] * len(found), pieces, doubts]


def test_renumbering_drops_the_matches_of_a_query_that_is_gone():
    rows = np.array([[0, 5, 50], [1, 6, 60], [2, 7, 70]], np.int32)
    renumbered = Matches.unpack(rows).renumbered(np.array([1, -1, 0]))
    assert renumbered.pack().tolist() == [[1, 5, 50], [0, 7, 70]]
