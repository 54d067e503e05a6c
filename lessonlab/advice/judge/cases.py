"""What Judge asks: a few injections of each lesson, costliest first, until the lesson is clear."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.advice.judge.excerpts import is_excerpt_of, shown_excerpt
from lessonlab.advice.session_matches import matching, queries_in
from lessonlab.advice.suggest.answers import count_tokens_saved
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.arrays import Numbers
from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.labels import LabelledMoment
from lessonlab.study.estimates import Estimates, estimates_of, find_groups, rows_of
from lessonlab.study.moments import Moments, ScoredMoment, shuffle_injections
from lessonlab.study.precision import MOST_QUESTIONS, AnswerCount, InjectionGroup, worth_asking
from lessonlab.study.study import Study
from lessonlab.text import ratio

_LIKELY_MISSES = 2
_LEAST_NEAR_RELEVANCE = 0.05

Replies = Mapping[str, bool | None]
"""Verdicts by case id. None is a skip."""


@dataclass(frozen=True)
class Case:
    """The question whether a lesson should fire at one line of a session."""

    lesson: Lesson
    scored: ScoredMoment
    transcript: Path

    @property
    def moment(self) -> LabelledMoment:
        return self.scored.moment

    @property
    def id(self) -> str:
        return self.moment.id

    @property
    def excerpt(self) -> Excerpt:
        return shown_excerpt(self.moment, self.lesson.keywords)


class Round(NamedTuple):
    """The cases of one group, in the order of asking, and the answers that it has already."""

    cases: list[Case]
    answers: AnswerCount

    def open_cases(self, replies: Replies) -> list[Case]:
        """Return those that would settle it, after these further replies."""
        verdicts = [replies.get(case.id) for case in self.cases]
        answers = self.answers.plus([verdict for verdict in verdicts if verdict is not None])
        return [case for case in self.cases if case.id not in replies][: answers.questions]


class Agenda(NamedTuple):
    """What there is to ask. `further` cases are for a lesson that the user has named."""

    rounds: list[Round]
    further: list[Case]

    def open_cases(self, replies: Replies) -> list[Case]:
        """Return what is left to ask after these replies, if the next answers agree."""
        needed = [case for each in self.rounds for case in each.open_cases(replies)]
        further = [case for case in self.further if case.id not in replies]
        return list({case.id: case for case in needed + further}.values())


class JudgingProgress(NamedTuple):
    """Where the answers so far leave the library."""

    estimates: Estimates
    settled: float | None
    """The share of injections whose lesson needs no more questions. None with no injections."""
    tokens_saved_per_session: float
    """By the edits that the answers call for."""


def measure_progress(study: Study) -> JudgingProgress:
    estimates = estimates_of(study)
    lessons = estimates.by_lesson.values()
    settled = sum(own.hits for own in lessons if not own.questions)
    return JudgingProgress(
        estimates,
        settled=ratio(settled, sum(own.hits for own in lessons)),
        tokens_saved_per_session=ratio(count_tokens_saved(study), len(study.history)) or 0.0,
    )


def plan_questions(study: Study, lesson: Lesson | None, limit: int) -> Agenda:
    """Plan up to `limit` rounds, for one lesson or else for each, costliest first."""
    groups = find_groups(study)
    if lesson:
        own = groups.get(lesson.name, [])
        return Agenda(list(_rounds(study, own)), _further_cases(study, lesson, own, limit))
    names = [name for name in groups if name in study.library.lessons]
    names.sort(key=lambda name: _cost(study, name), reverse=True)
    rounds = (each for name in names for each in _rounds(study, groups[name]))
    return Agenda(list(islice(rounds, limit)), [])


def list_cases(study: Study, lessons: Sequence[Lesson], limit: int) -> list[Case]:
    """List up to `limit` cases for each of these lessons, or with none for the library."""
    subjects: Sequence[Lesson | None] = lessons or [None]
    agendas = (plan_questions(study, lesson, limit) for lesson in subjects)
    return [case for agenda in agendas for case in agenda.open_cases({})[:limit]]


def _cost(study: Study, lesson: str) -> tuple[int, int]:
    totals = study.tally.totals_of(lesson)
    return totals.tokens, totals.injected_sessions


def _rounds(study: Study, groups: Sequence[InjectionGroup]) -> Iterator[Round]:
    for group in worth_asking(groups):
        if group.answers.questions:
            drawn = _draw(study, study.library[group.lesson], rows_of(study, group))
            yield Round(list(islice(drawn, MOST_QUESTIONS)), group.answers)


def _further_cases(
    study: Study, lesson: Lesson, groups: Sequence[InjectionGroup], limit: int
) -> list[Case]:
    """Find likely misses, more of its injections, and matches that were held back."""
    near = study.relevance.moments(lesson.name, _LEAST_NEAR_RELEVANCE)
    missed = near.outside(study.sessions_reached(lesson.name)).best_of_each_session()
    is_open = missed.probabilities < 1
    misses = _cases_at(study, lesson, missed.sessions[is_open], missed.pieces[is_open])
    rows = np.array([row for group in groups for row in rows_of(study, group)], int)
    hits = chain(_draw(study, lesson, rows), _held_back(study, lesson))
    return [*islice(misses, _LIKELY_MISSES), *islice(hits, limit)]


def _held_back(study: Study, lesson: Lesson) -> Iterator[Case]:
    pieces = matching(study, queries_in(study, lesson.name))
    sessions = np.setdiff1d(np.flatnonzero(pieces >= 0), study.tally.sessions_of(lesson.name))
    labelled = study.suite.files.labels.by_id
    for case in _cases_at(study, lesson, sessions, pieces[sessions]):
        if case.id not in labelled:
            yield case


def _draw(study: Study, lesson: Lesson, rows: Numbers) -> Iterator[Case]:
    """Draw the injections that have no answer, at random."""
    scores = study.injection_scores
    drawn = shuffle_injections(study, rows[np.isnan(scores.verdicts[rows])])
    return _cases_at(study, lesson, scores.sessions[drawn], scores.pieces[drawn])


def _cases_at(
    study: Study, lesson: Lesson, sessions: Iterable[int], pieces: Iterable[int]
) -> Iterator[Case]:
    """Yield the cases at these pieces, but for those that a scenario of the team's answers."""
    moments = Moments(study, lesson)
    judged = [
        result.scenario.text
        for result, wanted in zip(study.scores.results, study.expectations, strict=True)
        if not result.scenario.private and lesson.name in {*wanted.expected, *wanted.forbidden}
    ]
    for session, piece in zip(map(int, sessions), pieces, strict=True):
        scored = moments.at(session, study.history.line_at(session, piece))
        if scored and not any(is_excerpt_of(text, scored.moment) for text in judged):
            yield Case(lesson, scored, Path(study.history.sessions[session].path))
