"""Replays a library over all of history, redoing only what the cache lacks."""

import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.search import flatten, matches
from lessonlab.replay.difference import Difference, difference
from lessonlab.replay.history import History
from lessonlab.replay.results import hits_of, remembered, runaways_among, store, store_result
from lessonlab.replay.sealed import Damaged, unseal
from lessonlab.replay.shard import INDEX_FILE
from lessonlab.replay.workers import Progress, no_progress
from lessonlab.runtimes.model import LoadedLibrary, Replay
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.workspace.storage import digest

_PARALLEL_BYTES = 12_000_000


@dataclass
class Outcome:
    """What one library does in one segment."""

    matches: Array
    """Rows of (query, session, piece)."""
    firings: Array
    runaways: set[str]


class Task(NamedTuple):
    folder: Path
    runtime: str
    categories: Sequence[str | None]
    own_from: Array
    explain: bool

    def result_file(self, fingerprint: str) -> Path:
        key = digest(fingerprint, self.categories, self.own_from.tobytes(), self.explain)
        return self.folder / f"result-{self.runtime}-{key}"


class Order(NamedTuple):
    """A library to replay."""

    loaded: LoadedLibrary
    difference: Difference | None


def replay_history(
    history: History,
    libraries: Mapping[str, LoadedLibrary],
    categories: Sequence[str | None],
    progress: Progress = no_progress,
    *,
    explain: bool = False,
) -> list[Outcome]:
    """One outcome for each segment."""
    outcomes: dict[int, Outcome] = {}
    tasks: dict[int, Task] = {}
    for n, segment in enumerate(history.segments):
        own = categories[segment.sessions]
        task = Task(segment.folder, segment.runtime, own, segment.own_from, explain)
        try:
            outcomes[n] = unseal(task.result_file(libraries[task.runtime].fingerprint))
        except Damaged:
            tasks[n] = task
    latest = {t.runtime: t.folder.parent / f"latest-{t.runtime}" for t in tasks.values()}
    orders = {runtime: _order(libraries[runtime], file) for runtime, file in latest.items()}
    report = partial(progress, "Replaying sessions")
    if sum(len(history.segments[n].corpus.folded) for n in tasks) > _PARALLEL_BYTES:
        packed = {runtime: pickle.dumps(order) for runtime, order in orders.items()}
        jobs = [(task, packed[task.runtime], set(guard.runaways)) for task in tasks.values()]
        done = history.workers.run(_replay_from_disk, jobs, report, heavy=True)
        outcomes |= {n: outcome for n, outcome in zip(tasks, done, strict=True) if outcome}
    left = [n for n in tasks if n not in outcomes]
    here = [(tasks[n], orders[tasks[n].runtime], history.segments[n].corpus) for n in left]
    outcomes |= zip(left, history.workers.run(_replay, here, report, heavy=False), strict=True)
    guard.runaways.update(*(outcome.runaways for outcome in outcomes.values()))
    for runtime, file in () if explain else latest.items():
        store(file, orders[runtime].loaded)
    return [outcomes[n] for n in range(len(history.segments))]


def _order(loaded: LoadedLibrary, latest: Path) -> Order:
    """`latest` holds the library that was replayed last."""
    try:
        earlier = difference(unseal(latest), loaded)
    except Damaged:
        earlier = None
    bare = loaded.for_replay()
    bare.fingerprint = loaded.fingerprint
    return Order(bare, earlier)


@lru_cache(maxsize=3)
def _unpacked(packed: bytes) -> Order:
    order: Order = pickle.loads(packed)
    return order


def _replay_from_disk(task: Task, packed: bytes, runaways: set[str]) -> Outcome | None:
    """None if the cache was cleared meanwhile; the parent still has the shard mapped."""
    guard.runaways |= runaways
    try:
        corpus = unseal(task.folder / INDEX_FILE, verify=False).corpora[task.runtime]
    except Damaged:
        return None
    return _replay(task, _unpacked(packed), corpus)


def _replay(task: Task, order: Order, corpus: Corpus) -> Outcome:
    loaded, changed, earlier = order.loaded, order.difference, None
    if changed:
        with suppress(Damaged):
            earlier = unseal(task.result_file(changed.fingerprint))
    moved = (changed.moved or []) if changed and earlier else []
    found = hits_of(task.folder / f"hits-{task.runtime}", corpus, loaded.queries + moved)
    hits, moved_hits = found[: len(loaded.queries)], found[len(loaded.queries) :]
    if changed and earlier:
        matched = _matches_again(task, loaded, corpus, hits, changed, earlier.matches)
    else:
        matched = matches(corpus, loaded.queries, hits, task.own_from)
    if changed and earlier and changed.moved is not None and not runaways_among(moved):
        firings = _firings_again(task, loaded, corpus, hits, moved_hits, earlier.firings)
    else:
        firings = _firings(task, loaded, corpus, hits)
    outcome = Outcome(matched, firings, runaways_among(loaded.queries))
    if not outcome.runaways:
        store_result(task.result_file(loaded.fingerprint), outcome)
    return outcome


def _firings(task: Task, loaded: LoadedLibrary, corpus: Corpus, hits: list[Array]) -> Array:
    replay = Replay(
        loaded, corpus, hits, task.categories, task.explain, partial(remembered, task.folder)
    )
    firings = RUNTIMES[task.runtime].select(replay)
    own: Array = firings[
        firings["step"] >= task.own_from[corpus.pieces["session"][firings["step"]]]
    ]
    return own


def _matches_again(
    task: Task,
    loaded: LoadedLibrary,
    corpus: Corpus,
    hits: list[Array],
    changed: Difference,
    old: Array,
) -> Array:
    """A match depends on no other trigger, so only the new ones are looked at."""
    numbers, kept = changed.new_queries, old.copy()
    kept[:, 0] = changed.renumbering[old[:, 0]]
    new = matches(
        corpus, [loaded.queries[n] for n in numbers], [hits[n] for n in numbers], task.own_from
    )
    new[:, 0] = np.array(numbers, np.int32)[new[:, 0]]
    return np.concatenate([kept[kept[:, 0] >= 0], new])


def _firings_again(
    task: Task,
    loaded: LoadedLibrary,
    corpus: Corpus,
    hits: list[Array],
    moved: list[Array],
    old: Array,
) -> Array:
    """Only the sessions that a changed trigger hits can turn out differently."""
    session = corpus.pieces["session"]
    touched = np.isin(session, session[flatten(moved)[1] // 2])
    if not touched.any():
        return old
    own = [found[touched[found // 2]] if len(found) else found for found in hits]
    both = np.concatenate([old[~touched[old["step"]]], _firings(task, loaded, corpus, own)])
    return both[np.argsort(both["step"], kind="stable")]
