"""The list of skills that Claude Code gives its model at every start."""

from lessonlab.lessons.formats.client_fields import client_fields
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import Mode, Native

LONGEST_DESCRIPTION = 1536
"""In characters. The listing has only this much of a longer one."""


def offered_description(lesson: Lesson) -> str:
    """Its `description`, or else its first line, and then its `when_to_use`. Not yet cut."""
    fields = client_fields(lesson) or {}
    first_line, _, _ = lesson.body.partition("\n")
    parts = [fields.get("description") or first_line.lstrip("# "), fields.get("when_to_use")]
    return " - ".join(str(part).strip() for part in parts if part)


def listing_entry(lesson: Lesson, native: Native) -> str:
    """A skill's line, while the listing has room. Empty if the model is not offered it."""
    if native.mode is Mode.NAME_ONLY:
        return f"- {native.handle}"
    if native.mode is not Mode.OFFERED:
        return ""
    return f"- {native.handle}: {offered_description(lesson)[:LONGEST_DESCRIPTION]}"
