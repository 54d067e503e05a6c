"""lessonlab's own hook as JSON."""

from typing import Self

from msgspec import Struct

from lessonlab.cli.shapes.encoding import iso
from lessonlab.outcomes.hook_log import Health
from lessonlab.study.precision import value_of
from lessonlab.study.summary import ReplaySummary


class HookErrorJson(Struct):
    time: str | None
    message: str


class HealthJson(Struct):
    installed_in: str | None
    last_call: str | None
    sessions: int
    injections: int
    checked: int
    arrived: int
    last_error: HookErrorJson | None
    problems: list[str]

    @classmethod
    def of(cls, health: Health) -> Self:
        error = health.last_error
        return cls(
            installed_in=health.installed_in,
            last_call=iso(health.last_call),
            sessions=health.sessions,
            injections=health.injections,
            checked=health.checked,
            arrived=health.arrived,
            last_error=HookErrorJson(iso(error["time"]), error["message"]) if error else None,
            problems=health.problems,
        )


class YieldJson(Struct):
    sessions: int
    injections: int
    tokens: int
    precision: float | None
    right_hits: float
    likely_right_sessions: int | None

    @classmethod
    def of(cls, figures: ReplaySummary) -> Self:
        return cls(
            sessions=figures.sessions,
            injections=figures.injections,
            tokens=figures.tokens,
            precision=value_of(figures.precision),
            right_hits=figures.right_hits,
            likely_right_sessions=figures.likely_right_sessions,
        )
