"""The text that one runtime reads from many sessions, in flat buffers.

A *piece* is a hook's step, or one of gptme's user or assistant messages. gptme reads a window of
pieces joined by spaces, so a phrase can lie across two. The search buffer therefore holds two
kinds of *unit*: the pieces, where a hit is certain, and the *joints* between them, where a hit
must be confirmed on the window's real text.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
import stringzilla

from lessonlab.matching.arrays import (
    Numbers,
    Offsets,
    PieceBySession,
    PieceMask,
    PieceNumbers,
    PieceTable,
    TextBytes,
    UnitNumbers,
)
from lessonlab.matching.folding import decode, encode, fold_encoded
from lessonlab.matching.hits import Hit, Hits, are_unsure, pack_hit, pieces_hit
from lessonlab.matching.terms import Terms

WINDOW = 10
JOINT_BREAKS = 8
"""A joint reaches this many non-word characters into each side."""
JOINT_SIDE = re.compile(rf"(?:\w*+\W){{0,{JOINT_BREAKS}}}\w*+")
_SIDE_SAMPLE = 200
_SAMPLE_BYTES = 1 << 16
_SEPARATOR = b"\xff"  # Never part of UTF-8, so nothing matches across it.

PIECE = np.dtype(
    [
        ("line", "i4"),
        ("time", "f8"),
        ("uid", "u8"),
        ("kind", "u1"),
        ("position", "i4"),
        ("refolded", "?"),  # Folding changed its lower-case text.
        ("opens", "i4"),  # For a step, the first piece of its window.
        ("reach", "i4"),  # The last step that reads it, or -1.
        ("session", "i4"),
    ]
)


class Kind(IntEnum):
    PROMPT = 0
    TOOL = 1
    REPLY = 2
    HOLD = 3
    """This and STOP are points at which our hook tells of a breach. No piece has them."""
    STOP = 4


class Piece(msgspec.Struct, gc=False):
    """A text that a runtime reads, on its way into a corpus."""

    kind: Kind
    text: str
    line: int
    time: float
    uid: int
    sources: list[tuple[int, int]]
    """(offset, source) for each stretch of the text."""
    position: int = 0
    """Its place among all messages, since system messages fill gptme's window too."""
    tools: tuple[str, ...] = ()


class Window:
    """The texts of the pieces that a runtime reads at one step, which it joins by spaces."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.text = " ".join(texts)

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()


@dataclass
class Corpus:
    """Many sessions' pieces, laid out for search. Each list of starts closes with the end."""

    windowed: bool
    """Whether a step reads the pieces before it, as in gptme, and not just itself."""
    folded: TextBytes
    """The bytes of all units, lower-cased and folded."""
    unit_start: Offsets
    unit_piece: Hits
    """The hit that a find in each unit is: sure in a piece, and unsure in a joint."""
    session_unit: Offsets
    """Each session's first unit."""
    original: TextBytes
    """The bytes of all pieces, as they were written."""
    original_start: Offsets
    pieces: PieceTable
    session_piece: Offsets
    """Each session's first piece."""
    first_prompt: PieceBySession
    """For each session, the piece that is in all its windows, or -1."""
    sources: Numbers
    """Rows of (piece, offset, source)."""
    tools: dict[str, list[int]]
    terms: Terms | None

    @property
    def session_count(self) -> int:
        return len(self.session_piece) - 1

    @cached_property
    def buffer(self) -> memoryview:
        return self.folded.data

    @cached_property
    def unit_bounds(self) -> memoryview:
        """The units' starts as a memoryview, which is several times quicker to index."""
        return self.unit_start.data

    @cached_property
    def piece_unit(self) -> UnitNumbers:
        """Return the unit of each piece that some step reads."""
        units = np.flatnonzero(~are_unsure(self.unit_piece))
        found = np.zeros(len(self.pieces), np.intp)
        found[pieces_hit(self.unit_piece[units])] = units
        return found

    def estimate(self, anchor: bytes) -> int:
        """Count a text in a sample of the corpus, to tell the rare from the common."""
        if not len(self.folded):
            return 0
        return int(stringzilla.count(self.buffer[:_SAMPLE_BYTES], anchor))

    def text(self, piece: int) -> str:
        start, end = self.original_start[piece : piece + 2].tolist()
        return decode(self.original.data[start:end])

    def texts(self, pieces: PieceNumbers) -> Iterator[str]:
        content = self.original.data
        starts = self.original_start[pieces].tolist()
        ends = self.original_start[pieces + 1].tolist()
        return (decode(content[start:end]) for start, end in zip(starts, ends, strict=True))

    def lowered(self, piece: int) -> str:
        """Return a piece's text in lower case. Its unit mostly holds that, and spares a copy."""
        row = self.pieces[piece]
        if row["refolded"] or row["reach"] < 0:
            return self.text(piece).lower()
        unit = self.piece_unit.item(piece)
        end = self.unit_bounds[unit + 1] - len(_SEPARATOR)
        return decode(self.buffer[self.unit_bounds[unit] : end])

    def step_text(self, step: int, opens: int | None = None) -> str:
        return self.window(step, opens).text

    def window(self, step: int, opens: int | None = None, *, since: int = 0) -> Window:
        """Return what the runtime reads at a step, without the pieces before `since`.

        `opens` overrides where gptme's window begins.
        """
        if not self.windowed:
            return Window([self.text(step)])
        row = self.pieces[step]
        if opens is None:
            opens = int(row["opens"])
        texts = [self.text(piece) for piece in range(max(opens, since), step)]
        first = int(self.first_prompt[row["session"]])
        if since <= first < step and (prompt := self.text(first)) and prompt not in texts:
            texts.insert(0, prompt)
        return Window(texts)

    def steps_reading(self, piece: int) -> list[int]:
        """Return the steps whose window holds a piece."""
        if not self.windowed:
            return [piece]
        kinds = self.pieces["kind"][piece + 1 : self.pieces["reach"][piece] + 1].tolist()
        return [step for step, kind in enumerate(kinds, piece + 1) if kind == Kind.REPLY]

    def whole_sessions(self, pieces: PieceNumbers | PieceMask) -> PieceMask:
        """Mark all pieces of every session that has one of these."""
        sessions = np.zeros(self.session_count, bool)
        sessions[self.pieces["session"][pieces]] = True
        return np.repeat(sessions, np.diff(self.session_piece))

    def first_unread(self, own_from: PieceBySession) -> PieceBySession:
        """Return each session's first piece that no step before `own_from` reads."""
        if not self.windowed:
            return own_from
        unread = self.session_piece[:-1].copy()
        for session in np.flatnonzero(own_from[: len(unread)] > unread).tolist():
            replies = self.pieces["kind"][unread[session] : own_from[session]] == Kind.REPLY
            unread[session] += np.flatnonzero(replies).max(initial=0)
        return unread

    def source_at(self, piece: int, offset: int) -> int:
        """Return the Source of the character at an offset in a piece."""
        first, last = np.searchsorted(self.sources[:, 0], [piece, piece + 1])
        marks = self.sources[first:last].tolist()
        return int(next((source for _, start, source in marks[::-1] if start <= offset), 0))


class _Flat:
    """Byte strings laid end to end as they come, so that no text is held twice."""

    def __init__(self, separator: bytes = b"") -> None:
        self._content = bytearray()
        self._separator = separator
        self._starts = [0]

    def add(self, text: bytes) -> None:
        self._content += text
        self._content += self._separator
        self._starts.append(len(self._content))

    def arrays(self) -> tuple[TextBytes, Offsets]:
        return np.frombuffer(self._content, np.uint8), np.array(self._starts, np.int64)


class _Windows(NamedTuple):
    """For each piece of one session, by its number in that session."""

    opens: Sequence[int]
    """For a step, the first piece of its window."""
    reach: Sequence[int]
    """The last step that reads the piece, or -1."""


class _Ends(NamedTuple):
    """The parts of a piece's text that its joints show."""

    head: str
    tail: bytes
    head_is_all: bool


class CorpusBuilder:
    """Lays out pieces for search, one session at a time. `with_terms` also counts their words."""

    def __init__(self, *, windowed: bool, with_terms: bool) -> None:
        self._windowed = windowed
        self._with_terms = with_terms
        self._units = _Flat(_SEPARATOR)
        self._originals = _Flat()
        self._unit_piece: list[Hit] = []
        self._rows: list[tuple[object, ...]] = []
        self._lowered_texts: list[bytes] = []
        self._sources: list[int] = []
        self._tools: dict[str, list[int]] = {}
        self._session_unit = [0]
        self._session_piece = [0]
        self._first_prompt: list[int] = []

    def build(self, sessions: Iterable[list[Piece]]) -> Corpus:
        for pieces in sessions:
            self.add_session(pieces)
        return self.corpus()

    def add_session(self, pieces: list[Piece]) -> None:
        base = len(self._rows)
        if self._windowed:
            first = next((n for n, piece in enumerate(pieces) if piece.kind == Kind.PROMPT), -1)
            windows = _windows(pieces, first)
        else:
            first = -1
            windows = _Windows(opens=range(len(pieces)), reach=range(len(pieces)))
        ends = []
        for piece, opens, reach in zip(pieces, windows.opens, windows.reach, strict=True):
            last_step = base + reach if reach >= 0 else -1
            folded = self._add_piece(piece, base + opens, last_step)
            if self._windowed:
                ends.append(_ends(decode(folded)))
        for number, joint in _joints(ends, first, windows.reach):
            self._units.add(joint)
            self._unit_piece.append(pack_hit(base + number, unsure=True))
        self._session_unit.append(len(self._unit_piece))
        self._session_piece.append(len(self._rows))
        self._first_prompt.append(base + first if first >= 0 else -1)

    def _add_piece(self, piece: Piece, opens: int, last_step: int) -> bytes:
        """Add a piece to the buffers, and return its folded text."""
        number = len(self._rows)
        original = encode(piece.text)
        lowered, folded = fold_encoded(original)
        refolded = folded is not lowered
        self._originals.add(original)
        if self._with_terms:
            self._lowered_texts.append(lowered)
        if last_step >= 0:
            self._units.add(folded)
            self._unit_piece.append(pack_hit(number))
        for offset, source in piece.sources:
            self._sources += number, offset, source
        for tool in piece.tools:
            self._tools.setdefault(tool.lower(), []).append(number)
        session = len(self._first_prompt)
        facts = piece.line, piece.time, piece.uid, piece.kind, piece.position
        self._rows.append((*facts, refolded, opens, last_step, session))
        return folded

    def corpus(self) -> Corpus:
        folded, unit_start = self._units.arrays()
        original, original_start = self._originals.arrays()
        return Corpus(
            windowed=self._windowed,
            folded=folded,
            unit_start=unit_start,
            unit_piece=np.array(self._unit_piece, np.int32),
            session_unit=np.array(self._session_unit, np.int32),
            original=original,
            original_start=original_start,
            pieces=np.array(self._rows, PIECE),
            session_piece=np.array(self._session_piece, np.int32),
            first_prompt=np.array(self._first_prompt, np.int32),
            sources=np.asfortranarray(np.array(self._sources, np.int32).reshape(-1, 3)),
            tools=self._tools,
            terms=Terms.of(self._lowered_texts) if self._with_terms else None,
        )


def _windows(pieces: list[Piece], first_prompt: int) -> _Windows:
    """Work out where each of gptme's windows opens, and the last step that reads each piece."""
    positions = [piece.position for piece in pieces]
    opens = list(range(len(pieces)))
    reach = [-1] * len(pieces)
    for step, piece in enumerate(pieces):
        if piece.kind == Kind.REPLY:
            start = bisect_left(positions, piece.position - WINDOW)
            opens[step] = start
            reach[start:step] = [step] * (step - start)
            if 0 <= first_prompt < step:
                reach[first_prompt] = step
    return _Windows(opens, reach)


def _ends(text: str) -> _Ends:
    head = _head(text)
    return _Ends(head, encode(_tail(text)), head_is_all=len(head) == len(text))


def _joints(ends: list[_Ends], first_prompt: int, reach: Sequence[int]) -> list[tuple[int, bytes]]:
    """Return each piece's number and its joint with the previous piece or the first prompt."""
    joints = []
    head = ""
    for number in range(len(ends) - 1, 0, -1):
        if ends[number].head_is_all:
            head = _head(f"{ends[number].head} {head}")  # The joint reaches into the next piece.
        else:
            head = ends[number].head
        if reach[number] < 0:
            continue
        tails = [ends[number - 1].tail]
        if 0 <= first_prompt < number - 1:
            tails.append(ends[first_prompt].tail)
        joined_head = b" " + encode(head)
        joints.append((number, _SEPARATOR.join([tail + joined_head for tail in tails])))
    return joints[::-1]


def _head(text: str) -> str:
    return text[: _side_size(text)]


def _tail(text: str) -> str:
    size = _side_size(text[-_SIDE_SAMPLE:][::-1])
    if size == _SIDE_SAMPLE:  # Only then is it worth reversing all of the text.
        size = _side_size(text[::-1])
    return text[len(text) - size :]


def _side_size(text: str) -> int:
    found = JOINT_SIDE.match(text)
    return found.end() if found else 0
