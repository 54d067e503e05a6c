"""What every transcript format is read into."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

import msgspec
import stringzilla

from lessonlab.checks import HOLD_REASON
from lessonlab.text import epoch, estimate_tokens
from lessonlab.transcripts.guidance import Guidance

_REMINDER_OPEN = "<system-reminder>"
_REMINDER_CLOSE = "</system-reminder>"
_CUT_OUTPUT = "<persisted-output>"
_LOGGED_SOURCE = re.compile(r"^\*Source: ((?:(?! — )[^*\n])++)[^*\n]*+\*[ \t\r]*$", re.MULTILINE)


class Source(IntEnum):
    """Who or what a stretch of a transcript comes from."""

    USER = 0
    AGENT = 1
    TOOL_INPUT = 2
    TOOL_OUTPUT = 3
    SCAFFOLD = 4
    LESSON = 5

    @property
    def label(self) -> str:
        if self is Source.LESSON:
            return "injected lesson"
        return self.name.lower().replace("_", " ")


class Delivery(IntEnum):
    """What the client shows the model of a lesson that a runtime emitted."""

    WHOLE = 0
    CUT = 1
    LOST = 2

    @property
    def label(self) -> str:
        return self.name.lower()


class Outcome(IntEnum):
    """What became of a tool call. Only the first two say how well the agent did."""

    SUCCEEDED = 0
    FAILED = 1
    REJECTED = 2
    """The user turned it down."""
    INTERRUPTED = 3
    SKIPPED = 4
    """The client did not run it, because of another call."""
    DENIED = 5
    """The client's permissions turned it down."""
    HELD = 6
    """A hook stopped it before it ran."""
    UNKNOWN = 7
    """It started, and this result does not say how it ended."""


_STARTED = (Outcome.SUCCEEDED, Outcome.FAILED, Outcome.INTERRUPTED, Outcome.UNKNOWN)


class Start(NamedTuple):
    """A tool call's real start, which can be long after the agent asked for it."""

    line: int
    stamp: str | None


class Part(msgspec.Struct, gc=False):
    """A stretch of a message that has one source."""

    source: Source
    text: str
    tool: str = ""
    arguments: dict[str, str] | None = None
    """A tool call's top-level string inputs."""
    in_blocks: bool = False
    """Tool output that was logged as a list of blocks, which claude-hook passes over."""
    refused: bool = False
    """A tool call that the client found invalid, before any hook ran. Later lines tell this."""
    failed: bool = False
    """Tool output that reports a failure."""
    call: "Part | None" = None
    """The tool call that this output answers."""
    continues: "Part | None" = None
    """The command, still running, that this call waits for or writes to."""
    start: Start | None = None
    """A tool call's real start, if a later line records it."""
    outcome: Outcome = Outcome.SUCCEEDED
    """What this output says of its call. The client's notice of an interruption has one too."""
    complaint: str = ""
    """What `failed` output says, without the client's wrapping. For a stop, the reason."""
    edits: object = None
    """A tool call's input of that name, which holds the texts of a MultiEdit."""

    @property
    def given(self) -> Mapping[str, object]:
        """The inputs of a tool call that were kept."""
        arguments = self.arguments or {}
        return {**arguments, "edits": self.edits} if self.edits else arguments

    @property
    def is_own_hold(self) -> bool:
        """Whether this is the output of a call that lessonlab's hook stopped."""
        return self.outcome is Outcome.HELD and self.complaint.startswith(HOLD_REASON)

    @property
    def ran(self) -> bool:
        """Whether this is the output of a call that was carried out, however it then ended."""
        return self.call is not None and not self.call.refused and self.outcome in _STARTED


class Message(msgspec.Struct, gc=False):
    """One record of a transcript."""

    role: str
    """`user`, `assistant` or `system`, as gptme would log it."""
    line: int
    stamp: str | None
    parts: list[Part]
    uid: str | None = None
    prompt: bool = False
    """Whether submitting it runs a prompt hook."""
    after_compaction: bool = False
    """It is the summary that replaced the context."""
    rewinds_to: int | None = None
    """The line that it goes on from, if a rewind has discarded those since. 0 is the start."""
    fences: tuple[str, ...] = ()
    """The first words of its code blocks' info strings, which gptme takes for tools."""
    _time: float | None = None

    @property
    def time(self) -> float:
        """Its stamp in seconds, or NaN. It is kept, since the index asks three times."""
        if self._time is None:
            self._time = epoch(self.stamp)
        return self._time

    @property
    def text(self) -> str:
        return "".join([part.text for part in self.parts])

    @property
    def is_typed(self) -> bool:
        """Whether it is the user's own prompt. A client submits some itself."""
        return self.prompt and self.parts[0].source is Source.USER


class LoggedInjection(msgspec.Struct, gc=False):
    """A lesson that a transcript or a log says was emitted."""

    path: str
    time: float
    line: int = 0
    point: str = ""
    channel: str = ""
    tokens: int = 0
    delivery: Delivery = Delivery.WHOLE


class Session(msgspec.Struct):
    """One transcript."""

    id: str
    harness: str
    """`gptme`, `claude-code`, `codex`, or `text` for a pasted prompt or a scenario."""
    messages: list[Message] = []
    logged: list[LoggedInjection] = []
    damaged: int = 0
    compacted: bool = False
    lessons_off: bool = False
    """The chat's configuration left gptme's lesson hook out."""
    folder: str | None = None
    """Where it started."""
    guidance: Guidance = msgspec.field(default_factory=Guidance)


class Reading(NamedTuple):
    """A session whose messages pass once and are not kept, so that a huge one fits in memory.

    The session's other fields are complete when the messages run out.
    """

    session: Session
    messages: Iterator[Message]

    @property
    def harness(self) -> str:
        return self.session.harness

    def whole(self) -> Session:
        self.session.messages += self.messages
        return self.session


def lessons_in(context: str, time: float, line: int, point: str) -> list[LoggedInjection]:
    """The lessons that the model saw in a hook's output. Of a long one it saw only the start."""
    is_cut = context.startswith(_CUT_OUTPUT)
    if is_cut:
        _, _, context = context.partition("KB):\n")
    # claude-hook starts with a fixed heading; gptme-hook, with the first lesson's title.
    if not context.startswith("## "):
        return []
    sources = list(_LOGGED_SOURCE.finditer(context))
    bounds = [0, *(source.start() for source in sources), len(context)]
    logged = []
    for number, source in enumerate(sources):
        heading = context[bounds[number] : source.start()]
        channel = "predicted" if heading.rstrip().endswith("(predicted)") else ""
        tokens = estimate_tokens(context[source.start() : bounds[number + 2]])
        logged.append(LoggedInjection(source[1], time, line, point, channel, tokens))
    if is_cut and logged:
        logged[-1].delivery = Delivery.CUT
    return logged


def split_reminders(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, each stretch marked True if it is a complete system reminder."""
    at = 0
    while (start := text.find(_REMINDER_OPEN, at)) >= 0:
        end = text.find(_REMINDER_CLOSE, start)
        if end < 0:
            break
        yield text[at:start], False
        at = end + len(_REMINDER_CLOSE)
        yield text[start:at], True
    yield text[at:], False


def without_reminders(text: str) -> str:
    if _REMINDER_OPEN not in text:
        return text
    return "".join(stretch for stretch, reminder in split_reminders(text) if not reminder)


def tool_call(name: str, given: object, text: str | None = None) -> Part:
    inputs = given if isinstance(given, dict) else {}
    arguments = {key: value for key, value in inputs.items() if isinstance(value, str)}
    shown = "\n".join(arguments.values()) if text is None else text
    return Part(Source.TOOL_INPUT, shown, name, arguments, edits=inputs.get("edits"))


def block_texts(blocks: object) -> str:
    """The text of a list of content blocks."""
    items = blocks if isinstance(blocks, list) else [blocks]
    texts = (item.get("text") for item in items if isinstance(item, dict))
    return "\n".join(text for text in texts if isinstance(text, str))


class Lineage:
    """Names each message of one conversation by all that was said up to it.

    Two conversations share an id only for as long as one is a copy of the other.
    """

    def __init__(self) -> None:
        self._so_far = 0

    def extend(self, *facts: str) -> str:
        """The id of the next message, which these facts describe."""
        for fact in facts:
            self._so_far = stringzilla.hash(fact, self._so_far)
        return f"{self._so_far:x}"
