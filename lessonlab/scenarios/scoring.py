"""Scores what fired in scenarios against what should have."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lessonlab.checks.check import Check
from lessonlab.errors import FileError, LabError
from lessonlab.lessons.library import Library
from lessonlab.replay.occasions import Adherence, explain_occasion, replay_checks
from lessonlab.runtimes.action_table import ActionTable
from lessonlab.runtimes.model import LoadedLibrary
from lessonlab.scenarios.files import LessonNames, Scenario
from lessonlab.scenarios.labels import Label, LessonFinder
from lessonlab.text import decimal, ratio


@dataclass(frozen=True)
class HitCounts:
    """Hits, false hits and misses."""

    tp: int = 0
    fp: int = 0
    fn: int = 0

    def __add__(self, other: "HitCounts") -> "HitCounts":
        return HitCounts(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)

    @property
    def precision(self) -> float | None:
        return ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float | None:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)


class FailedAssertion(NamedTuple):
    """A lesson's check that does not find what a scenario says."""

    lesson: str
    problem: str


@dataclass(frozen=True)
class Expectation:
    """A scenario's lessons, by their full names."""

    expected: frozenset[str]
    forbidden: frozenset[str]
    partial: bool
    names: LessonNames = field(compare=False, repr=False)
    asserted: tuple[tuple[str, str], ...] = ()
    """Each lesson with `followed` or `broken`."""

    def is_wrong(self, lesson: str) -> bool:
        return lesson not in self.expected and (lesson in self.forbidden or not self.partial)

    def result(
        self, scenario: Scenario, fired: Collection[str], library: Library | None = None
    ) -> "Result":
        """Score a scenario. `library` has the checks that its assertions are tried on."""
        failed = () if library is None else _try_assertions(self.asserted, scenario, library)
        return Result(
            scenario,
            hits=[name for name in fired if name in self.expected],
            false_hits=list(filter(self.is_wrong, fired)),
            misses=sorted(self.expected.difference(fired)),
            names=self.names,
            failed_assertions=tuple(failed),
        )


def _try_assertions(
    asserted: Sequence[tuple[str, str]], scenario: Scenario, library: Library
) -> Iterator[FailedAssertion]:
    for name, wanted in asserted:
        lesson = library.lessons.get(name)
        found, evidence = _find_verdict(scenario, lesson.checks if lesson else ())
        if found != wanted:
            yield FailedAssertion(name, f"should be {wanted}, but {evidence}")


def _find_verdict(scenario: Scenario, checks: Sequence[Check]) -> tuple[str | None, str]:
    """Return `followed`, `broken` or None, and the reason."""
    if not checks:
        return None, "has no check"
    table = ActionTable.of_session(scenario.session)
    try:
        rows = replay_checks(table, checks)
    except TimeoutError:
        return None, "its check is too slow"
    if not len(rows):
        return None, "its check has no occasion"
    worst = rows[rows["verdict"].argmax()]
    verdict = Adherence(worst["verdict"]).name.lower()
    return verdict, f"is {verdict}: {explain_occasion(table, checks, worst)}"


@dataclass(frozen=True)
class Result:
    """What fired in one scenario, by the lessons' full names."""

    scenario: Scenario
    hits: list[str]
    false_hits: list[str]
    misses: list[str]
    names: LessonNames = field(compare=False, repr=False)
    """Gives these lessons the names that a committed file knows them by."""
    failed_assertions: tuple[FailedAssertion, ...] = ()

    @property
    def counts(self) -> HitCounts:
        return HitCounts(len(self.hits), len(self.false_hits), len(self.misses))

    @property
    def passes(self) -> bool:
        return not (self.false_hits or self.misses or self.failed_assertions)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return ratio(sum(known), len(known))


class SuiteScores:
    """The results of scenarios and labels. A headline is a mean over those that define it."""

    def __init__(self, results: list[Result]) -> None:
        self.results = results
        counts = [result.counts for result in results]
        self.totals = sum(counts, HitCounts())
        self.precision = _mean(c.precision for c in counts)
        self.recall = _mean(c.recall for c in counts)
        self.f1 = _mean(c.f1 for c in counts)

    @cached_property
    def shared(self) -> "SuiteScores":
        """The scores without private labels: the same on every machine, and fit to write out."""
        return SuiteScores([result for result in self.results if not result.scenario.private])

    @cached_property
    def by_lesson(self) -> dict[str, HitCounts]:
        tp = Counter(name for result in self.results for name in result.hits)
        fp = Counter(name for result in self.results for name in result.false_hits)
        fn = Counter(name for result in self.results for name in result.misses)
        return {name: HitCounts(tp[name], fp[name], fn[name]) for name in tp + fp + fn}

    @property
    def noisiest(self) -> list[tuple[str, HitCounts]]:
        noisy = [(name, counts) for name, counts in self.by_lesson.items() if counts.fp]
        return sorted(noisy, key=lambda pair: (-pair[1].fp, pair[0]))


def resolve_expectations(
    scenarios: Sequence[Scenario], library: Library, loaded: LoadedLibrary
) -> tuple[list[Expectation], list[FileError]]:
    """Give each scenario's lessons their full names, and report the names that fit none.

    Such a name counts as a miss. A label whose lesson has gone counts for nothing.
    """
    resolver = _Resolver(library, loaded)
    return list(map(resolver.expectation, scenarios)), resolver.problems


class _Resolver:
    """Turns the names that scenarios give into full ones, and gathers those that it cannot."""

    def __init__(self, library: Library, loaded: LoadedLibrary) -> None:
        self.problems: list[FileError] = []
        self._library = library
        self._loaded = loaded
        self._names = LessonNames(library)
        self._follower = LessonFinder(library)

    def expectation(self, scenario: Scenario) -> Expectation:
        if scenario.label:
            return self._of_label(scenario.label)
        expected = frozenset(self._full_name(scenario, name) for name in scenario.expected)
        forbidden = frozenset(self._full_name(scenario, name) for name in scenario.forbidden)
        asserted = [(self._full_name(scenario, name), "followed") for name in scenario.followed]
        asserted += [(self._full_name(scenario, name), "broken") for name in scenario.broken]
        return Expectation(expected, forbidden, scenario.partial, self._names, tuple(asserted))

    def _of_label(self, label: Label) -> Expectation:
        name = self._follower.name_now(label.moment.lesson)
        lesson = frozenset([name] if name else [])
        if label.should_fire:
            return Expectation(lesson, frozenset(), partial=True, names=self._names)
        return Expectation(frozenset(), lesson, partial=True, names=self._names)

    def _full_name(self, scenario: Scenario, given: str) -> str:
        names = self._names.meant_by(given)
        skip = self._loaded.skipped.get(names[0]) if len(names) == 1 else None
        if skip and skip.by and skip.code in ("overridden", "same-file"):
            return skip.by
        candidates = [name for name in names if self._loaded.rule(name)] or names
        if len(candidates) == 1:
            return candidates[0]
        try:
            self._library.find(given)
        except LabError as error:
            file = self._library.files.workspace.name_of(scenario.file)
            self.problems.append(FileError(file, scenario.line, f"{scenario.id}: {error}"))
        return given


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
    """The same scenarios, scored before and after an edit."""

    before: SuiteScores
    after: SuiteScores

    @cached_property
    def shifts(self) -> list[Shift]:
        shifts = []
        for old, new in zip(self.before.results, self.after.results, strict=True):
            changes = {
                "new miss": set(new.misses) - set(old.misses),
                "new false hit": set(new.false_hits) - set(old.false_hits),
                "miss fixed": set(old.misses) - set(new.misses),
                "false hit gone": set(old.false_hits) - set(new.false_hits),
            }
            for kind, names in changes.items():
                shifts += [Shift(new.scenario.id, name, kind) for name in sorted(names)]
        return sorted(shifts, key=lambda shift: shift.is_better)

    def flipped(self, *, to_passing: bool) -> list[str]:
        pairs = zip(self.before.results, self.after.results, strict=True)
        changed = [new for old, new in pairs if old.passes != new.passes]
        return [new.scenario.id for new in changed if new.passes == to_passing]

    @property
    def fixed(self) -> int:
        """The number of hits that the edit fixes, less those that it breaks."""
        return sum(1 if shift.is_better else -1 for shift in self.shifts)

    def describe_worsening(self) -> str | None:
        """Say how the score falls, if it does: its pooled F1, or the mean that `eval` shows.

        Scenarios that only forbid lessons have no F1, so there more false hits are a fall too.
        """
        before = self.before.totals
        after = self.after.totals
        for old, new in ((before.f1, after.f1), (self.before.f1, self.after.f1)):
            if old is not None and new is not None and new < old:
                return f"The scenarios' F1 would fall from {decimal(old)} to {decimal(new)}."
        if after.fp > before.fp and after.tp <= before.tp:
            return f"The scenarios' false hits would rise from {before.fp} to {after.fp}."
        return None
