"""Measures a suggestion's edit, whole or with some of its keywords left as they are."""

from collections.abc import Collection
from dataclasses import replace

import msgspec

from lessonlab.advice.impact import Impact, lesson_queries, queries_in, session_diff, with_edits
from lessonlab.advice.suggest.gain import gain_of_triggers
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import CHANNELS, ListEdit
from lessonlab.evidence.study import Study
from lessonlab.scenarios.scoring import ScoreDiff

_EXAMPLES_OF_IMPACT = 2


def leaving(edit: ListEdit, left: Collection[str]) -> ListEdit:
    """The edit, with these items neither added nor removed."""
    kept = [item for item in edit.before if item in edit.after or item in left]
    added = [item for item in edit.added if item not in left]
    return msgspec.structs.replace(edit, after=(*kept, *added))


def measured(study: Study, suggestion: Suggestion, left: Collection[str] = ()) -> Suggestion:
    """With its impact and its gain. Raises LabError if the edit cannot be made."""
    assert suggestion.edit
    edit = leaving(suggestion.edit, left)
    after = with_edits(study.snapshot, [edit])
    # These come from the edit itself. `impact_of` would load the whole library again.
    old = queries_in(study, edit.lesson)
    new = lesson_queries(study.snapshot, study.runtimes, edit.lesson, [edit])
    sessions = session_diff(study, old, new, _EXAMPLES_OF_IMPACT)
    impact = Impact(sessions, ScoreDiff(study.scores, study.score(after)))
    gain = gain_of_triggers(study, edit) if edit.field in CHANNELS else suggestion.gain
    fixed = sum(1 if shift.is_better else -1 for shift in impact.scenarios.shifts)
    return replace(
        suggestion,
        edit=edit,
        impact=impact,
        gain=replace(gain, scenario_hits_fixed=fixed),
        examples=suggestion.examples or gain.won_examples,
    )
