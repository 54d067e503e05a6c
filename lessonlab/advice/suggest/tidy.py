"""Repeats the safe fixes until none is left, and gathers them in one draft."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lessonlab.advice.check.checker import check
from lessonlab.advice.check.finding import Finding
from lessonlab.advice.impact import with_edits
from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.advice.keywords.proposal import LIKELY, Proposal
from lessonlab.advice.suggest.tune import how_worse
from lessonlab.changes.draft import Draft, Edit, ListEdit
from lessonlab.errors import LabError
from lessonlab.evidence.estimates import estimates_of
from lessonlab.evidence.precision import Precision
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.model import Channel
from lessonlab.scenarios.scoring import Counts, ScoreDiff
from lessonlab.text import ratio

BUDGET = 2.25
"""Lessons matched by keyword in an average session. Nothing is added past it."""
_MOST_ROUNDS = 20
_TRIGGER_BITS = sum(1 << channel for channel in Channel if channel < Channel.DESCRIPTOR)


@dataclass(frozen=True)
class Standing:
    """How one state of a library does. A figure is None where there is nothing to count."""

    injections: float | None
    tokens: float | None
    """Like `injections`, for an average session."""
    precision: Precision | None
    right: int
    """Pairs of a session and a lesson whose injection is likely right."""
    overlap: float | None
    """The share of injections that shared words alone made, and that no keyword would stop."""
    scenarios: Counts | None


@dataclass(frozen=True)
class Tidying:
    draft: Draft
    repairs: list[Finding]
    proposals: list[Proposal]
    """Those taken, in order. A later one may change what an earlier one did."""
    left: list[Proposal]
    """Those that are in doubt, would lower the scenarios' score, or did not fit the budget."""
    sessions: int
    before: Standing
    after: Standing

    @property
    def keyword_edits(self) -> list[ListEdit]:
        edits = (edit for edit in self.draft.edits if isinstance(edit, ListEdit))
        return [edit for edit in edits if edit.field == "keywords"]


def tidy(study: Study) -> Tidying:
    """Plans, and writes nothing. It never archives."""
    state = _State(study)
    repairs = _repair(state)
    keywords = _KeywordRounds(state)
    for _ in range(_MOST_ROUNDS):
        if not (keywords.improve() or keywords.cut()):
            break
    return Tidying(
        draft=state.draft,
        repairs=repairs,
        proposals=keywords.taken,
        left=keywords.left,
        sessions=len(study.history),
        before=standing(study),
        after=standing(state.study),
    )


def standing(study: Study) -> Standing:
    injections = study.tally.injections
    sessions = len(study.history)
    scores = study.injection_scores
    by_overlap = injections["channels"] & _TRIGGER_BITS == 0
    return Standing(
        injections=ratio(len(injections), sessions),
        tokens=ratio(int(injections["tokens"].sum()), sessions),
        precision=estimates_of(study).library,
        right=round(scores.weights[np.nan_to_num(scores.probabilities) >= LIKELY].sum()),
        overlap=ratio(int(by_overlap.sum()), len(injections)),
        scenarios=study.scores.totals if study.expectations else None,
    )


class _State:
    """The draft so far, and the library that it makes."""

    def __init__(self, saved: Study) -> None:
        self._saved = saved
        self.draft = Draft()
        self.study = saved

    def take(self, groups: Sequence[Sequence[Edit]]) -> list[bool]:
        """Drafts each group of edits that can be written and lowers no score, and says which."""
        if not groups:
            return []
        if self._take([edit for group in groups for edit in group]):
            return [True] * len(groups)
        if len(groups) == 1:
            return [False]
        half = len(groups) // 2
        return self.take(groups[:half]) + self.take(groups[half:])

    def _take(self, edits: list[Edit]) -> bool:
        draft = self.draft.plus(edits)
        try:
            snapshot = with_edits(self._saved.snapshot, draft.edits)
        except LabError:  # Such as a list that cannot be spliced. It must not hold up the rest.
            return False
        study = self._saved.with_snapshot(snapshot)
        if how_worse(ScoreDiff(self.study.scores, study.scores)):
            return False
        self.draft = draft
        self.study = study
        return True


def _repair(state: _State) -> list[Finding]:
    """One fault can hide another, so the result is checked again."""
    repaired: list[Finding] = []
    tried: set[Finding] = set()
    for _ in range(_MOST_ROUNDS):
        findings = check(state.study.snapshot)
        due = [each for each in findings if each.edits and not each.archives and each not in tried]
        if not due:
            break
        tried.update(due)
        taken = state.take([finding.edits for finding in due])
        repaired += [finding for finding, is_taken in zip(due, taken, strict=True) if is_taken]
    return repaired


class _KeywordRounds:
    """Takes the chooser's proposals. Each round says whether it changed anything."""

    def __init__(self, state: _State) -> None:
        self._state = state
        self._chooser = Chooser(state.study)
        self._stale = set(state.study.library.lessons)
        self._open: dict[str, Proposal] = {}
        self.taken: list[Proposal] = []

    @property
    def left(self) -> list[Proposal]:
        return list(self._open.values())

    def improve(self) -> bool:
        """What quietens a lesson comes first, and makes room for the most precise of the rest."""
        stale = [lesson for lesson in self._lessons if lesson.name in self._stale]
        self._open |= {proposal.lesson: proposal for proposal in self._chooser.proposals(stale)}
        self._stale.clear()
        safe = [proposal for proposal in self._open.values() if proposal.safe]
        quieter = [proposal for proposal in safe if _growth(proposal) <= 0]
        has_changed = self._take(quieter)
        room = self._room
        louder = [proposal for proposal in safe if _growth(proposal) > 0]
        fitting = []
        for proposal in sorted(louder, key=lambda each: each.after.precision or 0, reverse=True):
            if _growth(proposal) <= room:
                room -= _growth(proposal)
                fitting.append(proposal)
        return self._take(fitting) or has_changed

    def cut(self) -> bool:
        """Over the budget, keywords that are mostly wrong go too, the greatest saving first."""
        excess = -self._room
        if excess <= 0:
            return False
        cuts = [cut for cut in self._chooser.cuts(self._lessons) if cut.safe and _growth(cut) < 0]
        cuts.sort(key=_growth)
        while cuts:
            enough = int(np.searchsorted(np.cumsum([-_growth(cut) for cut in cuts]), excess)) + 1
            if self._take(cuts[:enough]):
                return True
            del cuts[:enough]
        return False

    @property
    def _lessons(self) -> list[Lesson]:
        return list(self._state.study.library)

    @property
    def _room(self) -> float:
        return BUDGET - self._chooser.matches_per_session(self._lessons)

    def _take(self, proposals: list[Proposal]) -> bool:
        taken = self._state.take([[proposal.edit] for proposal in proposals])
        for proposal, is_taken in zip(proposals, taken, strict=True):
            if is_taken:
                self.taken.append(proposal)
                self._stale.add(proposal.lesson)
                self._open.pop(proposal.lesson, None)
        return any(taken)


def _growth(proposal: Proposal) -> float:
    """In matches for an average session."""
    return (proposal.after.sessions - proposal.before.sessions) / max(proposal.searched, 1)
