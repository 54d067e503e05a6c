"""The turns around a case, read from its transcript."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lessonlab.transcripts.masking import masked
from lessonlab.transcripts.reader import open_transcript
from lessonlab.transcripts.session import Part, Source, without_reminders

_SHOWN_CHARACTERS = 300
_NOT_TURNS = (Source.SCAFFOLD, Source.LESSON)


@dataclass(frozen=True)
class ContextTurn:
    """The start of a prompt, a reply, a tool call or its output, with secrets masked."""

    line: int
    source: Source
    text: str


@dataclass(frozen=True)
class CaseContext:
    """The turns on either side of a line."""

    before: list[ContextTurn]
    after: list[ContextTurn]


def turns_around(transcript: Path, line: int, reach: int) -> CaseContext:
    """Up to `reach` on each side, also those that no runtime reads. Empty if the file has gone."""
    if not reach:
        return CaseContext([], [])
    before: deque[tuple[int, Part]] = deque(maxlen=reach)
    after: list[ContextTurn] = []
    for at, part in _parts(transcript):
        if at < line:
            before.append((at, part))
        elif len(after) == reach:
            break
        elif at > line:
            after.append(_turn(at, part))
    return CaseContext([_turn(at, part) for at, part in before], after)


def _parts(transcript: Path) -> Iterator[tuple[int, Part]]:
    with suppress(OSError), open_transcript(transcript) as reading:
        for message in reading.messages if reading else ():
            for part in message.parts:
                if part.source not in _NOT_TURNS and without_reminders(part.text).strip():
                    yield message.line, part


def _turn(line: int, part: Part) -> ContextTurn:
    text = without_reminders(part.text).strip()
    shown = masked(text, _SHOWN_CHARACTERS)
    if len(text) > _SHOWN_CHARACTERS:
        shown += "…"
    return ContextTurn(line, part.source, shown)
