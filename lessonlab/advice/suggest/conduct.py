"""An index of what the agent said and did, which a runtime may not read.

It does not depend on the lessons, so after a keyword edit no transcript is read again. It leaves
out long tool output: a keyword inside a file that was read does not show that a lesson was due.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from lessonlab.matching.corpus import Corpus, Kind, Piece
from lessonlab.matching.hits import HitLists, pieces_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.replay.cache import bytes_in
from lessonlab.replay.history import History, Segment
from lessonlab.replay.results import Sought, hits_of, store
from lessonlab.replay.sealed import Damaged, unseal
from lessonlab.replay.survey import flat_corpus
from lessonlab.replay.workers import Progress
from lessonlab.runtimes.model import LoadedLibrary
from lessonlab.runtimes.pieces import piece_of
from lessonlab.transcripts.reader import open_transcript
from lessonlab.transcripts.session import Message, Part, Source, split_reminders

_REPLY_CHARACTERS = 2_000
_CALL_CHARACTERS = 300
_OUTPUT_CHARACTERS = 800
_PARALLEL_BYTES = 60_000_000


class Conduct:
    """The index of one segment's sessions, with the hits of a library's triggers in it."""

    def __init__(
        self, history: History, segment: Segment, corpus: Corpus, loaded: LoadedLibrary
    ) -> None:
        self.corpus = corpus
        self._loaded = loaded
        self._sessions = segment.first + corpus.pieces["session"]
        last_copied = np.zeros(corpus.session_count, int)
        for session, line in segment.last_copied_lines().items():
            last_copied[session] = line
        is_own = corpus.pieces["line"] > last_copied[corpus.pieces["session"]]
        self._counts = is_own & history.counted[self._sessions]
        self._hits = _hits(_file_of(segment), corpus, loaded.derived(Sought.by))

    def first_hits(self, name: str) -> dict[int, int]:
        """By session, the first piece that a lesson's triggers hit. A resume's copy is no hit."""
        rule = self._loaded.rule(name)
        triggers = rule.triggers if rule else ()
        found = [self._hits[self._loaded.query_numbers[each.query]] for each in triggers]
        if not any(map(len, found)):
            return {}
        pieces = np.sort(pieces_hit(np.concatenate(found)))
        pieces = pieces[self._counts[pieces]]
        sessions, firsts = np.unique(self._sessions[pieces], return_index=True)
        return dict(zip(sessions.tolist(), pieces[firsts].tolist(), strict=True))


def conduct_of(
    history: History, libraries: Mapping[str, LoadedLibrary], progress: Progress
) -> list[Conduct]:
    """One for each segment. Their text is mapped from the cache, and not held in memory."""
    markers = history.recipe.scaffold_markers
    unindexed = [segment for segment in history.segments if not _file_of(segment).exists()]
    sought = {runtime: loaded.derived(Sought.by) for runtime, loaded in libraries.items()}
    tasks = [(_file_of(s), _paths(history, s), markers, sought[s.runtime]) for s in unindexed]
    files = {path: history.files[path] for _, paths, *_ in tasks for path in paths}
    is_heavy = len(tasks) > 1 and bytes_in(files) > _PARALLEL_BYTES
    report = partial(progress, "Reading what the agent said and did")
    history.workers.run(_index, tasks, report, heavy=is_heavy)
    conducts: list[Conduct] = []
    for segment in history.segments:
        report(len(conducts), len(history.segments))
        try:
            corpus = unseal(_file_of(segment))
        except Damaged:  # Or the disk is full.
            corpus = _read(_paths(history, segment), markers)
            store(_file_of(segment), corpus)
        conducts.append(Conduct(history, segment, corpus, libraries[segment.runtime]))
    return conducts


def _file_of(segment: Segment) -> Path:
    return segment.folder / f"conduct-{segment.runtime}"


def _paths(history: History, segment: Segment) -> list[str]:
    return [session.path for session in history.sessions[segment.sessions]]


def _index(file: Path, paths: list[str], markers: Sequence[str], sought: Sought) -> None:
    """It also stores the hits, so that the asking process need not read the text."""
    corpus = _read(paths, markers)
    store(file, corpus)
    _hits(file, corpus, sought)


def _hits(file: Path, corpus: Corpus, sought: Sought) -> HitLists:
    with guard.charging(file.parent, "survey"):
        return hits_of(file.with_name(f"hits-of-{file.name}"), corpus, sought)


def _read(paths: list[str], markers: Sequence[str]) -> Corpus:
    return flat_corpus([list(_pieces_in(Path(path), markers)) for path in paths])


def _pieces_in(path: Path, markers: Sequence[str]) -> Iterator[Piece]:
    with suppress(OSError), open_transcript(path, markers) as reading:
        for message in reading.messages if reading else ():
            for part in message.parts:
                if part.source is Source.AGENT and part.text:
                    reply = part.text[:_REPLY_CHARACTERS]
                    yield piece_of(message, Kind.PROMPT, reply, [(0, Source.AGENT)])
                elif part.source is Source.TOOL_OUTPUT:
                    yield _call_and_result(message, part)


def _call_and_result(message: Message, result: Part) -> Piece:
    call = f"{result.call.text[:_CALL_CHARACTERS]}\n" if result.call else ""
    stretches = split_reminders(result.text)
    output = "".join(text for text, is_reminder in stretches if not is_reminder)
    if len(output) > _OUTPUT_CHARACTERS:
        output = output[-_OUTPUT_CHARACTERS:] if result.failed else ""
    sources: list[tuple[int, int]] = [(0, Source.TOOL_INPUT), (len(call), Source.TOOL_OUTPUT)]
    return piece_of(message, Kind.PROMPT, call + output, sources)
