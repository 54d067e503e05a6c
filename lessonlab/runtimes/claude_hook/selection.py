"""Filters claude-hook's lessons by category, and ranks those that score at each step."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import PieceMask
from lessonlab.matching.terms import Bm25, Terms
from lessonlab.runtimes.claude_code.selection import SCORE, ScoreTable, rank, trigger_scores
from lessonlab.runtimes.claude_hook.bm25 import CURVE, CurveTable, bm25_scores
from lessonlab.runtimes.claude_hook.descriptors import descriptor_scores, skill_words
from lessonlab.runtimes.model import Fate, FiringTable, LoadedLibrary, Replay, Rule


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


class Ranking(NamedTuple):
    """The lessons that score, best first within a step, and the curve of every step."""

    rows: FiringTable
    curves: CurveTable


def rank_steps(replay: Replay, chosen: PieceMask | None = None) -> Ranking:
    """Rank the lessons at every step, or at those that the mask `chosen` picks."""
    if chosen is None:
        chosen = np.ones(len(replay.corpus.pieces), bool)
    least_z = replay.loaded.policy.least_z
    gates = list(gated_steps(replay))
    curves = np.zeros(len(chosen), CURVE)
    descriptors = _descriptors(replay)
    tables = [trigger_scores(replay, chosen), descriptors.compress(chosen[descriptors["step"]])]
    for gate, gated in gates:
        steps = gated & chosen
        overlap = bm25_scores(gate.index, gate.admitted, step_terms(replay), steps, least_z)
        tables.append(overlap.gains)
        curves[steps] = overlap.curves
    rows = rank(replay, np.concatenate(tables))
    for gate, gated in gates:
        own = gated[rows["step"]]
        rows["fate"][own] = gate.fates[rows["rule"][own]]
    return Ranking(rows, curves)


def _descriptors(replay: Replay) -> ScoreTable:
    """Score skills on their descriptions. No keyword edit changes that, so it is kept."""
    described = replay.loaded.derived(skill_words)
    if not len(described.skills):
        return np.empty(0, SCORE)

    def compute() -> ScoreTable:
        return np.concatenate(
            [np.empty(0, SCORE), *descriptor_scores(described, step_terms(replay))]
        )

    return replay.remembered(f"descriptors-{described.key}", compute)


def step_terms(replay: Replay) -> Terms:
    """Return the word counts of each step."""
    assert replay.corpus.terms is not None
    return replay.corpus.terms
