"""The lines of the editor: the items of a list, or the one line of a title or description."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rich.text import Text

from lessonlab.changes.draft import Draft, ListEdit, TextEdit, problem_with_text
from lessonlab.lessons.lesson import Lesson
from lessonlab.text import one_line, percent
from lessonlab.tui.tabs.edit_effect import EditedField
from lessonlab.views.elements import BAD, GOOD, QUIET, Cell, Column, line, plain
from lessonlab.views.lesson_columns import match_style
from lessonlab.workbench import problem_with


@dataclass(eq=False)
class Entry:
    """One line of the editor. A new one has no saved text, and a removed one no text."""

    saved: str = ""
    text: str = ""

    @property
    def label(self) -> str:
        return self.text.strip() or self.saved


class TypedOffer(NamedTuple):
    """A text that one key types, and the figure that speaks for it."""

    text: str
    figure: str


class Entries(ABC):
    """One field of a lesson, as it is being typed."""

    COLUMNS: ClassVar[Sequence[Column]] = (
        Column(width=1),
        Column("Text", flexible=True, width=20),
        Column("Rate", align="right", width=4),
    )
    lines: list[Entry]
    is_locked = False

    def __init__(self, lesson: Lesson, field: str) -> None:
        self.lesson = lesson
        self.field = field

    @abstractmethod
    def staged(self, draft: Draft) -> Draft:
        """Return the draft with these lines as its edit of the field."""

    @abstractmethod
    def is_outdated(self, lesson: Lesson, draft: Draft) -> bool:
        """Whether the file or the draft has changed under these lines."""

    def keep_a_free_line(self) -> bool:
        """Add an empty line if the last one is taken, and return whether it was."""
        return False

    def cells(self, entry: Entry, rates: Mapping[str, float | None]) -> list[Cell]:
        if not entry.label:
            return ["", Text("new…", QUIET), ""]
        rate = Text()
        if entry.label in rates:
            rate = Text(percent(rates[entry.label]), match_style(rates[entry.label]))
        text = entry.text.strip()
        if text == entry.saved:
            return ["", line(text), rate]
        if not text:
            return [Text("−", BAD), line(entry.saved, f"{BAD} strike"), rate]
        return [Text("~" if entry.saved else "+", GOOD), line(text, GOOD), rate]

    def whole_text(self) -> Text | None:
        """Return what to show in place of the list of lines, if anything."""
        return None

    def hint(self, entry: Entry) -> str:
        return "removed; ^r brings it back" if entry.saved else "type a new one; ↑ picks one"

    def line_after(self, cursor: int, by: int) -> str | None:
        """Name the line to which Tab leads. Return None if it goes on to another field."""
        return None

    def next_line(self, cursor: int) -> int:
        """Return the line to which Enter leads."""
        return len(self.lines) - 1

    def take(self, offer: str, cursor: int) -> int:
        """Type an offer, and return the line on which typing goes on."""
        self.lines[cursor].text = offer
        return cursor


class ListEntries(Entries):
    """The saved items, then the added ones, then a free line."""

    def __init__(self, lesson: Lesson, field: str, draft: Draft) -> None:
        super().__init__(lesson, field)
        saved = lesson.items(field)
        items = draft.items(lesson, field)
        self.lines = [Entry(item, item if item in items else "") for item in saved]
        self.lines += [Entry(text=item) for item in items if item not in saved]
        self.lines.append(Entry())

    def _items(self) -> tuple[str, ...]:
        texts = (entry.text.strip() for entry in self.lines)
        return tuple(dict.fromkeys(text for text in texts if text))

    def staged(self, draft: Draft) -> Draft:
        saved = tuple(self.lesson.items(self.field))
        return draft.replacing(ListEdit(self.lesson.name, self.field, saved, self._items()))

    def edited(self) -> EditedField:
        problems = []
        for item in self._items():
            if problem := problem_with(self.field, item):
                problems.append(f"“{item}”: {problem}")
        listed = [entry.label for entry in self.lines if entry.label]
        return EditedField(self.lesson.name, self.field, problems, listed)

    def is_outdated(self, lesson: Lesson, draft: Draft) -> bool:
        file_differs = lesson.items(self.field) != self.lesson.items(self.field)
        return file_differs or set(self._items()) != set(draft.items(lesson, self.field))

    def keep_a_free_line(self) -> bool:
        is_taken = bool(self.lines[-1].text)
        if is_taken:
            self.lines.append(Entry())
        return is_taken

    def take(self, offer: str, cursor: int) -> int:
        """Add an offer. One that the draft has removed comes back in its own line."""
        removed = (entry for entry in self.lines if entry.saved == offer and not entry.text)
        next(removed, self.lines[-1]).text = offer
        self.keep_a_free_line()
        return len(self.lines) - 1


class TextEntry(Entries):
    """A title or a description. While it has a problem, the draft leaves it as it is saved."""

    def __init__(self, lesson: Lesson, field: str, draft: Draft) -> None:
        super().__init__(lesson, field)
        self._entry = Entry(one_line(lesson.written(field)), one_line(draft.text(lesson, field)))
        self.lines = [self._entry]

    def whole_text(self) -> Text:
        return plain(self._entry.text, "" if self._is_as_saved() else GOOD)

    def _is_as_saved(self) -> bool:
        return one_line(self._entry.text) == self._entry.saved

    def _problem(self) -> str | None:
        if self._is_as_saved():
            return None
        return problem_with_text(self.lesson, self.field, self._entry.text)

    def _text(self) -> str:
        """Typing the saved text again brings back its line breaks too."""
        if self._is_as_saved() or self._problem():
            return self.lesson.written(self.field)
        return self._entry.text

    def staged(self, draft: Draft) -> Draft:
        return draft.replacing(TextEdit.of(self.lesson, self.field, self._text()))

    def edited(self) -> EditedField:
        problems = []
        if problem := self._problem():
            problems.append(f"The {self.field} stays as it is saved: {problem}.")
        if reason := self.lesson.format.why_not_editable("keywords"):
            problems.append(f"Its keywords cannot be edited: {reason}.")
        return EditedField(self.lesson.name, self.field, problems, is_text=True)

    def is_outdated(self, lesson: Lesson, draft: Draft) -> bool:
        file_differs = lesson.written(self.field) != self.lesson.written(self.field)
        return file_differs or one_line(self._text()) != one_line(draft.text(lesson, self.field))
