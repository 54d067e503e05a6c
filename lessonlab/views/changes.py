"""File diffs, and what an edit would do."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.impact import Impact, SessionDiff
from lessonlab.changes.change import Change
from lessonlab.changes.draft import ListEdit
from lessonlab.changes.undo import Step
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import decimal, percent, ratio
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    arrow,
    example_lines,
    heading,
    line,
    notes,
    plain,
    sections,
    short,
    stack,
    table,
)
from lessonlab.workspace.root import Workspace

_MOST_LINES = 400


def file_diffs(change: Change, workspace: Workspace) -> RenderableType:
    removed = {edit.before: edit for edit in change.edits if edit.after is None}
    moves = {
        edit.path: removed[edit.after]
        for edit in change.edits
        if edit.before is None and edit.after in removed
    }
    parts: list[RenderableType] = []
    for edit in change.edits:
        name = workspace.name_of(edit.path)
        if edit.path in moves:
            parts.append(heading(f"{workspace.name_of(moves[edit.path].path)} → {name}"))
        elif edit not in moves.values():
            fate = " (new)" if edit.before is None else " (deleted)" if edit.after is None else ""
            rows = edit.diff(name).split("\n")[2:]
            styles = {"+": GOOD, "-": BAD, "@": NOTE}
            shown = [plain(row, styles.get(row[:1], QUIET)) for row in rows[:_MOST_LINES]]
            more = (
                plain(f"… {len(rows) - _MOST_LINES:,} more lines", QUIET)
                if len(rows) > _MOST_LINES
                else None
            )
            parts.append(stack(heading(name + fate), *shown, more))
    return sections(*parts)


def change_view(change: Change, workspace: Workspace) -> RenderableType:
    return sections(
        notes(change.notes, WARN), file_diffs(change, workspace) if change.edits else None
    )


def step_cells(step: Step, undone: bool) -> list[Text]:
    when = datetime.fromtimestamp(step.time).strftime("%Y-%m-%d %H:%M")
    return [
        plain(when, QUIET),
        plain("undone" if undone else "done", WARN if undone else GOOD),
        line(step.title),
    ]


def history_view(rows: Sequence[tuple[Step, bool]]) -> RenderableType:
    if not rows:
        return plain("No change has been made here yet.")
    return table(["When", "State", "Change*"], (step_cells(*row) for row in rows))


def edit_lines(edit: ListEdit) -> RenderableType:
    kind = "" if edit.field == "keywords" else f"  ({edit.field})"
    removed = (plain(f"− {item}{kind}", BAD) for item in edit.removed)
    return stack(*removed, *(plain(f"+ {item}{kind}", GOOD) for item in edit.added))


def _labelled(label: str, text: str) -> Text:
    return line("").append(f"{label:<10}", QUIET).append(text)


def session_summary(diff: SessionDiff) -> Text:
    if not diff.sessions:
        return _labelled("Sessions", "– none were found")
    rates = arrow(*(percent(ratio(n, diff.sessions)) for n in (diff.before, diff.after)))
    text = _labelled("Sessions", f"{rates}  ")
    text.append(f"+{diff.gained:,} ", GOOD if diff.gained else QUIET)
    text.append(f"−{diff.lost:,} ", BAD if diff.lost else QUIET)
    return text.append(f"of {diff.sessions:,}", QUIET)


def session_examples(diff: SessionDiff) -> RenderableType:
    return stack(
        example_lines(diff.gained_examples, "+ ", GOOD),
        example_lines(diff.lost_examples, "− ", BAD),
    )


def shift_summary(diff: ScoreDiff) -> Text:
    if not diff.before.results:
        return _labelled("Scenarios", "– none yet; judge some hits")
    kinds = Counter(shift.kind for shift in diff.shifts)
    plurals = {
        "new miss": "new misses",
        "miss fixed": "misses fixed",
        "false hit gone": "false hits gone",
        "new false hit": "new false hits",
    }
    text = _labelled("Scenarios", "" if kinds else "no change")
    for n, (kind, number) in enumerate(kinds.items()):
        text.append(
            f"{', ' if n else ''}{number} {kind if number == 1 else plurals[kind]}",
            BAD if kind.startswith("new") else GOOD,
        )
    return text


def scenario_summary(diff: ScoreDiff) -> RenderableType:
    moves = []
    for label, key in (("P", "precision"), ("R", "recall"), ("F1", "f1")):
        before, after = (decimal(getattr(scores, key)) for scores in (diff.before, diff.after))
        moves.append(f"{label} {arrow(before, after, tight=True)}")
    figures = line("").append("  ".join(moves))
    return stack(shift_summary(diff), figures if diff.before.results else None)


def scenario_shifts(diff: ScoreDiff, limit: int) -> RenderableType:
    passing, failing = diff.flipped(to_passing=True), diff.flipped(to_passing=False)
    lines = []
    for shift in diff.shifts[:limit]:
        flip = (
            "now passes"
            if shift.scenario in passing
            else "now fails"
            if shift.scenario in failing
            else "still fails"
        )
        text = line(
            f"{'✓' if shift.is_better else '✗'} {shift.scenario} {flip}:",
            GOOD if shift.is_better else BAD,
        )
        lines.append(text.append(f" {shift.kind}, ", QUIET).append_text(short(shift.lesson, QUIET)))
    more = (
        plain(f"… and {len(diff.shifts) - limit} more", QUIET) if len(diff.shifts) > limit else None
    )
    return stack(*lines, more)


def impact_view(impact: Impact, limit: int = 8) -> RenderableType:
    return stack(
        scenario_summary(impact.scenarios),
        scenario_shifts(impact.scenarios, limit),
        session_summary(impact.sessions),
        session_examples(impact.sessions),
    )
