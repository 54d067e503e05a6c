"""Replays a library over all of history, redoing only what the cache lacks."""

import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.hits import Hits, HitTable, Matches, MatchRows, pieces_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import patterns_among
from lessonlab.matching.search import matches
from lessonlab.replay.difference import Difference, difference
from lessonlab.replay.history import History
from lessonlab.replay.results import given_up_among, hits_of, remembered, store, store_result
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

    matches: MatchRows
    firings: Array
    runaways: set[str] = field(default_factory=set)
    """The library's patterns that were too slow somewhere in the history."""
    given_up: set[str] = field(default_factory=set)
    """Those of them that were left out everywhere, so that their figures are unknown."""


class Task(NamedTuple):
    """One segment to replay."""

    folder: Path
    runtime: str
    categories: Sequence[str | None]
    own_from: Array
    explain: bool
    given_up: list[str]

    def result_file(self, fingerprint: str) -> Path:
        own_from = self.own_from.tobytes()
        key = digest(fingerprint, self.categories, own_from, self.explain, self.given_up)
        return self.folder / f"result-{self.runtime}-{key}"

    @property
    def hits_file(self) -> Path:
        return self.folder / f"hits-{self.runtime}"

    @property
    def latest_file(self) -> Path:
        """Holds the library that was replayed last."""
        return self.folder.parent / f"latest-{self.runtime}"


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
    patterns = patterns_among(query for loaded in libraries.values() for query in loaded.queries)
    given_up = history.given_up(patterns)
    while True:
        tasks = [
            Task(
                folder=segment.folder,
                runtime=segment.runtime,
                categories=categories[segment.sessions],
                own_from=segment.own_from,
                explain=explain,
                given_up=sorted(given_up),
            )
            for segment in history.segments
        ]
        outcomes = _outcomes(history, libraries, tasks, progress)
        newly_given_up = history.given_up(patterns) - given_up
        if not newly_given_up:
            break
        # The segments that came first still counted the pattern.
        given_up |= newly_given_up
    runaways = set(history.slow(patterns))
    for outcome in outcomes:
        outcome.runaways = runaways
        outcome.given_up = given_up
    return outcomes


def _outcomes(
    history: History, libraries: Mapping[str, LoadedLibrary], tasks: list[Task], progress: Progress
) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    missing: dict[int, Task] = {}
    for number, task in enumerate(tasks):
        try:
            outcomes[number] = unseal(task.result_file(libraries[task.runtime].fingerprint))
        except Damaged:
            missing[number] = task
    latest = {task.runtime: task.latest_file for task in missing.values()}
    orders = {runtime: _order(libraries[runtime], file) for runtime, file in latest.items()}
    outcomes |= _replay_all(history, missing, orders, progress)
    if not any(task.explain for task in tasks):
        for runtime, file in latest.items():
            store(file, orders[runtime].loaded)
    return [outcomes[number] for number in range(len(tasks))]


def _replay_all(
    history: History, tasks: dict[int, Task], orders: dict[str, Order], progress: Progress
) -> dict[int, Outcome]:
    """`tasks` and the outcomes are by the number of the segment."""
    report = partial(progress, "Replaying sessions")
    corpora = {number: history.segments[number].corpus for number in tasks}
    outcomes: dict[int, Outcome] = {}
    if sum(len(corpus.folded) for corpus in corpora.values()) > _PARALLEL_BYTES:
        packed = {runtime: pickle.dumps(order) for runtime, order in orders.items()}
        jobs = [(task, packed[task.runtime]) for task in tasks.values()]
        done = history.workers.run(_replay_from_disk, jobs, report, heavy=True)
        outcomes = {number: outcome for number, outcome in zip(tasks, done, strict=True) if outcome}
    left = {number: task for number, task in tasks.items() if number not in outcomes}
    here = [(task, orders[task.runtime], corpora[number]) for number, task in left.items()]
    outcomes.update(zip(left, history.workers.run(_replay, here, report, heavy=False), strict=True))
    return outcomes


def _order(loaded: LoadedLibrary, latest: Path) -> Order:
    try:
        earlier = difference(unseal(latest), loaded)
    except Damaged:
        earlier = None
    bare = loaded.for_replay()
    bare.fingerprint = loaded.fingerprint
    return Order(bare, earlier)


@lru_cache(maxsize=len(RUNTIMES))
def _unpacked(packed: bytes) -> Order:
    order: Order = pickle.loads(packed)
    return order


def _replay_from_disk(task: Task, packed: bytes) -> Outcome | None:
    """None if the cache was cleared meanwhile; the parent still has the shard mapped."""
    try:
        corpus = unseal(task.folder / INDEX_FILE, verify=False).corpora[task.runtime]
    except Damaged:
        return None
    return _replay(task, _unpacked(packed), corpus)


def _replay(task: Task, order: Order, corpus: Corpus) -> Outcome:
    loaded = order.loaded
    changed = order.difference
    earlier = None
    if changed:
        with suppress(Damaged):
            earlier = unseal(task.result_file(changed.fingerprint))
    with guard.charging(task.folder):
        if changed and earlier:
            outcome = _updated(task, loaded, corpus, changed, earlier)
        else:
            hits = hits_of(task.hits_file, corpus, loaded.queries)
            matched = matches(corpus, loaded.queries, hits, task.own_from)
            outcome = Outcome(matched, _firings(task, loaded, corpus, hits))
        given_up = patterns_among(given_up_among(loaded.queries))
    if given_up.issubset(task.given_up):
        store_result(task.result_file(loaded.fingerprint), outcome)
    return outcome


def _updated(
    task: Task, loaded: LoadedLibrary, corpus: Corpus, changed: Difference, earlier: Outcome
) -> Outcome:
    """The outcome for a library, from that for the library before it."""
    moved = changed.moved or []
    found = hits_of(task.hits_file, corpus, loaded.queries + moved)
    hits = found[: len(loaded.queries)]
    moved_hits = found[len(loaded.queries) :]
    matched = _matches_again(task, loaded, corpus, hits, changed, earlier.matches)
    if changed.moved is None or given_up_among(moved):
        return Outcome(matched, _firings(task, loaded, corpus, hits))
    return Outcome(matched, _firings_again(task, loaded, corpus, hits, moved_hits, earlier.firings))


def _firings(
    task: Task,
    loaded: LoadedLibrary,
    corpus: Corpus,
    hits: list[Hits],
    only_steps: Array | None = None,
) -> Array:
    keep = partial(remembered, task.folder)
    replay = Replay(loaded, corpus, hits, task.categories, task.explain, keep, only_steps)
    firings = RUNTIMES[task.runtime].select(replay)
    sessions = corpus.pieces["session"][firings["step"]]
    own: Array = firings[firings["step"] >= task.own_from[sessions]]
    return own


def _matches_again(
    task: Task,
    loaded: LoadedLibrary,
    corpus: Corpus,
    hits: list[Hits],
    changed: Difference,
    old: MatchRows,
) -> MatchRows:
    """A match depends on no other trigger, so only the new ones are looked at."""
    numbers = changed.new_queries
    queries = [loaded.queries[number] for number in numbers]
    found = matches(corpus, queries, [hits[number] for number in numbers], task.own_from)
    new = Matches.unpack(found).renumbered(np.array(numbers, np.int32))
    kept = Matches.unpack(old).renumbered(changed.renumbering)
    return np.concatenate([kept.pack(), new.pack()])


def _firings_again(
    task: Task,
    loaded: LoadedLibrary,
    corpus: Corpus,
    hits: list[Hits],
    moved: list[Hits],
    old: Array,
) -> Array:
    """Only the sessions that a changed trigger hits can turn out differently."""
    session = corpus.pieces["session"]
    touched = np.isin(session, session[HitTable.of(moved).piece])
    if not touched.any():
        return old
    own = [found[touched[pieces_hit(found)]] if len(found) else found for found in hits]
    both = np.concatenate(
        [old[~touched[old["step"]]], _firings(task, loaded, corpus, own, touched)]
    )
    return both[np.argsort(both["step"], kind="stable")]
