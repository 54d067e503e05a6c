"""Replays checks over all of history: their occasions, the evidence, and commands to complete."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache, partial
from heapq import nlargest
from itertools import dropwhile, groupby, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.checks.check import DUE, EXPECTED, IDLE, MET, SINCE, WHEN, Check
from lessonlab.checks.shell import Words
from lessonlab.matching.arrays import SessionMask
from lessonlab.replay.history import History, Segment
from lessonlab.replay.result_cache import remembered
from lessonlab.runtimes.action_table import DONE, HELD, ActionTable, Marks
from lessonlab.transcripts.masking import masked
from lessonlab.workspace.storage import digest

OCCASION = np.dtype(
    [
        ("session", "i4"),
        ("line", "i4"),  # This and the time are those of the agent's request.
        ("time", "f8"),
        ("result_line", "i4"),
        ("verdict", "u1"),
        ("check", "u2"),  # Its place in the list.
        ("row", "i4"),  # With `place`, the action in its table.
        ("place", "i4"),
        ("marks", "u1"),
        ("since_row", "i4"),  # The latest `since` action, or -1.
        ("since_place", "i4"),
    ]
)
OccasionTable = NDArray[Any]
"""Rows of OCCASION."""
_PHRASE_WORDS = 3
_PLAIN_WORD = re.compile(r"[\w./:@+-]{1,40}")
_NO_MARKS = 0
_EVERY_MARKS = range((WHEN | EXPECTED | SINCE) + 1)


class Adherence(IntEnum):
    """An occasion's verdict. A held call did not run, so it is no occasion in any count."""

    FOLLOWED = 0
    BROKEN = 1
    HELD = 2


class Occasions:
    """What some checks, all of which must hold, find in the sessions of a history's window.

    A draft's result is not stored, since most are never seen again.
    """

    def __init__(
        self, history: History, checks: Sequence[Check], *, is_draft: bool = False
    ) -> None:
        self.history = history
        self.checks = tuple(checks)
        self.is_unknown = False
        """An `adds` expression was too slow, so there are no rows."""
        self.rows: OccasionTable = np.empty(0, OCCASION)
        """In the order of sessions, and then of running."""
        try:
            found = [self._of_segment(each, is_draft=is_draft) for each in history.segments]
        except TimeoutError:
            self.is_unknown = True
            return
        rows = np.concatenate([self.rows, *found])
        sessions = rows["session"]
        is_own = rows["line"] > history.copied_lines[sessions]
        self.rows = rows.compress(history.counted[sessions] & is_own)
        untimed = np.isnan(self.rows["time"])
        self.rows["time"][untimed] = history.ended[self.rows["session"][untimed]]

    def having(self, *verdicts: Adherence) -> OccasionTable:
        return self.rows.compress(np.isin(self.rows["verdict"], verdicts))

    @property
    def would_hold(self) -> OccasionTable:
        """The breaches that `hold: true` would have stopped first."""
        can_hold = np.array([check.expectation != "after" for check in self.checks], bool)
        broken = self.having(Adherence.BROKEN)
        return broken.compress(can_hold[broken["check"]])

    def is_broken_after(self, time: float) -> bool:
        return bool((self.having(Adherence.BROKEN)["time"] > time).any())

    def count_after_touching(
        self, is_in_scope: Callable[[str], bool], sessions: SessionMask
    ) -> tuple[int, int]:
        """Count some sessions' occasions, and those after a file in scope was read or written."""
        first_touch = np.full(len(sessions), np.inf)
        for segment in self.history.segments:
            touches = segment.actions.find_touches(is_in_scope)
            np.minimum.at(first_touch, segment.first + touches["session"], touches["result_line"])
        rows = self.having(Adherence.FOLLOWED, Adherence.BROKEN)
        rows = rows[sessions[rows["session"]]]
        return len(rows), int((first_touch[rows["session"]] < rows["line"]).sum())

    def evidence(self, occasion: np.void) -> str:
        """Say what happened at one of the rows. What it quotes of the session is masked."""
        table = self.history.segment_of(int(occasion["session"])).actions
        return explain_occasion(table, self.checks, occasion)

    def _of_segment(self, segment: Segment, *, is_draft: bool) -> OccasionTable:
        if is_draft:
            rows = replay_checks(segment.actions, self.checks)
        else:
            rows = stored_occasions(segment.folder, segment.runtime, segment.actions, self.checks)
            rows = rows.copy()
        rows["session"] += segment.first
        return rows


def stored_occasions(
    folder: Path, runtime: str, table: ActionTable, checks: tuple[Check, ...]
) -> OccasionTable:
    """Return a segment's occasions from the cache, or else replay and store them."""
    name = f"occasions{digest(runtime, checks)}-rows"
    return remembered(folder, name, partial(replay_checks, table, checks))


def explain_occasion(table: ActionTable, checks: Sequence[Check], occasion: np.void) -> str:
    """Say what happened at one of a table's occasions, masked."""
    _, _, _, _, verdict, check, row, place, marks, since_row, since_place = occasion.item()
    since = table.marked(since_row, since_place, SINCE) if since_row >= 0 else None
    sentence = checks[check].explain(
        table.marked(row, place, marks), since, masked, followed=verdict == Adherence.FOLLOWED
    )
    return f"held: {sentence}" if verdict == Adherence.HELD else sentence


def replay_checks(table: ActionTable, checks: Sequence[Check]) -> OccasionTable:
    """Return a table's occasions. Raises TimeoutError if an `adds` expression is too slow."""
    tables = [_replay_check(table, check, number) for number, check in enumerate(checks)]
    if len(tables) == 1:
        return tables[0]
    # An action that is an occasion of several checks counts once, as broken if any says so.
    rows = np.concatenate([np.empty(0, OCCASION), *tables])
    rows = rows.take(np.lexsort((-rows["verdict"].astype(int), rows["place"], rows["row"])))
    _, firsts = np.unique(_once_for(rows, table), return_index=True)
    return rows.take(np.sort(firsts))


def _once_for(rows: OccasionTable, table: ActionTable) -> NDArray[np.int64]:
    """Return a key for each row: that of its action, or of its call if that was held."""
    actions = (rows["row"].astype(np.int64) << 32) + rows["place"]
    calls = -1 - table.rows["call"][rows["row"]]
    keys: NDArray[np.int64] = np.where(rows["verdict"] == Adherence.HELD, calls, actions)
    return keys


def _replay_check(table: ActionTable, check: Check, number: int) -> OccasionTable:
    found = table.mark(check)
    if not len(found.rows):
        return np.empty(0, OCCASION)
    status = table.rows["status"][found.rows]
    counts = (status == DONE) | ((status == HELD) & check.hold)
    found = Marks(*(column[counts] for column in found))
    verdicts = _judge(check, table, found)
    chosen = np.flatnonzero(verdicts >= 0)
    rows = np.empty(len(chosen), OCCASION)
    actions = table.rows.take(found.rows[chosen])
    for field in ("session", "line", "time", "result_line"):
        rows[field] = actions[field]
    rows["verdict"] = verdicts[chosen]
    rows["check"] = number
    rows["row"], rows["place"], rows["marks"] = (column[chosen] for column in found)
    rows["since_row"] = rows["since_place"] = -1
    if check.since:
        arming = np.flatnonzero(found.marks & SINCE)
        is_done = table.rows["status"][found.rows[arming]] == DONE
        arming = np.append(arming[is_done], [-1])
        latest = arming[np.searchsorted(arming[:-1], chosen) - 1]
        sessions = table.rows["session"][found.rows[latest]]
        is_known = (latest >= 0) & (sessions == rows["session"])
        rows["since_row"] = np.where(is_known, found.rows[latest], -1)
        rows["since_place"] = found.places[latest]
    return rows


def _judge(check: Check, table: ActionTable, found: Marks) -> NDArray[np.int8]:
    """Return each marked action's Adherence, or -1."""
    next_states, outcomes = _tabulate(check)
    sessions = table.rows["session"][found.rows]
    is_held = table.rows["status"][found.rows] == HELD
    is_first = np.diff(sessions, prepend=-1) != 0
    moves = np.where(is_held, _NO_MARKS, found.marks) + len(_EVERY_MARKS) * is_first
    state = IDLE
    after = np.array([state := next_states[state][move] for move in moves.tolist()], np.int8)
    before = np.where(is_first, check.first_state, np.roll(after, 1))

    verdicts: NDArray[np.int8] = np.where(is_held, -1, outcomes[before, found.marks])
    if check.expectation == "after":
        whens = np.flatnonzero(found.marks & WHEN)
        lasts = whens[np.diff(sessions[whens], append=-1) != 0]
        ends = np.searchsorted(sessions, sessions[lasts], "right") - 1
        verdicts[lasts] = np.where(after[ends] == MET, Adherence.FOLLOWED, Adherence.BROKEN)
    for breach in _held_breaches(check, table, found, np.flatnonzero(is_held), before):
        verdicts[breach] = Adherence.HELD
    return verdicts


@lru_cache(maxsize=64)
def _tabulate(check: Check) -> tuple[list[list[int]], NDArray[np.int8]]:
    """Return `Check.advance` as tables of next states and of verdicts, by state and marks.

    Each row of next states goes on with those of a session's first action, which starts afresh.
    """
    codes = {None: -1, True: Adherence.FOLLOWED, False: Adherence.BROKEN}
    steps = [[check.advance(state, marks) for marks in _EVERY_MARKS] for state in (IDLE, DUE, MET)]
    next_states = [[state for state, _ in own + steps[check.first_state]] for own in steps]
    verdicts = np.array([[codes[followed] for _, followed in own] for own in steps], np.int8)
    return next_states, verdicts


def _held_breaches(
    check: Check, table: ActionTable, found: Marks, held: NDArray[Any], states: NDArray[Any]
) -> Iterator[int]:
    """Yield, for each held call, the first of its actions that would have broken the rule."""
    for _, own in groupby(held.tolist(), lambda each: table.rows["call"][found.rows[each]]):
        actions = list(own)
        state = int(states[actions[0]])
        for action in actions:
            state, followed = check.advance(state, int(found.marks[action]))
            if followed is False:
                yield action
                break


class Completion(NamedTuple):
    """A phrase for a check's `command`, and how many commands began with it."""

    phrase: str
    uses: int


class CommandHistory:
    """The commands of a history, for completing a phrase.

    Its first use splits every script, which is slow once and is then stored. After that, no
    keystroke in a check has to split any.
    """

    def __init__(self, history: History) -> None:
        self._history = history

    def complete(self, prefix: str, most: int = 10) -> list[Completion]:
        """Return the commonest phrases that finish the prefix's last word, or add one to it."""
        *words, last = prefix.lstrip().split(" ")
        following = self._following.get(tuple(filter(None, words)), Counter())
        fitting = (word for word in following if word.startswith(last))
        best = nlargest(most, fitting, key=following.__getitem__)
        found = [Completion(" ".join([*filter(None, words), w]), following[w]) for w in best]
        return [each for each in found if masked(each.phrase) == each.phrase]

    @cached_property
    def _following(self) -> dict[Words, Counter[str]]:
        """By a command's first words, the words that came next."""
        starts: Counter[Words] = Counter()
        for segment in self._history.segments:
            table = segment.actions
            name = f"commands-{segment.runtime}"
            table.learn_splits(remembered(segment.folder, name, partial(_split_all, table)))
            sessions = segment.first + table.rows["session"]
            is_own = table.rows["line"] > self._history.copied_lines[sessions]
            done = table.rows["action"][is_own & (table.rows["status"] == DONE)]
            uses = np.bincount(done, minlength=len(table.actions)).tolist()
            for number in filter(uses.__getitem__, table.scripts):
                for words in table.split(number):
                    starts[_plain_start(words)] += uses[number]
        following: dict[Words, Counter[str]] = {}
        for words, count in starts.items():
            for place, word in enumerate(words):
                following.setdefault(words[:place], Counter())[word] += count
        return following


def _split_all(table: ActionTable) -> dict[int, tuple[Words, ...]]:
    return {number: table.split(number) for number in table.scripts}


def _plain_start(words: Words) -> Words:
    """Return a command's first words, after any variables, up to one that is not like a name."""
    own = dropwhile(lambda word: "=" in word, words)
    return tuple(takewhile(_PLAIN_WORD.fullmatch, islice(own, _PHRASE_WORDS)))
