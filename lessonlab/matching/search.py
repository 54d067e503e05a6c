"""Finds queries in a corpus, and the sessions that they match."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
import stringzilla
from ahocorasick_rs import BytesAhoCorasick, Implementation

from lessonlab.matching.arrays import (
    Mask,
    NumberPairs,
    Numbers,
    PieceBySession,
    PieceNumbers,
    UnitNumbers,
)
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.folding import encode
from lessonlab.matching.hits import (
    NO_HITS,
    Hit,
    Hits,
    HitTable,
    Matches,
    MatchRows,
    are_unsure,
    pack_hit,
    pack_hits,
    piece_hit,
    pieces_hit,
)
from lessonlab.matching.queries import NO, SURE, UNSURE, Finder, Query, finder
from lessonlab.matching.wildcards import wildcard_finds

_NO_KEYS = np.empty(0, np.int64)
_BYTES_AT_A_TIME = 1 << 18
_MANY_ANCHORS = 12
_LARGE_CORPUS = 200_000  # It repays compiling the keywords that have stars.
_TELLING_WILDCARD = 6  # A shorter one can match in most words.
_TABLE_BYTES = 100_000  # The quickest kind of automaton takes up to 1 kB for each byte of anchor.
_TINY_CORPUS = 10_000  # Looking for a keyword's words in it is quicker than making its finder.
_SHORT_ANCHOR = 3  # These occur so often that listing every occurrence would cost the most.


def find_hits(corpus: Corpus, queries: Sequence[Query]) -> dict[Query, Hits]:
    """Find every piece that each query hits, in order."""
    hits = dict.fromkeys(queries, NO_HITS)
    if len(corpus.folded) < _TINY_CORPUS:
        queries = _with_words_in(corpus, queries)
    starred = _units_of_wildcards(corpus, queries)
    seekers = {query: finder(query).suited_to(corpus) for query in queries if query not in starred}
    anchors = {anchor for seeker in seekers.values() for anchor in seeker.anchors}
    units_of = _units_holding(corpus, anchors)
    for query, units in starred.items():
        hits[query] = _confirmed(corpus, finder(query), units)
    for query, seeker in seekers.items():
        if query.kind == "tool":
            hits[query] = pack_hits(corpus.tools.get(query.texts[0], []))
        elif found := [units_of[anchor] for anchor in seeker.anchors if anchor in units_of]:
            units = found[0] if len(found) == 1 else distinct(np.concatenate(found))
            hits[query] = _confirmed(corpus, seeker, units)
        if corpus.windowed and b"" in seeker.anchors:
            hits[query] = _with_joining_spaces(corpus, hits[query])
    return hits


def _with_words_in(corpus: Corpus, queries: Sequence[Query]) -> list[Query]:
    """Drop the keywords of which the corpus lacks a word. No word lies across a joint."""
    text = corpus.folded.tobytes()

    def has_words(keyword: str) -> bool:
        return all(map(text.__contains__, encode(keyword).replace(b"*", b" ").split()))

    return [query for query in queries if query.kind != "keyword" or has_words(query.texts[0])]


def _units_of_wildcards(corpus: Corpus, queries: Sequence[Query]) -> dict[Query, UnitNumbers]:
    """Find, in one scan, the units that may hold each keyword with stars."""
    if len(corpus.folded) < _LARGE_CORPUS:
        return {}
    keywords = {}
    for query in queries:
        keyword = finder(query).wildcard_in(corpus)
        if keyword and len(keyword) >= _TELLING_WILDCARD:
            keywords[query] = keyword
    if not keywords:
        return {}
    numbers, offsets = wildcard_finds(tuple(keywords.values()), corpus.buffer).T
    units = np.searchsorted(corpus.unit_start, offsets, "right") - 1
    by_keyword = grouped(distinct((numbers << 32) + units), len(keywords))
    return dict(zip(keywords, by_keyword, strict=True))


def grouped(keys: NumberPairs, groups: int) -> list[Numbers]:
    """Split sorted (group, number) pairs into each group's numbers."""
    bounds = np.searchsorted(keys >> 32, np.arange(groups + 1)).tolist()
    units = keys.astype(np.int32)
    return [units[start:end] for start, end in pairwise(bounds)]


def _confirmed(corpus: Corpus, seeker: Finder, units: UnitNumbers) -> Hits:
    """Return the hits among some units that may hold a finder's query."""
    candidates: Hits = corpus.unit_piece[units]
    if seeker.anchor_is_proof or not len(units):
        return candidates
    verdicts = np.array(seeker.verdicts(corpus, units.tolist()))
    hits: Hits = pack_hits(pieces_hit(candidates), unsure=verdicts == UNSURE)[verdicts != NO]
    return hits


def _with_joining_spaces(corpus: Corpus, hits: Hits) -> Hits:
    """Add hits for gptme's windows of only joining spaces, which no unit shows."""
    has_text = np.diff(corpus.original_start)[pieces_hit(hits)] > 0
    everywhere = pack_hits(pieces_hit(corpus.unit_piece), unsure=True)
    return np.union1d(hits[has_text], everywhere)


def _units_holding(corpus: Corpus, anchors: set[bytes]) -> dict[bytes, UnitNumbers]:
    together = tuple(sorted(anchor for anchor in anchors if len(anchor) > _SHORT_ANCHOR))
    if len(together) < _MANY_ANCHORS:
        together = ()
    found = {anchor: _scan(corpus, anchor) for anchor in anchors.difference(together)}
    if together:
        keys = np.sort(np.concatenate([_NO_KEYS, *_occurrences(corpus, _automaton(together))]))
        found.update(zip(together, grouped(keys, len(together)), strict=True))
    return {anchor: units for anchor, units in found.items() if len(units)}


def _occurrences(corpus: Corpus, automaton: BytesAhoCorasick) -> Iterator[NumberPairs]:
    """Yield (anchor, unit) pairs, a few whole units at a time, since each costs a tuple."""
    starts = corpus.unit_start
    cuts = starts[np.searchsorted(starts, np.arange(0, starts[-1], _BYTES_AT_A_TIME))]
    for start, end in pairwise([*cuts.tolist(), len(corpus.folded)]):
        found = automaton.find_matches_as_indexes(corpus.buffer[start:end], overlapping=True)
        table = np.fromiter(chain.from_iterable(found), np.int64, 3 * len(found))
        anchors, offsets, _ = table.reshape(-1, 3).T
        units = np.searchsorted(starts, start + offsets, "right") - 1
        yield distinct((anchors << 32) + units)


def distinct(keys: Numbers) -> Numbers:
    """Return the sorted, distinct keys. Sorting is far quicker here than `np.unique`'s hashing."""
    keys = np.sort(keys)
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    kept: Numbers = keys[is_first]
    return kept


@lru_cache(maxsize=4)
def _automaton(anchors: tuple[bytes, ...]) -> BytesAhoCorasick:
    is_small = sum(map(len, anchors)) < _TABLE_BYTES
    return BytesAhoCorasick(anchors, implementation=Implementation.DFA if is_small else None)


def _scan(corpus: Corpus, anchor: bytes) -> UnitNumbers:
    if not anchor or not len(corpus.folded):
        return np.arange(len(corpus.unit_piece), dtype=np.int32)
    find = stringzilla.Str(corpus.buffer).find
    bounds = corpus.unit_bounds
    size = len(corpus.folded)
    units = []
    after = 0
    while bounds[after] < size and (at := find(anchor, bounds[after])) >= 0:
        after = bisect_right(bounds, at, after)
        units.append(after - 1)
    return np.array(units, np.int32)


class _Counted:
    """Which pieces count for their session.

    Steps before `own_from[session]` were copied from another session. What they read counts there
    and not here, although gptme goes on reading it.
    """

    def __init__(self, corpus: Corpus, own_from: PieceBySession) -> None:
        self.own_from = own_from
        self.unread_from = corpus.first_unread(own_from)
        self._session = corpus.pieces["session"]
        self._reach = corpus.pieces["reach"]

    def mask(self, pieces: PieceNumbers) -> Mask:
        sessions = self._session[pieces]
        is_read: Mask = self._reach[pieces] >= self.own_from[sessions]
        counts: Mask = is_read & (pieces >= self.unread_from[sessions])
        return counts

    def holds(self, piece: int, session: int) -> bool:
        is_read = self._reach.item(piece) >= self.own_from.item(session)
        return bool(is_read and piece >= self.unread_from.item(session))


def first_hits(
    corpus: Corpus, query: Query, own_from: PieceBySession, wider: PieceBySession | None = None
) -> Hits:
    """Find enough hits to tell which sessions match, leaving each at its first sure one.

    `wider` has for each session a piece before which no hit is sure, or -1 if it has none.
    """
    seeker = finder(query).suited_to(corpus)
    if seeker.in_batches or len(seeker.anchors) != 1 or not seeker.anchors[0]:
        return find_hits(corpus, [query])[query]
    sessions = np.arange(corpus.session_count) if wider is None else np.flatnonzero(wider >= 0)
    if not len(corpus.folded) or not len(sessions):
        return NO_HITS
    first_units = corpus.session_unit[sessions]
    if wider is not None and seeker.fits_a_unit_of(corpus):
        first_units = corpus.piece_unit[wider[sessions]]
    skip = seeker.skipper(corpus)
    starts = corpus.unit_start[first_units].tolist()
    ends = corpus.unit_start[corpus.session_unit[sessions + 1]].tolist()
    places = np.fromiter(map(skip, starts, ends), np.int64, len(starts))
    sessions = sessions[places >= 0]
    units = np.searchsorted(corpus.unit_start, places[places >= 0], "right") - 1
    hits = corpus.unit_piece[units]
    counted = _Counted(corpus, own_from)
    settled = ~are_unsure(hits) & counted.mask(pieces_hit(hits))
    if len(units) and not seeker.anchor_is_proof:
        settled &= np.array(seeker.verdicts(corpus, units.tolist())) == SURE
    later: list[Hit] = []
    for session, unit in zip(sessions[~settled].tolist(), units[~settled].tolist(), strict=True):
        later += _hits_onward(corpus, seeker, skip, counted, session, unit)
    return np.concatenate([hits[settled], np.array(later, np.int32)])


def _hits_onward(
    corpus: Corpus,
    seeker: Finder,
    skip: Callable[[int, int], int],
    counted: _Counted,
    session: int,
    unit: int,
) -> list[Hit]:
    """Return a session's first sure hit from a unit on, or else its unsure ones."""
    bounds = corpus.unit_bounds
    last = corpus.session_unit.item(session + 1)
    end = bounds[last]
    unsure = []
    while True:
        verdict = seeker.verdict(corpus, unit)
        if verdict != NO:
            piece = piece_hit(corpus.unit_piece.item(unit))
            if verdict != SURE:
                unsure.append(pack_hit(piece, unsure=True))
            elif counted.holds(piece, session):
                return [pack_hit(piece)]
        if unit + 1 == last or (at := skip(bounds[unit + 1], end)) < 0:
            return unsure
        unit = bisect_right(bounds, at, unit, last) - 1


def first_matches(
    corpus: Corpus, query: Query, own_from: PieceBySession, wider: PieceBySession | None
) -> PieceNumbers:
    """Return, for each session that matches, a piece that shows it."""
    hits = first_hits(corpus, query, own_from, wider)
    pieces = pieces_hit(hits)
    if _Counted(corpus, own_from).mask(pieces).all() and not are_unsure(hits).any():
        return pieces[::-1]  # Of several in one session, the caller keeps the last.
    return Matches.unpack(matches(corpus, [query], [hits], own_from)).piece


def matches(
    corpus: Corpus, queries: Sequence[Query], hits: Sequence[Hits], own_from: PieceBySession
) -> MatchRows:
    """Find the sessions that each query matches, by text that no resume copied into them."""
    table = HitTable.of(hits)
    counted = _Counted(corpus, own_from)
    counts = counted.mask(table.piece)
    sessions = corpus.pieces["session"][table.piece]
    pairs = table.query * corpus.session_count + sessions  # One number for a query and a session.
    sure = np.flatnonzero(counts & ~table.unsure)
    sure_pairs, first = np.unique(pairs[sure], return_index=True)
    shown_by = dict(zip(sure_pairs.tolist(), sure[first].tolist(), strict=True))
    doubtful = np.flatnonzero(counts & table.unsure)
    tried: set[tuple[int, int]] = set()
    for row, pair in zip(doubtful.tolist(), pairs[doubtful].tolist(), strict=True):
        if pair in shown_by:
            continue
        query, session = divmod(pair, corpus.session_count)
        for step in corpus.steps_reading(table.piece.item(row)):
            if step < own_from[session] or (query, step) in tried:
                continue
            tried.add((query, step))
            window = corpus.window(step, since=counted.unread_from.item(session))
            if finder(queries[query]).holds_in(window):
                shown_by[pair] = row
                break
    rows = np.fromiter(shown_by.values(), np.intp, len(shown_by))
    return Matches(table.query[rows], sessions[rows], table.piece[rows]).pack()
