"""What a check, saved or drafted, finds in past sessions; and commands to write one with."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lessonlab.checks.check import Check
from lessonlab.checks.shell import split_script
from lessonlab.lessons.lesson import Lesson
from lessonlab.outline import CODE_BLOCK
from lessonlab.replay.history import History
from lessonlab.replay.occasions import Adherence, CommandHistory, Completion, Occasions
from lessonlab.study.followed import OccasionExample, count_calls, count_sessions, latest_by_session

_CODE = re.compile(rf"{CODE_BLOCK.pattern}|`(?P<span>[^`\n]+)`", re.MULTILINE)


class CheckEffect(NamedTuple):
    """A check's figures over all of history. Examples come newest first, one to a session."""

    searched: int
    """The sessions that were replayed."""
    is_unknown: bool
    """An `adds` expression was too slow, so every count is 0."""
    occasions: int
    broken: int
    sessions: int
    """Those with an occasion."""
    broken_sessions: int
    holds: bool
    """Whether a check has `hold: true`."""
    would_hold: int
    """The calls that it would have stopped; without `hold`, those that it could."""
    breaches: list[OccasionExample]
    followed: list[OccasionExample]
    held_calls: list[OccasionExample]


def measure_check(history: History, checks: Sequence[Check], examples: int = 5) -> CheckEffect:
    """Replay checks without storing the result, quickly enough for each keystroke."""
    found = Occasions(history, checks, is_draft=True)
    judged = found.having(Adherence.FOLLOWED, Adherence.BROKEN)
    broken = found.having(Adherence.BROKEN)
    holding = [check for check in checks if check.hold]
    holder = Occasions(history, holding, is_draft=True) if 0 < len(holding) < len(checks) else found
    stopped = holder.would_hold
    return CheckEffect(
        searched=len(history),
        is_unknown=found.is_unknown,
        occasions=len(judged),
        broken=len(broken),
        sessions=count_sessions(judged),
        broken_sessions=count_sessions(broken),
        holds=bool(holding),
        would_hold=count_calls(stopped),
        breaches=latest_by_session(found, broken, examples),
        followed=latest_by_session(found, found.having(Adherence.FOLLOWED), examples),
        held_calls=latest_by_session(holder, stopped, examples) if holding else [],
    )


def find_quoted_commands(lesson: Lesson, commands: CommandHistory) -> list[Completion]:
    """Return the commands that a rule quotes, as far as past commands began with their words."""
    found: dict[str, Completion] = {}
    for quoted in _CODE.finditer(lesson.body):
        for words in split_script(quoted["span"] or quoted["code"]):
            known = []
            for length in range(1, len(words) + 1):
                phrase = " ".join(words[:length])
                same = [each for each in commands.complete(phrase) if each.phrase == phrase]
                if not same:
                    break
                known += same
            # A program alone does not stand for a quoted subcommand that never ran.
            if len(known) >= min(2, len(words)) > 0:
                found.setdefault(known[-1].phrase, known[-1])
    return list(found.values())
