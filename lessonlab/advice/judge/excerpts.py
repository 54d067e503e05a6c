"""What is shown of a moment, with secrets masked: the text around its hit, and nearby turns."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.labels import LabelledMoment
from lessonlab.text import one_line
from lessonlab.transcripts.masking import MASK, as_plain_text, masked, quote
from lessonlab.transcripts.reader import open_transcript
from lessonlab.transcripts.session import Part, Source, without_reminders

_LONGEST_HIT = 240
_TELLING_CHARACTERS = 40
"""A shorter text can stand in many steps."""
_SHOWN_CHARACTERS = 300
_NOT_TURNS = (Source.SCAFFOLD, Source.LESSON)


def text_of(excerpt: Excerpt) -> str:
    return excerpt.before + excerpt.hit + excerpt.after


def shown_excerpt(moment: LabelledMoment, keywords: Sequence[str], side: int = 120) -> Excerpt:
    """Quote up to `side` characters on each side of the hit, cut between words if there are any."""
    first = min(moment.passage.start, moment.hit.start)
    hit_end = min(moment.hit.end, moment.hit.start + _LONGEST_HIT)
    passage = moment.step.text[first : max(moment.passage.end, hit_end)]
    start = moment.hit.start - first
    end = hit_end - first
    before, hit, after = quote(passage, start, end, side, keywords)
    if start > side:
        before = re.sub(r"^\S*\s+", "", before)
    if len(passage) - end > side:
        after = re.sub(r"\s+\S*\Z", "", after)
    return Excerpt(moment.source, moment.line, before.lstrip(), hit, after.rstrip())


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


def is_excerpt_of(masked_text: str, moment: LabelledMoment) -> bool:
    """Tell whether a scenario's text was cut from a moment."""
    passage = one_line(as_plain_text(moment.step.text[moment.passage.start : moment.passage.end]))
    kept = [one_line(part) for part in re.split(rf"{re.escape(MASK)}|~", masked_text)]
    is_telling = len(masked_text) >= _TELLING_CHARACTERS
    is_whole = passage.startswith(kept[0]) and passage.endswith(kept[-1])
    return any(kept) and (is_telling or is_whole) and all(part in passage for part in kept)


def turns_around(transcript: Path, line: int, reach: int) -> CaseContext:
    """Read up to `reach` turns on each side of a line, whether or not a runtime reads them."""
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
