"""Cases and labels as JSON."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from lessonlab.advice.judge.cases import Case, Question
from lessonlab.advice.judge.context import CaseContext, ContextTurn
from lessonlab.advice.judge.excerpts import brief_excerpt, text_of
from lessonlab.advice.judge.labelling import ListedLabel
from lessonlab.advice.judge.standing import JudgedPrecision
from lessonlab.cli.shapes.encoding import iso
from lessonlab.study.precision import value_of

_LONGEST_RULE = 110


class QuestionJson(Struct, omit_defaults=True):
    """A further lesson that fires on a case's line."""

    id: str
    lesson: str
    hit: str
    fair: bool = False

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(
            id=question.moment.id,
            lesson=question.lesson.name,
            hit=question.excerpt.hit,
            fair=question.is_fair,
        )


class TurnJson(Struct):
    line: int
    source: str
    text: str

    @classmethod
    def of(cls, turn: ContextTurn) -> Self:
        return cls(line=turn.line, source=turn.source.label, text=turn.text)


class CaseJson(Struct, omit_defaults=True):
    """Agents pay for each token, so what is empty or false is left out."""

    id: str
    lesson: str
    kind: str
    source: str
    hit: str
    text: str
    session: str
    line: int
    fair: bool = False
    also: list[QuestionJson] = []
    before: list[TurnJson] = []
    after: list[TurnJson] = []

    @classmethod
    def of(cls, case: Case, context: CaseContext) -> Self:
        first = case.questions[0]
        excerpt = brief_excerpt(first.moment, first.lesson.keywords)
        return cls(
            id=case.id,
            lesson=first.lesson.name,
            kind=case.kind,
            source=excerpt.source.label,
            hit=excerpt.hit,
            text=text_of(excerpt),
            session=case.session,
            line=excerpt.line,
            fair=first.is_fair,
            also=list(map(QuestionJson.of, case.questions[1:])),
            before=list(map(TurnJson.of, context.before)),
            after=list(map(TurnJson.of, context.after)),
        )


class CasesJson(Struct):
    cases: list[CaseJson]
    rules: dict[str, str]
    """By lesson, so that each is given once."""

    @classmethod
    def of(cls, cases: Sequence[Case], contexts: Sequence[CaseContext]) -> Self:
        questions = (question for case in cases for question in case.questions)
        return cls(
            cases=list(map(CaseJson.of, cases, contexts)),
            rules={own.lesson.name: _shortened(own.rule) for own in questions},
        )


def _shortened(rule: str) -> str:
    return rule if len(rule) <= _LONGEST_RULE else f"{rule[:_LONGEST_RULE]}…"


class StandingJson(Struct):
    lesson: str | None
    precision: float | None
    low: float | None
    high: float | None
    fair_labels: int
    waiting: int
    next: str | None

    @classmethod
    def of(cls, standing: JudgedPrecision) -> Self:
        precision = standing.precision
        return cls(
            lesson=standing.lesson,
            precision=value_of(precision),
            low=precision.low if precision else None,
            high=precision.high if precision else None,
            fair_labels=precision.fair_labels if precision else 0,
            waiting=standing.sample.waiting,
            next=standing.sample.next_id,
        )


class EstimatesJson(Struct):
    """Where new labels leave the library's precision, and their lesson's if they have but one."""

    estimates: list[StandingJson]


class LabelJson(Struct):
    id: str
    lesson: str | None
    right: bool
    kind: str
    session: str
    line: int
    runtime: str
    drawn: str
    among: str | None
    relevance: float | None
    time: str | None
    shared: bool
    text: str

    @classmethod
    def of(cls, listed: ListedLabel) -> Self:
        label = listed.label
        return cls(
            id=label.id,
            lesson=listed.lesson,
            right=label.should_fire,
            kind=label.moment.kind,
            session=label.moment.session,
            line=label.moment.line,
            runtime=label.moment.step.runtime,
            drawn=label.draw.how,
            among=label.draw.among,
            relevance=label.relevance,
            time=iso(label.time),
            shared=listed.is_shared,
            text=text_of(listed.excerpt),
        )


class LabelsJson(Struct):
    labels: list[LabelJson]


class LabelIdsJson(Struct):
    """The labels that were saved or removed."""

    labels: list[str]
