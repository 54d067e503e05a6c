"""What `tune` found."""

from collections import Counter

from rich.console import RenderableType
from rich.padding import Padding

from lessonlab.advice.impact import Impact
from lessonlab.advice.suggest.tune import Tuning
from lessonlab.changes.draft import ListEdit
from lessonlab.text import count
from lessonlab.views.changes import edit_lines, session_summary, shift_summary
from lessonlab.views.elements import QUIET, WARN, heading, plain, sections, stack
from lessonlab.views.scenarios import pooled


def tuning_view(tuning: Tuning) -> RenderableType:
    examples = count(tuning.before.tp + tuning.before.fn, "expected hit")
    lines = [
        plain(f"Now: {pooled(tuning.before)}."),
        heading(f"Expected on new scenarios: {pooled(tuning.cross_validated)}."),
        plain(f"Pooled, by {tuning.folds}-fold cross-validation on {examples}.", QUIET),
    ]
    for reason, lessons in sorted(Counter(tuning.left_alone.values()).items()):
        lines.append(plain(f"{count(lessons, 'lesson')} left alone: {reason}.", QUIET))
    if tuning.refusal:
        lines.append(plain(f"{tuning.refusal} Tune fewer lessons at a time.", WARN))
    if not tuning.edits:
        return sections(stack(*lines), plain("No better keywords were found."))
    return sections(stack(*lines), *map(_tuned_edit, tuning.edits, tuning.impacts))


def _tuned_edit(edit: ListEdit, impact: Impact) -> RenderableType:
    body = stack(
        edit_lines(edit), shift_summary(impact.scenarios), session_summary(impact.sessions)
    )
    return stack(heading(edit.lesson), Padding(body, (0, 0, 0, 2), expand=False))
