"""gptme's lesson: any Markdown file that no other format claims."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lessonlab.lessons.document import Document
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.formats import match_block
from lessonlab.lessons.formats.interface import LessonFormat, Remark
from lessonlab.workspace.config import lookup

_LONG_LESSON_LINES = 100
_COMPANION = re.compile(r"knowledge/lessons/[\w./-]{1,200}\.md")
_REJECTED_FIELDS = (
    "lesson_id",
    "version",
    "usage_count",
    "helpful_count",
    "harmful_count",
    "created",
    "updated",
    "last_used",
)


class PlainLesson(LessonFormat):
    noun = "lesson"
    folders = ("lessons", ".gptme/lessons")
    lists = match_block.MATCH_LISTS
    switch = match_block.STATUS

    def claims(self, document: Document) -> bool:
        return True

    def faults(self, document: Document) -> Iterator[Fault]:
        yield from match_block.match_faults(document)
        yield from match_block.status_faults(document, self.status(document))
        yield from match_block.misspelt_keys(document)

    def remarks(self, document: Document, root: Path) -> Iterator[Remark]:
        if _repeats_a_keyword(document):
            line = document.line_of_key("keywords")
            yield Remark("repeated-keyword", line, "A keyword is listed twice.", "Keep one.")
        for field in _REJECTED_FIELDS:
            if field in document.fields:
                message = f"gptme-contrib's check rejects `{field}`."
                yield Remark("rejected-field", document.line_of_key(field), message, "Remove it.")
        lines = document.body.count("\n") + 1
        if lines > _LONG_LESSON_LINES:
            message = f"It has {lines} lines, all injected each time."
            cure = "Move the detail to a companion file in knowledge/lessons/."
            yield Remark("long", 1, message, cure)
        for link in _missing_companions(document, root):
            message = f"Its companion {link} is missing."
            cure = "Write it, or drop the link."
            yield Remark("no-companion", document.line_of(link), message, cure)


def _repeats_a_keyword(document: Document) -> bool:
    written = lookup(document.fields, "match", "keywords")
    if not isinstance(written, list):
        return False
    return len({str(item).lower() for item in written}) < len(written)


def _missing_companions(document: Document, root: Path) -> Iterator[str]:
    """A shared library keeps its companions beside its own lesson folder."""
    for link in dict.fromkeys(_COMPANION.findall(document.body)):
        if not any(os.path.exists(top / link) for top in (root, document.folder.parent)):
            yield link
