"""Searches whole transcripts, also the text that no runtime reads. Only the findings are kept."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from lessonlab.matching.corpus import Array, Corpus, Kind, Piece, build_corpus
from lessonlab.matching.queries import Query
from lessonlab.matching.search import find_hits, flatten
from lessonlab.replay.history import History
from lessonlab.replay.results import runaways_among, store_result
from lessonlab.replay.sealed import Damaged, unseal
from lessonlab.replay.workers import Progress, no_progress
from lessonlab.runtimes.pieces import piece_of
from lessonlab.transcripts.reader import open_transcript
from lessonlab.transcripts.session import Reading, Session, Source, split_reminders
from lessonlab.workspace.storage import digest

SIGHTING = np.dtype(
    [("query", "i4"), ("session", "i4"), ("source", "u1"), ("line", "i4"), ("time", "f8")]
)
"""The last place where a query occurs in one source of one session."""
BEHAVIOUR = (Source.USER, Source.AGENT, Source.TOOL_INPUT, Source.TOOL_OUTPUT)
_BATCH_CHARACTERS = 8_000_000
_PARALLEL_BYTES = 60_000_000


def all_pieces(
    session: Session | Reading, sources: Sequence[Source] = tuple(Source)
) -> Iterator[Piece]:
    """Each part as a piece. A system reminder is scaffold, wherever it stands."""
    for message in session.messages:
        for part in message.parts:
            for text, reminder in split_reminders(part.text):
                source = Source.SCAFFOLD if reminder else part.source
                if text and source in sources:
                    yield piece_of(message, Kind.PROMPT, text, [(0, source)])


def flat_corpus(sessions: Sequence[list[Piece]]) -> Corpus:
    return build_corpus(sessions, windowed=False, with_terms=False)


def survey(
    history: History,
    queries: Sequence[Query],
    sources: Sequence[Source],
    progress: Progress = no_progress,
    only: Array | None = None,
) -> Array:
    """Sightings in the counted sessions, or in those of the mask `only`."""
    key = digest(queries, sources)
    found: dict[int, Array] = {}
    tasks, size = {}, 0
    for n, segment in enumerate(history.segments):
        infos = history.sessions[segment.sessions]
        wanted = np.arange(len(infos)) if only is None else np.flatnonzero(only[segment.sessions])
        last_copied = segment.last_copied_lines()
        paths = {k: (infos[k].path, last_copied.get(k, 0)) for k in wanted.tolist()}
        file = segment.folder / f"survey-{segment.runtime}-{digest(key, paths)}"
        try:
            found[n] = unseal(file) if paths and queries else np.empty(0, SIGHTING)
        except Damaged:
            tasks[n] = file, paths, queries, sources, history.recipe.scaffold_markers
            size += sum(history.files[path][0] for path, _ in paths.values())
    report, heavy = partial(progress, "Searching whole transcripts"), size > _PARALLEL_BYTES
    done = history.workers.run(_survey_files, list(tasks.values()), report, heavy=heavy)
    found |= zip(tasks, done, strict=True)
    tables = [np.empty(0, SIGHTING)]
    for n, table in found.items():
        tables.append(table.copy())
        tables[-1]["session"] += history.segments[n].first
    whole = np.concatenate(tables)
    counted: Array = whole[history.counted[whole["session"]]]
    return counted


def _survey_files(
    file: Path,
    paths: dict[int, tuple[str, int]],
    queries: Sequence[Query],
    sources: Sequence[Source],
    markers: Sequence[str],
) -> Array:
    tables, batch, numbers, size = [], [], [], 0
    for number, (path, last_copied) in paths.items():
        for piece in _pieces_in(Path(path), sources, markers):
            if piece.line > last_copied:
                batch.append(piece)
                numbers.append(number)
                size += len(piece.text)
            if size > _BATCH_CHARACTERS:
                tables.append(_sightings(batch, numbers, queries))
                batch, numbers, size = [], [], 0
    table = _latest(np.concatenate([*tables, _sightings(batch, numbers, queries)]))
    if not runaways_among(queries):
        store_result(file, table)
    return table


def _pieces_in(path: Path, sources: Sequence[Source], markers: Sequence[str]) -> Iterator[Piece]:
    with suppress(OSError), open_transcript(path, markers) as reading:
        if reading:
            yield from all_pieces(reading, sources)


def _latest(table: Array) -> Array:
    table = table[np.lexsort([-table["line"], table["source"], table["session"], table["query"]])]
    keys = table[["query", "session", "source"]]
    latest: Array = table[np.concatenate([[True], keys[1:] != keys[:-1]])[: len(table)]]
    return latest


def _sightings(pieces: list[Piece], sessions: list[int], queries: Sequence[Query]) -> Array:
    corpus = flat_corpus([pieces])
    hits = find_hits(corpus, queries)
    numbers, codes = flatten([hits[query] for query in queries])
    table, found = np.empty(len(codes), SIGHTING), codes // 2
    table["query"], table["session"] = numbers, np.array(sessions, np.int32)[found]
    table["source"] = corpus.sources[found, 2]
    table["line"], table["time"] = corpus.pieces["line"][found], corpus.pieces["time"][found]
    return table
