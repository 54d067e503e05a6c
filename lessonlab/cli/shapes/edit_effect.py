"""Scores on the scenarios, and what a change wins, loses and saves, as JSON."""

from typing import Any, Self

from msgspec import Struct

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.edit.session_relevance import Missed, ScoredExample, SessionSplit
from lessonlab.advice.keywords.chooser import Keyword
from lessonlab.advice.session_matches import SessionDiff
from lessonlab.cli.shapes.lessons import ExampleJson
from lessonlab.scenarios.scoring import Counts, ScoreDiff, Scores
from lessonlab.study.precision import value_of
from lessonlab.study.summary import ReplaySummary


class GainJson(Struct):
    tokens_saved: int = 0
    sessions_won: int = 0
    sessions_lost: int = 0
    scenario_hits_fixed: int = 0

    @classmethod
    def of(cls, effect: EditEffect) -> Self:
        return cls(
            tokens_saved=effect.tokens_saved,
            sessions_won=effect.sessions_won,
            sessions_lost=effect.sessions_lost,
            scenario_hits_fixed=effect.scenario_hits_fixed,
        )


class EditEffectJson(Struct):
    gain: GainJson


class LikelyJson(Struct):
    relevance: float
    example: ExampleJson

    @classmethod
    def of(cls, likely: ScoredExample) -> Self:
        return cls(relevance=likely.relevance, example=ExampleJson.of(likely.example))


class SplitJson(Struct):
    right: int
    wrong: int
    unscored: int
    examples: list[LikelyJson]

    @classmethod
    def of(cls, split: SessionSplit) -> Self:
        return cls(
            right=split.right,
            wrong=split.wrong,
            unscored=split.unscored,
            examples=list(map(LikelyJson.of, split.examples)),
        )


class MissedJson(Struct):
    sessions: int
    searched: int
    belongs_before: int
    belongs_after: int
    examples: list[LikelyJson]

    @classmethod
    def of(cls, missed: Missed) -> Self:
        return cls(
            sessions=missed.sessions,
            searched=missed.searched,
            belongs_before=missed.belongs_before,
            belongs_after=missed.belongs_after,
            examples=list(map(LikelyJson.of, missed.examples)),
        )


class InjectedJson(Struct):
    injections: int
    by_overlap: int
    precision: float | None

    @classmethod
    def of(cls, injected: ReplaySummary) -> Self:
        return cls(
            injections=injected.injections,
            by_overlap=injected.by_overlap,
            precision=value_of(injected.precision),
        )


class OfferJson(Struct):
    keyword: str
    sessions: int
    right: int
    reason: str

    @classmethod
    def of(cls, offer: Keyword) -> Self:
        return cls(
            keyword=offer.text,
            sessions=offer.figures.sessions,
            right=offer.figures.right,
            reason=offer.reason,
        )


class TotalsJson(Struct):
    tp: int
    fp: int
    fn: int

    @classmethod
    def of(cls, counts: Counts, **subclass_fields: Any) -> Self:
        return cls(tp=counts.tp, fp=counts.fp, fn=counts.fn, **subclass_fields)


class ScoreJson(Struct):
    precision: float | None
    recall: float | None
    f1: float | None
    totals: TotalsJson

    @classmethod
    def of(cls, scored: Scores | Counts, **subclass_fields: Any) -> Self:
        """Scores give means over their scenarios, and counts give pooled ratios."""
        totals = scored.totals if isinstance(scored, Scores) else scored
        return cls(
            precision=scored.precision,
            recall=scored.recall,
            f1=scored.f1,
            totals=TotalsJson.of(totals),
            **subclass_fields,
        )


class ShiftJson(Struct):
    scenario: str
    lesson: str
    kind: str


class ScenarioImpactJson(Struct):
    before: ScoreJson
    after: ScoreJson
    shifts: list[ShiftJson]
    now_passing: list[str]
    now_failing: list[str]

    @classmethod
    def of(cls, diff: ScoreDiff) -> Self:
        return cls(
            before=ScoreJson.of(diff.before),
            after=ScoreJson.of(diff.after),
            shifts=[
                ShiftJson(scenario=shift.scenario, lesson=shift.lesson, kind=shift.kind)
                for shift in diff.shifts
            ],
            now_passing=diff.flipped(to_passing=True),
            now_failing=diff.flipped(to_passing=False),
        )


class SessionImpactJson(Struct):
    sessions: int
    before: int
    after: int
    gained: int
    lost: int
    gained_examples: list[ExampleJson]
    lost_examples: list[ExampleJson]
    unknown: bool
    """Whether the counts leave out a pattern that was too slow."""

    @classmethod
    def of(cls, diff: SessionDiff) -> Self:
        return cls(
            sessions=diff.sessions,
            before=diff.before,
            after=diff.after,
            gained=diff.gained,
            lost=diff.lost,
            gained_examples=[ExampleJson.of(example) for example in diff.gained_examples],
            lost_examples=[ExampleJson.of(example) for example in diff.lost_examples],
            unknown=diff.is_unknown,
        )


class ImpactJson(Struct):
    scenarios: ScenarioImpactJson
    sessions: SessionImpactJson

    @classmethod
    def of(cls, effect: EditEffect, **subclass_fields: Any) -> Self:
        assert effect.lesson
        return cls(
            scenarios=ScenarioImpactJson.of(effect.scenarios),
            sessions=SessionImpactJson.of(effect.lesson.matches),
            **subclass_fields,
        )
