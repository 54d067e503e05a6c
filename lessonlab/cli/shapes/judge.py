"""Cases and labels as JSON."""

from typing import Self

from msgspec import Struct

from lessonlab.advice.judge.cases import Case, Question
from lessonlab.advice.judge.context import Context, Turn
from lessonlab.advice.judge.excerpts import text_of
from lessonlab.advice.judge.labelling import ListedLabel
from lessonlab.cli.shapes.encoding import iso


class QuestionJson(Struct):
    id: str
    lesson: str
    rule: str
    kind: str
    source: str
    hit: str
    text: str

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(
            id=question.moment.id,
            lesson=question.moment.lesson.name,
            rule=question.rule,
            kind=question.moment.kind,
            source=question.excerpt.source.label,
            hit=question.excerpt.hit,
            text=text_of(question.excerpt),
        )


class TurnJson(Struct):
    line: int
    source: str
    text: str

    @classmethod
    def of(cls, turn: Turn) -> Self:
        return cls(line=turn.line, source=turn.source.label, text=turn.text)


class CaseJson(Struct):
    """The fields that it shares with a question are those of the first of `lessons`."""

    id: str
    lesson: str
    rule: str
    kind: str
    source: str
    hit: str
    text: str
    session: str
    line: int
    lessons: list[QuestionJson]
    before: list[TurnJson]
    after: list[TurnJson]

    @classmethod
    def of(cls, case: Case, context: Context) -> Self:
        questions = list(map(QuestionJson.of, case.questions))
        first = questions[0]
        return cls(
            id=first.id,
            lesson=first.lesson,
            rule=first.rule,
            kind=first.kind,
            source=first.source,
            hit=first.hit,
            text=first.text,
            session=case.session,
            line=case.excerpt.line,
            lessons=questions,
            before=list(map(TurnJson.of, context.before)),
            after=list(map(TurnJson.of, context.after)),
        )


class CasesJson(Struct):
    cases: list[CaseJson]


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
