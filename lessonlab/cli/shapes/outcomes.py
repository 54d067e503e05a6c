"""Effects, recall, journal proxies and their inputs as JSON."""

from typing import Any, Self

from msgspec import Struct

from lessonlab.outcomes.effects import Effect
from lessonlab.outcomes.inputs import Input
from lessonlab.outcomes.journals import Proxy
from lessonlab.outcomes.observed import Observed
from lessonlab.outcomes.recall import Pairs
from lessonlab.outcomes.trials import Idle, Randomized


class InputJson(Struct):
    source: str
    read: int
    joined: int
    left_out: dict[str, int]

    @classmethod
    def of(cls, given: Input) -> Self:
        left_out = {reason: number for reason, number in given.left_out.items() if number > 0}
        return cls(source=given.source, read=given.read, joined=given.joined, left_out=left_out)


class ObservedJson(Struct):
    n_with: int
    n_without: int
    delta: float | None
    p: float | None
    within_category: float | None
    adjusted: float | None

    @classmethod
    def of(cls, observed: Observed) -> Self:
        return cls(
            n_with=observed.n_with,
            n_without=observed.n_without,
            delta=observed.delta,
            p=observed.p,
            within_category=observed.within_category,
            adjusted=observed.adjusted,
        )


class NoCallsJson(Struct):
    kept: int
    withheld: int
    p: float
    uneven: bool

    @classmethod
    def of(cls, idle: Idle) -> Self:
        return cls(kept=idle.kept, withheld=idle.withheld, p=idle.p, uneven=idle.is_uneven)


class RandomizedJson(Struct):
    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int
    q: float | None
    sessions_needed: int | None
    no_calls: NoCallsJson | None

    @classmethod
    def of(cls, randomized: Randomized) -> Self:
        return cls(
            effect=randomized.effect,
            low=randomized.low,
            high=randomized.high,
            p=randomized.p,
            n_kept=randomized.n_kept,
            n_withheld=randomized.n_withheld,
            q=randomized.q,
            sessions_needed=randomized.sessions_needed,
            no_calls=NoCallsJson.of(randomized.idle) if randomized.idle else None,
        )


class ConfoundJson(Struct):
    flag: str
    reason: str


class EffectJson(Struct):
    lesson: str
    reward: str
    reward_is_proxy: bool
    observed: ObservedJson
    confounds: list[ConfoundJson]
    randomized: RandomizedJson | None
    verdict: str
    signs_disagree: bool

    @classmethod
    def of(cls, effect: Effect) -> Self:
        return cls(
            lesson=effect.lesson,
            reward=effect.reward,
            reward_is_proxy=effect.is_proxy,
            observed=ObservedJson.of(effect.observed),
            confounds=[
                ConfoundJson(flag=confound.flag, reason=confound.reason)
                for confound in effect.confounds
            ],
            randomized=RandomizedJson.of(effect.randomized) if effect.randomized else None,
            verdict=effect.verdict,
            signs_disagree=effect.signs_disagree,
        )


class RecallJson(Struct):
    should_fire: int
    fired: int
    recall: float | None
    causes: dict[str, int]

    @classmethod
    def of(cls, pairs: Pairs, **subclass_fields: Any) -> Self:
        return cls(
            should_fire=pairs.should_fire,
            fired=pairs.fired,
            recall=pairs.recall,
            causes=pairs.causes,
            **subclass_fields,
        )


class ProxyJson(Struct):
    lesson: str
    entries: int
    rate: float
    triggers: dict[str, int]
    delta: float | None
    p: float | None

    @classmethod
    def of(cls, proxy: Proxy) -> Self:
        return cls(
            lesson=proxy.lesson,
            entries=proxy.entries,
            rate=proxy.rate,
            triggers=proxy.triggers,
            delta=proxy.delta,
            p=proxy.p,
        )
