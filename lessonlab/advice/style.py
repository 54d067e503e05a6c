"""Advice on lessons that load, but could be better."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from lessonlab.advice.faults import key_line
from lessonlab.advice.finding import Finding
from lessonlab.library.lesson import Lesson
from lessonlab.runtimes.registry import Snapshot
from lessonlab.workspace.config import lookup

_LONG_LESSON_LINES = 100
_REJECTED_FIELDS = (
    "lesson_id version usage_count helpful_count harmful_count created updated last_used"
)


def style_findings(
    snapshot: Snapshot, lesson: Lesson, loading: tuple[str, ...]
) -> Iterator[Finding]:
    def info(line: int, code: str, message: str, cure: str, *runtimes: str) -> Finding:
        return Finding(lesson.name, line, "info", code, message, cure, runtimes)

    if "*" in lesson.keywords:
        yield replace(
            info(
                key_line(lesson, "keywords"),
                "lone-star",
                "A lone `*` never matches.",
                "Remove it.",
                *loading,
            ),
            severity="warning",
        )
    if lesson.items("session_categories") and (deaf := [r for r in loading if r != "claude-hook"]):
        disagree = "claude-hook" in loading
        message = "`session_categories` is ignored, so it fires in every category."
        finding = info(
            key_line(lesson, "session_categories"), "categories-ignored", message, "", *deaf
        )
        if disagree:
            yield replace(finding, message=f"{message} Only claude-hook enforces it.")
    if lesson.is_skill or lesson.is_cursor_rule:
        return
    written = lookup(lesson.fields, "match", "keywords")
    if isinstance(written, list) and len({str(item).lower() for item in written}) < len(written):
        yield info(
            key_line(lesson, "keywords"),
            "repeated-keyword",
            "A keyword is listed twice.",
            "Keep one.",
        )
    for field in lesson.fields.keys() & set(_REJECTED_FIELDS.split()):
        yield info(
            key_line(lesson, field),
            "rejected-field",
            f"gptme-contrib's check rejects `{field}`.",
            "Remove it.",
        )
    if (lines := lesson.body.count("\n") + 1) > _LONG_LESSON_LINES:
        message = f"It has {lines} lines, all injected each time."
        yield info(1, "long", message, "Move the detail to a companion file in knowledge/lessons/.")
    for link in dict.fromkeys(re.findall(r"knowledge/lessons/[\w./-]+\.md", lesson.body)):
        if not any(
            os.path.exists(root / link) for root in (snapshot.workspace.root, lesson.folder.parent)
        ):
            yield info(
                lesson.line_of(link), "no-companion", f"Its companion {link} is missing.", ""
            )
