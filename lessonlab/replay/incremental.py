"""Replays a library from the replay of an earlier one, redoing only what differs.

A trigger's matches depend on no other trigger, so only new ones are searched for. Injections do
depend on each other, through limits and ranking. If no more changed than a few lessons' triggers
and BM25 words, the runtime is told which pieces a changed trigger hits, and selects again there
(`Runtime.select_again`). After any other change, it selects everywhere.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Numbers, PieceBySession
from lessonlab.matching.hits import HitLists, Matches, MatchRows, pieces_hit
from lessonlab.matching.queries import Query, patterns_among
from lessonlab.matching.search import matches
from lessonlab.replay.result_cache import KeyedQueries, given_up_among
from lessonlab.runtimes.model import FiringTable, LoadedLibrary, PreviousReplay, Replay, Rule
from lessonlab.runtimes.registry import RUNTIMES

_FEW_EDITS = 8
"""Past this many edited lessons, little is saved by starting from the earlier replay."""


@dataclass(frozen=True)
class LibraryChange:
    """What changed between two libraries, in terms of their queries."""

    earlier: LoadedLibrary
    keyed_queries: KeyedQueries
    """The later library's queries and, after a slight change, those that only the earlier has."""
    places: Numbers
    """Each earlier query's number now. Those that are gone come after the later library's."""
    new: list[int]
    """The numbers of those that only the later library has."""
    moved: list[int] | None
    """The numbers of those whose scores changed. None if more changed than a few lessons' words."""

    @property
    def is_slight(self) -> bool:
        return self.moved is not None


def compare_libraries(earlier: LoadedLibrary, now: LoadedLibrary) -> LibraryChange:
    """Work out which queries are new, and which score differently."""
    numbers = dict(now.query_numbers)
    places = [numbers.setdefault(query, len(numbers)) for query in earlier.queries]
    edited = _slight_edits(earlier, now)
    moved = None
    if edited is not None:
        moved = sorted({numbers[query] for edit in edited for query in edit.moved_queries})
    return LibraryChange(
        earlier=earlier,
        keyed_queries=KeyedQueries(now.queries if moved is None else list(numbers)),
        places=np.array(places, np.int32),
        new=sorted(set(range(len(numbers))).difference(places)),
        moved=moved,
    )


def replay_change(
    replay: Replay,
    change: LibraryChange,
    old_matches: MatchRows,
    old_firings: FiringTable,
    own_from: PieceBySession,
) -> tuple[MatchRows, FiringTable]:
    """Return a segment's matches and firings after a change, from those before it.

    `replay.hits` are those of `change.keyed_queries`.
    """
    hits = HitLists.of(replay.hits)
    replay = replay._replace(hits=hits.first(len(replay.loaded.queries)))
    matched = _match_again(replay, change, old_matches, own_from)
    runtime = RUNTIMES[replay.loaded.runtime]
    if change.moved is None or _moved_a_given_up_pattern(change):
        return matched, runtime.select(replay)
    moved_pieces = np.zeros(len(replay.corpus.pieces), bool)
    moved_pieces[pieces_hit(hits.take(change.moved).hits)] = True
    before = replay._replace(loaded=change.earlier, hits=hits.take(change.places))
    return matched, runtime.select_again(replay, PreviousReplay(before, old_firings, moved_pieces))


def _moved_a_given_up_pattern(change: LibraryChange) -> bool:
    """Such a pattern has no hits now, so nothing says where it scored before."""
    moved = (change.keyed_queries.queries[number] for number in change.moved or ())
    return bool(given_up_among(patterns_among(moved)))


def _match_again(
    replay: Replay, change: LibraryChange, old: MatchRows, own_from: PieceBySession
) -> MatchRows:
    """Keep the matches of the queries that stay, and add those of the new ones."""
    queries = replay.loaded.queries
    new_hits = HitLists.of(replay.hits).take(change.new)
    found = matches(replay.corpus, [queries[number] for number in change.new], new_hits, own_from)
    new = Matches.unpack(found).renumbered(np.array(change.new, np.int32))
    numbers_now = np.where(change.places < len(queries), change.places, -1)
    kept = Matches.unpack(old).renumbered(numbers_now)
    return np.concatenate([kept.pack(), new.pack()])


class _Edited(NamedTuple):
    """One lesson, before and after."""

    old: Rule
    new: Rule

    @property
    def is_slight(self) -> bool:
        old, new = self
        return old._replace(triggers=new.triggers, document=new.document) == new

    @property
    def moved_queries(self) -> list[Query]:
        """The queries that score for it more often than they did, or less."""
        uses = Counter((query, channel) for channel, _, query in self.new.triggers)
        uses.subtract((query, channel) for channel, _, query in self.old.triggers)
        return [query for (query, _), change in uses.items() if change]


def _slight_edits(earlier: LoadedLibrary, now: LoadedLibrary) -> list[_Edited] | None:
    """Return the edited lessons, or None if more changed than a few lessons' triggers and words."""
    if _setting(earlier) != _setting(now):
        return None
    pairs = zip(earlier.rules, now.rules, strict=True)
    edited = [_Edited(old, new) for old, new in pairs if old != new]
    is_slight = len(edited) <= _FEW_EDITS and all(edit.is_slight for edit in edited)
    return edited if is_slight else None


def _setting(loaded: LoadedLibrary) -> object:
    return loaded.policy, loaded.injects, loaded.text, len(loaded.rules)
