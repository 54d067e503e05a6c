"""Lessons that should have fired, by their triggers, against those that a log says did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import SessionMask
from lessonlab.matching.queries import Query
from lessonlab.outcomes.ledger import Ledger
from lessonlab.outcomes.run import Run
from lessonlab.replay.history import History
from lessonlab.replay.tally import Tally
from lessonlab.replay.transcript_scan import BEHAVIOUR, survey
from lessonlab.replay.workers import Progress
from lessonlab.runtimes.model import Channel, Fate, LoadedLibrary
from lessonlab.text import ratio

GROUPS = ("counted", "monitoring", "unknown")
"""Sessions by category. Only the first is in the headline."""
UNREAD = "text the runtime does not read"
UNEXPLAINED = "fires in today's replay"
_CAUSE_OF_FATE = {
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


class _Pair(NamedTuple):
    session: int
    lesson: str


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
    fates = _fates(tally, wanted)
    for pair in sorted(_should_fire(tally, history, wanted, progress)):
        session, name = pair
        run = runs[session]
        if name in run.arrived:
            cause = None
        elif history.sessions[session].absence:
            cause = _CAUSE_OF_FATE[Fate.RUNTIME_OFF]
        else:
            cause = _cause(run, name, fates.get(pair), born.get(name, 0))
        group = _group(run)
        recall.groups[group].add(session, name, cause)
        recall.by_lesson[group].setdefault(name, Pairs()).add(session, name, cause)
    return recall


def _should_fire(
    tally: Tally, history: History, wanted: SessionMask, progress: Progress
) -> set[_Pair]:
    owners = should_fire_queries(tally.libraries)
    queries = list(owners)
    hits = survey(history, queries, BEHAVIOUR, progress, wanted)
    return {
        _Pair(session, name)
        for query, session in set(hits[["query", "session"]].tolist())
        for runtime, name in owners[queries[query]]
        if runtime == history.sessions[session].runtime
    }


def _fates(tally: Tally, wanted: SessionMask) -> dict[_Pair, int]:
    """Map each pair to its injection in today's replay, or else the first thing in its way."""
    triggered = tally.firings[wanted[tally.firings["session"]]]
    fates: dict[_Pair, int] = {}
    for lesson, session, fate in triggered[["lesson", "session", "fate"]].tolist():
        pair = _Pair(session, tally.names[lesson])
        if fate == Fate.INJECTED:
            fates[pair] = fate
        elif fate != Fate.ALREADY_INJECTED:
            fates.setdefault(pair, fate)
    return fates


def _cause(run: Run, name: str, fate: int | None, born: float) -> str:
    if name in run.injections:
        return "cut off by the client"
    if name in run.first_draws and not run.first_draws[name].kept:
        return "dropout"
    if born > run.time:
        return "the lesson did not exist yet"
    return UNREAD if fate is None else _CAUSE_OF_FATE.get(Fate(fate), UNEXPLAINED)
