"""Offers lines of past sessions for judging. A line is one case, whatever hits it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lessonlab.advice.judge.excerpts import shown_excerpt, text_of
from lessonlab.advice.judge.labelling import labels_about
from lessonlab.advice.judge.moments import Moments, id_stem
from lessonlab.advice.judge.order import asking_order
from lessonlab.advice.judge.sharing import share
from lessonlab.changes.plan import Plan
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.labels import Draw, Label, Moment
from lessonlab.scenarios.masking import MASK, as_plain_text
from lessonlab.text import one_line

_LONGEST_RULE = 400
_TELLING_EXCERPT = 40
"""A shorter text can stand in many steps."""


@dataclass(frozen=True)
class Question:
    """Whether one lesson should fire at a moment."""

    moment: Moment
    rule: str
    excerpt: Excerpt
    draw: Draw


@dataclass(frozen=True)
class Case:
    """One line of a session. Its id, lesson, kind and excerpt are those of its first question."""

    questions: tuple[Question, ...]
    transcript: Path

    @property
    def id(self) -> str:
        return self.questions[0].moment.id

    @property
    def lesson(self) -> str:
        return self.questions[0].moment.lesson.name

    @property
    def kind(self) -> str:
        return self.questions[0].moment.kind

    @property
    def session(self) -> str:
        return self.questions[0].moment.session

    @property
    def excerpt(self) -> Excerpt:
        return self.questions[0].excerpt

    @property
    def text(self) -> str:
        return text_of(self.excerpt)


def rule_of(lesson: Lesson) -> str:
    rule = lesson.section("Rule") or lesson.text_field("description") or lesson.body
    return one_line(rule)[:_LONGEST_RULE]


def cases_for(study: Study, lesson: Lesson, limit: int) -> list[Case]:
    return cases_about(study, [lesson], limit)


def cases_about(study: Study, lessons: Sequence[Lesson], limit: int) -> list[Case]:
    """Up to `limit` for each lesson. A case also asks about the others that fire on its line."""
    askers = [_Asker(study, lesson) for lesson in lessons]
    asked: set[tuple[int, int]] = set()
    cases: list[Case] = []
    for asker in askers:
        others = [other for other in askers if other is not asker]
        cases += islice(_cases(study, asker, others, asked), limit)
    return cases


def _cases(
    study: Study, asker: "_Asker", others: Sequence["_Asker"], asked: set[tuple[int, int]]
) -> Iterator[Case]:
    history = study.history
    for pick in asking_order(study, asker.lesson):
        line = int(history.segment_of(pick.session).corpus.pieces["line"][pick.piece])
        if (pick.session, line) in asked:
            continue
        moment = asker.moments.at(pick.session, line)
        first = asker.question(moment, pick.draw) if moment else None
        if first is None:
            continue
        asked.add((pick.session, line))
        further = (other.question_if_it_fires(pick.session, line) for other in others)
        yield Case((first, *filter(None, further)), Path(history.sessions[pick.session].path))


class _Asker:
    """Puts one lesson's questions: none that has an answer, and no two alike."""

    def __init__(self, study: Study, lesson: Lesson) -> None:
        self.lesson = lesson
        self.moments = Moments(study, lesson)
        labelled = [label.moment for label in labels_about(study, lesson)]
        shared = study.suite.files.shared
        self._answered_places = {moment.place for moment in labelled}
        self._scenario_ids = {scenario.id for scenario in shared}
        self._seen = {_gist(shown_excerpt(moment, lesson.keywords)) for moment in labelled}
        # Version 0.1 saved each verdict as a scenario, with an id that tells of no line.
        lineless_id = re.compile(rf"{id_stem(lesson)}-[0-9a-f]{{8}}")
        self._judged_texts = [s.text for s in shared if lineless_id.fullmatch(s.id)]

    def question(self, moment: Moment, draw: Draw) -> Question | None:
        if self._has_answer(moment):
            return None
        excerpt = shown_excerpt(moment, self.lesson.keywords)
        # Passing over a fair draw for its text would make the sample unfair.
        if draw.how == "chosen" and _gist(excerpt) in self._seen:
            return None
        self._seen.add(_gist(excerpt))
        return Question(moment, rule_of(self.lesson), excerpt, draw)

    def question_if_it_fires(self, session: int, line: int) -> Question | None:
        moment = self.moments.at(session, line)
        if moment is None or moment.kind == "near":
            return None
        return self.question(moment, Draw())

    def _has_answer(self, moment: Moment) -> bool:
        if moment.place in self._answered_places or moment.id in self._scenario_ids:
            return True
        return any(_is_excerpt_of(text, moment) for text in self._judged_texts)


def _gist(excerpt: Excerpt) -> str:
    return one_line(text_of(excerpt)).lower()


def _is_excerpt_of(masked_text: str, moment: Moment) -> bool:
    passage = one_line(as_plain_text(moment.step.text[moment.passage.start : moment.passage.end]))
    kept = [one_line(part) for part in re.split(rf"{re.escape(MASK)}|~", masked_text)]
    is_telling = len(masked_text) >= _TELLING_EXCERPT
    is_whole = passage.startswith(kept[0]) and passage.endswith(kept[-1])
    return (is_telling or is_whole) and all(part in passage for part in kept)


def record(plan: Plan, case: Case, *, should_fire: bool) -> None:
    """Share a verdict on a case, without keeping a label."""
    question = case.questions[0]
    label = Label(question.moment, should_fire, question.draw, relevance=None, time=0.0)
    share(plan, label, question.moment.step.runtime)
