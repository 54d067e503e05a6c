"""What a check means: which actions are occasions, and whether each followed the rule."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from zlib import crc32

from lessonlab.checks import CheckProgress
from lessonlab.checks.actions import COMMAND, EDIT, READ, AgentAction
from lessonlab.checks.filters import ActionFilter, fits_phrase
from lessonlab.checks.shell import split_script

WHEN, EXPECTED, SINCE = 1, 2, 4
"""An action's marks: one bit for each of a check's filters that it fits."""
IDLE, DUE, MET = range(3)
"""A check's states: nothing is expected; the expected action has not come; it has."""
_LONGEST_SHOWN_WORD = 60


class Check(NamedTuple):
    """When a rule applies, and what following it means."""

    when: ActionFilter
    expectation: str
    """`never`, `must`, `before` or `after`."""
    expected: ActionFilter
    since: ActionFilter | None = None
    hold: bool = False

    def pack(self) -> tuple[Any, ...]:
        """Return it as plain tuples, which marshal takes."""
        since = self.since and tuple(self.since)
        return tuple(self.when), self.expectation, tuple(self.expected), since, self.hold

    @classmethod
    def unpack(cls, packed: tuple[Any, ...]) -> "Check":
        when, expectation, expected, since, hold = packed
        return cls(
            ActionFilter(*when),
            expectation,
            ActionFilter(*expected),
            since and ActionFilter(*since),
            hold,
        )

    @property
    def filters(self) -> dict[int, ActionFilter]:
        """Its filters, by the mark that each gives."""
        filters = {WHEN: self.when, EXPECTED: self.expected}
        return filters | {SINCE: self.since} if self.since else filters

    @property
    def is_about_one_action(self) -> bool:
        return self.expectation in ("never", "must")

    @property
    def first_state(self) -> int:
        return DUE if self.expectation == "before" and not self.since else IDLE

    def advance(self, state: int, marks: int) -> tuple[int, bool | None]:
        """Return the state after an action and, if it is an occasion, whether it was followed.

        The one occasion of `after` is the last WHEN. It was followed if the session ends in MET.
        """
        if self.is_about_one_action:
            is_followed = bool(marks & EXPECTED) == (self.expectation == "must")
            return state, is_followed if marks & WHEN else None
        followed = None
        if marks & WHEN and self.expectation == "after":
            state = DUE
        elif marks & WHEN and state != IDLE:
            followed = state == MET
            state = IDLE
        elif marks & EXPECTED and state == DUE:
            state = MET
        return DUE if marks & SINCE else state, followed

    def mark(self, actions: Iterable[AgentAction]) -> Iterator["Marked"]:
        """Yield those of a call's actions that fit a filter, in the order of running."""
        for action in actions:
            marks: dict[int, int] = {}
            for bit, own in self.filters.items():
                if marks or not (bit == EXPECTED and self.is_about_one_action):
                    for place in own.places_in(action):
                        marks[place] = marks.get(place, 0) | bit
            yield from (Marked(marks[place], action, place) for place in sorted(marks))

    @property
    def demand(self) -> str:
        """What it asks for, in the check's own words and none of a session's."""
        when = self.when.wording
        expected = self.expected.wording
        match self.expectation:
            case "never":
                return f"no {expected}"
            case "must":
                return f"{expected}, in each {when}"
            case "after":
                return f"{expected}, after the last {when}"
        since = f"after the latest {self.since.wording} and " if self.since else ""
        return f"{expected}, {since}before any {when}"

    def explain(
        self,
        occasion: "Marked",
        since: "Marked | None",
        mask: Callable[[str], str],
        *,
        followed: bool,
    ) -> str:
        """Return one sentence of evidence. What it quotes of the session goes through `mask`."""
        expected = self.expected.wording
        found = expected if followed else f"no {expected}"
        if self.expectation == "never":
            return (
                f"{_describe(occasion, mask)}, which the rule {'allows' if followed else 'forbids'}"
            )
        if self.expectation == "must":
            return f"{_describe(occasion, mask)}, {found} in it"
        deed = _describe(occasion, mask, self.when)
        if since and self.since:
            return f"{_describe(since, mask, self.since)}, {deed}, {found} between"
        return f"{deed}, {found} {self.expectation}"


class Marked(NamedTuple):
    """An action that fits some of a check's filters."""

    marks: int
    action: AgentAction
    place: int
    """Which of a script's commands it is."""

    @property
    def identity(self) -> int:
        """A checksum that is the same when the action is tried again."""
        action = self.action
        words = split_script(action.subject)[self.place] if action.kind == COMMAND else ()
        return crc32(ascii(words or action.subject or action.tool).encode())


def _describe(
    marked: Marked, mask: Callable[[str], str], fitted: ActionFilter | None = None
) -> str:
    """Say what an action did. A command is cut down to the phrase that it fitted, if given."""
    action = marked.action
    if action.kind == COMMAND:
        words = split_script(action.subject)[marked.place]
        phrases = fitted.phrases if fitted else ()
        words = next((phrase for phrase in phrases if fits_phrase(phrase, words)), words)
        return f"ran `{mask(' '.join(map(_show_word, words)))}`"
    if verb := {EDIT: "edited", READ: "read"}.get(action.kind):
        return f"{verb} {mask(action.subject.rpartition('/')[2])}"
    return f"called {mask(action.tool)}"


def _show_word(word: str) -> str:
    """Leave a long word out whole. Cut short, a secret in it could no longer be masked."""
    if len(word) > _LONGEST_SHOWN_WORD or "\n" in word:
        return "…"
    return f'"{word}"' if " " in word else word


class CheckWatcher:
    """Follows one check through one agent's calls, and says when the hook should speak."""

    def __init__(self, check: Check, progress: CheckProgress | None = None) -> None:
        self.check = check
        self.progress = progress or CheckProgress(
            state=check.first_state, passes=[], was_reminded=False
        )
        self.verdicts: list[bool] = []
        """For each occasion of the call that ran last, whether it was followed."""

    def note_attempt(self, call: Iterable[Marked]) -> bool:
        """Take a call that is about to run, and return whether to hold it."""
        if not self.check.hold:
            return False
        passes = self.progress["passes"]
        breaches = _find_breaches(self.check, self.progress["state"], call)
        new = sorted({breach.identity for breach in breaches}.difference(passes))
        passes += new
        return bool(new)

    def note_run(self, call: Iterable[Marked]) -> bool:
        """Take a call that ran, and return whether it has a breach that no hold told of."""
        progress = self.progress
        self.verdicts = []
        used = set()
        is_untold = False
        for marked in call:
            progress["state"], followed = self.check.advance(progress["state"], marked.marks)
            progress["was_reminded"] &= progress["state"] != MET
            if followed is not None:
                self.verdicts.append(followed)
                if progress["passes"] and marked.identity in progress["passes"]:
                    used.add(marked.identity)
                else:
                    is_untold |= not followed
        progress["passes"] = [each for each in progress["passes"] if each not in used]
        return is_untold

    def note_stop(self) -> bool:
        """Take the agent's stop, and return whether to remind it."""
        is_owed = self.check.expectation == "after" and self.progress["state"] == DUE
        is_untold = is_owed and not self.progress["was_reminded"]
        self.progress["was_reminded"] |= is_owed
        return is_untold


def _find_breaches(check: Check, state: int, call: Iterable[Marked]) -> Iterator[Marked]:
    """Yield the actions that would break the rule if a call ran."""
    for marked in call:
        state, followed = check.advance(state, marked.marks)
        if followed is False:
            yield marked
