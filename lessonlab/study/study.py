"""One state of the library, saved or drafted, measured against the past. Figures are lazy."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from lessonlab.errors import FileError
from lessonlab.lessons.identity import Identities, creation_times
from lessonlab.lessons.library import Library
from lessonlab.matching.arrays import SessionNumbers
from lessonlab.matching.hits import Matches
from lessonlab.matching.search import matches
from lessonlab.outcomes.effects import Effects
from lessonlab.outcomes.invocations import Invocations
from lessonlab.outcomes.journals import Proxy, journal_proxies
from lessonlab.outcomes.leave_one_out import measure_effects
from lessonlab.outcomes.ledger import Ledger
from lessonlab.outcomes.recall import Recall, measure_recall
from lessonlab.outcomes.use import Usage, measure_use
from lessonlab.replay.engine import replay_history
from lessonlab.replay.history import History
from lessonlab.replay.occasions import Occasions
from lessonlab.replay.searcher import Searcher
from lessonlab.replay.tally import Tally
from lessonlab.replay.timeline import Timeline
from lessonlab.runtimes.choice import RuntimeChoice
from lessonlab.runtimes.model import Channel, LoadedLibrary, Trigger
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import Expectation, ScoreDiff, SuiteScores, resolve_expectations
from lessonlab.study.cost import Cost
from lessonlab.study.followed import Followed, measure_followed
from lessonlab.study.past import Past
from lessonlab.study.precision import Judgement, Recalibration, judgements, recalibrate
from lessonlab.study.relevance import Relevance
from lessonlab.study.relevance.injections import InjectionScores
from lessonlab.transcripts.session import Session


class Study:
    """A snapshot measured against the past. Each figure is computed when it is first read."""

    def __init__(self, snapshot: Snapshot, past: Past, base: "Study | None" = None) -> None:
        self._base = base
        self._altered: Mapping[str, LoadedLibrary] = {}
        self.snapshot = snapshot
        self._past = past
        self.workspace = snapshot.workspace
        self.suite = past.suite
        self.progress = past.progress

    @property
    def history(self) -> History:
        return self._past.history

    @property
    def searcher(self) -> Searcher:
        return self._past.searcher

    @property
    def categories(self) -> Sequence[str | None]:
        return self._past.categories

    def with_snapshot(self, snapshot: Snapshot) -> "Study":
        """Return another state of the library, against the same past."""
        return Study(snapshot, self._past, self._base or self)

    def with_libraries(self, libraries: Mapping[str, LoadedLibrary]) -> "Study":
        """Return the same lessons, replayed as these runtimes hold them: under another policy."""
        altered = self.with_snapshot(self.snapshot)
        altered._altered = libraries
        return altered

    def without_labels(self) -> "Study":
        """Return this study as any machine with this history has it. Labels are private."""
        unlabelled = self.with_snapshot(self.snapshot)
        unlabelled.tally = self.tally
        unlabelled.judgements = []
        unlabelled.relevance = self.relevance.recalibrated(Recalibration())
        return unlabelled

    def _loaded(self, runtime: str) -> LoadedLibrary:
        if runtime in self._altered:
            return self._altered[runtime]
        return self.snapshot.loaded(runtime)

    def triggers(self, name: str, runtime: str | None = None) -> list[Trigger]:
        """Return a lesson's triggers under one runtime, or under all that history replays under."""
        runtimes = [runtime] if runtime else self.runtimes
        rules = filter(None, (self.snapshot.loaded(each).rule(name) for each in runtimes))
        return list(dict.fromkeys(trigger for rule in rules for trigger in rule.triggers))

    def has(self, figure: str) -> bool:
        """Whether a lazy figure can be read without waiting."""
        return figure in vars(self)

    @property
    def library(self) -> Library:
        return self.snapshot.library

    @cached_property
    def runtimes(self) -> list[str]:
        """The runtimes that past sessions replay under; with no sessions, those in use."""
        replayed = {segment.runtime for segment in self.history.segments}
        return sorted(replayed) or list(self.snapshot.in_use)

    @property
    def has_own_hook(self) -> bool:
        """Whether any session is replayed under lessonlab's own hook."""
        return OWN_HOOK.name in self.runtimes

    @cached_property
    def tally(self) -> Tally:
        return self.replay({name: self._loaded(name) for name in self.runtimes})

    @cached_property
    def explained(self) -> Tally:
        """The replay that also lists the lessons that were held back."""
        return self.replay(self.tally.libraries, explain=True)

    def replay(self, libraries: Mapping[str, LoadedLibrary], *, explain: bool = False) -> Tally:
        """Replay all of history under these libraries, which are by runtime."""
        outcomes = replay_history(
            self.history, libraries, self.categories, self.progress, explain=explain
        )
        return Tally(self.history, libraries, outcomes)

    @property
    def for_scenarios(self) -> LoadedLibrary:
        return self._loaded(self.suite.runtime)

    @cached_property
    def _resolved(self) -> tuple[list[Expectation], list[FileError]]:
        scenarios = self.suite.files.scenarios
        if not scenarios:
            return [], []
        return resolve_expectations(scenarios, self.library, self.for_scenarios)

    @property
    def expectations(self) -> list[Expectation]:
        return self._resolved[0]

    @property
    def scenario_problems(self) -> list[FileError]:
        return self.suite.files.problems + self._resolved[1]

    @cached_property
    def scores(self) -> SuiteScores:
        return self.score(self.snapshot)

    def score(self, snapshot: Snapshot) -> SuiteScores:
        """Score another state of the same lessons, on the same scenarios."""
        if not self.expectations:
            return SuiteScores([])
        loaded = snapshot.loaded(self.suite.runtime)
        # Reading a draft's library is slow, and only assertions on checks need it.
        library = snapshot.library if any(each.asserted for each in self.expectations) else None
        return self.suite.index.score(loaded, self.expectations, snapshot.loaded, library)

    def score_change(self, after: "Study") -> ScoreDiff:
        """Return these scores beside another study's, on what the scenarios expect here."""
        if not self.expectations:
            return ScoreDiff(self.scores, self.scores)
        index = after.suite.index
        scores = index.score(after.for_scenarios, self.expectations, after._loaded, after.library)
        return ScoreDiff(self.scores, scores)

    def find_in_scenarios(self, keywords: Sequence[str]) -> Iterator[tuple[str, int]]:
        """Yield each keyword beside the number of each scenario in which the runtime sees it."""
        index = self.suite.index
        queries = [index.runtime.trigger(Channel.KEYWORD, keyword).query for keyword in keywords]
        rows = matches(index.corpus, queries, index.hits(queries), index.corpus.session_piece)
        found = Matches.unpack(rows)
        return zip(map(keywords.__getitem__, found.query), found.session.tolist(), strict=True)

    @cached_property
    def reasons(self) -> dict[str, dict[str, list[str]]]:
        return self.suite.index.reasons(self.for_scenarios)

    @cached_property
    def judgements(self) -> list[Judgement]:
        return judgements(self.suite.files.labels.by_id.values(), self.library)

    @cached_property
    def relevance(self) -> Relevance:
        """The scorer. Another state of the library keeps the first one's word statistics."""
        if self._base:
            return self._base.relevance.edited(self.library.documents.values())
        relevance = Relevance(self.library, self.history, self.progress)
        return relevance.recalibrated(recalibrate(self.judgements))

    @cached_property
    def injection_scores(self) -> InjectionScores:
        """The relevance of `tally.injections`, row for row."""
        return self.relevance.of_injections(self.tally)

    def sessions_reached(self, name: str) -> SessionNumbers:
        """Return the sessions that a lesson matches or is injected in."""
        return np.union1d(self.tally.matched(name), self.tally.sessions_of(name))

    @cached_property
    def _identities(self) -> Identities:
        return Identities(self.library)

    @cached_property
    def added(self) -> dict[str, float]:
        """When git first saw each lesson."""
        return self._base.added if self._base else creation_times(self.library, self._identities)

    @cached_property
    def occasions(self) -> dict[str, Occasions]:
        """What the checks find in history, for each lesson that has any."""
        saved = self._base.occasions if self._base else {}
        known = {found.checks: found for found in saved.values()}
        return {
            lesson.name: known.get(lesson.checks)
            or Occasions(self.history, lesson.checks, is_draft=self._base is not None)
            for lesson in self.library.checked
        }

    def followed(self, name: str) -> Followed | None:
        """Return how often a lesson was followed, or None if it has no check that can say."""
        if name not in self.occasions:
            return None
        is_replayed = name in self.tally.numbers and not self.tally.is_unknown(name)
        is_sent = is_replayed and self.snapshot.runtimes_for(self.library[name])
        arrivals = self.tally.arrivals_of(name) if is_sent else None
        return measure_followed(self.occasions[name], self.added.get(name), arrivals)

    @cached_property
    def invocations(self) -> Invocations:
        return Invocations(self.snapshot, self.history)

    @cached_property
    def ledger(self) -> Ledger:
        found = {name: self.invocations.of(name) for name in self.library.documents}
        recorded_uses = {name: recorded_use for name, recorded_use in found.items() if recorded_use}
        return Ledger(self.snapshot, self.history, self._identities, recorded_uses)

    @cached_property
    def effects(self) -> Effects:
        return measure_effects(self.ledger.runs, self.library, self.ledger.offers, self.occasions)

    @cached_property
    def usage(self) -> Usage:
        return measure_use(self.ledger, self.history, self.library, self.progress)

    @cached_property
    def recall(self) -> Recall:
        return measure_recall(
            self.ledger,
            self.history,
            lambda: self.explained,
            lambda: self.added,
            self.progress,
        )

    @cached_property
    def cost(self) -> Cost:
        return Cost(self.tally)

    @cached_property
    def proxies(self) -> list[Proxy]:
        return journal_proxies(self.ledger.journal, self.snapshot.loaded(self._past.text_runtime))

    def timeline(
        self, session: Session, runtime: str | None = None, category: str | None = None
    ) -> Timeline:
        if session.harness == "text":
            runtime = runtime or self._past.text_runtime
        else:
            runtime = runtime or RuntimeChoice.of(self.workspace).for_harness(session.harness)
            category = category or self._past.categories_of([session.id])[0]
        return Timeline(
            self.snapshot, runtime, session, category or self.workspace.settings.category
        )
