"""The one keyword chooser, behind suggest, tune, tidy and the editor."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lessonlab.advice.keywords.decision import KeywordDecision, LessonEvidence, LibraryEvidence
from lessonlab.advice.keywords.sample import MatchedSessions
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Array
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example, queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study
from lessonlab.text import count

_LESSONS_AT_A_TIME = 64
"""Each batch is one pass over history, and each lesson in it holds a score for every moment."""
_EXAMPLES = 3
_SHORT_HISTORY = 20


@dataclass(frozen=True)
class KeywordFigures:
    """How some keywords do in the sessions that were searched."""

    sessions: int
    right: int
    """The sessions where the first hit, which injects the lesson, is likely right."""
    precision: float | None
    """Estimated. None with no sessions."""

    @property
    def wrong(self) -> int:
        return self.sessions - self.right


@dataclass(frozen=True)
class Keyword:
    """One keyword to add or to remove."""

    text: str
    figures: KeywordFigures
    reason: str
    examples: list[Example]
    """The likeliest hits of one to add, and typical hits of one to remove."""


@dataclass(frozen=True)
class KeywordChange:
    """A better list of keywords. Each keyword can be taken or left: see `ListEdit.of`."""

    edit: ListEdit
    remove: list[Keyword]
    add: list[Keyword]
    searched: int
    """The sessions that the figures are from: all, or a fair sample of a large history."""
    before: KeywordFigures
    after: KeywordFigures
    doubt: str | None
    """Why someone should look before taking it. None if it is safe."""

    @property
    def lesson(self) -> str:
        return self.edit.lesson

    @property
    def safe(self) -> bool:
        return self.doubt is None


class Chooser:
    """Chooses keywords for a study's lessons. Keep one: it remembers what it has searched for."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._shared = LibraryEvidence(study)
        self._last_edited: LessonEvidence | None = None

    def why_not(self, lesson: Lesson) -> str | None:
        """Why no keyword would help a lesson."""
        if lesson.format.lists_ignored_because or lesson.yaml_problem:
            return "its keywords cannot be edited"
        reasons = []
        for runtime in self._study.runtimes:
            skip = self._study.snapshot.why_silent(runtime, lesson.name)
            if skip is None or skip.code == "no-triggers":
                return None
            reasons.append(skip.reason)
        return reasons[0] if reasons else None

    def proposals(self, lessons: Iterable[Lesson]) -> list[KeywordChange]:
        """Return a change for each lesson whose keywords can be bettered."""
        return self._proposed(
            self.dossiers(lessons),
            lambda lesson_evidence: lesson_evidence.decide(lesson_evidence.lesson.keywords),
        )

    def cuts(self, lessons: Iterable[Lesson]) -> list[KeywordChange]:
        """Return changes that drop each lesson's most wasteful keyword, for a loud library."""
        return self._proposed(
            self.dossiers(lessons, LessonEvidence.keywords_and_narrower), LessonEvidence.cut
        )

    def matches_per_session(self, lessons: Sequence[Lesson]) -> float:
        """How many of these lessons' keywords match an average session, counted by the lesson."""
        sample = self._shared.sample
        sample.search(keyword for lesson in lessons for keyword in lesson.keywords)
        return sum(sample.rate(*lesson.keywords) for lesson in lessons if not self.why_not(lesson))

    def _proposed(
        self,
        dossiers: Iterable[LessonEvidence],
        decide: Callable[[LessonEvidence], KeywordDecision],
    ) -> list[KeywordChange]:
        found = []
        for lesson_evidence in dossiers:
            decision = decide(lesson_evidence)
            if decision.add or decision.remove:
                found.append(self.describe(lesson_evidence, decision))
        return found

    def additions(self, lesson: Lesson, keywords: Sequence[str]) -> list[Keyword]:
        """Keywords that would catch moments where the lesson belongs and these do not fire."""
        if self.why_not(lesson):
            return []
        lesson_evidence = self._last_edited
        if lesson_evidence is None or lesson_evidence.lesson is not lesson:
            lesson_evidence = LessonEvidence(self._shared, lesson)
            self._shared.sample.search(lesson_evidence.phrases_to_try())
            self._last_edited = lesson_evidence
        added = lesson_evidence.extension(keywords).add
        return [self._addition(lesson_evidence, text, reason) for text, reason in added.items()]

    def dossiers(
        self,
        lessons: Iterable[Lesson],
        needs: Callable[[LessonEvidence], list[str]] = LessonEvidence.phrases_to_try,
    ) -> Iterator[LessonEvidence]:
        """The evidence on each lesson that keywords can help. Each is large, so keep few.

        The phrases that `needs` names are searched for ahead, many lessons' at a time.
        """
        editable = [lesson for lesson in lessons if not self.why_not(lesson)]
        for start in range(0, len(editable), _LESSONS_AT_A_TIME):
            batch: list[LessonEvidence] = []
            phrases = []
            for lesson in editable[start : start + _LESSONS_AT_A_TIME]:
                self._study.progress("Choosing keywords", start + len(batch), len(editable))
                batch.append(LessonEvidence(self._shared, lesson))
                phrases += needs(batch[-1])
            self._shared.sample.search(phrases)
            yield from batch

    def describe(self, lesson_evidence: LessonEvidence, decision: KeywordDecision) -> KeywordChange:
        """Return a decision as an edit, with the evidence on each of its keywords."""
        before = lesson_evidence.belonging.reach_of(decision.before)
        after = lesson_evidence.belonging.reach_of(decision.after)
        return KeywordChange(
            edit=ListEdit.of(lesson_evidence.lesson, decision.add, decision.remove),
            remove=[self._removal(lesson_evidence, *change) for change in decision.remove.items()],
            add=[self._addition(lesson_evidence, *change) for change in decision.add.items()],
            searched=self._shared.sample.size,
            before=_figures(before),
            after=_figures(after),
            doubt=self._doubt(lesson_evidence, decision),
        )

    def _doubt(self, lesson_evidence: LessonEvidence, decision: KeywordDecision) -> str | None:
        examples = lesson_evidence.examples
        before = self._shared.hits.of(*decision.before)
        after = self._shared.hits.of(*decision.after)
        if before & ~after & examples.right:
            return "A scenario or label that is right would be missed."
        if after & ~before & examples.wrong:
            return "It would fire in a scenario or label where it should not."
        is_shown_by_examples = (before ^ after) & (examples.right | examples.wrong)
        searched = self._shared.sample.size
        if searched < _SHORT_HISTORY and not is_shown_by_examples:
            return f"It rests on only {count(searched, 'session')}."
        return None

    def _addition(self, lesson_evidence: LessonEvidence, text: str, reason: str) -> Keyword:
        reach = lesson_evidence.belonging.reach(text)
        likeliest = np.argsort(-reach.first, kind="stable")[:_EXAMPLES]
        return Keyword(text, _figures(reach), reason, self._examples(text, reach, likeliest))

    def _removal(self, lesson_evidence: LessonEvidence, text: str, reason: str) -> Keyword:
        reach = lesson_evidence.belonging.reach(text)
        ranked = np.argsort(reach.first, kind="stable")
        parts = np.array_split(ranked, _EXAMPLES)
        typical = np.array([part[len(part) // 2] for part in parts if len(part)], int)
        return Keyword(text, _figures(reach), reason, self._examples(text, reach, typical))

    def _examples(self, keyword: str, reach: MatchedSessions, places: Array) -> list[Example]:
        queries = queries_for(Channel.KEYWORD, [keyword])
        examples = []
        for place in places.tolist():
            session = int(reach.sessions[place])
            piece = self._shared.sample.piece_at(reach.rows[place])
            examples.append(self._study.searcher.example(session, piece, queries))
        return examples


def _figures(reach: MatchedSessions) -> KeywordFigures:
    return KeywordFigures(
        len(reach.sessions), int((reach.first >= LIKELY_RIGHT).sum()), reach.precision
    )
