"""File diffs, and what an edit would do."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.session_matches import SessionDiff
from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.undo import UndoStep
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import count, decimal, percent, ratio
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
    short,
    stack,
    table,
)
from lessonlab.views.hits import HitLines
from lessonlab.workspace.root import Workspace

_MOST_LINES = 400
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": NOTE}
_SHIFT_PLURALS = {
    "new miss": "new misses",
    "miss fixed": "misses fixed",
    "false hit gone": "false hits gone",
    "new false hit": "new false hits",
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
    before = percent(ratio(diff.before, diff.sessions))
    after = percent(diff.rate_after)
    text = labelled("Sessions", f"{arrow(before, after)}  ")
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


def shift_summary(diff: ScoreDiff) -> Text:
    if not diff.before.results:
        return labelled("Scenarios", "– none yet; judge some hits")
    if not diff.shifts:
        return labelled("Scenarios", "no change")
    parts = []
    for kind, number in Counter(shift.kind for shift in diff.shifts).items():
        style = BAD if kind.startswith("new") else GOOD
        parts.append(Text(count(number, kind, _SHIFT_PLURALS[kind]), style))
    return labelled("Scenarios", "").append_text(Text(", ").join(parts))


def _score_move(before: float | None, after: float | None) -> str:
    return arrow(decimal(before), decimal(after), tight=True)


def scenario_lines(diff: ScoreDiff) -> list[Text]:
    if not diff.before.results:
        return [shift_summary(diff)]
    precision = _score_move(diff.before.precision, diff.after.precision)
    recall = _score_move(diff.before.recall, diff.after.recall)
    f1 = _score_move(diff.before.f1, diff.after.f1)
    return [shift_summary(diff), line("").append(f"P {precision}  R {recall}  F1 {f1}")]


def shift_lines(diff: ScoreDiff, limit: int) -> list[Text]:
    outcomes = dict.fromkeys(diff.flipped(to_passing=True), "now passes")
    outcomes |= dict.fromkeys(diff.flipped(to_passing=False), "now fails")
    lines = []
    for shift in diff.shifts[:limit]:
        outcome = f"{shift.scenario} {outcomes.get(shift.scenario, 'still fails')}:"
        text = line(f"✓ {outcome}", GOOD) if shift.is_better else line(f"✗ {outcome}", BAD)
        text.append(f" {shift.kind}, ", QUIET)
        lines.append(text.append_text(short(shift.lesson, QUIET)))
    if len(diff.shifts) > limit:
        lines.append(plain(f"… and {len(diff.shifts) - limit} more", QUIET))
    return lines


def scenario_shifts(diff: ScoreDiff, limit: int) -> RenderableType:
    return stack(*shift_lines(diff, limit))


def scenario_effect(diff: ScoreDiff, limit: int) -> RenderableType:
    return stack(*scenario_lines(diff), scenario_shifts(diff, limit))
