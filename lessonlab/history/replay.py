"""Replays a library over all of history, redoing only what the cache lacks."""

import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.history.history import History, Segment
from lessonlab.history.sealed import Damaged, seal, unseal
from lessonlab.history.shard import INDEX_FILE
from lessonlab.history.workers import Progress, no_progress
from lessonlab.library.files import stamp
from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query
from lessonlab.matching.search import find_hits, matches
from lessonlab.runtimes.model import Loaded, Replay
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.workspace.storage import digest

_RESULTS_KEPT = 12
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
    result_file: Path


def replay_history(
    history: History,
    libraries: Mapping[str, Loaded],
    categories: Sequence[str | None],
    progress: Progress = no_progress,
    *,
    explain: bool = False,
) -> list[Outcome]:
    """One outcome for each segment."""
    outcomes: dict[int, Outcome] = {}
    tasks: dict[int, Task] = {}
    for n, segment in enumerate(history.segments):
        task = _task(segment, libraries[segment.runtime], categories, explain)
        try:
            outcomes[n] = unseal(task.result_file)
        except Damaged:
            tasks[n] = task
    report = partial(progress, "Replaying sessions")
    if sum(len(history.segments[n].corpus.folded) for n in tasks) > _PARALLEL_BYTES:
        packed = {name: pickle.dumps(loaded.for_replay()) for name, loaded in libraries.items()}
        jobs = [(task, packed[task.runtime], set(guard.runaways)) for task in tasks.values()]
        done = history.workers.run(_replay_from_disk, jobs, report, heavy=True)
        outcomes |= {n: outcome for n, outcome in zip(tasks, done, strict=True) if outcome}
    left = [n for n in tasks if n not in outcomes]
    here = [(tasks[n], libraries[tasks[n].runtime], history.segments[n].corpus) for n in left]
    outcomes |= zip(left, history.workers.run(_replay, here, report, heavy=False), strict=True)
    guard.runaways.update(*(outcome.runaways for outcome in outcomes.values()))
    return [outcomes[n] for n in range(len(history.segments))]


def _task(segment: Segment, loaded: Loaded, every: Sequence[str | None], explain: bool) -> Task:
    categories = every[segment.sessions]
    key = digest(loaded.fingerprint, categories, segment.own_from.tobytes(), explain)
    result_file = segment.folder / f"result-{segment.runtime}-{key}"
    return Task(segment.folder, segment.runtime, categories, segment.own_from, explain, result_file)


@lru_cache(maxsize=3)
def _unpacked(packed: bytes) -> Loaded:
    loaded: Loaded = pickle.loads(packed)
    return loaded


def _replay_from_disk(task: Task, packed: bytes, runaways: set[str]) -> Outcome | None:
    """None if the cache was cleared meanwhile; the parent still has the shard mapped."""
    guard.runaways |= runaways
    try:
        corpus = unseal(task.folder / INDEX_FILE, verify=False).corpora[task.runtime]
    except Damaged:
        return None
    return _replay(task, _unpacked(packed), corpus)


def _replay(task: Task, loaded: Loaded, corpus: Corpus) -> Outcome:
    hits = _hits(task.folder / f"hits-{task.runtime}", corpus, loaded.queries)
    replay = Replay(loaded, corpus, hits, task.categories, task.explain)
    firings = RUNTIMES[task.runtime].select(replay)
    own = firings["step"] >= task.own_from[corpus.pieces["session"][firings["step"]]]
    matched = matches(corpus, loaded.queries, hits, task.own_from)
    outcome = Outcome(matched, firings[own], runaways_among(loaded.queries))
    if not outcome.runaways:
        store_result(task.result_file, outcome)
    return outcome


def runaways_among(queries: Sequence[Query]) -> set[str]:
    if not guard.runaways:
        return set()
    return guard.runaways & {q.texts[0] for q in queries if q.kind.endswith("pattern")}


def _hits(file: Path, corpus: Corpus, queries: list[Query]) -> list[Array]:
    """Searches only for the queries that this corpus has not seen."""
    try:
        known: dict[tuple[str, tuple[str, ...]], bytes] = unseal(file)
    except Damaged:
        known = {}
    if new := [query for query in queries if query not in known]:
        found = find_hits(corpus, new)
        known |= {(q.kind, q.texts): hits.astype(np.int32).tobytes() for q, hits in found.items()}
        if len(known) > 2 * len(queries) + 100:
            known = {(q.kind, q.texts): known[q] for q in queries}
        stopped = runaways_among(new)
        _store(file, {key: hits for key, hits in known.items() if key[1][0] not in stopped})
    none = np.empty(0, np.int32)
    return [np.frombuffer(hits, np.int32) if (hits := known[q]) else none for q in queries]


def _store(file: Path, value: object) -> None:
    # A full disk or a cleared cache costs only the time to compute this again.
    with suppress(OSError):
        if file.parent.is_dir():
            seal(file, value)


def store_result(file: Path, value: object) -> None:
    """Keeps the newest few results of this kind."""
    _store(file, value)
    kind = file.name.rpartition("-")[0]
    ages = {other: (stamp(other) or (0, 0))[1] for other in file.parent.glob(f"{kind}-*")}
    for old in sorted(ages, key=ages.__getitem__)[:-_RESULTS_KEPT]:
        with suppress(OSError):
            old.unlink()
