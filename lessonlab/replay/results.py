"""Results kept beside a shard. Losing one costs only the time to compute it again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lessonlab.lessons.files import stamp
from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.search import find_hits
from lessonlab.replay.sealed import Damaged, seal, unseal

_RESULTS_KEPT = 16
_QUICKER_TO_SEARCH = 3
"""Searching for this many plain keywords again is quicker than rewriting the file of hits."""


def store(file: Path, value: object) -> None:
    with suppress(OSError):
        if file.parent.is_dir():
            seal(file, value)


def store_result(file: Path, value: object) -> None:
    """Keeps the newest few results of this kind."""
    store(file, value)
    kind = file.name.rpartition("-")[0]
    ages = {other: (stamp(other) or (0, 0))[1] for other in file.parent.glob(f"{kind}-*")}
    for old in sorted(ages, key=ages.__getitem__)[:-_RESULTS_KEPT]:
        with suppress(OSError):
            old.unlink()


def remembered(folder: Path, name: str, compute: Callable[[], Array]) -> Array:
    try:
        value: Array = unseal(folder / name)
    except Damaged:
        store_result(folder / name, value := compute())
    return value


def runaways_among(queries: Sequence[Query]) -> set[str]:
    if not guard.runaways:
        return set()
    return guard.runaways & {q.texts[0] for q in queries if q.kind.endswith("pattern")}


def hits_of(file: Path, corpus: Corpus, queries: list[Query]) -> list[Array]:
    """Searches only for the queries that this corpus has not seen."""
    try:
        known: dict[tuple[str, tuple[str, ...]], bytes] = unseal(file)
    except Damaged:
        known = {}
    if new := list(dict.fromkeys(query for query in queries if query not in known)):
        found, is_first = find_hits(corpus, new), not known
        known |= {(q.kind, q.texts): hits.astype(np.int32).tobytes() for q, hits in found.items()}
        if len(known) > 2 * len(queries) + 100:
            known = {(q.kind, q.texts): known[q] for q in queries}
        is_quick = len(new) <= _QUICKER_TO_SEARCH and all(finder(q).anchor_is_proof for q in new)
        if is_first or not is_quick:
            stopped = runaways_among(new)
            store(file, {key: hits for key, hits in known.items() if key[1][0] not in stopped})
    none = np.empty(0, np.int32)
    return [np.frombuffer(hits, np.int32) if (hits := known[q]) else none for q in queries]
