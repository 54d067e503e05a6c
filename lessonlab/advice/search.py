"""Finds a text in whole transcripts. The index holds only what a runtime reads, so is no help."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import stringzilla
from rank_bm25 import BM25Plus

from lessonlab.errors import LabError
from lessonlab.matching.relevance.words import split_words
from lessonlab.replay.history import History
from lessonlab.replay.searcher import Example, Excerpt
from lessonlab.replay.shard import SessionInfo
from lessonlab.replay.workers import Progress
from lessonlab.transcripts.damage import is_compressed
from lessonlab.transcripts.jsonl import MAX_LINE_BYTES
from lessonlab.transcripts.masking import quote
from lessonlab.transcripts.reader import read_messages
from lessonlab.transcripts.session import Part

_PASSAGES_RANKED = 20
"""BM25 gives next to nothing for more."""
_CONTEXT = 160
_BLOCK_BYTES = 1 << 16
_LOWER_CASE_BIT = 0x20
_PLAIN_WORD = re.compile(r"[a-jl-z0-9]*[a-hjl-z0-9]")
"""JSON holds these as they are. A "k" may be the Kelvin sign, and a last "i" a dotted capital."""
_ESCAPED_LETTERS = [b"\\u00%d" % digit for digit in range(3, 8)]
"""JSON may escape any letter or digit, though no client does."""


class SearchText:
    """A text to find, as it is written but in any letter case."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise LabError("Give a text to search for.")
        self._lowered = text.lower()
        self._pattern = re.compile(re.escape(text), re.IGNORECASE)
        words = sorted(_PLAIN_WORD.findall(self._lowered), key=len, reverse=True)
        self._words = [word.encode() for word in words]

    def may_be_in(self, session: SessionInfo) -> bool:
        """Tell from a transcript's bytes, without decoding it, whether a line has all the words."""
        # Codex nests JSON and scripts in its records, and its patches are read in other words.
        if not self._words or session.harness == "codex" or is_compressed(session.path):
            return True
        with suppress(OSError), open(session.path, "rb") as stream:
            while block := stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES):
                if self._may_be_among(block):
                    return True
        return False

    def _may_be_among(self, lines: bytes) -> bool:
        if any(stringzilla.contains(lines, escape) for escape in _ESCAPED_LETTERS):
            return True
        folded = (np.frombuffer(lines, np.uint8) | _LOWER_CASE_BIT).tobytes()
        if not all(stringzilla.contains(folded, word) for word in self._words):
            return False
        return any(
            all(stringzilla.contains(line, word) for word in self._words)
            for line in lines.lower().split(b"\n")
        )

    def first_in(self, text: str) -> re.Match[str] | None:
        # The plain test is far quicker, but lower case can shift the offsets.
        return self._pattern.search(text) if self._lowered in text.lower() else None


@dataclass(frozen=True)
class SearchHit:
    """A session that holds the text."""

    first: Example
    """Its first occurrence."""
    lines: list[int]
    """All that hold it."""
    passages: list[str]
    """The text around its first few hits. It is for ranking, and is not masked: never show it."""


def search_sessions(
    history: History, needle: SearchText, progress: Progress
) -> Iterator[SearchHit]:
    """Yield the sessions that hold a text, newest first. What a resume copied counts once."""
    numbers = history.newest_first()
    for done, number in enumerate(numbers):
        progress("Searching", done, len(numbers))
        if hit := _search_one(history, number, needle):
            yield hit


def rank_hits(hits: list[SearchHit], text: str) -> list[SearchHit]:
    """Put first the sessions whose passages have the text's words most, by BM25."""
    documents = [split_words(" ".join(hit.passages)) for hit in hits]
    if not any(documents):
        return hits
    # Okapi's variant gives no weight to a word that most documents have, as these do.
    scores = BM25Plus(documents, delta=0).get_scores(split_words(text))
    return [hits[number] for number in (-scores).argsort(kind="stable")]


def _search_one(history: History, number: int, needle: SearchText) -> SearchHit | None:
    session = history.sessions[number]
    if not needle.may_be_in(session):
        return None
    first = None
    lines = set()
    passages: list[str] = []
    for line, part in _own_parts(history, number):
        if hit := needle.first_in(part.text):
            first = first or Excerpt(part.source, line, *quote(part.text, *hit.span(), _CONTEXT))
            lines.add(line)
            if len(passages) < _PASSAGES_RANKED:
                passages.append(part.text[max(hit.start() - _CONTEXT, 0) : hit.end() + _CONTEXT])
    return SearchHit(Example(session, first), sorted(lines), passages) if first else None


def _own_parts(history: History, session: int) -> Iterator[tuple[int, Part]]:
    path = Path(history.sessions[session].path)
    last_copied = int(history.copied_lines[session])
    markers = history.index_options.scaffold_markers
    for message in read_messages(path, markers, after_line=last_copied):
        for part in message.parts:
            yield message.line, part
