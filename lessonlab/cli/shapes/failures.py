"""Recurring failures, and drafts of lessons about them, as JSON."""

from typing import Any, Self

from msgspec import UNSET, Struct, UnsetType

from lessonlab.advice.failures.coverage import BeforeAndAfter, FailureRow
from lessonlab.advice.failures.vocabulary import in_words
from lessonlab.cli.shapes.encoding import iso
from lessonlab.cli.shapes.shape import Shape
from lessonlab.replay.failures import FailedCall

_MOST_LISTED = 5


class RatesJson(Shape):
    added: str | None
    failing_before: int
    sessions_before: int
    failing_after: int
    sessions_after: int

    @classmethod
    def of(cls, rates: BeforeAndAfter, /, **computed: Any) -> Self:
        return super().of(rates, added=iso(rates.added), **computed)


class TrialJson(Shape):
    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int


class CoverJson(Shape):
    lesson: str
    relevance: float
    arrives: str
    before: int
    after: int
    never: int
    why: str
    observed: RatesJson | None
    randomized: TrialJson | None


class InstanceJson(Shape):
    session: str
    line: int
    call: str
    error: str
    then: list[str]
    said: str

    @classmethod
    def of(cls, call: FailedCall, /, **computed: Any) -> Self:
        return super().of(call, session=call.session.id, **computed)


class NameJson(Shape):
    name: str
    sessions: int
    instead: str


class RecoveryJson(Struct):
    next: str
    sessions: int


class FailureJson(Struct):
    """A recurring failure. A brief one leaves out the fields that have a default."""

    id: str
    failure: str
    sessions: int
    calls: int
    tokens: int
    arrives: str | None
    example: str | UnsetType = UNSET
    occurrences: int | UnsetType = UNSET
    trend: list[float] | UnsetType = UNSET
    last_seen: str | UnsetType | None = UNSET
    dismissed: bool | UnsetType = UNSET
    names: list[NameJson] | UnsetType = UNSET
    recoveries: list[RecoveryJson] | UnsetType = UNSET
    lessons: list[CoverJson] | UnsetType = UNSET
    examples: list[InstanceJson] | UnsetType = UNSET

    @classmethod
    def brief(cls, row: FailureRow) -> Self:
        failure = row.failure
        return cls(
            id=failure.id,
            failure=failure.title,
            sessions=len(failure.sessions),
            calls=failure.calls,
            tokens=failure.tokens,
            arrives=row.covers[0].arrives if row.covers else None,
        )

    @classmethod
    def full(cls, row: FailureRow, examples: int, *, dismissed: bool) -> Self:
        failure = row.failure
        shape = cls.brief(row)
        shape.examples = list(map(InstanceJson.of, failure.examples(examples)))
        shape.example = shape.examples[0].error
        shape.occurrences = failure.occurrences
        shape.trend = [round(rate, 3) for rate in row.trend]
        shape.last_seen = iso(failure.last_seen)
        shape.dismissed = dismissed
        shape.names = list(map(NameJson.of, failure.names(_MOST_LISTED)))
        shape.recoveries = [
            RecoveryJson(in_words(remedy), sessions)
            for remedy, sessions in failure.recoveries[:_MOST_LISTED]
        ]
        shape.lessons = list(map(CoverJson.of, row.covers))
        return shape


class ProposalJson(Shape):
    keyword: str
    on: str
    sessions: int
    failing: int | None
    in_time: int | None


class DraftJson(Shape):
    title: str
    symptom: str
    rule: str
    keywords: list[str]
    triggers: list[ProposalJson]
    error_is_unseen: bool
