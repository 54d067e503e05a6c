"""Lessons that should have fired, by their triggers, against those that a log says did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from lessonlab.evidence.ledger import Ledger
from lessonlab.evidence.run import Run
from lessonlab.matching.queries import Query
from lessonlab.replay.history import History
from lessonlab.replay.survey import BEHAVIOUR, survey
from lessonlab.replay.tally import Tally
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


@dataclass
class Pairs:
    """The (session, lesson) pairs that should have fired: those that did, and the misses."""

    fired: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    misses: list[tuple[int, str, str]] = field(default_factory=list)
    """(session, lesson, cause)"""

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
            self.misses.append((session, lesson, cause))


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
    """Each trigger that is text, with its (runtime, lesson) pairs."""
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
    owners = should_fire_queries(tally.libraries)
    queries = list(owners)
    wanted = np.zeros(len(history.sessions), bool)
    wanted[list(runs)] = True
    sightings = survey(history, queries, BEHAVIOUR, progress, wanted)
    pairs = {
        (session, name)
        for query, session in set(sightings[["query", "session"]].tolist())
        for runtime, name in owners[queries[query]]
        if runtime == history.sessions[session].runtime
    }
    triggered = tally.firings[wanted[tally.firings["session"]]]
    fates: dict[tuple[int, str], int] = {}
    for lesson, session, fate in triggered[["lesson", "session", "fate"]].tolist():
        pair = session, tally.names[lesson]
        if fate == Fate.INJECTED:
            fates[pair] = fate
        elif fate != Fate.ALREADY_INJECTED:
            fates.setdefault(pair, fate)
    for session, name in sorted(pairs):
        run = runs[session]
        if name in run.arrived:
            cause = None
        elif history.sessions[session].absence:
            cause = _CAUSE_OF_FATE[Fate.RUNTIME_OFF]
        else:
            cause = _cause(run, name, fates.get((session, name)), born.get(name, 0))
        recall.groups[_group(run)].add(session, name, cause)
        recall.by_lesson[_group(run)].setdefault(name, Pairs()).add(session, name, cause)
    return recall


def _cause(run: Run, name: str, fate: int | None, born: float) -> str:
    if name in run.injections:
        return "cut off by the client"
    if name in run.first_draws and not run.first_draws[name].kept:
        return "dropout"
    if born > run.time:
        return "the lesson did not exist yet"
    return UNREAD if fate is None else _CAUSE_OF_FATE.get(Fate(fate), UNEXPLAINED)
