"""What the chooser has to say about one lesson's keywords."""

from dataclasses import dataclass

from lessonlab.changes.draft import ListEdit
from lessonlab.replay.searcher import Example


@dataclass(frozen=True)
class KeywordFigures:
    """How some keywords do in the sessions that were searched."""

    sessions: int
    right: int
    """The sessions where the first hit, which injects the lesson, is likely right."""
    precision: float | None
    """Estimated. None with no sessions."""

    @property
    def wrong(self) -> int:
        return self.sessions - self.right


@dataclass(frozen=True)
class Keyword:
    """One keyword to add or to remove."""

    text: str
    figures: KeywordFigures
    reason: str
    examples: list[Example]
    """The likeliest hits of one to add, and typical hits of one to remove."""


@dataclass(frozen=True)
class KeywordChange:
    """A better list of keywords. Each keyword can be taken or left: see `ListEdit.of`."""

    edit: ListEdit
    remove: list[Keyword]
    add: list[Keyword]
    searched: int
    """The sessions that the figures are from: all, or a fair sample of a large history."""
    before: KeywordFigures
    after: KeywordFigures
    doubt: str | None
    """Why someone should look before taking it. None if it is safe."""

    @property
    def lesson(self) -> str:
        return self.edit.lesson

    @property
    def safe(self) -> bool:
        return self.doubt is None
