"""Replays scenarios, and scores what fired against what should have."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from lessonlab.errors import FileError, LabError
from lessonlab.lessons.library import Library
from lessonlab.matching.corpus import Array
from lessonlab.matching.queries import Query
from lessonlab.matching.search import find_hits
from lessonlab.replay.timeline import matched_by
from lessonlab.runtimes.model import LoadedLibrary, Replay
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.files import Scenario
from lessonlab.text import ratio
from lessonlab.workspace.root import Workspace


@dataclass(frozen=True)
class Counts:
    tp: int = 0
    fp: int = 0
    fn: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)

    @property
    def precision(self) -> float | None:
        return ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float | None:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)


@dataclass(frozen=True)
class Expectation:
    """A scenario's lessons, by their full names."""

    expected: frozenset[str]
    forbidden: frozenset[str]
    partial: bool

    def is_wrong(self, lesson: str) -> bool:
        return lesson not in self.expected and (lesson in self.forbidden or not self.partial)


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    hits: list[str]
    false_hits: list[str]
    misses: list[str]

    @property
    def counts(self) -> Counts:
        return Counts(len(self.hits), len(self.false_hits), len(self.misses))

    @property
    def passes(self) -> bool:
        return not (self.false_hits or self.misses)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return ratio(sum(known), len(known))


class Scores:
    """Headline figures are means over the scenarios where each is defined."""

    def __init__(self, results: list[Result]) -> None:
        self.results = results
        counts = [result.counts for result in results]
        self.totals = sum(counts, Counts())
        self.precision = _mean(c.precision for c in counts)
        self.recall = _mean(c.recall for c in counts)
        self.f1 = _mean(c.f1 for c in counts)

    @cached_property
    def by_lesson(self) -> dict[str, Counts]:
        tp = Counter(name for result in self.results for name in result.hits)
        fp = Counter(name for result in self.results for name in result.false_hits)
        fn = Counter(name for result in self.results for name in result.misses)
        return {name: Counts(tp[name], fp[name], fn[name]) for name in tp + fp + fn}

    @property
    def noisiest(self) -> list[tuple[str, Counts]]:
        noisy = [(name, counts) for name, counts in self.by_lesson.items() if counts.fp]
        return sorted(noisy, key=lambda pair: (-pair[1].fp, pair[0]))


class ScenarioIndex:
    """Scenarios indexed for one runtime. A query is searched for only once."""

    def __init__(self, scenarios: Sequence[Scenario], runtime: str, workspace: Workspace) -> None:
        self.scenarios, self.runtime = list(scenarios), RUNTIMES[runtime]
        matcher = workspace.hook_matcher
        self._pieces = [self.runtime.pieces(s.session, matcher) for s in scenarios]
        self.corpus = self.runtime.corpus(self._pieces)
        self._categories = [s.category or workspace.settings.category for s in scenarios]
        self._hits: dict[Query, Array] = {}

    def hits(self, queries: Sequence[Query]) -> list[Array]:
        if new := [query for query in queries if query not in self._hits]:
            self._hits |= find_hits(self.corpus, new)
        return [self._hits[query] for query in queries]

    def firings(self, loaded: LoadedLibrary) -> dict[int, dict[str, tuple[int, float, int]]]:
        """For each scenario, its injected lessons: (step, BM25 score, channels)."""
        found: dict[int, dict[str, tuple[int, float, int]]] = defaultdict(dict)
        if self.scenarios:
            replay = Replay(loaded, self.corpus, self.hits(loaded.queries), self._categories)
            for step, rule, _, overlap, channels, _ in self.runtime.select(replay).tolist():
                session = int(self.corpus.pieces["session"][step])
                found[session][loaded.rules[rule].name] = step, overlap, channels
        return found

    def reasons(self, loaded: LoadedLibrary) -> dict[str, dict[str, list[str]]]:
        """By scenario id and lesson: the triggers and scores behind each injection."""
        reasons: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for number, fired in self.firings(loaded).items():
            tools = {tool.lower() for piece in self._pieces[number] for tool in piece.tools}
            for name, (step, overlap, channels) in fired.items():
                rule, text = loaded.rules[loaded.numbers[name]], self.corpus.step_text(step)
                why = matched_by(rule, text, tools, channels, overlap)
                reasons[self.scenarios[number].id][name] = why
        return reasons

    def score(self, loaded: LoadedLibrary, labels: Sequence[Expectation]) -> Scores:
        firings, results = self.firings(loaded), []
        for number, (scenario, wanted) in enumerate(zip(self.scenarios, labels, strict=True)):
            fired = firings[number]
            hits = [name for name in fired if name in wanted.expected]
            false_hits = list(filter(wanted.is_wrong, fired))
            misses = sorted(wanted.expected - fired.keys())
            results.append(Result(scenario, hits, false_hits, misses))
        return Scores(results)


def resolve_expectations(
    scenarios: Sequence[Scenario], library: Library, loaded: LoadedLibrary
) -> tuple[list[Expectation], list[FileError]]:
    """A name that fits no lesson is reported, and counts as a miss."""
    problems: list[FileError] = []

    def resolve(scenario: Scenario, given: str) -> str:
        names = library.named(given)
        if len(names) == 1 and (skip := loaded.skipped.get(names[0])) and skip.by:
            return skip.by if skip.code in ("overridden", "same-file") else names[0]
        candidates = [name for name in names if loaded.rule(name)] or names
        if len(candidates) == 1:
            return candidates[0]
        try:
            library.find(given)
        except LabError as error:
            file = library.files.workspace.name_of(scenario.file)
            problems.append(FileError(file, scenario.line, f"{scenario.id}: {error}"))
        return given

    labels = [
        Expectation(
            frozenset(resolve(scenario, name) for name in scenario.expected),
            frozenset(resolve(scenario, name) for name in scenario.forbidden),
            scenario.partial,
        )
        for scenario in scenarios
    ]
    return labels, problems


@dataclass(frozen=True)
class Shift:
    """One lesson's change in one scenario."""

    scenario: str
    lesson: str
    kind: str

    @property
    def is_better(self) -> bool:
        return self.kind in ("miss fixed", "false hit gone")


@dataclass(frozen=True)
class ScoreDiff:
    before: Scores
    after: Scores

    @cached_property
    def shifts(self) -> list[Shift]:
        shifts = []
        for old, new in zip(self.before.results, self.after.results, strict=True):
            for kind, names in (
                ("new miss", set(new.misses) - set(old.misses)),
                ("new false hit", set(new.false_hits) - set(old.false_hits)),
                ("miss fixed", set(old.misses) - set(new.misses)),
                ("false hit gone", set(old.false_hits) - set(new.false_hits)),
            ):
                shifts += [Shift(new.scenario.id, name, kind) for name in sorted(names)]
        return sorted(shifts, key=lambda shift: shift.is_better)

    def flipped(self, *, to_passing: bool) -> list[str]:
        pairs = zip(self.before.results, self.after.results, strict=True)
        changed = [new for old, new in pairs if old.passes != new.passes]
        return [new.scenario.id for new in changed if new.passes == to_passing]
