"""Cached replays and parsed lessons. Losing one costs only the time to compute it again."""

import inspect
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lessonlab.lessons.document import MEMOS
from lessonlab.lessons.files import stamp
from lessonlab.matching.arrays import Numbers
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.folding import encode
from lessonlab.matching.hits import HitLists
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query
from lessonlab.matching.search import find_hits
from lessonlab.matching.terms import Keys, keys_of, places_among
from lessonlab.replay.cache import index_root
from lessonlab.replay.cache_files import Damaged, seal, unseal
from lessonlab.runtimes.model import LoadedLibrary
from lessonlab.workspace.storage import digest

Table = TypeVar("Table")
_RESULTS_KEPT = 16
_QUICKER_TO_SEARCH = 3
"""Searching for this many keywords again is about as quick as rewriting the file of hits."""
_WORTH_STORING = 200
"""Parsing fewer texts again is quicker than writing the file."""


def store(file: Path, value: object) -> None:
    with suppress(OSError):
        if file.parent.is_dir():
            seal(file, value)


def store_result(file: Path, value: object) -> None:
    """Store a result, and remove all but the few of its kind that were used last."""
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


def load_result(file: Path) -> Any:
    """Read a stored result, which then counts as the newest of its kind. Raises Damaged."""
    value = unseal(file)
    with suppress(OSError):
        os.utime(file)
    return value


def remembered(folder: Path, name: str, compute: Callable[[], Table]) -> Table:
    """Return the result stored under a name, or else compute and store it."""
    try:
        value: Table = load_result(folder / name)
    except Damaged:
        value = compute()
        store_result(folder / name, value)
    return value


class KeyedQueries:
    """Queries, with the keys under which their hits are kept. One serves all segments."""

    def __init__(self, queries: list[Query]) -> None:
        self.queries = queries
        self.keys = keys_of([encode("\0".join((query.kind, *query.texts))) for query in queries])
        self.patterns = [number for number, query in enumerate(queries) if query.is_pattern]
        self._order = np.argsort(self.keys)

    @classmethod
    def by(cls, loaded: LoadedLibrary) -> "KeyedQueries":
        return cls(loaded.queries)

    def places_among(self, sorted_keys: Keys) -> Numbers:
        """Find each query's key among the sorted ones, or -1."""
        places = np.empty(len(self.keys), np.intp)
        places[self._order] = places_among(sorted_keys, self.keys[self._order])
        return places


def given_up_among(patterns: Iterable[str]) -> set[str]:
    """Return the patterns that have no time left in the history being charged."""
    return {pattern for pattern in patterns if guard.slowness(pattern).given_up}


class _Searched(NamedTuple):
    """The queries that a corpus has been searched for, by their sorted keys, and their hits."""

    keys: Keys
    hits: HitLists


def hits_of(file: Path, corpus: Corpus, keyed_queries: KeyedQueries) -> HitLists:
    """Return each query's hits, searching only for those that this corpus has not seen.

    A pattern that is given up has no hits, even where it was searched for in time.
    """
    try:
        known: _Searched = unseal(file)
    except Damaged:
        known = _Searched(np.empty(0, np.uint64), HitLists.of([]))
    queries = keyed_queries.queries
    places = keyed_queries.places_among(known.keys)
    unknown = np.flatnonzero(places < 0).tolist()
    found = find_hits(corpus, [queries[number] for number in unknown]) if unknown else {}
    given_up = [
        number for number in keyed_queries.patterns if given_up_among(queries[number].texts)
    ]
    if new := [number for number in unknown if number not in given_up]:
        places[new] = len(known.keys) + np.arange(len(new))
        new_hits = HitLists.of([found[queries[number]] for number in new])
        known = _Searched(np.append(known.keys, keyed_queries.keys[new]), known.hits + new_hits)
        if len(new) == len(queries) or not _is_quick([queries[number] for number in new]):
            store(file, _for_storing(known, places[places >= 0]))
    places[given_up] = -1
    return known.hits.take(places)


def _is_quick(queries: list[Query]) -> bool:
    are_keywords = all(query.kind == "keyword" for query in queries)
    return are_keywords and len(queries) <= _QUICKER_TO_SEARCH


def _for_storing(known: _Searched, in_use: Numbers) -> _Searched:
    """Sort the queries, and drop those no longer in use once they are the majority."""
    is_mostly_unused = len(known.keys) > 2 * len(in_use) + 100
    kept = in_use if is_mostly_unused else np.arange(len(known.keys))
    kept = kept[np.argsort(known.keys[kept])]
    return _Searched(known.keys[kept], known.hits.take(kept))


def load_parsed(workspace: Path) -> None:
    with suppress(Damaged):
        parsers, answers = unseal(_file_of(workspace))
        if parsers == _parsers():
            for memo, stored in zip(MEMOS, answers, strict=True):
                memo.stored = stored
    for memo in MEMOS:
        memo.newly_parsed = 0


def keep_parsed(workspace: Path) -> None:
    if any(memo.newly_parsed >= _WORTH_STORING for memo in MEMOS):
        with suppress(OSError):
            seal(_file_of(workspace), (_parsers(), [memo.worth_storing() for memo in MEMOS]))


def _file_of(workspace: Path) -> Path:
    return index_root() / f"lessons-{digest(str(workspace))}"


def _parsers() -> list[object]:
    """Return a stamp that changes with any parser's code, as when lessonlab is installed again."""
    files = [inspect.getfile(memo.parse) for memo in MEMOS]
    return [(file, stamp(file)) for file in files]
