"""Replays a library over all of history, redoing only what the cache lacks."""

import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from lessonlab.lessons.files import stamp
from lessonlab.matching.arrays import PieceBySession
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.hits import HitLists, MatchRows
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.search import matches
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.history import History
from lessonlab.replay.incremental import LibraryChange, compare_libraries, replay_change
from lessonlab.replay.occasions import stored_occasions
from lessonlab.replay.result_cache import (
    KeyedQueries,
    given_up_among,
    hits_of,
    load_result,
    remembered,
    store,
    store_result,
)
from lessonlab.replay.shard import INDEX_FILE
from lessonlab.replay.workers import Progress, no_progress
from lessonlab.runtimes.action_table import ActionTable
from lessonlab.runtimes.model import FiringTable, LoadedLibrary, Replay
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.workspace.storage import digest

_PARALLEL_BYTES = 12_000_000


@dataclass
class SegmentReplay:
    """What one library does in one segment."""

    matches: MatchRows
    firings: FiringTable
    """Without their scores, which an edit moves even where it changes nothing."""
    runaways: set[str] = field(default_factory=set)
    """The library's patterns that were too slow somewhere in the history."""
    given_up: set[str] = field(default_factory=set)
    """Those of them that were left out everywhere, so that their figures are unknown."""


class SegmentTask(NamedTuple):
    """One segment to replay."""

    folder: Path
    runtime: str
    categories: Sequence[str | None]
    own_from: PieceBySession
    explain: bool
    given_up: list[str]

    def result_file(self, fingerprint: str) -> Path:
        own_from = self.own_from.tobytes()
        key = digest(fingerprint, self.categories, own_from, self.explain, self.given_up)
        return self.folder / f"result-{self.runtime}-{key}"

    @property
    def hits_file(self) -> Path:
        return self.folder / f"hits-of-{self.runtime}"

    @property
    def reference_file(self) -> Path:
        """Holds the library that was last replayed in full, from which edits are worked out."""
        return self.folder.parent / f"reference-{self.runtime}"


class ReplayRequest(NamedTuple):
    """A library to replay."""

    loaded: LoadedLibrary
    change: LibraryChange | None
    """From the reference."""

    @property
    def is_slight_edit(self) -> bool:
        return self.change is not None and self.change.is_slight

    def is_quick(self, task: SegmentTask) -> bool:
        """Whether most of the answer is at hand, so that a worker would only add to the time."""
        if self.change is None or not self.is_slight_edit or task.explain:
            return False
        return task.result_file(self.change.earlier.fingerprint).exists()


def replay_history(
    history: History,
    libraries: Mapping[str, LoadedLibrary],
    categories: Sequence[str | None],
    progress: Progress = no_progress,
    *,
    explain: bool = False,
) -> list[SegmentReplay]:
    """Replay each runtime's library over all of history, and return each segment's outcome."""
    patterns = {pattern for loaded in libraries.values() for pattern in loaded.patterns}
    given_up = history.given_up(patterns)
    while True:
        tasks = [
            SegmentTask(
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
    history: History,
    libraries: Mapping[str, LoadedLibrary],
    tasks: list[SegmentTask],
    progress: Progress,
) -> list[SegmentReplay]:
    outcomes: dict[int, SegmentReplay] = {}
    missing: dict[int, SegmentTask] = {}
    for number, task in enumerate(tasks):
        try:
            outcomes[number] = unseal(task.result_file(libraries[task.runtime].fingerprint))
        except Damaged:
            missing[number] = task
    references = {task.runtime: task.reference_file for task in missing.values()}
    requests = {runtime: _request(libraries[runtime], file) for runtime, file in references.items()}
    outcomes |= _replay_all(history, missing, requests, progress)
    if not any(task.explain for task in tasks):
        for runtime, request in requests.items():
            if not request.is_slight_edit:
                store(references[runtime], request.loaded.for_replay())
    return [outcomes[number] for number in range(len(tasks))]


def _replay_all(
    history: History,
    tasks: dict[int, SegmentTask],
    requests: dict[str, ReplayRequest],
    progress: Progress,
) -> dict[int, SegmentReplay]:
    """Replay some segments, in workers if that pays. Both mappings are by the segment's number."""
    report = partial(progress, "Replaying sessions")
    corpora = {number: history.segments[number].corpus for number in tasks}
    outcomes: dict[int, SegmentReplay] = {}
    largest_first = sorted(tasks, key=lambda number: -len(corpora[number].folded))
    slow = {n: tasks[n] for n in largest_first if not requests[tasks[n].runtime].is_quick(tasks[n])}
    if len(slow) > 1 and sum(len(corpora[number].folded) for number in slow) > _PARALLEL_BYTES:
        packed = {runtime: pickle.dumps(request) for runtime, request in requests.items()}
        jobs = [(task, packed[task.runtime]) for task in slow.values()]
        done = history.workers.run(_replay_from_disk, jobs, report, heavy=True)
        outcomes = {number: outcome for number, outcome in zip(slow, done, strict=True) if outcome}
    left = {number: task for number, task in tasks.items() if number not in outcomes}
    here = [
        (task, requests[task.runtime], corpora[number], history.segments[number].actions)
        for number, task in left.items()
    ]
    outcomes.update(zip(left, history.workers.run(_replay, here, report, heavy=False), strict=True))
    return outcomes


def _request(loaded: LoadedLibrary, reference: Path) -> ReplayRequest:
    try:
        changed = compare_libraries(_reference(reference, stamp(reference)), loaded)
    except Damaged:
        changed = None
    return ReplayRequest(loaded.for_replay(), changed)


@lru_cache(maxsize=len(RUNTIMES))
def _reference(file: Path, _stamp: object) -> LoadedLibrary:
    """Load the library that was last replayed in full. It is kept, with all that drafts derive."""
    loaded: LoadedLibrary = unseal(file)
    return loaded


@lru_cache(maxsize=len(RUNTIMES))
def _unpacked(packed: bytes) -> ReplayRequest:
    request: ReplayRequest = pickle.loads(packed)
    return request


def _replay_from_disk(task: SegmentTask, packed: bytes) -> SegmentReplay | None:
    """Replay a segment in a worker. None if the cache was cleared meanwhile."""
    try:
        shard = unseal(task.folder / INDEX_FILE, verify=False)
    except Damaged:
        return None
    request = _unpacked(packed)
    actions = shard.actions[task.runtime]
    outcome = _replay(task, request, shard.corpora[task.runtime], actions)
    # The table will ask for these next, and the replay has just split their scripts.
    for rule in request.loaded.rules:
        if rule.checks and not request.loaded.is_draft:
            with suppress(TimeoutError):
                stored_occasions(task.folder, task.runtime, actions, rule.checks)
    return outcome


def _replay(
    task: SegmentTask, request: ReplayRequest, corpus: Corpus, actions: ActionTable
) -> SegmentReplay:
    loaded = request.loaded
    earlier = _reference_outcome(task, request, corpus, actions)
    with guard.charging(task.folder):
        if request.change and earlier:
            hits = hits_of(task.hits_file, corpus, request.change.keyed_queries)
            replay = _replay_of(task, loaded, corpus, actions, hits)
            matched, firings = replay_change(
                replay, request.change, earlier.matches, earlier.firings, task.own_from
            )
        else:
            hits = hits_of(task.hits_file, corpus, loaded.derived(KeyedQueries.by))
            matched = matches(corpus, loaded.queries, hits, task.own_from)
            replay = _replay_of(task, loaded, corpus, actions, hits)
            firings = RUNTIMES[task.runtime].select(replay)
        given_up = given_up_among(loaded.patterns)
    outcome = SegmentReplay(matched, _own(task, corpus, firings))
    is_passing = loaded.is_draft and request.is_quick(task)  # Most drafts are never seen again.
    if given_up.issubset(task.given_up) and not is_passing:
        store_result(task.result_file(loaded.fingerprint), outcome)
    return outcome


def _reference_outcome(
    task: SegmentTask, request: ReplayRequest, corpus: Corpus, actions: ActionTable
) -> SegmentReplay | None:
    """Return a segment's outcome under the reference library, if an edit can start from it.

    Sessions that are newer than the reference are replayed under it too, for the next edit.
    """
    if request.change is None:
        return None
    reference = request.change.earlier
    try:
        outcome: SegmentReplay = load_result(task.result_file(reference.fingerprint))
    except Damaged:
        is_edited = reference.fingerprint != request.loaded.fingerprint
        # A pattern may have been removed for being slow.
        keeps_patterns = reference.patterns <= request.loaded.patterns
        if is_edited and request.is_slight_edit and keeps_patterns and not task.explain:
            return _replay(task, ReplayRequest(reference, None), corpus, actions)
        return None
    return outcome


def _replay_of(
    task: SegmentTask, loaded: LoadedLibrary, corpus: Corpus, actions: ActionTable, hits: HitLists
) -> Replay:
    keep = partial(remembered, task.folder)
    return Replay(loaded, corpus, hits, task.categories, task.explain, keep, actions=actions)


def _own(task: SegmentTask, corpus: Corpus, firings: FiringTable) -> FiringTable:
    """Drop the firings at steps that a resume copied, and the scores of the rest."""
    sessions = corpus.pieces["session"][firings["step"]]
    own = firings.compress(firings["step"] >= task.own_from[sessions])
    own["score"] = 0
    own["bm25"] = 0
    return own
