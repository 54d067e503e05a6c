"""A lesson's row and its hits as JSON."""

from typing import Any, Self

from msgspec import UNSET, UnsetType

from lessonlab.advice.lesson_detail import RecordedLoad
from lessonlab.cli.shapes.shape import Shape, iso
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.searcher import Example
from lessonlab.study.followed import Followed, OccasionExample
from lessonlab.study.precision import value_of
from lessonlab.study.problems import problem_of
from lessonlab.study.table import Row
from lessonlab.transcripts.guidance import Route


class IntervalJson(Shape):
    """What stands behind an `estimated_precision`."""

    low: float
    high: float
    hits: int
    fair_labels: int


class InvocationsJson(Shape):
    """What stands behind an `invoked_sessions`."""

    available_sessions: int
    assumed_sessions: int
    rate: float | None
    by_model: int
    by_user: int
    trend: list[float]
    last_used: str | None
    tokens: int

    @classmethod
    def of(cls, use: RecordedUse, /, **computed: Any) -> Self:
        return super().of(
            use,
            available_sessions=len(use.available),
            assumed_sessions=use.assumed,
            by_model=use.sessions_by(Route.MODEL),
            by_user=use.sessions_by(Route.USER),
            last_used=iso(use.last_used),
            **computed,
        )


def _if_counted(use: RecordedUse | None) -> RecordedUse | None:
    return None if use is None or use.sessions is None else use


class PluginSkillJson(Shape):
    skill: str
    invoked_sessions: int | None
    invocations: InvocationsJson | None

    @classmethod
    def of(cls, use: RecordedUse, /, **computed: Any) -> Self:
        return super().of(
            use, invoked_sessions=use.sessions, invocations=_if_counted(use), **computed
        )


class LoadJson(Shape):
    session: str
    path: str
    time: str | None
    line: int
    by: str
    prompt: str
    tokens: int

    @classmethod
    def of(cls, recorded: RecordedLoad, /, **computed: Any) -> Self:
        session, load = recorded
        return super().of(
            load,
            session=session.id,
            path=session.path,
            time=iso(load.time),
            by=load.route.value,
            **computed,
        )


class OccasionCountJson(Shape):
    occasions: int
    broken: int


class FollowedJson(OccasionCountJson):
    held: int
    sessions: int
    broken_sessions: int
    trend: list[float]
    added: str | None
    until_added: OccasionCountJson | None
    since_added: OccasionCountJson | None
    in_time: int | None

    @classmethod
    def of(cls, followed: Followed, /, **computed: Any) -> Self:
        return super().of(followed, added=iso(followed.added), **computed)


class BreachJson(Shape):
    session: str
    path: str
    time: str | None
    line: int
    evidence: str

    @classmethod
    def of(cls, breach: OccasionExample, /, **computed: Any) -> Self:
        session = breach.session
        return super().of(
            breach, session=session.id, path=session.path, time=iso(breach.time), **computed
        )


class RowJson(Shape):
    lesson: str
    title: str
    status: str
    category: str
    keywords: list[str]
    silent: str | None
    silent_code: str | None
    loading: str | None
    invoked_sessions: int | None
    invocations: InvocationsJson | None
    matched_sessions: int | None
    injected_sessions: int | None
    match_rate: float | None
    injection_rate: float | None
    delivered_sessions: int | None
    cut_sessions: int | None
    delivery_rate: float | None
    trend: list[float]
    last_fired: str | None
    tokens: int | None
    wasted_tokens: int | None
    estimated_precision: float | None
    estimate: IntervalJson | None
    precision: float | None
    tp: int
    fp: int
    fn: int
    followed: FollowedJson | None
    use_rate: float | None
    used: int
    logged: int
    loo_delta: float | None
    loo_needs: str | None
    confounded: bool
    verdict: str | None
    journal_rate: float | None
    start_tokens: int | UnsetType
    problem: str | None

    @classmethod
    def of(cls, row: Row, /, **computed: Any) -> Self:
        return super().of(
            row,
            loading=row.native.mode.value if row.native else None,
            invocations=_if_counted(row.recorded_use),
            last_fired=iso(row.last_fired),
            estimated_precision=value_of(row.estimate),
            problem=problem.text if (problem := problem_of(row)) else None,
            start_tokens=UNSET if row.start_tokens is None else row.start_tokens,
            **computed,
        )


class ExampleJson(Shape):
    session: str
    path: str
    time: str | None
    source: str
    line: int
    before: str
    hit: str
    after: str

    @classmethod
    def of(cls, example: Example, /, **computed: Any) -> Self:
        return super().of(
            example.excerpt,
            session=example.session.id,
            path=example.session.path,
            time=iso(example.session.ended),
            source=example.excerpt.source.label,
            **computed,
        )
