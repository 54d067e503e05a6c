"""Repeats the safe fixes until none is left, and gathers them in one draft."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.advice.check.checker import check
from lessonlab.advice.check.finding import Finding
from lessonlab.advice.edit.effect import EditEffect, describe_worsening, measure_edits
from lessonlab.advice.keywords.chooser import Chooser, KeywordChange
from lessonlab.advice.session_matches import with_edits
from lessonlab.advice.suggest.keywords import suggest_edit
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import Draft, Edit, ListEdit
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.study.study import Study

BUDGET = 2.25
"""Lessons matched by keyword in an average session. Nothing is added past it."""
_MOST_ROUNDS = 20
_NOT_TAKEN = "`tidy` leaves it: the library would fire too often, or score worse on the scenarios."


@dataclass(frozen=True)
class Fixes:
    """The repairs, and at most one suggestion for each lesson's keywords."""

    repairs: list[Finding]
    suggestions: list[Suggestion]
    draft: Draft
    """The repairs and the safe suggestions together."""

    @property
    def taken(self) -> list[Suggestion]:
        return [suggestion for suggestion in self.suggestions if suggestion.is_safe]

    @property
    def left(self) -> list[Suggestion]:
        """Those that are in doubt, would lower the scenarios' score, or did not fit the budget."""
        return [suggestion for suggestion in self.suggestions if not suggestion.is_safe]


class Tidying(NamedTuple):
    """The fixes, and what the safe ones do together."""

    fixes: Fixes
    effect: EditEffect


def tidy(study: Study) -> Tidying:
    """Plan the fixes and measure the safe ones. It writes nothing, and never archives."""
    fixes = plan_fixes(study)
    return Tidying(fixes, measure_edits(study, fixes.draft.edits))


def plan_fixes(study: Study) -> Fixes:
    """Repair the library, then take the chooser's safe changes until none is left."""
    state = _State(study)
    repairs = _repair(state)
    repaired = state.study
    keywords = _KeywordRounds(state)
    for _ in range(_MOST_ROUNDS):
        if not (keywords.improve() or keywords.cut()):
            break
    suggestions = []
    for lesson in repaired.library:
        name = lesson.name
        keywords_after = tuple(state.study.library[name].keywords)
        edit = ListEdit(name, "keywords", tuple(lesson.keywords), keywords_after)
        if not edit.changes_nothing:
            suggestion = suggest_edit(study, edit, keywords.taken[name])
            suggestion.is_safe = True
        elif change := keywords.open.get(name):
            suggestion = suggest_edit(study, change.edit, [change])
            suggestion.message += f" {change.doubt or _NOT_TAKEN}"
        else:
            continue
        if study.triggers(name) != repaired.triggers(name):
            own = (edit for finding in repairs for edit in finding.edits if edit.lesson == name)
            suggestion.repairs = tuple(own)
        suggestions.append(suggestion)
    return Fixes(repairs, suggestions, state.draft)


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
        if describe_worsening(ScoreDiff(self.study.scores, study.scores)):
            return False
        self.draft = draft
        self.study = study
        return True


def _repair(state: _State) -> list[Finding]:
    """Take `check`'s repairs, and check again, since one fault can hide another."""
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
    """Takes the chooser's changes. Each round says whether it changed anything."""

    def __init__(self, state: _State) -> None:
        self._state = state
        self._chooser = Chooser(state.study)
        self._stale = set(state.study.library.lessons)
        self.open: dict[str, KeywordChange] = {}
        self.taken: dict[str, list[KeywordChange]] = defaultdict(list)

    def improve(self) -> bool:
        """Take what quietens a lesson, then the most precise of the rest that there is room for."""
        stale = [lesson for lesson in self._lessons if lesson.name in self._stale]
        self.open |= {change.lesson: change for change in self._chooser.proposals(stale)}
        self._stale.clear()
        safe = [change for change in self.open.values() if change.safe]
        quieter = [change for change in safe if _growth(change) <= 0]
        has_changed = self._take(quieter)
        room = self._room
        louder = [change for change in safe if _growth(change) > 0]
        fitting = []
        for change in sorted(louder, key=lambda each: each.after.precision or 0, reverse=True):
            if _growth(change) <= room:
                room -= _growth(change)
                fitting.append(change)
        return self._take(fitting) or has_changed

    def cut(self) -> bool:
        """Over the budget, remove mostly wrong keywords too, the greatest saving first."""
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

    def _take(self, changes: list[KeywordChange]) -> bool:
        taken = self._state.take([[change.edit] for change in changes])
        for change, is_taken in zip(changes, taken, strict=True):
            if is_taken:
                self.taken[change.lesson].append(change)
                self._stale.add(change.lesson)
                self.open.pop(change.lesson, None)
        return any(taken)


def _growth(change: KeywordChange) -> float:
    """Return the matches that a change adds to an average session."""
    return (change.after.sessions - change.before.sessions) / max(change.searched, 1)
