"""Searches whole transcripts, also the text that no runtime reads. Only the findings are kept."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.arrays import SessionMask
from lessonlab.matching.corpus import Corpus, CorpusBuilder, Kind, Piece
from lessonlab.matching.hits import HitTable, pieces_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query, patterns_among
from lessonlab.matching.search import find_hits
from lessonlab.replay.cache import bytes_in
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.history import History, Segment
from lessonlab.replay.result_cache import given_up_among, store_result
from lessonlab.replay.workers import Progress, no_progress
from lessonlab.runtimes.model import piece_of
from lessonlab.transcripts.reader import read_messages
from lessonlab.transcripts.session import Message, Source, split_reminders
from lessonlab.workspace.storage import digest

SCAN_HIT = np.dtype(
    [("query", "i4"), ("session", "i4"), ("source", "u1"), ("line", "i4"), ("time", "f8")]
)
"""The last place where a query occurs in one source of one session."""
ScanHitTable = NDArray[Any]
"""Rows of SCAN_HIT."""
BEHAVIOUR = (Source.USER, Source.AGENT, Source.TOOL_INPUT, Source.TOOL_OUTPUT)
_BATCH_CHARACTERS = 8_000_000
_PARALLEL_BYTES = 60_000_000


def all_pieces(
    messages: Iterable[Message], sources: Sequence[Source] = tuple(Source)
) -> Iterator[Piece]:
    """Yield each part of some messages as a piece. A system reminder is always scaffold."""
    for message in messages:
        for part in message.parts:
            for text, reminder in split_reminders(part.text):
                source = Source.SCAFFOLD if reminder else part.source
                if text and source in sources:
                    yield piece_of(message, Kind.PROMPT, text, [(0, source)])


def flat_corpus(sessions: Sequence[list[Piece]]) -> Corpus:
    return CorpusBuilder(windowed=False, with_terms=False).build(sessions)


def find_in_texts(texts: Sequence[str], queries: Sequence[Query]) -> dict[Query, list[int]]:
    """Return the numbers of the texts that each query hits."""
    corpus = flat_corpus([[Piece(Kind.PROMPT, text, 1, 0.0, 0, [(0, 0)]) for text in texts]])
    found = find_hits(corpus, queries)
    return {query: sorted(set(pieces_hit(hits).tolist())) for query, hits in found.items()}


class _File(NamedTuple):
    """A transcript to search."""

    session: int
    """Its number in its segment."""
    path: str
    last_copied_line: int


class _Task(NamedTuple):
    """One segment to search."""

    result_file: Path
    files: list[_File]
    queries: Sequence[Query]
    sources: Sequence[Source]
    scaffold_markers: Sequence[str]


def scan_transcripts(
    history: History,
    queries: Sequence[Query],
    sources: Sequence[Source],
    progress: Progress = no_progress,
    only: SessionMask | None = None,
) -> ScanHitTable:
    """Find where each query occurs in the counted sessions, or in those of the mask `only`.

    A pattern that is given up occurs nowhere: `history.given_up(patterns, "scan")` names it.
    """
    found: dict[int, ScanHitTable] = {}
    tasks: dict[int, _Task] = {}
    for segment in history.segments:
        files = _files_of(history, segment, only)
        if not files or not queries:
            continue
        file = segment.folder / f"scan-{segment.runtime}-{digest(queries, sources, files)}"
        try:
            found[segment.first] = unseal(file)
        except Damaged:
            markers = history.index_options.scaffold_markers
            tasks[segment.first] = _Task(file, files, queries, sources, markers)
    found.update(zip(tasks, _run(history, list(tasks.values()), progress), strict=True))
    tables = [np.empty(0, SCAN_HIT)]
    for first_session, table in sorted(found.items()):
        renumbered = table.copy()
        renumbered["session"] += first_session
        tables.append(renumbered)
    whole = np.concatenate(tables)
    given_up = history.given_up(patterns_among(queries), "scan")
    is_known = np.array([given_up.isdisjoint(patterns_among([query])) for query in queries], bool)
    counted: ScanHitTable = whole[history.counted[whole["session"]] & is_known[whole["query"]]]
    return counted


def _files_of(history: History, segment: Segment, only: SessionMask | None) -> list[_File]:
    last_copied = segment.last_copied_lines()
    return [
        _File(number, info.path, last_copied.get(number, 0))
        for number, info in enumerate(history.sessions[segment.sessions])
        if only is None or only[segment.first + number]
    ]


def _run(history: History, tasks: list[_Task], progress: Progress) -> list[ScanHitTable]:
    size = bytes_in({file.path: history.files[file.path] for task in tasks for file in task.files})
    report = partial(progress, "Searching whole transcripts")
    jobs = [(task,) for task in tasks]
    return history.workers.run(_scan_segment, jobs, report, heavy=size > _PARALLEL_BYTES)


def _scan_segment(task: _Task) -> ScanHitTable:
    with guard.charging(task.result_file.parent, "scan"):
        tables = [_hits_in(batch, task.queries) for batch in _batches(task)]
        table = _latest(np.concatenate(tables))
        if not given_up_among(patterns_among(task.queries)):
            store_result(task.result_file, table)
    return table


@dataclass
class _Batch:
    """Pieces that are searched together, with the session of each."""

    pieces: list[Piece] = field(default_factory=list)
    sessions: list[int] = field(default_factory=list)
    characters: int = 0


def _batches(task: _Task) -> Iterator[_Batch]:
    batch = _Batch()
    for file in task.files:
        path = Path(file.path)
        own = read_messages(path, task.scaffold_markers, after_line=file.last_copied_line)
        for piece in all_pieces(own, task.sources):
            batch.pieces.append(piece)
            batch.sessions.append(file.session)
            batch.characters += len(piece.text)
            if batch.characters > _BATCH_CHARACTERS:
                yield batch
                batch = _Batch()
    yield batch


def _latest(table: ScanHitTable) -> ScanHitTable:
    table = table[np.lexsort([-table["line"], table["source"], table["session"], table["query"]])]
    keys = table[["query", "session", "source"]]
    is_latest = np.ones(len(table), bool)
    is_latest[1:] = keys[1:] != keys[:-1]
    latest: ScanHitTable = table[is_latest]
    return latest


def _hits_in(batch: _Batch, queries: Sequence[Query]) -> ScanHitTable:
    corpus = flat_corpus([batch.pieces])
    hits = find_hits(corpus, queries)
    found = HitTable.of([hits[query] for query in queries])
    table = np.empty(len(found.piece), SCAN_HIT)
    table["query"] = found.query
    table["session"] = np.array(batch.sessions, np.int32)[found.piece]
    table["source"] = corpus.sources[found.piece, 2]  # Each of these pieces has one source.
    table["line"] = corpus.pieces["line"][found.piece]
    table["time"] = corpus.pieces["time"][found.piece]
    return table
