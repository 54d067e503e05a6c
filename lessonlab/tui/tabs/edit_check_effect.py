"""The editor's pane for a check: its occasions in past sessions, found again on each keystroke."""

from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message

from lessonlab.advice.edit.check_effect import (
    CheckEffect,
    find_quoted_commands,
    measure_check,
)
from lessonlab.changes.check_edits import CheckValue, problem_with_check
from lessonlab.checks.parsing import parse_checks
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.history import History
from lessonlab.replay.occasions import CommandHistory
from lessonlab.study.followed import OccasionExample
from lessonlab.text import count, day
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowPreview
from lessonlab.tui.tabs.base import STILL_READING
from lessonlab.tui.tabs.edit_fields import TypedOffer
from lessonlab.tui.widgets.basic import TextLines, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.check_effect import check_summary
from lessonlab.views.elements import BAD, GOOD, QUIET, WARN, Cell, Column, line, plain

_JOB = "typed check"
_EXAMPLES = 5
_RULE_CHARACTERS = 300
_COLUMNS = (Column(), Column("Evidence", flexible=True, width=20))
_HOW = (
    "A check tells from tool calls whether the rule was followed. Fill in when, and one of never, "
    "must, before and after.\n\nEach takes a command, or edit: GLOB, read: GLOB, adds: REGEX or "
    "tool: NAME. Put “or” between choices."
)
_THEN = "Now press ↓ and fill in one of never, must, before and after."


class _Typed(NamedTuple):
    """A check as it stands in the editor."""

    lesson: Lesson
    check: CheckValue
    command: str | None
    """The start of a command to complete."""


class _Row(NamedTuple):
    verdict: Text
    example: OccasionExample


class _Findings(NamedTuple):
    summary: list[Text]
    rows: list[_Row]
    offers: list[TypedOffer]


class CheckPane(Vertical):
    """Shows a check's occasions, breaches and examples. An example opens in Preview."""

    class Measured(Message):
        """The figures and the offers are those of the last keystroke."""

    def __init__(self, live: Live) -> None:
        super().__init__(id="occasions")
        self.offers: list[TypedOffer] = []
        self.rows: RowList[_Row] = RowList(id, header=False)
        self.rows.can_focus = False
        self._live = live
        self._summary = TextLines()
        self._evidence = TextLines()
        self._commands: tuple[History, CommandHistory] | None = None
        self._typed: _Typed | None = None

    def compose(self) -> ComposeResult:
        yield self._summary
        yield self.rows
        yield self._evidence

    @property
    def is_picking(self) -> bool:
        """Whether the cursor has gone on from the check's lines to the examples."""
        return self.has_class("picking")

    def pick(self, is_picking: bool) -> None:
        self.set_class(is_picking, "picking")
        how = "enter opens it in Preview" if is_picking else "↓ goes on to these"
        set_title(self, "In past sessions", how if self.rows.items else "")

    def forget(self) -> None:
        self._live.jobs.cancel(_JOB)
        self._typed = None
        self.offers = []
        self._summary.show_texts([])
        self.rows.show(_COLUMNS, [], _cells)
        self.pick(False)

    def measure(self, lesson: Lesson, check: CheckValue, command: str | None) -> None:
        typed = self._typed = _Typed(lesson, check, command)
        history = self._live.saved.study.history if self._live.saved else None
        if self._commands and self._commands[0] is history:
            work = partial(_find, *self._commands, typed)
            self._live.jobs.start(_JOB, "quick", work, self._got_findings)
            return
        self._summary.show_texts([plain(STILL_READING, QUIET)])
        if history is not None:
            read = partial(_read_commands, history)
            self._live.jobs.start("past commands", "asked", read, self._got_commands)

    def _got_commands(self, commands: tuple[History, CommandHistory]) -> None:
        self._commands = commands
        if self._typed:
            self.measure(*self._typed)

    def _got_findings(self, findings: _Findings) -> None:
        self.offers = findings.offers
        self._summary.show_texts(findings.summary)
        self.rows.show(_COLUMNS, findings.rows, _cells, keep_cursor=self.is_picking)
        self.pick(self.is_picking and bool(findings.rows))
        self.post_message(self.Measured())

    def on_row_list_moved(self, event: RowList.Moved) -> None:
        """Show one example's evidence whole, since a row may be too short for it."""
        event.stop()
        examples = [self.rows.current.example] if self.rows.current else []
        self._evidence.show_texts([plain(f"{day(own.time)}: {own.evidence}") for own in examples])

    def on_row_list_chosen(self, event: RowList.Chosen) -> None:
        event.stop()
        if row := self.rows.current:
            self.post_message(ShowPreview(row.example.session.path, row.example.line))


def _cells(row: _Row) -> list[Cell]:
    return [row.verdict, line(row.example.evidence)]


def _read_commands(history: History) -> tuple[History, CommandHistory]:
    """Split every past script now, so that no keystroke has to."""
    commands = CommandHistory(history)
    commands.complete("")
    return history, commands


def _find(history: History, commands: CommandHistory, typed: _Typed) -> _Findings:
    completions = []
    if typed.command == "":
        completions = find_quoted_commands(typed.lesson, commands)
    if typed.command is not None:
        completions += commands.complete(typed.command, most=4)
    new = (each for each in dict.fromkeys(completions) if each.phrase != typed.command)
    offers = [TypedOffer(each.phrase, f"{each.uses:,}×") for each in new]

    check = typed.check
    if check is None:
        rule = typed.lesson.summary[:_RULE_CHARACTERS]
        return _Findings([plain(_HOW), plain(f"\nThe rule: {rule}", QUIET)], [], offers)
    if isinstance(check, dict) and set(check) == {"when"}:
        # Every action that fits `when` is an occasion of this one, which costs no second search.
        trial = check | {"never": {"tool": "none"}}
        if not problem_with_check(trial):
            found = measure_check(history, parse_checks(trial).checks, examples=0)
            times = f"{count(found.occasions, 'time')}, in {count(found.sessions, 'session')}"
            return _Findings([plain(f"That happened {times}."), plain(_THEN, QUIET)], [], offers)
    if problem := problem_with_check(check):
        return _Findings([plain(f"Not ready to save: {problem}", WARN)], [], offers)
    effect = measure_check(history, parse_checks(check).checks, _EXAMPLES)
    return _Findings(check_summary(effect), _rows(effect), offers)


def _rows(effect: CheckEffect) -> list[_Row]:
    breaches = [example for example in effect.breaches if example not in effect.held_calls]
    return [
        *(_Row(Text("! held", WARN), example) for example in effect.held_calls),
        *(_Row(Text("✗ broken", BAD), example) for example in breaches),
        *(_Row(Text("✓ followed", GOOD), example) for example in effect.followed),
    ]
