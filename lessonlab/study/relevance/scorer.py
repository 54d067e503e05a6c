"""The relevance of a library's lessons, anywhere in history or in any text."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.files import LessonFile
from lessonlab.lessons.lesson import Lesson, stem_of
from lessonlab.lessons.library import Library
from lessonlab.matching.arrays import Mask, Numbers, PieceNumbers, Scores, SessionNumbers
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.relevance import batch, score
from lessonlab.matching.relevance.score import Discounts
from lessonlab.matching.relevance.texts import LessonText, MomentText, Weights, moment_weights
from lessonlab.replay.history import History
from lessonlab.replay.tally import Tally, by_breach
from lessonlab.replay.workers import Progress, no_progress
from lessonlab.runtimes.model import Rule, Trigger
from lessonlab.study.precision import Occasion, Recalibration
from lessonlab.study.relevance.injections import (
    InjectionScores,
    find_trigger_hit,
    measure,
    sample_weights,
    trigger_specificity,
)
from lessonlab.study.relevance.survey import Survey, survey_of
from lessonlab.study.relevance.word_statistics import HistoryPiece, WordStatistics, lesson_text

_NAME = "0.md"
"""A number is no word, so this name adds nothing to a score."""


class Explained(NamedTuple):
    """One score, and the words of the moment that add most to it."""

    probability: float
    words: list[str]


class LikelyMoments(NamedTuple):
    """Pieces of history, each with the chance that one lesson belongs there."""

    sessions: SessionNumbers
    pieces: PieceNumbers
    probabilities: Scores

    def each(self) -> Iterator[tuple[int, int, float]]:
        """Yield each one's session, piece and probability."""
        return zip(*(column.tolist() for column in self), strict=True)

    def where(self, rows: Mask | Numbers) -> "LikelyMoments":
        return LikelyMoments(self.sessions[rows], self.pieces[rows], self.probabilities[rows])

    def outside(self, sessions: SessionNumbers) -> "LikelyMoments":
        """Return those that lie in none of these sessions."""
        return self.where(~np.isin(self.sessions, sessions))

    def likeliest_first(self) -> "LikelyMoments":
        return self.where(np.argsort(-self.probabilities, kind="stable"))

    def best_of_each_session(self) -> "LikelyMoments":
        """Return each session's likeliest, the likeliest first."""
        ranked = self.likeliest_first()
        _, firsts = np.unique(ranked.sessions, return_index=True)
        return ranked.where(np.sort(firsts))


class Relevance:
    """The chance that a lesson's maintainer would call a hit right. All work is lazy.

    No score of a moment depends on keywords, so one object serves through any keyword edits.
    """

    def __init__(
        self, library: Library, history: History, progress: Progress = no_progress
    ) -> None:
        self.history = history
        self.recalibration = Recalibration()
        self._lessons = library.documents
        self._progress = progress
        self._word_statistics = WordStatistics(library, history, progress)

    @property
    def survey(self) -> Survey:
        return survey_of(self.history, self._progress)

    @property
    def discounts(self) -> Discounts:
        """The word statistics."""
        return self._word_statistics.discounts

    def edited(self, lessons: Iterable[Lesson]) -> "Relevance":
        """Return a copy with these lessons changed or added. The word statistics stay."""
        derived = copy.copy(self)
        derived._lessons = self._lessons | {lesson.name: lesson for lesson in lessons}
        return derived

    def recalibrated(self, recalibration: Recalibration) -> "Relevance":
        """Return a copy that takes these labels into account, and no others."""
        derived = copy.copy(self)
        derived.recalibration = recalibration
        return derived

    def text(self, name: str) -> LessonText:
        """Return what a lesson says. Of one that only a runtime can see, just the name is known."""
        if lesson := self._lessons.get(name):
            return lesson_text(lesson)
        return LessonText(stem_of(name), "", "", "")

    def weights(self, name: str) -> Weights:
        """Return a lesson's terms, and how much each stands for it."""
        return self._word_statistics.weights(self.text(name))

    def probability(self, name: str, moment: MomentText, specificity: float = 0.0) -> float:
        """Score any text. `MomentText.of` takes a text with its source marks."""
        return self._score(name, moment_weights(moment), specificity)

    def of_hit(self, name: str, moment: Weights, text: str, triggers: Sequence[Trigger]) -> float:
        """Score a moment as an injection would be, if one of these triggers hits `text`."""
        return self._score(name, moment, trigger_specificity(text, triggers, self.discounts) or 0.0)

    def _score(self, name: str, moment: Weights, specificity: float) -> float:
        similarity = score.similarity(moment, self.weights(name), self.discounts)
        uncalibrated = np.array([score.probability(similarity, specificity)])
        return float(self.recalibration.apply(name, uncalibrated).item())

    def of_moment(self, name: str, moment: MomentText, specificity: float = 0.0) -> Explained:
        """Score any text, and give the words behind the score."""
        words = score.words_behind(moment, self.weights(name), self.discounts)
        return Explained(self.probability(name, moment, specificity), words)

    def of_step(self, rule: Rule, corpus: Corpus, step: int, session_id: str = "") -> Explained:
        """Score an injection in any corpus, as `of_injections` does in history."""
        hit = find_trigger_hit(corpus, step, rule.triggers, self.discounts)
        (moment,) = batch.moments_at(corpus, [hit.piece])
        explained = self.of_moment(rule.name, moment, hit.specificity)
        for line in corpus.pieces["line"][[step, hit.piece]].tolist():
            verdict = self.recalibration.verdicts.get(Occasion(rule.name, session_id, line))
            if verdict is not None:
                return explained._replace(probability=float(verdict))
        return explained

    def moment(self, session: int, piece: int) -> MomentText:
        """Return the text of a piece of history, as relevance reads it."""
        (moment,) = self._word_statistics.moments([HistoryPiece(session, piece)])
        return moment

    def at(
        self,
        name: str,
        sessions: SessionNumbers,
        pieces: PieceNumbers,
        triggers: Sequence[Trigger] = (),
    ) -> LikelyMoments:
        """Score some pieces. One that a trigger hits is scored as an injection would be."""
        text = self.text(name)
        similarity = self.survey.look_up(self._word_statistics.vector(text), sessions, pieces)
        unread = np.isnan(similarity)
        spots = list(map(HistoryPiece, sessions[unread].tolist(), pieces[unread].tolist()))
        similarity[unread] = self._word_statistics.similarities(text, spots)
        specificity = np.zeros(len(sessions))
        if triggers:
            for row, spot in enumerate(map(HistoryPiece, sessions.tolist(), pieces.tolist())):
                lowered = self.history.segment_of(spot.session).corpus.lowered(spot.piece)
                specificity[row] = trigger_specificity(lowered, triggers, self.discounts) or 0.0
        return self._with_labels(
            name, sessions, pieces, batch.probabilities(similarity, specificity)
        )

    def in_survey(self, name: str) -> LikelyMoments:
        """Score every row of the survey. The first call indexes it."""
        survey = self.survey
        similarity = survey.similarities(self._word_statistics.vector(self.text(name)))
        return self._with_labels(
            name, survey.sessions, survey.pieces, batch.probabilities(similarity)
        )

    def moments(self, name: str, least: float = 0.1) -> LikelyMoments:
        """Find the surveyed pieces where a lesson scores at least `least`, likeliest first."""
        every = self.in_survey(name)
        return every.where(every.probabilities >= least).likeliest_first()

    def _with_labels(
        self, name: str, sessions: SessionNumbers, pieces: PieceNumbers, scores: Scores
    ) -> LikelyMoments:
        shifted = self.recalibration.apply(name, scores)
        verdicts = self._verdicts(name, sessions, pieces)
        return LikelyMoments(sessions, pieces, _overruled(shifted, verdicts))

    def of_injections(self, tally: Tally) -> InjectionScores:
        """Score `tally.injections`, with the tally's own triggers taken into account."""
        injections = tally.injections
        lessons = injections["lesson"]
        sessions = injections["session"]
        pieces, uncalibrated = measure(self._word_statistics, tally, self.text)
        shifted = uncalibrated.copy()
        verdicts = np.full(len(injections), np.nan)
        for number, name in enumerate(tally.names if self.recalibration.verdicts else ()):
            rows = slice(*np.searchsorted(lessons, [number, number + 1]))
            shifted[rows] = self.recalibration.apply(name, uncalibrated[rows])
            # A label may name the line of the step or, under a windowed runtime, that of the hit.
            verdicts[rows] = _overruled(
                self._verdicts(name, sessions[rows], pieces[rows]),
                self._verdicts(name, sessions[rows], injections["piece"][rows]),
            )
        is_breach = by_breach(injections)
        verdicts[is_breach] = np.nan
        shifted[is_breach] = 1
        return InjectionScores(
            names=tally.names,
            lessons=lessons,
            sessions=sessions,
            pieces=pieces,
            probabilities=_overruled(shifted, verdicts),
            uncalibrated=uncalibrated,
            weights=sample_weights(lessons, pieces >= 0, is_breach | ~np.isnan(verdicts)),
            verdicts=verdicts,
        )

    def _verdicts(self, name: str, sessions: SessionNumbers, pieces: PieceNumbers) -> Scores:
        """Return for each piece 1 if it is labelled right, 0 if wrong, and otherwise NaN."""
        verdicts = np.full(len(sessions), np.nan)
        labelled = self.recalibration.verdicts
        numbers = []
        for occasion in labelled:
            if occasion.lesson == name:
                numbers += self._word_statistics.session_numbers.get(occasion.session, [])
        for row in np.flatnonzero(np.isin(sessions, numbers) & (pieces >= 0)).tolist():
            session = sessions.item(row)
            line = self.history.line_at(session, pieces.item(row))
            occasion = Occasion(name, self.history.sessions[session].id, line)
            verdicts[row] = labelled.get(occasion, np.nan)
        return verdicts


def _overruled(probabilities: Scores, verdicts: Scores) -> Scores:
    return np.where(np.isnan(verdicts), probabilities, verdicts)


class FreeText:
    """A title and a text, scored as a lesson with nothing else in it would be."""

    def __init__(self, relevance: Relevance, title: str, text: str) -> None:
        entry = LessonFile((_NAME,), _NAME, _NAME, _NAME)
        body = f"# {title}\n\n{text}"
        lesson = Lesson(entry, Path(), text=body, source="", fields={}, body=body)
        self._relevance = relevance.edited([lesson])

    def moments(self, least: float) -> LikelyMoments:
        """The pieces of history that score `least` or more. The first call indexes history."""
        return self._relevance.moments(_NAME, least)

    def of_prompt(self, prompt: str) -> float:
        return self._relevance.probability(_NAME, MomentText(prompt))
