"""lessonlab's own hook as JSON."""

from typing import Any, Self

from msgspec import Struct

from lessonlab.cli.shapes.shape import Shape, iso
from lessonlab.outcomes.hook_log import Health
from lessonlab.study.precision import value_of
from lessonlab.study.summary import ReplaySummary


class HookErrorJson(Struct):
    time: str | None
    message: str


class HealthJson(Shape):
    installed_in: str | None
    files: list[str]
    last_call: str | None
    sessions: int
    injections: int
    checked: int
    arrived: int
    last_error: HookErrorJson | None
    problems: list[str]

    @classmethod
    def of(cls, health: Health, /, **computed: Any) -> Self:
        error = health.last_error
        return super().of(
            health,
            last_call=iso(health.last_call),
            last_error=HookErrorJson(iso(error["time"]), error["message"]) if error else None,
            **computed,
        )


class YieldJson(Shape):
    sessions: int
    injections: int
    tokens: int
    precision: float | None
    right_hits: float
    likely_right_sessions: int | None

    @classmethod
    def of(cls, figures: ReplaySummary, /, **computed: Any) -> Self:
        return super().of(figures, precision=value_of(figures.precision), **computed)
