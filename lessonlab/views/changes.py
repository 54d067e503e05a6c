"""File diffs, and what an edit would do."""

from collections.abc import Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.client_effect import PathsDiff
from lessonlab.advice.edit.cases import ScenarioCase, Standing
from lessonlab.advice.session_matches import SessionDiff
from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.undo import UndoStep
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import decimal, percent, ratio
from lessonlab.views.cases import case_title, tally_cases
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    Column,
    arrow,
    heading,
    line,
    notes,
    plain,
    sections,
    stack,
    table,
)
from lessonlab.views.hits import HitLines
from lessonlab.workspace.root import Workspace

_MOST_LINES = 400
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": NOTE}
_AFTER_SHIFT = {
    "new miss": Standing.MISSED,
    "new false hit": Standing.FALSELY_HIT,
    "miss fixed": Standing.CAUGHT,
    "false hit gone": Standing.QUIET,
}
STEP_COLUMNS = (Column("When"), Column("State"), Column("Change", flexible=True))


def _file_diff(edit: FileEdit, name: str) -> RenderableType:
    title = heading(name)
    if edit.before is None:
        title.append(" (new)")
    elif edit.after is None:
        title.append(" (deleted)")
    rows = edit.diff(name).split("\n")[2:]  # The first two name the file.
    lines = [plain(row, _DIFF_STYLES.get(row[:1], QUIET)) for row in rows[:_MOST_LINES]]
    if len(rows) > _MOST_LINES:
        lines.append(plain(f"… {len(rows) - _MOST_LINES:,} more lines", QUIET))
    return stack(title, *lines)


def file_diffs(change: Change, workspace: Workspace) -> RenderableType:
    """Each file's diff. A file that only moves takes one line."""
    removed = {edit.before: edit for edit in change.edits if edit.after is None}
    moved_from = {
        edit.path: removed[edit.after].path
        for edit in change.edits
        if edit.before is None and edit.after in removed
    }
    parts: list[RenderableType] = []
    for edit in change.edits:
        name = workspace.name_of(edit.path)
        if edit.path in moved_from:
            parts.append(heading(f"{workspace.name_of(moved_from[edit.path])} → {name}"))
        elif edit.path not in moved_from.values():
            parts.append(_file_diff(edit, name))
    return sections(*parts)


def change_view(change: Change, workspace: Workspace) -> RenderableType:
    return sections(
        notes(change.notes, WARN), file_diffs(change, workspace) if change.edits else None
    )


def step_cells(step: UndoStep, undone: bool) -> list[Text]:
    when = datetime.fromtimestamp(step.time).strftime("%Y-%m-%d %H:%M")
    state = plain("undone", WARN) if undone else plain("done", GOOD)
    return [plain(when, QUIET), state, line(step.title)]


def history_view(rows: Sequence[tuple[UndoStep, bool]]) -> RenderableType:
    if not rows:
        return plain("No change has been made here yet.")
    return table(STEP_COLUMNS, (step_cells(step, undone) for step, undone in rows))


def labelled(label: str, text: str) -> Text:
    return line("").append(f"{label:<10}", QUIET).append(text)


def session_summary(diff: SessionDiff) -> Text:
    if not diff.sessions:
        return labelled("Sessions", "– none were found")
    if diff.is_unknown:
        return labelled("Sessions", "– a pattern is too slow to count")
    return rate_change("Sessions", diff)


def rate_change(label: str, diff: SessionDiff | PathsDiff) -> Text:
    """Show a share of sessions before and after, with those gained and lost."""
    before = percent(ratio(diff.before, diff.sessions))
    after = percent(ratio(diff.after, diff.sessions))
    text = labelled(label, f"{arrow(before, after)}  ")
    text.append(f"+{diff.gained:,} ", GOOD if diff.gained else QUIET)
    text.append(f"−{diff.lost:,} ", BAD if diff.lost else QUIET)
    return text.append(f"of {diff.sessions:,}", QUIET)


def slow_pattern_warnings(diff: SessionDiff) -> list[str]:
    return [slowness.said_of(pattern) for pattern, slowness in sorted(diff.slow.items())]


def session_examples(diff: SessionDiff) -> RenderableType:
    return stack(
        HitLines(diff.gained_examples, sign=Text("+ ", GOOD)),
        HitLines(diff.lost_examples, sign=Text("− ", BAD)),
    )


def _changed_cases(diff: ScoreDiff) -> list[ScenarioCase]:
    scenarios = {result.scenario.id: result.scenario for result in diff.after.results}
    return [
        ScenarioCase(scenarios[shift.scenario], shift.lesson, _AFTER_SHIFT[shift.kind], True)
        for shift in diff.shifts
    ]


def shift_summary(diff: ScoreDiff) -> Text:
    text = labelled("Scenarios", "")
    if not diff.before.results:
        return text.append("– none yet")
    return text.append_text(tally_cases(_changed_cases(diff)) or Text("no change"))


def scenario_shifts(diff: ScoreDiff, limit: int, own: str | None = None) -> RenderableType:
    cases = _changed_cases(diff)
    more = line(f"… and {len(cases) - limit} more", QUIET) if len(cases) > limit else None
    return stack(*(case_title(case, own) for case in cases[:limit]), more)


def scenario_effect(diff: ScoreDiff, limit: int, own: str | None = None) -> RenderableType:
    """Show the scenarios that an edit changes, and their mean F1."""
    summary = shift_summary(diff)
    if diff.shifts:
        summary.append(f" · F1 {arrow(decimal(diff.before.f1), decimal(diff.after.f1))}")
    return stack(summary, scenario_shifts(diff, limit, own))
