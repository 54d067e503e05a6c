"""Which lessons claude-hook lets into a session, by its category."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import PieceMask
from lessonlab.matching.bm25 import Bm25
from lessonlab.runtimes.model import Fate, LoadedLibrary, Replay, Rule


class CategoryFilter:
    """A library as the sessions of one category see it."""

    def __init__(self, rules: list[Rule], category: str) -> None:
        self._rules = rules
        self.fates = np.array([_fate(rule, category) for rule in rules], np.uint8)
        self.admitted = np.flatnonzero(self.fates == Fate.INJECTED)

    @cached_property
    def index(self) -> Bm25:
        return Bm25([self._rules[number].document for number in self.admitted.tolist()])


class FilteredSteps(NamedTuple):
    """A gate, and a mask of the steps of the sessions that it stands before."""

    gate: CategoryFilter
    steps: PieceMask


def gated_steps(replay: Replay) -> Iterator[FilteredSteps]:
    """Yield a gate and its steps for each session category that makes a difference."""
    gates = replay.loaded.derived(_Gates)
    given = [(replay.loaded.policy.category or own or "").lower() for own in replay.categories]
    telling = [category if category in gates.named else "" for category in given]
    for category in sorted(set(telling)):
        sessions = np.array(telling) == category
        yield FilteredSteps(gates.of(category), sessions[replay.corpus.pieces["session"]])


class _Gates:
    """A library's gates, each made when it is first needed."""

    def __init__(self, loaded: LoadedLibrary) -> None:
        self.named = {category for rule in loaded.rules for category in rule.categories}
        self._rules = loaded.rules
        self._gates: dict[str, CategoryFilter] = {}

    def of(self, category: str) -> CategoryFilter:
        if category not in self._gates:
            self._gates[category] = CategoryFilter(self._rules, category)
        return self._gates[category]


def _fate(rule: Rule, category: str) -> Fate:
    if rule.other_harness:
        return Fate.HARNESS
    if rule.categories and category not in rule.categories:
        return Fate.CATEGORY
    return Fate.INJECTED
