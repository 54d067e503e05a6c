"""Advice on lessons that load, but could be better."""

import os
import re
from collections.abc import Iterator

from lessonlab.advice.check.faults import key_line
from lessonlab.advice.check.finding import Finding
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.registry import Snapshot
from lessonlab.workspace.config import lookup

_LONG_LESSON_LINES = 100
_REJECTED_FIELDS = (
    "lesson_id version usage_count helpful_count harmful_count created updated last_used"
)


def style_findings(snapshot: Snapshot, lesson: Lesson) -> Iterator[Finding]:
    def info(line: int, code: str, message: str, cure: str) -> Finding:
        return Finding(lesson.name, line, "info", code, message, cure)

    if lesson.is_skill or lesson.is_cursor_rule:
        return
    written = lookup(lesson.fields, "match", "keywords")
    if isinstance(written, list) and len({str(item).lower() for item in written}) < len(written):
        line = key_line(lesson, "keywords")
        yield info(line, "repeated-keyword", "A keyword is listed twice.", "Keep one.")
    for field in _REJECTED_FIELDS.split():
        if field in lesson.fields:
            message = f"gptme-contrib's check rejects `{field}`."
            yield info(key_line(lesson, field), "rejected-field", message, "Remove it.")
    if (lines := lesson.body.count("\n") + 1) > _LONG_LESSON_LINES:
        message = f"It has {lines} lines, all injected each time."
        yield info(1, "long", message, "Move the detail to a companion file in knowledge/lessons/.")
    roots = snapshot.workspace.root, lesson.folder.parent
    for link in dict.fromkeys(re.findall(r"knowledge/lessons/[\w./-]{1,200}\.md", lesson.body)):
        if not any(os.path.exists(root / link) for root in roots):
            message = f"Its companion {link} is missing."
            yield info(lesson.line_of(link), "no-companion", message, "Write it, or drop the link.")
