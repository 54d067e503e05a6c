"""The steps of a logged session: what the live hook was given, in the order that it ran."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter, itemgetter
from typing import NamedTuple

import msgspec

from lessonlab.hook import codex, moments
from lessonlab.hook.moments import Moment
from lessonlab.hook.selection import CODEX
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.runtimes.claude_code.events import claude_name, selects
from lessonlab.runtimes.model import piece_of
from lessonlab.transcripts.results import CODEX_RUNNING
from lessonlab.transcripts.session import (
    Message,
    Outcome,
    Part,
    Reading,
    Session,
    Source,
    tool_call,
)
from lessonlab.workspace.wiring import Wiring

_BEFORE_ANY_STEP = -1
_OUTCOME = attrgetter("outcome")
_TURNED_DOWN = (Outcome.REJECTED, Outcome.DENIED, Outcome.HELD, Outcome.SKIPPED)


class Timing(NamedTuple):
    """How a step follows on from those before it. It is kept as the piece's `position`."""

    discarded: int = 0
    """How many of the steps before it a compaction or a rewind has taken from the model."""
    is_blind: bool = False
    """It is the prompt of a rewind, which the hook learns of only at the next step."""
    follows_compaction: bool = False
    waits: bool = False
    """No hook ran for it alone, so its lessons go out with those of the next step."""
    starts_codex: bool = False
    """It is the first step of a Codex session."""

    def pack(self) -> int:
        flags = self.starts_codex << 3 | self.is_blind << 2 | self.follows_compaction << 1
        return self.discarded << 4 | flags | self.waits

    @classmethod
    def unpack(cls, position: int) -> "Timing":
        return cls(position >> 4, *(bool(position & bit) for bit in (4, 2, 1, 8)))


class Step(msgspec.Struct, gc=False):
    """A moment, with the prompt or the tool result that completed it."""

    moment: Moment
    message: Message
    part: Part
    timing: int = 0
    """A packed Timing."""

    def piece(self) -> Piece:
        moment = self.moment
        kind = Kind.PROMPT if moment.is_prompt else Kind.TOOL
        source = self.part.source if moment.is_prompt else Source.TOOL_INPUT
        sources = [(0, int(source))]
        if moment.seen:
            sources.append((len(moment.said), int(Source.TOOL_OUTPUT)))
        piece = piece_of(self.message, kind, moment.text, sources)
        piece.position = self.timing
        return piece


class _Branch:
    """Numbers the steps, and knows which of them the model's context goes on from."""

    def __init__(self, *, is_codex: bool = False) -> None:
        self._is_codex = is_codex
        self._step_count = 0
        self._was_compacted = False
        self._heads = [(0, _BEFORE_ANY_STEP)]
        """From each line on, the last step on the live branch."""

    def go_back(self, message: Message) -> None:
        """Follow a compaction or a rewind."""
        self._was_compacted |= message.after_compaction
        line = message.rewinds_to or 0
        _, head = self._heads[bisect_right(self._heads, line, key=itemgetter(0)) - 1]
        self._heads.append((message.line, head))

    def add(self, step: Step, *, waits: bool = False) -> Step:
        """Return the step with its timing."""
        is_blind = step.message.rewinds_to is not None
        if is_blind:
            self.go_back(step.message)
        _, head = self._heads[-1]
        discarded = self._step_count - 1 - head
        starts_codex = self._is_codex and not self._step_count
        timing = discarded, is_blind, self._was_compacted, waits, starts_codex
        if any(timing):
            step.timing = Timing(*timing).pack()
        self._heads.append((step.message.line, self._step_count))
        self._step_count += 1
        self._was_compacted = False
        return step

    def add_together(self, steps: list[Step]) -> Iterator[Step]:
        """Yield the steps that one call of the hook reads, and empty the list."""
        for step in steps:
            yield self.add(step, waits=step is not steps[-1])
        steps.clear()


def steps(session: Session | Reading, wiring: Wiring) -> Iterator[Step]:
    """Yield the session's steps."""
    return _codex_steps(session) if session.harness == CODEX else _claude_steps(session, wiring)


def _codex_steps(session: Session | Reading) -> Iterator[Step]:
    """Yield a rollout's steps. A patch that failed runs no hook, and is read with the next step."""
    branch = _Branch(is_codex=True)
    unread: list[Step] = []
    for message in session.messages:
        if message.after_compaction:
            unread.clear()
            branch.go_back(message)
        for part in message.parts:
            if error := part.call and codex.failed_patch(part.text):
                unread.append(Step(error, message, part))
            elif moment := _codex_moment(message, part):
                unread.append(Step(moment, message, part))
                yield from branch.add_together(unread)


def _codex_moment(message: Message, part: Part) -> Moment | None:
    """Return what the hook reads when this part is complete. None if Codex runs no hook then."""
    if message.prompt:
        return moments.prompt_moment(part.text)
    if part.is_own_hold:
        return Moment("")
    if part.call is None or not part.ran or CODEX_RUNNING.search(part.text.partition("Output:")[0]):
        return None
    call = part.call.continues or part.call
    tool = codex.COMMAND_TOOL if claude_name(call.tool, CODEX) == "Bash" else call.tool
    if part.outcome is Outcome.INTERRUPTED or (part.failed and tool != codex.COMMAND_TOOL):
        return None
    result = codex.logged_result(part.text)
    moment = codex.CodexCall(tool, call.arguments or {}, result, part.failed).moment
    return moment if moment.text else None


def _claude_steps(session: Session | Reading, wiring: Wiring) -> Iterator[Step]:
    """Yield the steps of a session of Claude Code, or of one that is taken as such.

    Calls that Claude Code refused are read at the end of their batch. If the user cut the turn
    short, no hook runs there, and they are read with the next step.
    """
    branch = _Branch()
    unread: list[Step] = []
    batch_ends = wiring.on_batches
    for message, found in _messages(session, wiring):
        goes_back = message.after_compaction or message.rewinds_to is not None
        if Outcome.INTERRUPTED in map(_OUTCOME, message.parts):
            batch_ends = False
        elif goes_back or message.prompt or message.role == "assistant":
            if batch_ends and unread:
                yield from branch.add_together(unread)
            batch_ends = wiring.on_batches
        if goes_back and not found:
            unread.clear()
            branch.go_back(message)
        for step in found:
            unread.append(step)
            if not _ran_no_hook(step.part):
                yield from branch.add_together(unread)
    if batch_ends:
        yield from branch.add_together(unread)


def _ran_no_hook(result: Part) -> bool:
    return result.outcome in _TURNED_DOWN or bool(result.call and result.call.refused)


def _messages(session: Session | Reading, wiring: Wiring) -> Iterator[tuple[Message, list[Step]]]:
    """Yield each message with the steps that it completes."""
    # A scenario may give a tool's output without the command that printed it.
    unstated_call = tool_call("Bash", {}) if session.harness == "text" else None
    latest_call = unstated_call
    for message in session.messages:
        found = []
        for part in message.parts:
            if message.prompt:
                if wiring.on_prompts:
                    found.append(Step(moments.prompt_moment(part.text), message, part))
            elif part.source is Source.TOOL_INPUT:
                latest_call = part
            elif part.source is Source.TOOL_OUTPUT and (call := part.call or latest_call):
                latest_call = unstated_call
                tool = claude_name(call.tool, session.harness)
                if selects(wiring, tool, call.arguments or {}):
                    found.append(Step(_after_call(tool, call, part), message, part))
        yield message, found


def _after_call(tool: str, call: Part, result: Part) -> Moment:
    if result.is_own_hold:
        return Moment("")
    arguments = call.arguments or {}
    if result.failed:
        return moments.failure_moment(arguments, result.text)
    return moments.success_moment(tool, arguments, moments.logged_result(tool, result.text))
