"""A workspace's scenarios and this machine's labels, ready to be replayed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lessonlab.errors import FileError
from lessonlab.lessons.library import Library
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.hits import Hits
from lessonlab.matching.queries import Query
from lessonlab.matching.search import find_hits
from lessonlab.runtimes.action_table import ActionRecorder, ActionTable
from lessonlab.runtimes.interface import Scoring
from lessonlab.runtimes.model import Channel, Fate, LoadedLibrary, Replay
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.baseline import read_baseline
from lessonlab.scenarios.files import Scenario, ScenarioFiles, label_as_scenario, read_scenarios
from lessonlab.scenarios.labels import Labels, read_labels
from lessonlab.scenarios.scoring import Expectation, SuiteScores
from lessonlab.workspace.root import Workspace

_OUTRANKED = (Fate.STEP_LIMIT, Fate.SESSION_LIMIT, Fate.TURN_LIMIT)


class ScenarioFiring(NamedTuple):
    """Where and how a lesson fired in a scenario."""

    step: int
    bm25: float
    channels: int


class ScenarioIndex:
    """Scenarios indexed for one runtime. A query is searched for only once."""

    def __init__(self, scenarios: Sequence[Scenario], runtime: str, workspace: Workspace) -> None:
        self.scenarios = list(scenarios)
        self.runtime = RUNTIMES[runtime]
        self._workspace = workspace
        self._wiring = self.runtime.wiring(workspace)
        self._pieces = list(map(self._pieces_of, scenarios))
        self.corpus = self.runtime.corpus(self._pieces)
        self._categories = [s.category or workspace.settings.category for s in scenarios]
        self._has_labels = any(scenario.private for scenario in scenarios)
        self._hits: dict[Query, Hits] = {}

    def _pieces_of(self, scenario: Scenario) -> list[Piece]:
        """Cut a scenario into pieces. A label's step is a prompt, which all runtimes read whole."""
        pieces = self.runtime.pieces(scenario.session, self._wiring)
        if pieces and scenario.label:
            step = scenario.label.moment.step
            pieces[0].tools = step.tools
            if step.runtime == self.runtime.name and step.kind is Kind.TOOL:
                pieces[0].kind = Kind.TOOL
        return pieces

    @cached_property
    def _actions(self) -> ActionTable:
        return ActionTable.of([ActionRecorder.of(each.session) for each in self.scenarios])

    def hits(self, queries: Sequence[Query]) -> list[Hits]:
        if new := [query for query in queries if query not in self._hits]:
            self._hits |= find_hits(self.corpus, new)
        return [self._hits[query] for query in queries]

    def firings(self, loaded: LoadedLibrary) -> list[dict[str, ScenarioFiring]]:
        """Find the lessons that fire in each scenario.

        On a label, a trigger's match counts even if other lessons outrank it. A step stands there
        without its session, in which those others may have been injected long before.
        """
        found: list[dict[str, ScenarioFiring]] = [{} for _ in self.scenarios]
        if not self.scenarios:
            return found
        hits = self.hits(loaded.queries)
        actions = self._actions if any(rule.checks for rule in loaded.rules) else None
        replay = Replay(
            loaded, self.corpus, hits, self._categories, explain=self._has_labels, actions=actions
        )
        rows = self.runtime.select(replay)[["step", "rule", "bm25", "channels", "fate"]]
        scenario_of = self.corpus.pieces["session"].tolist()
        for step, rule, bm25, channels, fate in rows.tolist():
            number = scenario_of[step]
            is_outranked = fate in _OUTRANKED and Channel.first_of(channels) < Channel.DESCRIPTOR
            if fate == Fate.INJECTED or (is_outranked and self.scenarios[number].private):
                found[number][loaded.rules[rule].name] = ScenarioFiring(step, bm25, channels)
        return found

    def reasons(self, loaded: LoadedLibrary) -> dict[str, dict[str, list[str]]]:
        """Give the triggers and scores behind each injection, by scenario id and lesson."""
        reasons: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for number, fired in enumerate(self.firings(loaded)):
            tools = {tool.lower() for piece in self._pieces[number] for tool in piece.tools}
            for name, firing in fired.items():
                rule = loaded.rules[loaded.numbers[name]]
                window = self.corpus.window(firing.step)
                why = self.runtime.reasons(
                    rule, Scoring(window, tools, firing.channels, firing.bm25)
                )
                reasons[self.scenarios[number].id][name] = why
        return reasons

    def score(
        self,
        loaded: LoadedLibrary,
        expectations: Sequence[Expectation],
        load: Callable[[str], LoadedLibrary] | None = None,
        library: Library | None = None,
    ) -> SuiteScores:
        """Score a library. With `load`, each label replays under the runtime it was judged in."""
        firings = self.firings(loaded)
        fired = {s.id: own for s, own in zip(self.scenarios, firings, strict=True)}
        if load:
            for index in self._other_runtimes:
                firings = index.firings(load(index.runtime.name))
                fired |= {s.id: own for s, own in zip(index.scenarios, firings, strict=True)}
        pairs = zip(self.scenarios, expectations, strict=True)
        return SuiteScores([wanted.result(each, fired[each.id], library) for each, wanted in pairs])

    @cached_property
    def _other_runtimes(self) -> list["ScenarioIndex"]:
        by_runtime: dict[str, list[Scenario]] = defaultdict(list)
        for scenario in self.scenarios:
            if scenario.label:
                by_runtime[scenario.label.moment.step.runtime].append(scenario)
        return [
            ScenarioIndex(scenarios, runtime, self._workspace)
            for runtime, scenarios in by_runtime.items()
            if runtime != self.runtime.name and runtime in RUNTIMES
        ]


def fires_in(scenario: Scenario, lesson: str, snapshot: Snapshot, runtime: str) -> bool:
    """Tell whether a runtime injects a lesson in one scenario."""
    index = ScenarioIndex([scenario], runtime, snapshot.workspace)
    return lesson in index.firings(snapshot.loaded(runtime))[0]


@dataclass
class SuiteFiles(ScenarioFiles):
    """The scenario files and the labels. `scenarios` has both; `problems` only the files'."""

    labels: Labels = field(kw_only=True)

    @property
    def shared(self) -> list[Scenario]:
        """The scenarios in the workspace, which every checkout has."""
        return [scenario for scenario in self.scenarios if not scenario.private]

    def outdated(self) -> bool:
        return super().outdated() or self.labels.outdated()


class Suite:
    """The scenarios, the runtime that they run under, and their index. Each is read lazily."""

    def __init__(self, workspace: Workspace, usual_runtime: Callable[[], str]) -> None:
        self._workspace = workspace
        self._usual_runtime = usual_runtime

    @cached_property
    def files(self) -> SuiteFiles:
        """A label that was shared counts as its scenario alone."""
        files = read_scenarios(self._workspace)
        labels = read_labels(self._workspace)
        shared_ids = {scenario.id for scenario in files.scenarios}
        unshared = [label for label in labels.by_id.values() if label.id not in shared_ids]
        scenarios = files.scenarios + [label_as_scenario(x, self._workspace) for x in unshared]
        return SuiteFiles(files.folder, files.stamps, scenarios, files.problems, labels=labels)

    @cached_property
    def runtime(self) -> str:
        """A baseline fixes the runtime, so that CI, which has no sessions, scores alike."""
        if self._workspace.settings.runtime:
            return self._workspace.settings.runtime
        try:
            baseline = read_baseline(self._workspace)
        except FileError:  # `eval` and `check` report it.
            baseline = None
        return baseline.runtime if baseline else self._usual_runtime()

    @cached_property
    def index(self) -> ScenarioIndex:
        return ScenarioIndex(self.files.scenarios, self.runtime, self._workspace)
