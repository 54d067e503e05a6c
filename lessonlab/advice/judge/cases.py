"""Offers lines of past sessions for judging. A line is one case, whatever hits it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lessonlab.advice.judge.answers import Answers
from lessonlab.advice.judge.excerpts import shown_excerpt, text_of
from lessonlab.advice.judge.moments import ScoredMoment
from lessonlab.advice.judge.sampling import Pick, hits_by_teaching, near_misses
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.labels import LabelledMoment
from lessonlab.study.precision import ENOUGH_FAIR_LABELS
from lessonlab.text import one_line

_LONGEST_RULE = 400
_DRAWS_A_TURN = 9
"""For the library, fair draws after each chosen hit, until there are enough of them."""
_HITS_A_TURN = 3
"""Chosen hits for each fair draw from then on."""


@dataclass(frozen=True)
class Question:
    """Whether one lesson should fire at a moment."""

    lesson: Lesson
    scored: ScoredMoment
    excerpt: Excerpt
    is_fair: bool
    """Whether it was drawn at random, so that leaving it out holds back later draws."""

    @property
    def moment(self) -> LabelledMoment:
        return self.scored.moment

    @property
    def rule(self) -> str:
        return self.lesson.summary[:_LONGEST_RULE]


@dataclass(frozen=True)
class Case:
    """One line of a session. Its id, kind and excerpt are those of its first question."""

    questions: list[Question]
    transcript: Path

    @property
    def id(self) -> str:
        return self.questions[0].moment.id

    @property
    def kind(self) -> str:
        return self.questions[0].moment.kind

    @property
    def session(self) -> str:
        return self.questions[0].moment.session

    @property
    def excerpt(self) -> Excerpt:
        return self.questions[0].excerpt


class _Line(NamedTuple):
    session: int
    line: int


def cases_about(answers: Answers, lessons: Sequence[Lesson], limit: int) -> list[Case]:
    """Up to `limit` for each lesson; with no lesson, for the whole library.

    A case also asks about the others of these lessons that fire on its line.
    """
    agenda = _Agenda(answers)
    if lessons:
        for lesson in lessons:
            agenda.add(_lesson_questions(agenda, lesson.name), limit)
    else:
        agenda.add(_library_questions(agenda), limit)
    return agenda.cases([lesson.name for lesson in lessons])


def _library_questions(agenda: "_Agenda") -> Iterator[Pick]:
    answers = agenda.answers
    chosen = agenda.chosen(answers.injections.by_teaching())
    drawn = agenda.drawn(None)
    wanted = ENOUGH_FAIR_LABELS - len(answers.sample(None).labels)
    while wanted > 0:
        yield from islice(chosen, 1)
        yield from islice(drawn, min(wanted, _DRAWS_A_TURN))
        wanted -= _DRAWS_A_TURN
    yield from _in_turns(*[chosen] * _HITS_A_TURN, drawn)


def _lesson_questions(agenda: "_Agenda", lesson: str) -> Iterator[Pick]:
    study = agenda.answers.study
    chosen = agenda.chosen(hits_by_teaching(study, lesson))
    drawn = agenda.drawn(lesson)
    near = agenda.chosen(near_misses(study, lesson))
    return _in_turns(chosen, drawn, chosen, drawn, near)


def _in_turns(*sources: Iterator[Pick]) -> Iterator[Pick]:
    """One from each in turn, and none before it is wanted."""
    while sources:
        lasting = []
        for source in sources:
            if pick := next(source, None):
                lasting.append(source)
                yield pick
        sources = tuple(lasting)


class _Agenda:
    """The questions to put: none that has an answer, and no two chosen ones alike."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self._library = answers.study.library
        self._questions: dict[Pick, Question] = {}
        self._lines: dict[_Line, list[Pick]] = {}
        self._gists: dict[str, set[str]] = {}

    def add(self, picks: Iterator[Pick], limit: int) -> None:
        """Until `limit` more lines are asked about."""
        wanted = len(self._lines) + limit
        for pick in picks:
            self._lines.setdefault(_Line(pick.session, pick.line), []).append(pick)
            if len(self._lines) == wanted:
                break

    def drawn(self, lesson: str | None) -> Iterator[Pick]:
        """Passing over a fair draw for its text would make the sample unfair."""
        for pick in self.answers.open_draws(lesson):
            is_new = pick not in self._questions
            if question := self._question(pick, is_fair=True):
                self._keep(pick, question)
                if is_new:
                    yield pick

    def chosen(self, picks: Iterator[Pick]) -> Iterator[Pick]:
        for pick in picks:
            question = self._open_question(pick)
            if question and _gist(question.excerpt) not in self._gists_of(pick.lesson):
                self._keep(pick, question)
                yield pick

    def cases(self, lessons: Sequence[str]) -> list[Case]:
        sessions = self.answers.study.history.sessions
        cases = []
        for line, picks in self._lines.items():
            questions = [self._questions[pick] for pick in picks]
            questions += self._further_questions(picks[0], lessons)
            cases.append(Case(questions, Path(sessions[line.session].path)))
        return cases

    def _further_questions(self, first: Pick, lessons: Sequence[str]) -> Iterator[Question]:
        others = [first._replace(lesson=lesson) for lesson in lessons]
        for pick in dict.fromkeys(others or self.answers.injections.on_the_line_of(first)):
            question = self._open_question(pick)
            if question and question.moment.kind != "near":
                yield question

    def _open_question(self, pick: Pick) -> Question | None:
        if pick in self._questions or self.answers.has(pick):
            return None
        return self._question(pick, is_fair=False)

    def _question(self, pick: Pick, *, is_fair: bool) -> Question | None:
        scored = self.answers.moment_at(pick)
        if scored is None:
            return None
        lesson = self._library[pick.lesson]
        return Question(lesson, scored, shown_excerpt(scored.moment, lesson.keywords), is_fair)

    def _keep(self, pick: Pick, question: Question) -> None:
        self._questions[pick] = question
        self._gists_of(pick.lesson).add(_gist(question.excerpt))

    def _gists_of(self, lesson: str) -> set[str]:
        """The texts that have been asked about."""
        if lesson not in self._gists:
            keywords = self._library[lesson].keywords
            moments = (label.moment for label in self.answers.labels_about(lesson))
            self._gists[lesson] = {_gist(shown_excerpt(moment, keywords)) for moment in moments}
        return self._gists[lesson]


def _gist(excerpt: Excerpt) -> str:
    return one_line(text_of(excerpt)).lower()
