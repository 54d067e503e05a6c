"""Effects, recall, journal proxies and their inputs as JSON."""

from msgspec import field

from lessonlab.cli.shapes.shape import Shape


class InputJson(Shape):
    source: str
    read: int
    joined: int
    left_out: dict[str, int]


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
    is_uneven: bool = field(name="uneven")


class RandomizedJson(Shape):
    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int
    q: float | None
    sessions_needed: int | None
    idle: NoCallsJson | None = field(name="no_calls")


class ConfoundJson(Shape):
    flag: str
    reason: str


class EffectJson(Shape):
    lesson: str
    reward: str
    is_proxy: bool = field(name="reward_is_proxy")
    observed: ObservedJson
    confounds: list[ConfoundJson]
    randomized: RandomizedJson | None
    verdict: str
    signs_disagree: bool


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
