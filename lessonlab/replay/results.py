"""Results kept beside a shard. Losing one costs only the time to compute it again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lessonlab.lessons.files import stamp
from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.hits import NO_HITS, Hits
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.search import find_hits
from lessonlab.replay.sealed import Damaged, seal, unseal

_RESULTS_KEPT = 16
_QUICKER_TO_SEARCH = 3
"""Searching for this many plain keywords again is quicker than rewriting the file of hits."""
_StoredHits = dict[tuple[str, tuple[str, ...]], bytes]
"""By query. Plain tuples and bytes load far faster than a Query and an array."""


def store(file: Path, value: object) -> None:
    with suppress(OSError):
        if file.parent.is_dir():
            seal(file, value)


def store_result(file: Path, value: object) -> None:
    """Keeps the newest few results of this kind."""
    store(file, value)
    kind, _, _ = file.name.rpartition("-")
    for old in sorted(file.parent.glob(f"{kind}-*"), key=_time_of_change)[:-_RESULTS_KEPT]:
        with suppress(OSError):
            old.unlink()


def _time_of_change(file: Path) -> int:
    _, changed = stamp(file) or (0, 0)
    return changed


def remembered(folder: Path, name: str, compute: Callable[[], Array]) -> Array:
    try:
        value: Array = unseal(folder / name)
    except Damaged:
        value = compute()
        store_result(folder / name, value)
    return value


def given_up_among(queries: Sequence[Query]) -> set[Query]:
    """The patterns that have no time left in the history being charged."""
    patterns = (query for query in queries if query.is_pattern)
    return {query for query in patterns if guard.slowness(query.texts[0]).given_up}


def hits_of(file: Path, corpus: Corpus, queries: list[Query]) -> list[Hits]:
    """Searches only for the queries that this corpus has not seen.

    A pattern that is given up has no hits, even where it was searched for in time.
    """
    try:
        known: _StoredHits = unseal(file)
    except Damaged:
        known = {}
    new = list(dict.fromkeys(query for query in queries if query not in known))
    is_worth_storing = bool(new) and not (known and _is_quick(new))
    found = find_hits(corpus, new) if new else {}
    given_up = given_up_among(queries)
    for query in found.keys() - given_up:
        known[query.kind, query.texts] = found[query].astype(np.int32).tobytes()
    if is_worth_storing:
        store(file, _pruned(known, queries))
    packed = [b"" if query in given_up else known[query] for query in queries]
    return [np.frombuffer(hits, np.int32) if hits else NO_HITS for hits in packed]


def _is_quick(queries: list[Query]) -> bool:
    if len(queries) > _QUICKER_TO_SEARCH:
        return False
    return all(finder(query).anchor_is_proof for query in queries)


def _pruned(known: _StoredHits, queries: list[Query]) -> _StoredHits:
    """Drops the queries that are no longer in use, once they are most of the file."""
    if len(known) <= 2 * len(queries) + 100:
        return known
    return {(query.kind, query.texts): known[query] for query in queries if query in known}
