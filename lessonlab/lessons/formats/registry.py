"""The formats, and which of them a document is in."""

from pathlib import Path

from lessonlab.lessons.document import Document
from lessonlab.lessons.formats.claude_rule import ClaudeRule
from lessonlab.lessons.formats.cursor_rule import CursorRule, LessonWithGlobs
from lessonlab.lessons.formats.interface import LessonFormat
from lessonlab.lessons.formats.plain import PlainLesson
from lessonlab.lessons.formats.skill import ClaudeSkill, CodexSkill, Skill

FORMATS: tuple[LessonFormat, ...] = (
    ClaudeRule(),
    ClaudeSkill(),
    CodexSkill(),
    Skill(),
    CursorRule(),
    LessonWithGlobs(),
    PlainLesson(),
)
"""The first that claims a document has it. The last claims every one."""


def format_of(document: Document) -> LessonFormat:
    return next(candidate for candidate in FORMATS if candidate.claims(document))


def usual_folders(root: Path) -> list[Path]:
    """Where a workspace may keep lessons of any format, the plainest first."""
    names = (name for each in reversed(FORMATS) for name in each.folders)
    return [root / name for name in dict.fromkeys(names)]
