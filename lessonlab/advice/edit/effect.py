"""What any change wins, loses and saves: an edit, a suggestion, a tidy, an archive, a setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lessonlab.advice.edit.session_relevance import (
    SessionSplit,
    find_missed,
    split_arrivals,
    split_matches,
)
from lessonlab.advice.session_matches import (
    Checkpoint,
    SessionDiff,
    never_cancelled,
    queries_in,
    session_diff,
)
from lessonlab.changes.change import Change
from lessonlab.changes.plan import Plan
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.study.study import Study
from lessonlab.study.summary import ReplaySummary
from lessonlab.workspace.always_loaded.markdown import tokens_of

_EXAMPLES = 5


class LessonEffect(NamedTuple):
    """The changed lesson's own part in a change."""

    matches: SessionDiff
    before: ReplaySummary
    after: ReplaySummary


@dataclass(frozen=True)
class EditEffect:
    """A change, replayed on all past sessions and scored on the scenarios."""

    before: ReplaySummary
    after: ReplaySummary
    """Both of the whole library, since another lesson often takes a freed place."""
    scenarios: ScoreDiff
    gained: SessionSplit
    lost: SessionSplit
    """For an edit to one lesson's triggers, its matches. Otherwise, injections that arrive."""
    lesson: LessonEffect | None
    """None unless the change is to one lesson."""
    always_loaded_tokens: int = 0
    """What it adds to every session, beside the injections."""

    @property
    def tokens_saved(self) -> int:
        """Over all past sessions. Negative if the change costs more."""
        always_loaded = self.always_loaded_tokens * self.before.sessions
        return self.before.tokens - self.after.tokens - always_loaded

    @property
    def sessions_won(self) -> int:
        return self.gained.right

    @property
    def sessions_lost(self) -> int:
        return self.lost.right

    @property
    def scenario_hits_fixed(self) -> int:
        return self.scenarios.fixed


def measure_effect(
    saved: Study,
    changed: Study,
    lessons: Sequence[str] = (),
    limit: int = _EXAMPLES,
    checkpoint: Checkpoint = never_cancelled,
    merged_into: Mapping[str, str] | None = None,
) -> EditEffect:
    """Measure the change from one study to another, with up to `limit` examples in each list.

    `lessons` are those that it changes. A change to the runtime or its settings names none.
    """
    name = lessons[0] if len(lessons) == 1 else None
    if name and _has_new_triggers(saved, changed, name):
        gained, lost = split_matches(saved, changed, name, limit, checkpoint)
    else:
        gained, lost = split_arrivals(saved, changed, name, limit, merged_into or {})
    return EditEffect(
        before=ReplaySummary.of(saved),
        after=ReplaySummary.of(changed),
        scenarios=saved.score_change(changed),
        gained=gained,
        lost=lost,
        lesson=_measure_lesson(saved, changed, name, limit) if name else None,
    )


def _has_new_triggers(saved: Study, changed: Study, name: str) -> bool:
    """Tell an edit of triggers from retiring a lesson, which also stops what no trigger caused."""
    lesson = changed.library.lessons.get(name)
    is_retired = lesson is None or lesson.status != saved.library[name].status
    return not is_retired and queries_in(saved, name) != queries_in(changed, name)


def _measure_lesson(saved: Study, changed: Study, name: str, limit: int) -> LessonEffect:
    matches = session_diff(saved, queries_in(saved, name), queries_in(changed, name), limit)
    return LessonEffect(matches, ReplaySummary.of(saved, name), ReplaySummary.of(changed, name))


def measure_change(saved: Study, change: Change, lessons: Sequence[str] = ()) -> EditEffect:
    """Measure a planned change to `lessons`, such as archiving them, before it is written."""
    plan = Plan(saved.snapshot)
    for edit in change.edits:
        plan.add(edit)
    effect = measure_effect(saved, saved.with_snapshot(plan.snapshot), lessons)
    if not change.promoted:
        return effect
    # A promoted rule is in every session, so it loses none, and wins those that it missed.
    (name,) = lessons
    target, _ = change.promoted[name]
    path = saved.snapshot.workspace.path_of(target)
    added = tokens_of(plan.text(path)) - tokens_of(Plan(saved.snapshot).text(path))
    missed = find_missed(saved, saved, name, _EXAMPLES)
    return replace(
        effect,
        gained=SessionSplit(missed.sessions, 0, 0, missed.examples),
        lost=SessionSplit(0, 0, 0, []),
        always_loaded_tokens=added,
    )
