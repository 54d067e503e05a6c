"""The steps of a logged session: what the live hook was given, in the order that it ran."""

from collections.abc import Iterator
from typing import NamedTuple

from lessonlab.hook import moments
from lessonlab.hook.moments import Moment
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.runtimes.claude_code.events import claude_name, selects
from lessonlab.runtimes.pieces import piece_of
from lessonlab.transcripts.session import Message, Part, Reading, Session, Source, tool_call
from lessonlab.workspace.wiring import Wiring


class Place(NamedTuple):
    """Where a step stands in its session. It is kept as the piece's `position`."""

    compactions: int
    is_caught_up: bool
    """No hook ran for it, so its lessons go out with those of the next step that had one."""

    def pack(self) -> int:
        return 2 * self.compactions + self.is_caught_up

    @classmethod
    def unpack(cls, position: int) -> "Place":
        compactions, is_caught_up = divmod(position, 2)
        return cls(compactions, bool(is_caught_up))


class Step(NamedTuple):
    """A moment, with the prompt or the tool result that completed it."""

    moment: Moment
    message: Message
    part: Part
    place: Place

    def piece(self) -> Piece:
        moment = self.moment
        kind = Kind.PROMPT if moment.is_prompt else Kind.TOOL
        source = self.part.source if moment.is_prompt else Source.TOOL_INPUT
        sources = [(0, int(source))]
        if moment.seen:
            sources.append((len(moment.said), int(Source.TOOL_OUTPUT)))
        piece = piece_of(self.message, kind, moment.text, sources)
        piece.position = self.place.pack()
        return piece


def steps(session: Session | Reading, wiring: Wiring) -> Iterator[Step]:
    """A failure that ran no hook counts only if a hook runs after it, before any compaction."""
    compactions = 0
    unseen: list[Step] = []
    for message, part, moment in _moments(session, wiring):
        if moment is None:
            compactions += 1
            unseen.clear()
        elif part.failed and moments.runs_no_hook(part.text):
            unseen.append(Step(moment, message, part, Place(compactions, is_caught_up=True)))
        else:
            yield from unseen
            unseen.clear()
            yield Step(moment, message, part, Place(compactions, is_caught_up=False))


class _Happening(NamedTuple):
    message: Message
    part: Part
    moment: Moment | None
    """None for a compaction."""


def _moments(session: Session | Reading, wiring: Wiring) -> Iterator[_Happening]:
    # A scenario may give a tool's output without the command that printed it.
    unstated_call = tool_call("Bash", {}) if session.harness == "text" else None
    latest_call = unstated_call
    for message in session.messages:
        for part in message.parts:
            if message.after_compaction:
                yield _Happening(message, part, None)
            elif message.prompt:
                if wiring.on_prompts:
                    yield _Happening(message, part, moments.prompt_moment(part.text))
            elif part.source is Source.TOOL_INPUT:
                latest_call = part
            elif part.source is Source.TOOL_OUTPUT and (call := part.call or latest_call):
                latest_call = unstated_call
                tool = claude_name(call.tool, session.harness)
                if selects(wiring, tool, call.arguments or {}):
                    yield _Happening(message, part, _after_call(tool, call, part))


def _after_call(tool: str, call: Part, result: Part) -> Moment:
    arguments = call.arguments or {}
    if result.failed:
        return moments.failure_moment(arguments, result.text)
    return moments.success_moment(tool, arguments, moments.logged_result(tool, result.text))
