"""What a change wins, loses and saves, as JSON."""

from typing import Self

from msgspec import Struct

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.edit.session_relevance import Missed, ScoredExample, SessionSplit
from lessonlab.advice.keywords.chooser import Keyword
from lessonlab.cli.shapes.lessons import ExampleJson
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
