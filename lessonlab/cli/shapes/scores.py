"""Scores on the scenarios, and an edit's impact, as JSON."""

from typing import Any, Self

from msgspec import Struct

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.session_matches import SessionDiff
from lessonlab.cli.shapes.lessons import ExampleJson
from lessonlab.scenarios.scoring import Counts, ScoreDiff, Scores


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
