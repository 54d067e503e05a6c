"""A check as the editor's lines: one for each of its keys."""

import re
from collections.abc import Mapping

from rich.text import Text

from lessonlab.changes.check_edits import CheckEdit, CheckValue, written_check
from lessonlab.changes.draft import Draft
from lessonlab.changes.scenario_edits import as_yaml
from lessonlab.checks.parsing import CHECK_KEYS, FILTER_KEYS
from lessonlab.lessons.lesson import Lesson
from lessonlab.tui.tabs.edit_fields import Entries, Entry
from lessonlab.views.elements import BAD, GOOD, NOTE, QUIET, Cell, Column, line, plain

_MEANINGS = {
    "when": "the agent does this,",
    "never": "it must not have this",
    "must": "it must have this",
    "before": "this must come first",
    "after": "this must follow",
    "since": "this undoes “before”",
    "hold": "yes stops a breach",
}
_EXAMPLES = {
    "when": "git commit",
    "never": "--no-verify",
    "must": "--signoff",
    "before": "ruff or make lint",
    "after": "pytest",
    "since": "edit: *.py",
    "hold": "yes",
}
_KEY = "|".join(FILTER_KEYS)
_AND = re.compile(rf" and (?=(?:{_KEY}):)")
_KEYED = re.compile(rf"({_KEY}):(.*)")
_OR = " or "


def read_line(key: str, text: str) -> CheckValue:
    """Read a line such as `gofmt or mise fmt`, or `edit: *.go and adds: TODO`."""
    text = text.strip()
    if key == "hold":
        answers = {"yes": True, "true": True, "no": False, "false": False}
        return next((on for word, on in answers.items() if word.startswith(text.lower())), text)
    value = {}
    for part in _AND.split(text):
        keyed = _KEYED.fullmatch(part)
        name, listed = keyed.groups() if keyed else ("command", part)
        texts = [each.strip() for each in listed.split(_OR)]
        value[name] = texts if len(texts) > 1 else texts[0]
    return value


def write_lines(check: CheckValue) -> dict[str, str] | None:
    """Word a check's keys as lines. None unless each line reads back as what it came from."""
    if check is None:
        return {}
    if not isinstance(check, dict) or not set(check) <= set(CHECK_KEYS):
        return None
    lines = {}
    for key, value in check.items():
        if isinstance(value, dict):
            value = {name: _unwrapped(texts) for name, texts in value.items()}
            text = " and ".join(_write_part(*part) for part in value.items())
            text = text.removeprefix("command: ")
        else:
            text = {"True": "yes", "False": "no"}.get(str(value), str(value))
        if not (text.strip() and text.isprintable() and read_line(key, text) == value):
            return None
        lines[key] = text
    return lines


def _unwrapped(texts: CheckValue) -> CheckValue:
    return texts[0] if isinstance(texts, list) and len(texts) == 1 else texts


def _write_part(name: str, texts: CheckValue) -> str:
    return f"{name}: {_OR.join(map(str, texts)) if isinstance(texts, list) else texts}"


class CheckEntries(Entries):
    """A check that is being typed. One that its lines cannot show is only displayed."""

    COLUMNS = (Column(width=6), Column("Text", flexible=True, width=20))

    def __init__(self, lesson: Lesson, draft: Draft) -> None:
        super().__init__(lesson, CheckEdit.field)
        self._drafted = draft.check(lesson)
        saved = write_lines(written_check(lesson))
        typed = write_lines(self._drafted)
        self.is_locked = saved is None or typed is None
        self.lines = [
            Entry((saved or {}).get(key, ""), (typed or {}).get(key, "")) for key in CHECK_KEYS
        ]

    @property
    def value(self) -> CheckValue:
        """The check as typed. A line that is as it was saved keeps its saved form."""
        if self.is_locked:
            return self._drafted
        saved = written_check(self.lesson)
        check = {
            key: saved[key] if entry.text == entry.saved else read_line(key, entry.text)
            for key, entry in zip(CHECK_KEYS, self.lines, strict=True)
            if entry.text.strip()
        }
        return check or None

    def staged(self, draft: Draft) -> Draft:
        """Draft even a check that is not complete, so that leaving the editor loses nothing."""
        return draft.replacing(CheckEdit.of(self.lesson, self.value))

    def is_outdated(self, lesson: Lesson, draft: Draft) -> bool:
        file_differs = written_check(lesson) != written_check(self.lesson)
        return bool(file_differs or self.value != draft.check(lesson))

    def whole_text(self) -> Text | None:
        if not self.is_locked:
            return None
        how = plain("Edit this check in its file.\n", QUIET)
        return Text.assemble(how, plain(as_yaml(self.value)))

    def _key(self, entry: Entry) -> str:
        return CHECK_KEYS[self.lines.index(entry)]

    def cells(self, entry: Entry, rates: Mapping[str, float | None]) -> list[Cell]:
        key = self._key(entry)
        if entry.text:
            text = line(entry.text, "" if entry.text == entry.saved else GOOD)
        elif entry.saved:
            text = line(entry.saved, f"{BAD} strike")
        else:
            text = line(_MEANINGS[key], QUIET)
        return [Text(key, NOTE), text]

    def hint(self, entry: Entry) -> str:
        if self.is_locked:
            return "these fields cannot show it"
        return f"such as {_EXAMPLES[self._key(entry)]}"

    def command_typed(self, entry: Entry) -> str | None:
        """Return the start of the command that ends a line. None if the line takes no command."""
        last = _AND.split(entry.text)[-1]
        if self.is_locked or self._key(entry) == "hold" or _KEYED.fullmatch(last):
            return None
        return last.rpartition(_OR)[2]

    def take(self, offer: str, cursor: int) -> int:
        entry = self.lines[cursor]
        entry.text = entry.text.removesuffix(self.command_typed(entry) or "") + offer
        return cursor

    def line_after(self, cursor: int, by: int) -> str | None:
        """Keep Tab in the form once it has any text. An empty one is passed over."""
        if self.is_locked or not self.value or not 0 <= cursor + by < len(self.lines):
            return None
        return CHECK_KEYS[cursor + by]

    def next_line(self, cursor: int) -> int:
        return min(cursor + 1, len(self.lines) - 1)
