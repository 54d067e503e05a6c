"""Results kept beside a shard. Losing one costs only the time to compute it again."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lessonlab.lessons.files import stamp
from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.hits import HitLists
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.search import find_hits
from lessonlab.replay.sealed import Damaged, seal, unseal
from lessonlab.workspace.storage import digest

Table = TypeVar("Table")
_RESULTS_KEPT = 16
_QUICKER_TO_SEARCH = 3
"""Searching for this many plain keywords again is quicker than rewriting the file of hits."""


def store(file: Path, value: object) -> None:
    with suppress(OSError):
        if file.parent.is_dir():
            seal(file, value)


def store_result(file: Path, value: object) -> None:
    """Keeps the few results of this kind that were stored or recalled last."""
    store(file, value)
    kind, _, _ = file.name.rpartition("-")
    with suppress(OSError):
        alike = [
            entry.path for entry in os.scandir(file.parent) if entry.name.startswith(f"{kind}-")
        ]
        if len(alike) > _RESULTS_KEPT:
            for old in sorted(alike, key=_time_of_change)[:-_RESULTS_KEPT]:
                os.unlink(old)


def _time_of_change(file: str) -> int:
    _, changed = stamp(file) or (0, 0)
    return changed


def recall(file: Path) -> Any:
    """A stored result, which now counts as the newest of its kind. Raises Damaged."""
    value = unseal(file)
    with suppress(OSError):
        os.utime(file)
    return value


def remembered(folder: Path, name: str, compute: Callable[[], Table]) -> Table:
    try:
        value: Table = recall(folder / name)
    except Damaged:
        value = compute()
        store_result(folder / name, value)
    return value


class _Sought(NamedTuple):
    """A number for each of some queries, and the places of the patterns among them."""

    keys: Array
    patterns: list[int]


@lru_cache(maxsize=8)
def _sought(queries: tuple[Query, ...]) -> _Sought:
    """Cached, since every segment asks for the same queries."""
    keys = [int(digest(*query)[:16], 16) for query in queries]
    patterns = [number for number, query in enumerate(queries) if query.is_pattern]
    return _Sought(np.array(keys, np.uint64), patterns)


def given_up_among(patterns: Iterable[str]) -> set[str]:
    """Those that have no time left in the history being charged."""
    return {pattern for pattern in patterns if guard.slowness(pattern).given_up}


class _Searched(NamedTuple):
    """The queries that a corpus has been searched for, by their keys, and their hits."""

    keys: Array
    hits: HitLists

    def places_of(self, keys: Array) -> Array:
        """-1 for a key that is not here."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        order = np.argsort(self.keys)
        places = order.take(np.searchsorted(self.keys[order], keys), mode="clip")
        return np.where(self.keys[places] == keys, places, -1)


def hits_of(file: Path, corpus: Corpus, queries: list[Query]) -> HitLists:
    """Searches only for the queries that this corpus has not seen.

    A pattern that is given up has no hits, even where it was searched for in time.
    """
    try:
        known: _Searched = unseal(file)
    except Damaged:
        known = _Searched(np.empty(0, np.uint64), HitLists.of([]))
    keys, patterns = _sought(tuple(queries))
    places = known.places_of(keys)
    unknown = np.flatnonzero(places < 0).tolist()
    found = find_hits(corpus, [queries[number] for number in unknown]) if unknown else {}
    given_up = [number for number in patterns if given_up_among(queries[number].texts)]
    if new := [number for number in unknown if number not in given_up]:
        places[new] = len(known.keys) + np.arange(len(new))
        new_hits = HitLists.of([found[queries[number]] for number in new])
        known = _Searched(np.append(known.keys, keys[new]), known.hits + new_hits)
        if len(new) == len(queries) or not _is_quick([queries[number] for number in new]):
            store(file, _pruned(known, places[places >= 0]))
    places[given_up] = -1
    return known.hits.take(places)


def _is_quick(queries: list[Query]) -> bool:
    if len(queries) > _QUICKER_TO_SEARCH:
        return False
    return all(finder(query).anchor_is_proof for query in queries)


def _pruned(known: _Searched, in_use: Array) -> _Searched:
    """Drops the queries that are no longer in use, once they are most of the file."""
    if len(known.keys) <= 2 * len(in_use) + 100:
        return known
    return _Searched(known.keys[in_use], known.hits.take(in_use))
