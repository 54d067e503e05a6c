"""Scores on the scenarios, and what a change wins, loses and saves, as JSON."""

from typing import Any, Self

from msgspec import Struct, field

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.cli.shapes.lessons import ExampleJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.scenarios.scoring import HitCounts, ScoreDiff, SuiteScores
from lessonlab.study.precision import value_of
from lessonlab.study.summary import ReplaySummary


class GainJson(Shape):
    tokens_saved: int = 0
    sessions_won: int = 0
    sessions_lost: int = 0
    scenario_hits_fixed: int = 0


class EditEffectJson(Struct):
    gain: GainJson


class LikelyJson(Shape):
    relevance: float
    example: ExampleJson


class SplitJson(Shape):
    right: int
    wrong: int
    unscored: int
    examples: list[LikelyJson]


class MissedJson(Shape):
    sessions: int
    searched: int
    belongs_before: int
    belongs_after: int
    examples: list[LikelyJson]


class InjectedJson(Shape):
    injections: int
    by_overlap: int
    precision: float | None

    @classmethod
    def of(cls, injected: ReplaySummary, /, **computed: Any) -> Self:
        return super().of(injected, precision=value_of(injected.precision), **computed)


class OfferJson(Shape):
    text: str = field(name="keyword")
    sessions: int
    right: int
    reason: str


class TotalsJson(Shape):
    tp: int
    fp: int
    fn: int


class ScoreJson(Shape):
    precision: float | None
    recall: float | None
    f1: float | None
    totals: TotalsJson

    @classmethod
    def of(cls, scored: SuiteScores | HitCounts, /, **computed: Any) -> Self:
        """Give means over the scenarios of `SuiteScores`, or `HitCounts`' pooled ratios."""
        totals = scored.totals if isinstance(scored, SuiteScores) else scored
        return super().of(scored, totals=totals, **computed)


class ShiftJson(Shape):
    scenario: str
    lesson: str
    kind: str


class ScenarioImpactJson(Shape):
    before: ScoreJson
    after: ScoreJson
    shifts: list[ShiftJson]
    now_passing: list[str]
    now_failing: list[str]

    @classmethod
    def of(cls, diff: ScoreDiff, /, **computed: Any) -> Self:
        return super().of(
            diff,
            now_passing=diff.flipped(to_passing=True),
            now_failing=diff.flipped(to_passing=False),
            **computed,
        )


class SessionImpactJson(Shape):
    sessions: int
    before: int
    after: int
    gained: int
    lost: int
    gained_examples: list[ExampleJson]
    lost_examples: list[ExampleJson]
    is_unknown: bool = field(name="unknown")
    """Whether the counts leave out a pattern that was too slow."""


class ImpactJson(Shape):
    scenarios: ScenarioImpactJson
    sessions: SessionImpactJson

    @classmethod
    def of(cls, effect: EditEffect, /, **computed: Any) -> Self:
        assert effect.lesson
        return super().of(effect, sessions=effect.lesson.matches, **computed)
