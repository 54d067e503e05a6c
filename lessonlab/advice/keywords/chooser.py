"""The one keyword chooser, behind suggest, tune, tidy and the editor."""

from collections.abc import Iterable, Sequence

import numpy as np

from lessonlab.advice.keywords.offers import Kind, Vocabulary
from lessonlab.advice.keywords.proposal import LIKELY, Figures, Keyword, Proposal
from lessonlab.advice.keywords.sample import Belonging, Reach, Sample
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import queries_for
from lessonlab.runtimes.model import Channel


class Chooser:
    """Chooses keywords for a study's lessons. Keep one: it remembers what it has searched for."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._sample = Sample(study.history, study.progress)
        self._vocabulary = Vocabulary(study.library)

    def why_not(self, lesson: Lesson) -> str | None:
        """Why no keyword would help a lesson."""
        if lesson.format.lists_ignored_because or lesson.yaml_problem:
            return "its keywords cannot be edited"
        skips = [self._study.snapshot.why_silent(r, lesson.name) for r in self._study.runtimes]
        reasons = [skip.reason for skip in skips if skip and skip.code != "no-triggers"]
        return reasons[0] if reasons and len(reasons) == len(skips) else None

    def proposals(self, lessons: Iterable[Lesson]) -> list[Proposal]:
        return [proposal for lesson in lessons if (proposal := self.propose(lesson))]

    def propose(self, lesson: Lesson) -> Proposal | None:
        if self.why_not(lesson):
            return None
        belonging = self._belonging(lesson)
        noisy = []
        for keyword in lesson.keywords:
            reach = belonging.reach(keyword)
            if len(reach.sessions) >= max(3, self._sample.size / 50) and reach.first.mean() < 0.1:
                noisy.append(keyword)
        kept = [keyword for keyword in lesson.keywords if keyword not in noisy]
        add = self.additions(lesson, kept)
        if not (kept or add):
            noisy = noisy[1:]
        if not (noisy or add):
            return None
        edit = ListEdit.of(lesson, [keyword.text for keyword in add], noisy)
        before = belonging.reach_of(edit.before)
        after = belonging.reach_of(edit.after)
        return Proposal(
            edit=edit,
            remove=[self._keyword(belonging, text, "Most hits look wrong.") for text in noisy],
            add=add,
            searched=self._sample.size,
            before=_figures(before),
            after=_figures(after),
            gained=len(np.setdiff1d(after.sessions[after.best >= LIKELY], before.sessions)),
            lost=len(np.setdiff1d(before.sessions[before.best >= LIKELY], after.sessions)),
            doubt=None,
        )

    def additions(self, lesson: Lesson, keywords: Sequence[str]) -> list[Keyword]:
        """Keywords that would catch moments where the lesson belongs and these do not fire."""
        if self.why_not(lesson):
            return []
        belonging = self._belonging(lesson)
        offers = self._vocabulary.reading(lesson).offers
        said = "\n".join(passage.text.said for passage in belonging.passages())
        pool = [text for text in offers if text in said and offers[text] is not Kind.NAME]
        self._sample.search(pool)
        chosen: list[str] = []
        while pool:
            covered = belonging.reach_of([*keywords, *chosen]).sessions
            gains = {}
            for text in pool:
                reach = belonging.reach(text)
                gains[text] = (reach.first[~np.isin(reach.sessions, covered)] - LIKELY).sum()
            best = max(pool, key=gains.__getitem__)
            if gains[best] < 0.7:
                break
            chosen.append(best)
        return [self._keyword(belonging, text, f"It is {offers[text].value}.") for text in chosen]

    def _belonging(self, lesson: Lesson) -> Belonging:
        return Belonging(self._sample, self._study.relevance.edited([lesson]), lesson.name)

    def _keyword(self, belonging: Belonging, text: str, reason: str) -> Keyword:
        reach = belonging.reach(text)
        queries = queries_for(Channel.KEYWORD, [text])
        examples = []
        for place in np.argsort(-reach.first)[:3]:
            piece = self._sample.piece_at(reach.rows[place])
            examples.append(self._study.searcher.example(reach.sessions[place], piece, queries))
        return Keyword(text, _figures(reach), reason, examples)


def _figures(reach: Reach) -> Figures:
    return Figures(len(reach.sessions), int((reach.first >= LIKELY).sum()), reach.precision)
