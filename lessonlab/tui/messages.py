"""What tabs and dialogs ask of the app."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textual.message import Message
from textual.screen import Screen

from lessonlab.advice.edit.cases import PreviewedCase
from lessonlab.advice.failures.drafting import LessonDraft
from lessonlab.scenarios.files import Scenario


@dataclass
class Tell(Message):
    """Show a sentence in the footer for a few seconds."""

    text: str


@dataclass
class OpenDialog(Message):
    """Build a dialog and show it. If building raises LabError, that is told instead."""

    build: Callable[[], Screen[Any]]
    then: Callable[[Any], object] | None = None
    """Gets the dialog's answer, unless it is closed without one."""


@dataclass
class ShowPreview(Message):
    """Replay a transcript or a scenario in the Preview tab."""

    source: str | Scenario
    line: int = 0
    lesson: str | None = None
    """The one to ask "why not?" about."""
    find: str = ""
    """A text to mark in the timeline."""


@dataclass
class ShowLesson(Message):
    """Select a lesson in the Lessons tab."""

    name: str
    edit: bool = False
    case: Scenario | PreviewedCase | None = None
    """The one that the editor leads with."""


@dataclass
class DraftLesson(Message):
    """Draft a lesson in the background, and then open it in a form."""

    work: Callable[[], LessonDraft]


class KeysChanged(Message):
    """The footer should offer other keys."""
