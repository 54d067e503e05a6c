"""Finds queries in a corpus. A *hit* is twice a piece's number, plus one if it is unsure."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
import stringzilla
from ahocorasick_rs import BytesAhoCorasick

from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.queries import NO, SURE, Finder, Query, finder

Hits = dict[Query, Array]
_NO_HITS = np.empty(0, np.int32)
_NO_KEYS = np.empty(0, np.int64)
_BYTES_AT_A_TIME = 1 << 18
_MANY_ANCHORS = 12
_SHORT_ANCHOR = 3  # These occur so often that listing every occurrence would cost the most.


def find_hits(corpus: Corpus, queries: Sequence[Query]) -> Hits:
    """Every piece that each query hits, in order."""
    finders = [finder(query).suited_to(corpus) for query in queries]
    units_of = _units_holding(corpus, {anchor for f in finders for anchor in f.anchors})
    hits = {}
    for query, seeker in zip(queries, finders, strict=True):
        found = [units_of[anchor] for anchor in seeker.anchors if anchor in units_of]
        if query.kind == "tool":
            hits[query] = 2 * np.array(corpus.tools.get(query.texts[0], []), np.int32)
        elif not found:
            hits[query] = _NO_HITS
        elif seeker.anchor_is_proof:
            hits[query] = corpus.unit_piece[found[0]]
        else:
            units = found[0] if len(found) == 1 else np.unique(np.concatenate(found))
            verdicts = np.array(seeker.verdicts(corpus, units.tolist()), np.int32)
            hits[query] = ((corpus.unit_piece[units] & ~1) + verdicts)[verdicts != NO]
        if corpus.windowed and b"" in seeker.anchors:
            # gptme skips an empty window but reads one of joining spaces, which no unit shows.
            has_text = np.diff(corpus.original_start)[hits[query] // 2] > 0
            hits[query] = np.union1d(hits[query][has_text], corpus.unit_piece | 1)
    return hits


def _units_holding(corpus: Corpus, anchors: set[bytes]) -> dict[bytes, Array]:
    together = tuple(sorted(anchor for anchor in anchors if len(anchor) > _SHORT_ANCHOR))
    if len(together) < _MANY_ANCHORS:
        together = ()
    found = {anchor: _scan(corpus, anchor) for anchor in anchors.difference(together)}
    if together:
        keys = np.sort(np.concatenate([_NO_KEYS, *_occurrences(corpus, _automaton(together))]))
        bounds = np.searchsorted(keys >> 32, np.arange(len(together) + 1)).tolist()
        units = keys.astype(np.int32)
        found |= {a: units[lo:hi] for a, (lo, hi) in zip(together, pairwise(bounds), strict=True)}
    return {anchor: units for anchor, units in found.items() if len(units)}


def _occurrences(corpus: Corpus, automaton: BytesAhoCorasick) -> Iterator[Array]:
    """(anchor, unit) keys, a few whole units at a time, since each occurrence costs a tuple."""
    starts = corpus.unit_start
    cuts = starts[np.searchsorted(starts, np.arange(0, starts[-1], _BYTES_AT_A_TIME))]
    for start, end in pairwise([*cuts.tolist(), len(corpus.folded)]):
        found = automaton.find_matches_as_indexes(corpus.buffer[start:end], overlapping=True)
        table = np.fromiter(chain.from_iterable(found), np.int64, 3 * len(found))
        units = np.searchsorted(starts, start + table[1::3], "right") - 1
        yield distinct((table[0::3] << 32) + units)


def distinct(keys: Array) -> Array:
    """`np.unique` by sorting, which is far quicker than its hash table for these keys."""
    keys = np.sort(keys)
    kept: Array = keys[np.concatenate([[True], keys[1:] != keys[:-1]])] if len(keys) else keys
    return kept


@lru_cache(maxsize=4)
def _automaton(anchors: tuple[bytes, ...]) -> BytesAhoCorasick:
    return BytesAhoCorasick(anchors)


def _scan(corpus: Corpus, anchor: bytes) -> Array:
    if not anchor or not len(corpus.folded):
        return np.arange(len(corpus.unit_piece), dtype=np.int32)
    find, bounds = stringzilla.Str(corpus.buffer).find, corpus.unit_bounds
    units, after, size = [], 0, len(corpus.folded)
    while bounds[after] < size and (at := find(anchor, bounds[after])) >= 0:
        after = bisect_right(bounds, at, after)
        units.append(after - 1)
    return np.array(units, np.int32)


def first_hits(corpus: Corpus, query: Query, own_from: Array, among: Array | None = None) -> Array:
    """Enough hits to tell which sessions match: each is left at its first sure one."""
    seeker = finder(query).suited_to(corpus)
    if seeker.in_batches or len(seeker.anchors) != 1 or not seeker.anchors[0]:
        return find_hits(corpus, [query])[query]
    if not len(corpus.folded):
        return _NO_HITS
    sessions = np.arange(corpus.session_count) if among is None else among
    skip = seeker.skipper(corpus)
    starts = corpus.unit_start[corpus.session_unit[sessions]].tolist()
    ends = corpus.unit_start[corpus.session_unit[sessions + 1]].tolist()
    places = np.fromiter(map(skip, starts, ends), np.int64, len(starts))
    sessions = sessions[places >= 0]
    units = np.searchsorted(corpus.unit_start, places[places >= 0], "right") - 1
    hits = corpus.unit_piece[units]
    settled = (hits % 2 == 0) & (corpus.pieces["reach"][hits // 2] >= own_from[sessions])
    settled &= seeker.anchor_is_proof
    later: list[int] = []
    for session, unit in zip(sessions[~settled].tolist(), units[~settled].tolist(), strict=True):
        later += _hits_onward(corpus, seeker, skip, session, unit, own_from.item(session))
    return np.concatenate([hits[settled], np.array(later, np.int32)])


def _hits_onward(
    corpus: Corpus,
    seeker: Finder,
    skip: Callable[[int, int], int],
    session: int,
    unit: int,
    own: int,
) -> list[int]:
    bounds = corpus.unit_bounds
    last = corpus.session_unit.item(session + 1)
    end, unsure = bounds[last], []
    while True:
        verdict = seeker.verdict(corpus, unit)
        if verdict != NO:
            piece = corpus.unit_piece.item(unit) // 2
            if verdict != SURE:
                unsure.append(2 * piece + 1)
            elif corpus.pieces["reach"][piece] >= own:
                return [2 * piece]
        if unit + 1 == last or (at := skip(bounds[unit + 1], end)) < 0:
            return unsure
        unit = bisect_right(bounds, at, unit, last) - 1


def first_matches(corpus: Corpus, query: Query, own_from: Array, among: Array | None) -> Array:
    """For each session that matches, a piece that shows it."""
    hits = first_hits(corpus, query, own_from, among)
    pieces: Array = hits // 2
    read = corpus.pieces["reach"][pieces] >= own_from[corpus.pieces["session"][pieces]]
    if read.all() and not (hits % 2).any():
        return pieces[::-1]  # Of several in one session, the caller keeps the last.
    return matches(corpus, [query], [hits], own_from)[:, 2]


def flatten(hits: Sequence[Array]) -> tuple[Array, Array]:
    """For every hit of every query: the query's number, and the hit."""
    numbers = np.repeat(np.arange(len(hits)), [len(found) for found in hits])
    return numbers, np.concatenate([_NO_HITS, *hits])


def matches(
    corpus: Corpus, queries: Sequence[Query], hits: Sequence[Array], own_from: Array
) -> Array:
    """Rows of (query, session, a piece that shows it), one for each pair that matches.

    Steps before `own_from[session]` were copied from another session, and do not count.
    """
    numbers, codes = flatten(hits)
    pieces = codes // 2
    sessions = corpus.pieces["session"][pieces]
    keys = (numbers << 32) + sessions
    read = corpus.pieces["reach"][pieces] >= own_from[sessions]
    sure = read & (codes % 2 == 0)
    known, first = np.unique(keys[sure], return_index=True)
    found = dict(zip(known.tolist(), pieces[sure][first].tolist(), strict=True))
    doubtful = np.flatnonzero(read & ~sure)
    tried: set[tuple[int, int]] = set()
    for key, piece in zip(keys[doubtful].tolist(), pieces[doubtful].tolist(), strict=True):
        for step in corpus.steps_reading(piece) if key not in found else ():
            if step >= own_from[key & 0xFFFFFFFF] and (key, step) not in tried:
                tried.add((key, step))
                if finder(queries[key >> 32]).holds_in(corpus.window(step)):
                    found[key] = piece
                    break
    keys = np.fromiter(found, np.int64, len(found))
    shown = np.fromiter(found.values(), np.int64, len(found))
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF, shown]).astype(np.int32)
