"""A replay of all history, by lesson."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.arrays import Counts, Mask, Numbers, PieceNumbers, SessionNumbers
from lessonlab.matching.hits import HitLists, Matches, MatchRows, flatten
from lessonlab.matching.queries import Query
from lessonlab.matching.search import distinct, grouped
from lessonlab.replay.engine import SegmentReplay
from lessonlab.replay.history import History, Segment
from lessonlab.runtimes.model import Channel, Fate, FiringTable, LoadedLibrary
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.session import Delivery

EVENT = np.dtype(
    [
        ("lesson", "i4"),
        ("session", "i4"),
        ("piece", "i4"),
        ("time", "f8"),
        ("kind", "u1"),
        ("channels", "u1"),
        ("fate", "u1"),
        ("delivery", "u1"),
        ("tokens", "i4"),  # Those that reach the model.
    ]
)
"""A lesson that scored at a step of some session."""
EventTable = NDArray[Any]
"""Rows of EVENT."""
TREND_POINTS = 6


class QueryMatches(NamedTuple):
    """The sessions that one query matches, and a piece of each that shows it."""

    sessions: SessionNumbers
    pieces: PieceNumbers


class Totals(NamedTuple):
    """One lesson's injections, added up."""

    injected_sessions: int = 0
    delivered_sessions: int = 0
    cut_sessions: int = 0
    tokens: int = 0
    last_fired: float | None = None


class ReplayedInjection(NamedTuple):
    """One injection of a replay."""

    time: float
    lesson: str
    kind: int
    channels: int
    session: int


class _MatchTable(NamedTuple):
    """The matches of all of a library's queries, grouped by query."""

    numbers: dict[Query, int]
    bounds: list[int]
    sessions: SessionNumbers
    pieces: PieceNumbers

    def rows_of(self, query: Query) -> slice:
        number = self.numbers[query]
        return slice(self.bounds[number], self.bounds[number + 1])


def by_breach(injections: EventTable) -> Mask:
    """Mark the injections that a breach brought. They are right by definition."""
    marked: Mask = injections["channels"] & 1 << Channel.CHECK != 0
    return marked


def _grouping(numbers: Numbers, most: int) -> Numbers:
    """Return a stable sort's order. NumPy sorts 16-bit numbers by radix, which is far quicker."""
    return np.argsort(numbers.astype(np.min_scalar_type(most)), kind="stable")


class Tally:
    """What each lesson matched and was injected in, over the sessions in the history's window."""

    def __init__(
        self,
        history: History,
        libraries: Mapping[str, LoadedLibrary],
        outcomes: Sequence[SegmentReplay],
    ) -> None:
        self.history = history
        self.libraries = libraries
        self._outcomes = outcomes
        self.names = sorted({rule.name for loaded in libraries.values() for rule in loaded.rules})
        self.numbers = {name: n for n, name in enumerate(self.names)}
        self.runaways: set[str] = set().union(*(outcome.runaways for outcome in outcomes))
        self._given_up: set[str] = set().union(*(outcome.given_up for outcome in outcomes))

    @cached_property
    def firings(self) -> EventTable:
        """Injections, and after a replay that explains, the lessons held back. Sorted by lesson."""
        lessons = {n: self._lessons_of(loaded) for n, loaded in self.libraries.items()}
        tables = [np.empty(0, EVENT)]
        for segment, outcome in zip(self.history.segments, self._outcomes, strict=True):
            table = self._events(segment, outcome.firings, lessons[segment.runtime])
            tables.append(table.compress(self.history.counted[table["session"]]))
        whole = np.concatenate(tables)
        return whole.take(_grouping(whole["lesson"], len(self.names)))

    def _events(self, segment: Segment, fired: FiringTable, lesson_of_rule: Numbers) -> EventTable:
        pieces = segment.corpus.pieces.take(fired["step"])
        table = np.zeros(len(fired), EVENT)
        table["lesson"] = lesson_of_rule[fired["rule"]]
        table["session"] = segment.first + pieces["session"]
        table["piece"] = fired["step"]
        table["time"] = pieces["time"]
        table["kind"] = np.where(fired["point"], fired["point"], pieces["kind"])
        table["channels"] = fired["channels"]
        table["fate"] = fired["fate"]
        injected = fired["fate"] == Fate.INJECTED
        arrivals = RUNTIMES[segment.runtime].delivered(
            self.libraries[segment.runtime], fired.compress(injected)
        )
        table["delivery"][injected] = arrivals.delivery
        table["tokens"][injected] = arrivals.tokens
        return table

    @cached_property
    def injections(self) -> EventTable:
        """The injections that the runtimes emit, whether or not they arrive."""
        is_injected = self.firings["fate"] == Fate.INJECTED
        return self.firings if is_injected.all() else self.firings.compress(is_injected)

    @cached_property
    def _injection_bounds(self) -> list[int]:
        bounds = np.searchsorted(self.injections["lesson"], np.arange(len(self.names) + 1))
        return list(bounds.tolist())

    def injections_of(self, name: str) -> EventTable:
        if name not in self.numbers:
            return self.injections[:0]
        start, end = self._injection_bounds[self.numbers[name] : self.numbers[name] + 2]
        return self.injections[start:end]

    @cached_property
    def arrives(self) -> Mask:
        """Which injections reach the model, whole or cut."""
        arrives: Mask = self.injections["delivery"] != Delivery.LOST
        return arrives

    def arrivals_of(self, name: str) -> EventTable:
        """Return a lesson's injections that reach the model."""
        injections = self.injections_of(name)
        return injections.compress(injections["delivery"] != Delivery.LOST)

    def lesson_at(self, row: int) -> str:
        """Return the lesson of a row of `injections`."""
        return self.names[int(self.injections["lesson"][row])]

    def injections_by_time(self) -> list[ReplayedInjection]:
        """List all injections, the earliest first."""
        rows = self.injections[["time", "lesson", "kind", "channels", "session"]].tolist()
        return sorted(ReplayedInjection(time, self.names[n], *rest) for time, n, *rest in rows)

    def sessions_of(self, name: str) -> SessionNumbers:
        """The sessions that a lesson is injected in, each once. A compaction lets it come again."""
        return distinct(self.injections_of(name)["session"])

    def _lessons_of(self, loaded: LoadedLibrary) -> Numbers:
        return np.array([self.numbers[rule.name] for rule in loaded.rules], np.int32)

    @cached_property
    def _matches(self) -> dict[str, _MatchTable]:
        """Each runtime's table of matches."""
        found = {}
        for runtime, loaded in self.libraries.items():
            rows = np.concatenate([np.empty((0, 3), np.int32), *self._match_rows(runtime)])
            matches = Matches.unpack(rows)
            counted = np.flatnonzero(self.history.counted[matches.session])
            order = counted[_grouping(matches.query[counted], len(loaded.queries))]
            bounds = np.searchsorted(matches.query[order], np.arange(len(loaded.queries) + 1))
            found[runtime] = _MatchTable(
                numbers=loaded.query_numbers,
                bounds=bounds.tolist(),
                sessions=matches.session[order],
                pieces=matches.piece[order],
            )
        return found

    def _match_rows(self, runtime: str) -> Iterator[MatchRows]:
        """Yield each segment's matches, with the sessions numbered as in the whole history."""
        for segment, outcome in zip(self.history.segments, self._outcomes, strict=True):
            if segment.runtime == runtime:
                matches = Matches.unpack(outcome.matches)
                yield matches._replace(session=matches.session + segment.first).pack()

    def known_matches(self, runtime: str, query: Query) -> QueryMatches | None:
        """Return the sessions that a query matches, or None if no lesson has that query."""
        table = self._matches.get(runtime)
        if table is None or query not in table.numbers:
            return None
        rows = table.rows_of(query)
        return QueryMatches(table.sessions[rows], table.pieces[rows])

    def matched(self, name: str, trigger: str | None = None) -> SessionNumbers:
        """The sessions that a lesson matches, or that its trigger with this text does."""
        if trigger is None and name in self.numbers:
            return self._matched[self.numbers[name]]
        found = [np.empty(0, np.int32)]
        for runtime, loaded in self.libraries.items():
            if rule := loaded.rule(name):
                table = self._matches[runtime]
                chosen = (own for own in rule.triggers if own.text.strip() == trigger)
                found += [table.sessions[table.rows_of(own.query)] for own in chosen]
        return distinct(np.concatenate(found))

    @cached_property
    def _matched(self) -> list[SessionNumbers]:
        """Each lesson's sessions."""
        keys = [np.empty(0, np.int64)]
        for runtime, loaded in self.libraries.items():
            table = self._matches[runtime]
            query, rule, _ = loaded.use_table.T
            use, sessions = flatten(HitLists(table.sessions, np.array(table.bounds)).take(query))
            keys.append((self._lessons_of(loaded)[rule].astype(np.int64)[use] << 32) + sessions)
        return grouped(distinct(np.concatenate(keys)), len(self.names))

    def is_unknown(self, name: str) -> bool:
        """Whether a pattern of this lesson was too slow to be searched for in this history."""
        if not self._given_up:
            return False
        rules = filter(None, (loaded.rule(name) for loaded in self.libraries.values()))
        patterns = (text.strip() for rule in rules for text in rule.texts(Channel.PATTERN))
        return not self._given_up.isdisjoint(patterns)

    @cached_property
    def _periods(self) -> tuple[Numbers, Counts]:
        """Each session's period, of several with equally many sessions, and those sizes."""
        order = self.history.newest_first()[::-1]
        period = np.zeros(len(self.history.sessions), np.intp)
        points = min(TREND_POINTS, len(order))
        period[order] = np.arange(len(order)) * points // max(len(order), 1)
        return period, np.bincount(period[order], minlength=points)

    def trend(self, sessions: SessionNumbers) -> list[float]:
        """Return the share of these sessions in each period, oldest first."""
        period, sizes = self._periods
        rates: list[float] = (np.bincount(period[sessions], minlength=len(sizes)) / sizes).tolist()
        return rates

    def totals_of(self, name: str) -> Totals:
        return self._totals[self.numbers[name]] if name in self.numbers else Totals()

    def last_fired(self, name: str) -> float | None:
        return self.totals_of(name).last_fired

    @cached_property
    def _totals(self) -> list[Totals]:
        injections = self.injections
        lessons = injections["lesson"]
        pairs = (lessons.astype(np.int64) << 32) + injections["session"]

        def sessions(rows: Mask | slice) -> list[int]:
            return list(np.bincount(distinct(pairs[rows]) >> 32, None, len(self.names)).tolist())

        times = injections["time"]
        times = np.where(np.isnan(times), self.history.ended[injections["session"]], times)
        latest = np.full(len(self.names), -np.inf)
        np.maximum.at(latest, lessons, times)
        columns = [
            sessions(slice(None)),
            sessions(self.arrives),
            sessions(injections["delivery"] == Delivery.CUT),
            np.bincount(lessons, injections["tokens"], len(self.names)).astype(int).tolist(),
            [None if time == -np.inf else time for time in latest.tolist()],
        ]
        return list(map(Totals, *columns))
