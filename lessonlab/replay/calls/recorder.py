"""Notes a session's tool calls as its messages pass, and follows each failure to its end."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

import msgspec

from lessonlab.replay.calls.actions import ParsedCall
from lessonlab.replay.calls.causes import (
    Cause,
    FailureKind,
    ParsedError,
    echoed_words,
    parse_error,
    parse_hold,
)
from lessonlab.runtimes.model import uid_number
from lessonlab.text import estimate_tokens
from lessonlab.transcripts.session import Message, Outcome, Part, Source, without_reminders

PATIENCE = 8
"""A failure is followed for this many calls. What comes later is other work."""
_WORDS_KEPT = 300
_MOST_OPEN = 200
_LIKENESS = 0.8
_BOOKKEEPING = {"TodoWrite", "TaskCreate", "TaskUpdate", "update_plan", "todo"}
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]{3,80}+(?![/\\])")


Call = tuple[int, float, int, Outcome]
"""A call that got its result: the request's line, time and uid, and the outcome."""


class Remedy(NamedTuple):
    """What the agent did after a failure, in general words. All empty if nothing worked."""

    step: str = ""
    """The last other thing that worked before the retry; with no retry, the first."""
    retry: str = ""
    """The tool or program that failed, if it then worked."""
    option: str = ""
    """An option that the retry added."""


class FailureTexts(msgspec.Struct, gc=False, array_like=True):
    """The texts of one failure. They are private."""

    call: str
    error: str
    then: list[str] = []
    """The calls that worked next."""
    said: str = ""
    """What the user said after stopping the agent."""
    echoed: list[str] = []
    """The words of the cause's form that the call holds too."""


@dataclass
class Occurrence:
    """One failed or stopped call, with what it cost until the agent recovered."""

    cause: Cause
    action: str
    name: str
    line: int
    result_line: int
    calls: int
    tokens: int
    story: FailureTexts
    remedy: Remedy = field(default_factory=Remedy)
    instead: str = ""
    """A name much like `name`, which then worked."""


class Recording(NamedTuple):
    """What one session adds to a CallTable."""

    calls: list[Call]
    occurrences: list[Occurrence]


class _Pursuit:
    """A failure from which the agent has not yet recovered.

    The calls that follow count as its cost only if the agent does recover. Otherwise nothing
    shows that they were about it.
    """

    def __init__(self, occurrence: Occurrence, action: ParsedCall) -> None:
        self.occurrence = occurrence
        self.is_over = False
        self._action = action
        self._seen = 0
        self._calls = 0
        self._tokens = 0
        self._last_step: ParsedCall | None = None
        self._is_charged = True

    def hand_over(self) -> None:
        """Another call failed, and what follows is its cost. No call is counted twice."""
        self._is_charged = False

    def follow(self, action: ParsedCall, outcome: Outcome, tokens: int) -> None:
        self._seen += 1
        self.is_over = self._seen >= PATIENCE
        if outcome is not Outcome.SUCCEEDED:
            return
        if self._is_retry(action):
            self._recover(action)
            return
        if self._last_step is None:
            self.occurrence.remedy = Remedy(action.programs[0])
            self.occurrence.story.then = [action.shown]
        self._last_step = action
        if self._is_charged:
            self._calls += 1
            self._tokens += tokens

    def _is_retry(self, action: ParsedCall) -> bool:
        if self.occurrence.action not in action.programs:
            return False
        # Where the error is about a name, the cure is often another one.
        return bool(self.occurrence.name) or action.target == self._action.target

    def _recover(self, retry: ParsedCall) -> None:
        occurrence = self.occurrence
        if self._last_step:
            occurrence.remedy = Remedy(self._last_step.programs[0], occurrence.action)
            occurrence.story.then = [self._last_step.shown, retry.shown]
        else:
            added = (option for option in retry.options if option not in self._action.options)
            occurrence.remedy = Remedy("", occurrence.action, next(added, ""))
            occurrence.story.then = [retry.shown]
        occurrence.calls += self._calls
        occurrence.tokens += self._tokens
        occurrence.instead = _name_like(occurrence.name, retry)
        self.is_over = True


def _name_like(name: str, action: ParsedCall) -> str:
    if not name:
        return ""
    others = sorted(set(_FILE_NAME.findall(action.target or action.script)) - {name})
    return next(iter(get_close_matches(name, others, 1, _LIKENESS)), "")


class Recorder:
    """Keeps a few numbers for each call, and short texts for each failure."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._occurrences: list[Occurrence] = []
        self._requests: dict[int, Message] = {}
        self._pursuits: list[_Pursuit] = []
        self._stop: Occurrence | None = None

    def note(self, message: Message) -> Message:
        for part in message.parts:
            if part.source is Source.TOOL_INPUT:
                self._note_request(part, message)
            elif part.call is not None and (request := self._requests.pop(id(part.call), None)):
                self._note_result(request, part.call, part, message.line)
            elif part.outcome is Outcome.INTERRUPTED:
                self._note_stop(None, part, message.line, message.line)
            elif message.is_typed:
                self._note_prompt(without_reminders(part.text).strip())
        return message

    def finish(self) -> Recording:
        return Recording(self._calls, self._occurrences)

    def _note_request(self, call: Part, message: Message) -> None:
        self._stop = None
        self._requests[id(call)] = message
        if len(self._requests) > _MOST_OPEN:
            del self._requests[next(iter(self._requests))]

    def _note_prompt(self, text: str) -> None:
        self._pursuits = []
        if self._stop and not self._stop.story.said:
            self._stop.story.said = text[:_WORDS_KEPT]
        self._stop = None

    def _note_result(self, request: Message, call: Part, result: Part, line: int) -> None:
        outcome = result.outcome
        self._calls.append((request.line, request.time, uid_number(request.uid), outcome))
        is_uneventful = outcome is Outcome.SUCCEEDED and not self._pursuits
        if is_uneventful or result.is_own_hold:
            return
        action = ParsedCall(call)
        if call.tool not in _BOOKKEEPING:
            self._follow(action, result, request.line)
        if outcome in (Outcome.FAILED, Outcome.HELD):
            self._note_failure(action, result, request.line, line)
        elif outcome is Outcome.DENIED:
            self._note_denial(action, result, request.line, line)
        elif outcome in (Outcome.REJECTED, Outcome.INTERRUPTED):
            self._note_stop(action, result, request.line, line)

    def _follow(self, action: ParsedCall, result: Part, line: int) -> None:
        for pursuit in self._pursuits:
            # A call that was made beside the failing one is no answer to it.
            if line > pursuit.occurrence.result_line:
                pursuit.follow(action, result.outcome, _tokens(result))
        self._pursuits = [pursuit for pursuit in self._pursuits if not pursuit.is_over]

    def _note_failure(self, action: ParsedCall, result: Part, line: int, result_line: int) -> None:
        parse = parse_hold if result.outcome is Outcome.HELD else parse_error
        diagnosis = parse(action, result.complaint)
        story = FailureTexts(action.shown, diagnosis.excerpt)
        if diagnosis.cause.sort is FailureKind.MISTAKE:
            story.echoed = echoed_words(diagnosis.cause.form, action)
        occurrence = self._add(diagnosis, story, result, line, result_line)
        for pursuit in self._pursuits:
            pursuit.hand_over()
        self._pursuits = [*self._pursuits[-PATIENCE:], _Pursuit(occurrence, action)]

    def _note_denial(self, action: ParsedCall, result: Part, line: int, result_line: int) -> None:
        program = action.programs[0]
        diagnosis = ParsedError(Cause(FailureKind.STOP, "is not permitted", program), program, "")
        story = FailureTexts(action.shown, result.complaint[:_WORDS_KEPT])
        self._add(diagnosis, story, result, line, result_line)

    def _note_stop(
        self, action: ParsedCall | None, notice: Part, line: int, result_line: int
    ) -> None:
        """Note that the user stopped the agent: once, however many calls the key press ended."""
        if self._stop:
            return
        program = action.programs[0] if action else ""
        cause = Cause(FailureKind.STOP, "The user interrupts the agent")
        if notice.outcome is Outcome.REJECTED:
            cause = Cause(FailureKind.STOP, "is rejected", program)
        story = FailureTexts(action.shown if action else "", "")
        story.said = notice.complaint[:_WORDS_KEPT]
        self._stop = self._add(ParsedError(cause, program, ""), story, notice, line, result_line)

    def _add(
        self, diagnosis: ParsedError, story: FailureTexts, result: Part, line: int, result_line: int
    ) -> Occurrence:
        occurrence = Occurrence(
            cause=diagnosis.cause,
            action=diagnosis.action,
            name=diagnosis.name,
            line=line,
            result_line=result_line,
            calls=1 if result.call else 0,
            tokens=_tokens(result),
            story=story,
        )
        self._occurrences.append(occurrence)
        return occurrence


def _tokens(result: Part) -> int:
    """Those of a call and its result."""
    request = result.call.text if result.call else ""
    return estimate_tokens(request) + estimate_tokens(result.text)
