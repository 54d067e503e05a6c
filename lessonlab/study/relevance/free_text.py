"""Scores a text that is no lesson, such as a section of CLAUDE.md or a skill's description."""

from pathlib import Path

from lessonlab.lessons.files import LessonFile
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.relevance.texts import MomentText
from lessonlab.study.relevance.scorer import LikelyMoments, Relevance

_NAME = "0.md"
"""A number is no word, so this name adds nothing to a score."""


class FreeText:
    """A title and a text, scored as a lesson with nothing else in it would be."""

    def __init__(self, relevance: Relevance, title: str, text: str) -> None:
        entry = LessonFile((_NAME,), _NAME, _NAME, _NAME)
        body = f"# {title}\n\n{text}"
        lesson = Lesson(entry, Path(), text=body, source="", fields={}, body=body)
        self._relevance = relevance.edited([lesson])

    def moments(self, least: float) -> LikelyMoments:
        """The pieces of history that score `least` or more. The first call indexes history."""
        return self._relevance.moments(_NAME, least)

    def of_prompt(self, prompt: str) -> float:
        return self._relevance.probability(_NAME, MomentText(prompt))
