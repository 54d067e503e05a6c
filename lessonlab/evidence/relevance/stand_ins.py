"""Scores a text that is no lesson, such as a section of CLAUDE.md or a skill's description."""

from pathlib import Path

from lessonlab.evidence.relevance.scorer import LikelyMoments, Relevance
from lessonlab.lessons.files import LessonFile
from lessonlab.lessons.lesson import Lesson

_NAME = "0.md"
"""A number is no word, so this name adds nothing to a score."""


def moments_for(relevance: Relevance, title: str, text: str, least: float) -> LikelyMoments:
    """The pieces of history where a lesson with this title and text would score `least` or more."""
    entry = LessonFile((_NAME,), _NAME, _NAME, _NAME)
    body = f"# {title}\n\n{text}"
    stand_in = Lesson(entry, Path(), text=body, source="", fields={}, body=body)
    return relevance.edited([stand_in]).moments(_NAME, least)
