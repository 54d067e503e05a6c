"""Making corpus pieces from messages."""

import stringzilla

from lessonlab.matching.corpus import Kind, Piece
from lessonlab.text import epoch
from lessonlab.transcripts.session import Message


def uid_number(uid: str | None) -> int:
    """A record's uuid as a number; 0 if it has none."""
    return int(stringzilla.hash(uid)) if uid else 0


def piece_of(message: Message, kind: Kind, text: str, sources: list[tuple[int, int]]) -> Piece:
    return Piece(kind, text, message.line, epoch(message.stamp), uid_number(message.uid), sources)
