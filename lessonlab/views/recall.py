"""Should-fire against did-fire, with the cause of each miss."""

from rich.console import RenderableType

from lessonlab.outcomes.effects import HOW_TO_LOG
from lessonlab.outcomes.recall import GROUPS, Pairs, Recall
from lessonlab.text import count
from lessonlab.views.elements import (
    LESSON,
    QUIET,
    WARN,
    Cell,
    Column,
    LessonRow,
    heading,
    line,
    notes,
    number_column,
    plain,
    share,
    short,
    stack,
)

RECALL_COLUMNS = (LESSON, number_column("Recall"), Column("Misses by cause", flexible=True))
_GROUP_LABELS = {
    "counted": "Recall",
    "monitoring": "Apart, monitoring",
    "unknown": "Apart, no category",
}


def describe_misses(pairs: Pairs) -> str:
    return ", ".join(f"{cause} {n:,}" for cause, n in pairs.causes.most_common())


def recall_summary(recall: Recall) -> RenderableType:
    if not recall.sessions:
        return plain(HOW_TO_LOG, WARN)
    lines = []
    for group in GROUPS:
        if group != "counted" and not recall.sessions[group]:
            continue
        pairs = recall.groups[group]
        fired = share(pairs.fired, pairs.should_fire)
        sessions = count(recall.sessions[group], "session")
        lines.append(
            heading(f"{_GROUP_LABELS[group]}: {fired} of should-fire pairs, in {sessions}")
        )
        if pairs.causes:
            lines.append(plain(f"Missed: {describe_misses(pairs)}.", QUIET))
    hints = []
    if recall.unlogged_sessions:
        hints.append(f"{count(recall.unlogged_sessions, 'session')} with no log left out.")
    if not recall.sessions["counted"]:
        hints.append("No session has a category. Session records give one, and so does --category.")
    return stack(*lines, notes(hints))


def recall_rows(recall: Recall) -> list[LessonRow]:
    """A row for each lesson, the most missed first."""
    by_lesson = recall.by_lesson[recall.main_group]
    rows = []
    for name in sorted(by_lesson, key=lambda name: -len(by_lesson[name].misses)):
        pairs = by_lesson[name]
        cells: list[Cell] = [
            short(name),
            share(pairs.fired, pairs.should_fire),
            line(describe_misses(pairs), QUIET),
        ]
        rows.append(LessonRow(name, cells))
    return rows
