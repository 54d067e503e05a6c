"""A lesson's row and its hits as JSON."""

from typing import Any, Self

from msgspec import Struct

from lessonlab.advice.lesson_detail import RecordedLoad
from lessonlab.cli.shapes.encoding import iso
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.searcher import Example
from lessonlab.study.precision import Precision, value_of
from lessonlab.study.table import Row
from lessonlab.transcripts.guidance import Route


class IntervalJson(Struct):
    """What stands behind an `estimated_precision`."""

    low: float
    high: float
    hits: int
    fair_labels: int

    @classmethod
    def of(cls, precision: Precision | None) -> Self | None:
        if precision is None:
            return None
        return cls(
            low=precision.low,
            high=precision.high,
            hits=precision.hits,
            fair_labels=precision.fair_labels,
        )


class InvocationsJson(Struct):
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
    def of(cls, recorded_use: RecordedUse | None) -> Self | None:
        if recorded_use is None or recorded_use.sessions is None:
            return None
        return cls(
            available_sessions=len(recorded_use.available),
            assumed_sessions=recorded_use.assumed,
            rate=recorded_use.rate,
            by_model=recorded_use.sessions_by(Route.MODEL),
            by_user=recorded_use.sessions_by(Route.USER),
            trend=recorded_use.trend,
            last_used=iso(recorded_use.last_used),
            tokens=recorded_use.tokens,
        )


class PluginSkillJson(Struct):
    skill: str
    invoked_sessions: int | None
    invocations: InvocationsJson | None

    @classmethod
    def of(cls, skill: str, recorded_use: RecordedUse) -> Self:
        return cls(skill, recorded_use.sessions, InvocationsJson.of(recorded_use))


class LoadJson(Struct):
    session: str
    path: str
    time: str | None
    line: int
    by: str
    prompt: str
    tokens: int

    @classmethod
    def of(cls, sighting: RecordedLoad) -> Self:
        session, load = sighting
        return cls(
            session=session.id,
            path=session.path,
            time=iso(load.time),
            line=load.line,
            by=load.route.value,
            prompt=load.prompt,
            tokens=load.tokens,
        )


class RowJson(Struct):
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
    use_rate: float | None
    used: int
    logged: int
    loo_delta: float | None
    confounded: bool
    verdict: str | None
    journal_rate: float | None

    @classmethod
    def of(cls, row: Row, **subclass_fields: Any) -> Self:
        return cls(
            lesson=row.lesson,
            title=row.title,
            status=row.status,
            category=row.category,
            keywords=row.keywords,
            silent=row.silent,
            silent_code=row.silent_code,
            loading=row.native.mode.value if row.native else None,
            invoked_sessions=row.invoked_sessions,
            invocations=InvocationsJson.of(row.recorded_use),
            matched_sessions=row.matched_sessions,
            injected_sessions=row.injected_sessions,
            match_rate=row.match_rate,
            injection_rate=row.injection_rate,
            delivered_sessions=row.delivered_sessions,
            cut_sessions=row.cut_sessions,
            delivery_rate=row.delivery_rate,
            trend=row.trend,
            last_fired=iso(row.last_fired),
            tokens=row.tokens,
            wasted_tokens=row.wasted_tokens,
            estimated_precision=value_of(row.estimate),
            estimate=IntervalJson.of(row.estimate),
            precision=row.precision,
            tp=row.tp,
            fp=row.fp,
            fn=row.fn,
            use_rate=row.use_rate,
            used=row.used,
            logged=row.logged,
            loo_delta=row.loo_delta,
            confounded=row.confounded,
            verdict=row.verdict,
            journal_rate=row.journal_rate,
            **subclass_fields,
        )


class ExampleJson(Struct):
    session: str
    path: str
    time: str | None
    source: str
    line: int
    before: str
    hit: str
    after: str

    @classmethod
    def of(cls, example: Example) -> Self:
        excerpt = example.excerpt
        return cls(
            session=example.session.id,
            path=example.session.path,
            time=iso(example.session.ended),
            source=excerpt.source.label,
            line=excerpt.line,
            before=excerpt.before,
            hit=excerpt.hit,
            after=excerpt.after,
        )
