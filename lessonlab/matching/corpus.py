"""The text that one runtime reads from many sessions, in flat buffers.

A *piece* is a hook's step, or one of gptme's user or assistant messages. gptme reads a window of
pieces joined by spaces, so a phrase can lie across two. The search buffer therefore holds two
kinds of *unit*: the pieces, where a hit is certain, and the *joints* between them, where a hit
must be confirmed on the window's real text.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import stringzilla
from numpy.typing import NDArray

from lessonlab.matching.folding import encode, fold
from lessonlab.matching.terms import Terms

Array = NDArray[Any]
WINDOW = 10
JOINT_BREAKS = 8
"""A joint reaches this many non-word characters into each side."""
JOINT_SIDE = re.compile(rf"(?:\w*+\W){{0,{JOINT_BREAKS}}}\w*+")
_SAMPLE_BYTES = 1 << 17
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


class Piece(msgspec.Struct, gc=False):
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
    windowed: bool
    folded: Array
    unit_start: Array
    unit_piece: Array
    """Twice the piece's number, plus one for a joint."""
    session_unit: Array
    original: Array
    original_start: Array
    pieces: Array
    session_piece: Array
    first_prompt: Array
    sources: Array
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
        """Indexing a memoryview is several times quicker than indexing an array."""
        return self.unit_start.data

    def estimate(self, anchor: bytes) -> int:
        """How often a text occurs in a sample, to tell the rare from the common."""
        return (
            int(stringzilla.count(self.buffer[:_SAMPLE_BYTES], anchor)) if len(self.folded) else 0
        )

    def text(self, piece: int) -> str:
        start, end = self.original_start[piece : piece + 2].tolist()
        return str(self.original.data[start:end], "utf-8", "surrogatepass")

    def step_text(self, step: int, opens: int | None = None) -> str:
        return self.window(step, opens).text

    def window(self, step: int, opens: int | None = None) -> Window:
        """What the runtime reads at a step. `opens` overrides where gptme's window begins."""
        if not self.windowed:
            return Window([self.text(step)])
        row = self.pieces[step]
        if opens is None:
            opens = row["opens"]
        texts = [self.text(piece) for piece in range(opens, step)]
        first = int(self.first_prompt[row["session"]])
        if 0 <= first < step and (prompt := self.text(first)) and prompt not in texts:
            texts.insert(0, prompt)
        return Window(texts)

    def steps_reading(self, piece: int) -> list[int]:
        if not self.windowed:
            return [piece]
        kinds = self.pieces["kind"][piece + 1 : self.pieces["reach"][piece] + 1].tolist()
        return [step for step, kind in enumerate(kinds, piece + 1) if kind == Kind.REPLY]

    def source_at(self, piece: int, offset: int) -> int:
        first, last = np.searchsorted(self.sources[:, 0], [piece, piece + 1])
        marks = self.sources[first:last].tolist()
        return int(next((source for _, start, source in marks[::-1] if start <= offset), 0))


class _Flat:
    """Byte strings laid end to end as they come, so that no text is held twice."""

    def __init__(self, separator: bytes = b"") -> None:
        self._content, self._separator = bytearray(), separator
        self._starts = [0]

    def add(self, text: bytes) -> None:
        self._content += text
        self._content += self._separator
        self._starts.append(len(self._content))

    def arrays(self) -> tuple[Array, Array]:
        return np.frombuffer(self._content, np.uint8), np.array(self._starts, np.int64)


def build_corpus(sessions: Sequence[list[Piece]], *, windowed: bool, with_terms: bool) -> Corpus:
    units, originals = _Flat(_SEPARATOR), _Flat()
    unit_piece: list[int] = []
    rows: list[tuple[object, ...]] = []
    lowered_texts: list[bytes] = []
    sources: list[int] = []
    tools: dict[str, list[int]] = {}
    session_unit, session_piece, first_prompt = [0], [0], []
    for session, pieces in enumerate(sessions):
        base = len(rows)
        first = next((n for n, piece in enumerate(pieces) if piece.kind == Kind.PROMPT), -1)
        opens, reach = _windows(pieces, first) if windowed else (range(len(pieces)),) * 2
        ends = []
        for n, piece in enumerate(pieces):
            lowered = piece.text.lower()
            folded = fold(lowered)
            originals.add(encode(piece.text))
            if with_terms:
                lowered_texts.append(encode(lowered))
            if windowed:
                ends.append(_ends(folded))
            if reach[n] >= 0:
                units.add(encode(folded))
                unit_piece.append(2 * (base + n))
            for offset, source in piece.sources:
                sources += base + n, offset, source
            for tool in piece.tools:
                tools.setdefault(tool.lower(), []).append(base + n)
            facts = piece.line, piece.time, piece.uid, piece.kind, piece.position
            last_step = base + reach[n] if reach[n] >= 0 else -1
            rows.append((*facts, folded is not lowered, base + opens[n], last_step, session))
        for n, joint in _joints(ends, first, reach):
            units.add(joint)
            unit_piece.append(2 * (base + n) + 1)
        session_unit.append(len(unit_piece))
        session_piece.append(len(rows))
        first_prompt.append(base + first if windowed and first >= 0 else -1)
    (buffer, unit_start), (original, original_start) = units.arrays(), originals.arrays()
    return Corpus(
        windowed=windowed,
        folded=buffer,
        unit_start=unit_start,
        unit_piece=np.array(unit_piece, np.int32),
        session_unit=np.array(session_unit, np.int32),
        original=original,
        original_start=original_start,
        pieces=np.array(rows, PIECE),
        session_piece=np.array(session_piece, np.int32),
        first_prompt=np.array(first_prompt, np.int32),
        sources=np.asfortranarray(np.array(sources, np.int32).reshape(-1, 3)),
        tools=tools,
        terms=Terms.of(lowered_texts) if with_terms else None,
    )


def _windows(pieces: list[Piece], first: int) -> tuple[Sequence[int], Sequence[int]]:
    positions = [piece.position for piece in pieces]
    opens, reach = list(range(len(pieces))), [-1] * len(pieces)
    for step, piece in enumerate(pieces):
        if piece.kind == Kind.REPLY:
            opens[step] = start = bisect_left(positions, piece.position - WINDOW)
            reach[start:step] = [step] * (step - start)
            if 0 <= first < step:
                reach[first] = step
    return opens, reach


def _ends(text: str) -> tuple[str, bytes, bool]:
    """The head and the tail that joints show, and whether the head is all of the text."""
    head = _side(text[:200], text, backwards=False)
    return head, encode(_side(text[:-201:-1], text, backwards=True)), len(head) == len(text)


def _joints(
    ends: list[tuple[str, bytes, bool]], first: int, reach: Sequence[int]
) -> list[tuple[int, bytes]]:
    """Before each piece can stand the previous one, or the first prompt."""
    joints, head = [], ""
    for n in range(len(ends) - 1, 0, -1):
        opening, _, is_whole = ends[n]
        if is_whole:
            opening = _side(joined := f"{opening} {head}", joined, backwards=False)
        head = opening
        if reach[n] >= 0:
            before = (n - 1, first) if 0 <= first < n - 1 else (n - 1,)
            joined_head = b" " + encode(head)
            joints.append((n, _SEPARATOR.join([ends[b][1] + joined_head for b in before])))
    return joints[::-1]


def _side(sample: str, text: str, *, backwards: bool) -> str:
    """One end of a text. `sample` is that end, cut short, which nearly always suffices."""
    found = JOINT_SIDE.match(sample)
    if found and found.end() == len(sample) < len(text):
        found = JOINT_SIDE.match(text[::-1] if backwards else text)
    size = found.end() if found else 0
    return text[len(text) - size :] if backwards else text[:size]
