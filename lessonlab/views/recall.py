"""Should-fire against did-fire, with the cause of each miss."""

from rich.console import RenderableType

from lessonlab.evidence.effects import HOW_TO_LOG
from lessonlab.evidence.recall import GROUPS, Pairs, Recall
from lessonlab.text import count
from lessonlab.views.elements import (
    QUIET,
    WARN,
    Rows,
    heading,
    line,
    notes,
    plain,
    share,
    short,
    stack,
)

RECALL_COLUMNS = ("Lesson*", ">Recall", "Misses by cause*")


def causes_of(pairs: Pairs) -> str:
    return ", ".join(f"{cause} {n:,}" for cause, n in pairs.causes.most_common())


def recall_summary(recall: Recall) -> RenderableType:
    if not recall.sessions:
        return plain(HOW_TO_LOG, WARN)
    labels = {
        "counted": "Recall",
        "monitoring": "Apart, monitoring",
        "unknown": "Apart, no category",
    }
    lines = []
    for group in (group for group in GROUPS if recall.sessions[group] or group == "counted"):
        pairs, sessions = recall.groups[group], count(recall.sessions[group], "session")
        lines.append(
            heading(
                f"{labels[group]}: {share(pairs.fired, pairs.should_fire)} of should-fire pairs, "
                f"in {sessions}"
            )
        )
        lines += [plain(f"Missed: {causes_of(pairs)}.", QUIET)] if pairs.causes else []
    hints = (
        [f"{count(recall.unlogged_sessions, 'session')} with no log left out."]
        if recall.unlogged_sessions
        else []
    )
    hints += (
        []
        if recall.sessions["counted"]
        else ["No session has a category. Session records give one, and so does --category."]
    )
    return stack(*lines, notes(hints))


def recall_rows(recall: Recall) -> Rows:
    worst = sorted(
        recall.by_lesson[recall.main_group].items(), key=lambda pair: -len(pair[1].misses)
    )
    return [
        (
            name,
            [
                short(name),
                share(p.fired, p.should_fire),
                line(causes_of(p), QUIET),
            ],
        )
        for name, p in worst
    ]
