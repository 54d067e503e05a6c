"""File diffs, and the undo history."""

from collections.abc import Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.undo_records import UndoStep
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    Column,
    heading,
    line,
    notes,
    plain,
    sections,
    stack,
    table,
)
from lessonlab.workspace.root import Workspace

_MOST_LINES = 400
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": NOTE}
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
