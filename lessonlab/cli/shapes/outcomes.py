"""Effects, recall, journal proxies and their inputs as JSON."""

from typing import Any, Self

from lessonlab.cli.shapes.shape import Shape
from lessonlab.outcomes.effects import Effect
from lessonlab.outcomes.inputs import Input
from lessonlab.outcomes.trials import Idle, Randomized


class InputJson(Shape):
    source: str
    read: int
    joined: int
    left_out: dict[str, int]

    @classmethod
    def of(cls, given: Input, /, **computed: Any) -> Self:
        left_out = {reason: number for reason, number in given.left_out.items() if number > 0}
        return super().of(given, left_out=left_out, **computed)


class ObservedJson(Shape):
    n_with: int
    n_without: int
    delta: float | None
    p: float | None
    within_category: float | None
    adjusted: float | None


class NoCallsJson(Shape):
    kept: int
    withheld: int
    p: float
    uneven: bool

    @classmethod
    def of(cls, idle: Idle, /, **computed: Any) -> Self:
        return super().of(idle, uneven=idle.is_uneven, **computed)


class RandomizedJson(Shape):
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
    def of(cls, randomized: Randomized, /, **computed: Any) -> Self:
        return super().of(randomized, no_calls=randomized.idle, **computed)


class ConfoundJson(Shape):
    flag: str
    reason: str


class EffectJson(Shape):
    lesson: str
    reward: str
    reward_is_proxy: bool
    observed: ObservedJson
    confounds: list[ConfoundJson]
    randomized: RandomizedJson | None
    verdict: str
    signs_disagree: bool

    @classmethod
    def of(cls, effect: Effect, /, **computed: Any) -> Self:
        return super().of(effect, reward_is_proxy=effect.is_proxy, **computed)


class RecallJson(Shape):
    should_fire: int
    fired: int
    recall: float | None
    causes: dict[str, int]


class ProxyJson(Shape):
    lesson: str
    entries: int
    rate: float
    triggers: dict[str, int]
    delta: float | None
    p: float | None
