"""Finds where the hook would speak of a breach, by running its watchers over past calls."""

from collections.abc import Iterator
from contextlib import suppress
from heapq import merge
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from lessonlab.checks.actions import OTHER, AgentAction
from lessonlab.checks.check import Check, CheckWatcher, Marked
from lessonlab.hook.selection import Match
from lessonlab.matching.corpus import Kind
from lessonlab.runtimes.action_table import DONE, ActionTable
from lessonlab.runtimes.model import Replay

_AT_ITS_STEP = 0
_UNREAD = AgentAction(OTHER, "")


class _Turn(NamedTuple):
    """A call that a check marks, or with no actions, the agent's stop."""

    session: int
    line: int
    actions: list[Marked]
    is_done: bool = False


def match_breaches(replay: Replay) -> list[Match]:
    """Return a match for each hold, breach and reminder, at the latest step up to its line."""
    checked = [(n, check) for n, rule in enumerate(replay.loaded.rules) for check in rule.checks]
    if not checked or replay.actions is None:
        return []
    pieces = replay.corpus.pieces
    starts = (pieces["session"].astype(np.int64) << 32) + pieces["line"]
    found = set()
    for lesson, check in checked:
        with suppress(TimeoutError):  # The live hook passes over a slow check too.
            for turn, point in _watch(check, replay.actions):
                step = int(starts.searchsorted((turn.session << 32) + turn.line, "right")) - 1
                is_wanted = replay.only_steps is None or (step >= 0 and replay.only_steps[step])
                if is_wanted and step >= replay.corpus.session_piece[turn.session]:
                    found.add(Match.of_breach(lesson, step, point))
    return sorted(found)


def _watch(check: Check, table: ActionTable) -> Iterator[tuple[_Turn, int]]:
    """Yield each turn at which the hook speaks, with the point."""
    stops = table.stops.tolist() if check.expectation == "after" else []
    stopping = (_Turn(session, line, []) for session, line in stops)
    turns = merge(_calls(check, table), stopping, key=itemgetter(0, 1))
    for _, own in groupby(turns, itemgetter(0)):
        watcher = CheckWatcher(check)
        for turn in own:
            if not turn.actions and watcher.note_stop():
                yield turn, Kind.STOP
            if watcher.note_attempt(turn.actions):
                yield turn, Kind.HOLD
            if turn.is_done and watcher.note_run(turn.actions):
                yield turn, _AT_ITS_STEP


def _calls(check: Check, table: ActionTable) -> Iterator[_Turn]:
    found = table.mark(check)
    calls = table.rows[["session", "call", "result_line", "status"]][found.rows].tolist()
    marked = zip(calls, *(column.tolist() for column in found), strict=True)
    for (session, _, line, status), own in groupby(marked, itemgetter(0)):
        # Only a hold looks at more than the marks, and reading an action is slow.
        actions = [
            table.marked(row, place, marks) if check.hold else Marked(marks, _UNREAD, place)
            for _, row, place, marks in own
        ]
        yield _Turn(session, line, actions, status == DONE)
