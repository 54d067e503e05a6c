"""The actions of many sessions, in flat arrays that the cache maps, and those that a check marks.

Each distinct action is stored once. A script is split only when a check's words occur in it.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.checks.actions import COMMAND, EDIT, READ, AgentAction, read_actions
from lessonlab.checks.check import EXPECTED, WHEN, Check, Marked
from lessonlab.checks.filters import ActionFilter, literals
from lessonlab.checks.shell import Words, split_script
from lessonlab.matching.arrays import Numbers, Offsets, TextBytes
from lessonlab.matching.folding import decode, encode
from lessonlab.transcripts.session import Message, Outcome, Part, Session, Source

ROW = np.dtype(
    [
        ("session", "i4"),
        ("call", "i4"),  # The first row of its call.
        ("line", "i4"),  # This and the time are those of the agent's request.
        ("time", "f8"),
        ("result_line", "i4"),
        ("status", "u1"),
        ("action", "i4"),  # A place in `actions`.
    ]
)
ACTION = np.dtype([(field, "i4") for field in AgentAction._fields])
"""All but `kind` are places in `texts`."""
AttemptRows = NDArray[Any]
"""Rows of ROW."""
ActionRows = NDArray[Any]
"""Rows of ACTION."""
_PLACE_BITS = 24
_ADDS_SECONDS = 5.0
"""For one filter's expressions on all of a table's edits."""
_FILTERS_KEPT = 256
_MOST_OPEN = 200
DONE, UNDONE, HELD = range(3)
"""An action's status: it happened; it was turned down, or failed to edit or read; we held it."""

_Attempt = tuple[int, int, float, int, int, AgentAction]
"""The fields of ROW after `session`. A named tuple would slow the index."""


class ActionRecorder:
    """Notes a session's actions, and the agent's stops, as its messages pass."""

    def __init__(self, session: Session) -> None:
        self.attempts: list[_Attempt] = []
        self.stops: list[int] = []
        """The line of each reply that ended a turn."""
        self._session = session
        self._requests: dict[int, Message] = {}
        self._may_stop = False
        """The latest message is a reply with no call. It is a stop, unless the turn goes on."""

    @classmethod
    def of(cls, session: Session) -> "ActionRecorder":
        """Record a session that has been read whole."""
        recorder = cls(session)
        for message in session.messages:
            recorder.note(message)
        return recorder

    def note(self, message: Message) -> Message:
        is_reply = message.role == "assistant"
        if self._may_stop and (is_reply or any(map(_cuts_in, message.parts))):
            self.stops.pop()
        self._may_stop = is_reply
        for part in message.parts:
            if part.tool:
                self._may_stop = False
                self._requests[id(part)] = message
                if len(self._requests) > _MOST_OPEN:
                    del self._requests[next(iter(self._requests))]
            elif part.call is not None and (request := self._requests.pop(id(part.call), None)):
                self._note_result(request, part.call, part, message.line)
        if self._may_stop:
            self.stops.append(message.line)
        return message

    def _note_result(self, request: Message, call: Part, result: Part, line: int) -> None:
        if call.refused or call.continues:
            return
        first = len(self.attempts)
        for action in read_actions(call.tool, call.given, self._session.folder or ""):
            status = DONE
            if result.failed and not (result.ran and action.counts(succeeded=False)):
                status = HELD if result.is_own_hold else UNDONE
            self.attempts.append((first, request.line, request.time, line, status, action))


def _cuts_in(part: Part) -> bool:
    return part.source is Source.TOOL_OUTPUT or part.outcome is Outcome.INTERRUPTED


class Marks(NamedTuple):
    """The actions that fit some of a check's filters, in the order of running."""

    rows: Numbers
    places: Numbers
    """Which of its script's commands each is."""
    marks: Numbers


@dataclass
class ActionTable:
    """The actions of the sessions of one corpus."""

    rows: AttemptRows
    actions: ActionRows
    texts: TextBytes
    """The bytes of each distinct name, script, path and text of an edit. They are private."""
    text_start: Offsets
    stops: Numbers
    """Rows of (session, line)."""
    _all_words: set[str] | None = None

    @classmethod
    def of(cls, recorders: Sequence[ActionRecorder]) -> "ActionTable":
        actions: dict[AgentAction, int] = {}
        rows: list[tuple[float, ...]] = []
        for session, recorder in enumerate(recorders):
            first = len(rows)
            for call, line, asked, result_line, status, action in recorder.attempts:
                number = actions.setdefault(action, len(actions))
                rows.append((session, first + call, line, asked, result_line, status, number))
        texts: dict[str, int] = {}
        stored = [
            (kind, *[texts.setdefault(text, len(texts)) for text in own]) for kind, *own in actions
        ]
        encoded = list(map(encode, texts))
        stops = [(session, line) for session, own in enumerate(recorders) for line in own.stops]
        return cls(
            rows=np.array(rows, ROW),
            actions=np.array(stored, ACTION),
            texts=np.frombuffer(b"".join(encoded), np.uint8),
            text_start=np.array(list(accumulate(map(len, encoded), initial=0)), np.int64),
            stops=np.array(stops, np.int32).reshape(-1, 2),
        )

    @classmethod
    def of_session(cls, session: Session) -> "ActionTable":
        return cls.of([ActionRecorder.of(session)])

    def action(self, number: int) -> AgentAction:
        kind, *texts = self.actions.item(number)
        return AgentAction(kind, *self._texts(np.array(texts)))

    def marked(self, row: int, place: int, marks: int) -> Marked:
        return Marked(marks, self.action(self.rows["action"].item(row)), place)

    def find_touches(self, is_wanted: Callable[[str], bool]) -> AttemptRows:
        """Return the rows that read or wrote a wanted path."""
        on_files = np.flatnonzero(np.isin(self.actions["kind"], (READ, EDIT)))
        is_touch = np.isin(self.rows["action"], self._keep(on_files, "subject", is_wanted))
        return self.rows.compress(is_touch & (self.rows["status"] == DONE))

    def mark(self, check: Check) -> Marks:
        """Find what `Check.mark` would, if any action fits `when`. May raise TimeoutError."""
        fitting = {WHEN: self._slots(check.when)}
        if not len(fitting[WHEN]):
            return Marks(*np.empty((3, 0), np.int64))
        if check.is_about_one_action:
            among = np.unique(fitting[WHEN] >> _PLACE_BITS)
            fitting[EXPECTED] = np.intersect1d(fitting[WHEN], self._find(check.expected, among))
        else:
            fitting = {bit: self._slots(own) for bit, own in check.filters.items()}
        slots = np.unique(np.concatenate(list(fitting.values())))
        marks = np.zeros(len(slots), np.uint8)
        for bit, own in fitting.items():
            marks[np.searchsorted(slots, own)] |= bit

        # Each row stands for all the slots of its action.
        sizes = np.bincount(slots >> _PLACE_BITS, minlength=len(self.actions))
        rows = np.flatnonzero(sizes[self.rows["action"]])
        actions = self.rows["action"][rows]
        repeats = sizes[actions]
        shifts = np.cumsum(sizes)[actions] - np.cumsum(repeats)
        chosen = np.repeat(shifts, repeats) + np.arange(repeats.sum())
        places = slots[chosen] & (1 << _PLACE_BITS) - 1
        return Marks(np.repeat(rows, repeats), places, marks[chosen])

    def split(self, number: int) -> tuple[Words, ...]:
        """Return the simple commands of the script that is this action."""
        if number not in self._known_splits:
            self._known_splits[number] = split_script(self.scripts[number])
        return self._known_splits[number]

    def learn_splits(self, splits: dict[int, tuple[Words, ...]]) -> None:
        """Take every script's commands, after which a half-typed word costs no search."""
        self._known_splits.update(splits)
        self._all_words = {word for commands in splits.values() for own in commands for word in own}

    @cached_property
    def _known_splits(self) -> dict[int, tuple[Words, ...]]:
        return {}

    @cached_property
    def scripts(self) -> dict[int, str]:
        """By their numbers as actions."""
        numbers = np.flatnonzero(self.actions["kind"] == COMMAND)
        texts = self._texts(self.actions["subject"][numbers])
        return dict(zip(numbers.tolist(), texts, strict=True))

    def _texts(self, numbers: Numbers) -> Iterator[str]:
        content = self.texts.data
        starts = self.text_start[numbers].tolist()
        ends = self.text_start[numbers + 1].tolist()
        return (decode(content[start:end]) for start, end in zip(starts, ends, strict=True))

    @cached_property
    def _known_slots(self) -> dict[ActionFilter, Numbers]:
        """A keystroke changes one filter, and the others are at hand."""
        return {}

    def _slots(self, own: ActionFilter) -> Numbers:
        slots = self._known_slots.get(own)
        if slots is None:
            if len(self._known_slots) >= _FILTERS_KEPT:
                self._known_slots.clear()
            slots = self._known_slots[own] = self._find(own, np.arange(len(self.actions)))
        return slots

    def _find(self, own: ActionFilter, numbers: Numbers) -> Numbers:
        """Return the slots that fit, among these actions. A slot is an action and a place in it."""
        if own.kind is not None:
            numbers = numbers[self.actions["kind"][numbers] == own.kind]
        if own.tools:
            numbers = self._keep(numbers, "tool", own.fits_tool)
        if own.edits or own.reads:
            numbers = self._keep(numbers, "subject", own.fits_path)
        if own.adds:
            numbers = np.fromiter(self._adding(own, numbers), np.int64)
        is_script = self.actions["kind"][numbers] == COMMAND
        commands = [
            number << _PLACE_BITS | place
            for number in self._worth_splitting(own, numbers[is_script].tolist())
            for place in own.places_among(self.split(number))
        ]
        return np.concatenate([numbers[~is_script] << _PLACE_BITS, np.array(commands, np.int64)])

    def _keep(self, numbers: Numbers, field: str, fits: Callable[[str], bool]) -> Numbers:
        """Keep the actions whose field fits, trying each distinct text once."""
        texts, text_of = np.unique(self.actions[field][numbers], return_inverse=True)
        are_fitting = np.fromiter(map(fits, self._texts(texts)), bool)
        kept: Numbers = numbers[are_fitting[text_of]]
        return kept

    def _adding(self, own: ActionFilter, numbers: Numbers) -> Iterator[int]:
        deadline = time.monotonic() + _ADDS_SECONDS
        olds = self._texts(self.actions["old"][numbers])
        news = self._texts(self.actions["new"][numbers])
        for number, old, new in zip(numbers.tolist(), olds, news, strict=True):
            if own.fits_change(old, new):
                yield number
            if time.monotonic() > deadline:
                raise TimeoutError

    def _may_occur(self, phrase: Words) -> bool:
        known = self._all_words
        return known is None or all(word in known or "*" in word for word in phrase)

    def _worth_splitting(self, own: ActionFilter, numbers: list[int]) -> set[int]:
        """Keep the scripts that hold a phrase's words whole, which half-typed words seldom are."""
        if not numbers or not own.phrases:
            return set(numbers)
        scripts = self.scripts
        found = set()
        for phrase in filter(self._may_occur, own.phrases):
            holding = numbers
            for text in sorted(literals(phrase), key=len, reverse=True):
                holding = [number for number in holding if text in scripts[number]]
            for word in filter(str.isalnum, phrase):
                search = re.compile(rf"{word}(?!\w)(?<!\w{word})").search
                holding = [number for number in holding if search(scripts[number])]
            found.update(holding)
        return found
