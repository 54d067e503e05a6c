"""What the workbench hands back where a change alone does not say enough."""

from typing import NamedTuple

from lessonlab.advice.check.finding import Finding
from lessonlab.changes.change import Change
from lessonlab.changes.undo import UndoStep
from lessonlab.lessons.lesson import Lesson


class Created(NamedTuple):
    """A planned new lesson."""

    change: Change
    lesson: str
    """Its full name."""


class Checked(NamedTuple):
    """What `check` finds. After repairs, `findings` holds what would be left."""

    findings: list[Finding]
    fixed: list[Finding]
    change: Change
    runtimes: list[str]
    lessons: int


class Promotion(NamedTuple):
    """What a form for promoting a lesson starts with."""

    lesson: Lesson
    rule: str
    """Empty if the lesson has none, in which case the user must write one."""
    sections: list[str]
    """Those that SOUL.md already has."""


class PastChange(NamedTuple):
    """A change that can be undone or, if it is undone, redone."""

    step: UndoStep
    undone: bool
