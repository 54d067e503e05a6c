"""What a search finds, and the only code that knows how it is packed.

A *hit* says that a query occurs in a piece. An *unsure* hit may lie across the joint between that
piece and the one before it, so the whole text of a step decides. A *match* says that a query
occurs in a session. There are millions of hits, so each is kept as one integer; packed hits sort
by piece.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.arrays import Mask, Numbers

Hit = int
Hits = NDArray[np.int32]
MatchRows = NDArray[np.int32]
"""`Matches`, packed as one row each."""

NO_HITS: Hits = np.empty(0, np.int32)


def pack_hit(piece: int, *, unsure: bool = False) -> Hit:
    return 2 * piece + unsure


def piece_hit(hit: Hit) -> int:
    return hit >> 1


def is_unsure(hit: Hit) -> bool:
    return hit & 1 == 1


def pack_hits(pieces: Numbers | Sequence[int], *, unsure: Mask | bool = False) -> Hits:
    return 2 * np.asarray(pieces, np.int32) + np.asarray(unsure, np.int32)


def pieces_hit(hits: Hits) -> Numbers:
    return hits >> 1


def are_unsure(hits: Hits) -> Mask:
    return (hits & 1).astype(bool)


@dataclass(frozen=True)
class HitLists(Sequence[Hits]):
    """The hits of several queries, laid end to end so that thousands can be handled at once."""

    hits: Hits
    bounds: Numbers
    """Where each query's hits start, and then where the last one's end."""

    @classmethod
    def of(cls, hits_by_query: Sequence[Hits]) -> "HitLists":
        if isinstance(hits_by_query, HitLists):
            return hits_by_query
        bounds = np.cumsum([0, *map(len, hits_by_query)])
        return cls(np.concatenate([NO_HITS, *hits_by_query], dtype=np.int32), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, query: int) -> Hits:  # type: ignore[override]
        return self.hits[self.bounds[query] : self.bounds[query + 1]]

    def __add__(self, other: "HitLists") -> "HitLists":
        bounds = np.concatenate([self.bounds, len(self.hits) + other.bounds[1:]])
        return HitLists(np.concatenate([self.hits, other.hits]), bounds)

    def first(self, count: int) -> "HitLists":
        """Return the lists of the first `count` queries."""
        return HitLists(self.hits[: self.bounds[count]], self.bounds[: count + 1])

    def take(self, queries: Numbers | Sequence[int]) -> "HitLists":
        """Return the lists with these numbers, in this order. -1 stands for an empty one."""
        numbers = np.asarray(queries, np.intp)
        sizes = np.append(np.diff(self.bounds), [0])[numbers]
        bounds = np.append([0], np.cumsum(sizes))
        shifts = np.repeat(self.bounds[numbers] - bounds[:-1], sizes)
        return HitLists(self.hits[np.arange(bounds[-1]) + shifts], bounds)

    def within(self, pieces: Mask) -> "HitLists":
        """Keep only the hits in the pieces that a mask picks."""
        kept = np.flatnonzero(pieces.take(pieces_hit(self.hits)))
        return HitLists(self.hits[kept], np.searchsorted(kept, self.bounds))


class HitTable(NamedTuple):
    """The hits of several queries, unpacked into columns."""

    query: Numbers
    piece: Numbers
    unsure: Mask

    @classmethod
    def of(cls, hits_by_query: Sequence[Hits]) -> "HitTable":
        query, hits = flatten(hits_by_query)
        return cls(query, pieces_hit(hits), are_unsure(hits))


def flatten(hits_by_query: Sequence[Hits]) -> tuple[Numbers, Hits]:
    """Return two columns: each hit's query number, and the hit."""
    lists = HitLists.of(hits_by_query)
    return np.repeat(np.arange(len(lists)), np.diff(lists.bounds)), lists.hits


class Matches(NamedTuple):
    """Which queries match which sessions, in columns. Each pair is there once."""

    query: Numbers
    session: Numbers
    piece: Numbers
    """One that shows the match."""

    @classmethod
    def unpack(cls, rows: MatchRows) -> "Matches":
        return cls(*rows.T)

    def pack(self) -> MatchRows:
        return np.column_stack(self).astype(np.int32)

    def renumbered(self, numbers: Numbers) -> "Matches":
        """Give each query the number `numbers[query]`, and drop those for which that is -1."""
        query = numbers[self.query]
        kept = query >= 0
        return Matches(query[kept], self.session[kept], self.piece[kept])
