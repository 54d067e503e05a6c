"""Lessons that should have fired, by their triggers, against those that a log says did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import NumberPairs, SessionMask
from lessonlab.matching.queries import Query
from lessonlab.matching.search import distinct
from lessonlab.matching.terms import places_among
from lessonlab.outcomes.ledger import Ledger
from lessonlab.outcomes.run import Run
from lessonlab.replay.history import History
from lessonlab.replay.tally import Tally
from lessonlab.replay.transcript_scan import BEHAVIOUR, scan_transcripts
from lessonlab.replay.workers import Progress
from lessonlab.runtimes.model import Channel, Fate, LoadedLibrary
from lessonlab.text import ratio

GROUPS = ("counted", "monitoring", "unknown")
"""Sessions by category. Only the first is in the headline."""
UNREAD = "text the runtime does not read"
UNEXPLAINED = "fires in today's replay"
_NO_FATE = -1
"""That of a lesson that scored at no step."""
_CAUSE_OF_FATE: dict[int, str] = {
    _NO_FATE: UNREAD,
    Fate.INJECTED: UNEXPLAINED,
    Fate.CATEGORY: "category routing",
    Fate.HARNESS: "harness gate",
    Fate.HOLDOUT: "holdout list",
    Fate.RUNTIME_OFF: "runtime off or crashed",
    Fate.PAUSE: "the pause",
    Fate.STEP_LIMIT: "a limit",
    Fate.SESSION_LIMIT: "a limit",
    Fate.TURN_LIMIT: "a limit",
    Fate.BUDGET: "a limit",
}


class Miss(NamedTuple):
    """A lesson that should have reached a session, and why it did not."""

    session: int
    lesson: str
    cause: str


@dataclass
class Pairs:
    """The (session, lesson) pairs that should have fired: those that did, and the misses."""

    fired: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    misses: list[Miss] = field(default_factory=list)

    @property
    def should_fire(self) -> int:
        return self.fired + len(self.misses)

    @property
    def recall(self) -> float | None:
        return ratio(self.fired, self.should_fire)

    def add(self, session: int, lesson: str, cause: str | None) -> None:
        if cause is None:
            self.fired += 1
        else:
            self.causes[cause] += 1
            self.misses.append(Miss(session, lesson, cause))


@dataclass
class Recall:
    """Should-fire against did-fire, for each group of sessions."""

    groups: dict[str, Pairs] = field(default_factory=lambda: {g: Pairs() for g in GROUPS})
    by_lesson: dict[str, dict[str, Pairs]] = field(default_factory=lambda: {g: {} for g in GROUPS})
    sessions: Counter[str] = field(default_factory=Counter)
    unlogged_sessions: int = 0

    @property
    def main_group(self) -> str:
        """The headline's group or, if that is empty, the one that has something to show."""
        return next((group for group in GROUPS if self.groups[group].should_fire), GROUPS[0])


def should_fire_queries(
    libraries: Mapping[str, LoadedLibrary],
) -> dict[Query, set[tuple[str, str]]]:
    """Map each trigger that is text to its (runtime, lesson) pairs."""
    owners: dict[Query, set[tuple[str, str]]] = defaultdict(set)
    for runtime, loaded in sorted(libraries.items()):
        for rule in loaded.rules:
            for trigger in rule.triggers:
                if trigger.channel is not Channel.TOOL:
                    owners[trigger.query].add((runtime, rule.name))
    return owners


def _group(run: Run) -> str:
    if run.category in ("", "unknown"):
        return "unknown"
    return "monitoring" if run.category == "monitoring" else "counted"


def measure_recall(
    ledger: Ledger,
    history: History,
    explained: Callable[[], Tally],
    created: Callable[[], Mapping[str, float]],
    progress: Progress,
) -> Recall:
    runs = {run.number: run for run in ledger.runs if run.is_logged and run.number is not None}
    recall = Recall(unlogged_sessions=len(history) - len(runs))
    recall.sessions.update(map(_group, runs.values()))
    if not runs:
        return recall
    tally = explained()
    born = created()
    wanted = np.zeros(len(history.sessions), bool)
    wanted[list(runs)] = True
    due = _should_fire(tally, history, wanted, progress)
    for session, fates in _fates(tally, due):
        run = runs[session]
        arrived = run.arrived
        group = _group(run)
        by_lesson = recall.by_lesson[group]
        for name, fate in fates.items():
            if name in arrived:
                cause = None
            elif history.sessions[session].absence:
                cause = _CAUSE_OF_FATE[Fate.RUNTIME_OFF]
            else:
                cause = _cause(run, name, fate, born.get(name, 0))
            if name not in by_lesson:
                by_lesson[name] = Pairs()
            recall.groups[group].add(session, name, cause)
            by_lesson[name].add(session, name, cause)
    return recall


def _should_fire(
    tally: Tally, history: History, wanted: SessionMask, progress: Progress
) -> NumberPairs:
    """Find each session and lesson with a trigger in that transcript, in order."""
    owners = should_fire_queries(tally.libraries)
    queries = list(owners)
    hits = scan_transcripts(history, queries, BEHAVIOUR, progress, wanted)
    pairs = [
        session << 32 | tally.numbers[name]
        for query, session in zip(hits["query"].tolist(), hits["session"].tolist(), strict=True)
        for runtime, name in owners[queries[query]]
        if runtime == history.sessions[session].runtime
    ]
    return distinct(np.array(pairs, np.int64))


def _fates(tally: Tally, due: NumberPairs) -> Iterator[tuple[int, dict[str, int]]]:
    """Yield each session with its lessons' fates: injected, or else the first thing in the way."""
    fate = tally.firings["fate"]
    rows = np.concatenate(
        [np.flatnonzero(fate == Fate.INJECTED), np.flatnonzero(fate != Fate.ALREADY_INJECTED)]
    )
    pairs = tally.firings["session"][rows].astype(np.int64) << 32 | tally.firings["lesson"][rows]
    scored, firsts = np.unique(pairs, return_index=True)
    fates = np.append(fate[rows[firsts]], [_NO_FATE])[places_among(scored, due)]
    each = zip((due >> 32).tolist(), due.astype(np.int32).tolist(), fates.tolist(), strict=True)
    for session, own in groupby(each, itemgetter(0)):
        yield session, {tally.names[lesson]: fate for _, lesson, fate in own}


def _cause(run: Run, name: str, fate: int, born: float) -> str:
    if name in run.injections:
        return "cut off by the client"
    if name in run.first_draws and not run.first_draws[name].kept:
        return "dropout"
    if born > run.time:
        return "the lesson did not exist yet"
    return _CAUSE_OF_FATE.get(fate, UNEXPLAINED)
