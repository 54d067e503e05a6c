"""Which sessions a trigger matches, answered between two keystrokes, and where."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import PieceBySession, PieceNumbers, SessionMask, SessionNumbers
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.hits import are_unsure, pieces_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query, finder, patterns_among
from lessonlab.matching.search import distinct, find_hits, first_matches
from lessonlab.matching.slow_texts import MatchSpan
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import index_before_lowering
from lessonlab.transcripts.masking import masked, quote
from lessonlab.transcripts.session import Source, split_reminders

Queries = Mapping[str, Sequence[Query]]
"""What to look for under each runtime."""
_REMEMBERED = 256
_CONTEXT = 160


@dataclass(frozen=True)
class Excerpt:
    """A hit with the text around it, masked."""

    source: Source
    line: int
    before: str
    hit: str
    after: str


@dataclass(frozen=True)
class Example:
    """A session that matches, and where."""

    session: SessionInfo
    excerpt: Excerpt


class QueryHits(NamedTuple):
    """Pieces that one query hits, each beside its session."""

    sessions: SessionNumbers
    pieces: PieceNumbers


def queries_for(channel: Channel, texts: Iterable[str]) -> dict[str, list[Query]]:
    """Return the queries that each runtime makes of these triggers."""
    texts = list(texts)
    return {
        name: [runtime.trigger(channel, text).query for text in texts]
        for name, runtime in RUNTIMES.items()
    }


def excerpt(corpus: Corpus, piece: int, queries: Sequence[Query]) -> Excerpt:
    """Quote the first place in a piece that one of the queries hits, or else the piece's start."""
    line = int(corpus.pieces["line"][piece])
    text = corpus.text(piece)
    if span := _first_span(text, queries):
        return _around(text, span, Source(corpus.source_at(piece, span[0])), line, queries)
    source = Source(corpus.source_at(piece, 0))
    if corpus.windowed:
        for window in map(corpus.step_text, corpus.steps_reading(piece)):
            if span := _first_span(window, queries):
                return _around(window, span, source, line, queries)
    return Excerpt(source, line, "", "", masked(text, 2 * _CONTEXT))


def _first_span(text: str, queries: Sequence[Query]) -> MatchSpan | None:
    lowered = text.lower()
    spans = (finder(query).span(lowered) for query in queries)
    return next(filter(None, spans), None)


def _around(
    text: str, span: MatchSpan, source: Source, line: int, queries: Sequence[Query]
) -> Excerpt:
    start, end = (index_before_lowering(text, index) for index in span)
    known = (own for query in queries for own in query.texts)
    quoted = quote(text, start, min(end, start + 2 * _CONTEXT), _CONTEXT, known)
    return Excerpt(source, line, *quoted)


class Searcher:
    """Remembers recent answers, and searches a longer keyword only from where its start did."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._answers: OrderedDict[tuple[str, Query], PieceBySession] = OrderedDict()
        self._lock = Lock()

    def pieces(
        self, queries: Queries, checkpoint: Callable[[], None] = lambda: None
    ) -> PieceBySession:
        """Find, for each session, a piece that one of the queries hits, or -1.

        A pattern that is given up hits nothing: `History.given_up` tells it from a true zero.
        """
        found = self._no_pieces()
        for runtime in {segment.runtime for segment in self._history.segments}:
            for query in queries.get(runtime, ()):
                found = np.where(found >= 0, found, self._search(runtime, query, checkpoint))
        return found

    def example(self, session: int, piece: int, queries: Queries) -> Example:
        segment = self._history.segment_of(session)
        found = excerpt(segment.corpus, piece, queries.get(segment.runtime, ()))
        return Example(self._history.sessions[session], found)

    def is_in_scaffold(self, session: int, piece: int, queries: Queries) -> bool:
        """Tell whether a piece's first hit is in scaffold, or in a system reminder anywhere."""
        segment = self._history.segment_of(session)
        text = segment.corpus.text(piece)
        start, _ = _first_span(text, queries[segment.runtime]) or (0, 0)
        if segment.corpus.source_at(piece, start) == Source.SCAFFOLD:
            return True
        for stretch, is_reminder in split_reminders(text):
            if start < len(stretch):
                return is_reminder
            start -= len(stretch)
        return False

    def every_hit(
        self, queries: Queries, among: SessionMask, checkpoint: Callable[[], None]
    ) -> list[QueryHits]:
        """Find, for each query, all that it surely hits in some sessions' own text."""
        found: dict[Query, list[QueryHits]] = {}
        for segment in self._history.segments:
            if not among[segment.sessions].any():
                continue
            checkpoint()
            with guard.charging(segment.folder, checkpoint=checkpoint):
                hits_of = find_hits(segment.corpus, list(dict.fromkeys(queries[segment.runtime])))
            for query, hits in hits_of.items():
                pieces = distinct(pieces_hit(hits[~are_unsure(hits)]))
                own = segment.corpus.pieces["session"][pieces]
                is_read = segment.corpus.pieces["reach"][pieces] >= 0
                is_wanted = among[segment.first + own] & is_read & (pieces >= segment.own_from[own])
                wanted = QueryHits(segment.first + own[is_wanted], pieces[is_wanted])
                found.setdefault(query, []).append(wanted)
        return [QueryHits(*np.concatenate(parts, axis=1)) for parts in found.values()]

    def _search(self, runtime: str, query: Query, checkpoint: Callable[[], None]) -> PieceBySession:
        found = self._answer(runtime, query, checkpoint)
        if self._history.given_up(patterns_among([query])):
            return self._no_pieces()
        return found

    def _answer(self, runtime: str, query: Query, checkpoint: Callable[[], None]) -> PieceBySession:
        with self._lock:
            if (runtime, query) in self._answers:
                self._answers.move_to_end((runtime, query))
                return self._answers[runtime, query]
            wider = self._wider_answer(runtime, query)
        found = self._no_pieces()
        for segment in self._history.segments:
            if segment.runtime != runtime:
                continue
            checkpoint()
            known = None if wider is None else wider[segment.sessions]
            with guard.charging(segment.folder, checkpoint=checkpoint):
                pieces = first_matches(segment.corpus, query, segment.own_from, known)
            found[segment.first + segment.corpus.pieces["session"][pieces]] = pieces
        with self._lock:
            self._answers[runtime, query] = found
            if len(self._answers) > _REMEMBERED:
                self._answers.popitem(last=False)
        return found

    def _no_pieces(self) -> PieceBySession:
        return np.full(len(self._history.sessions), -1, np.int32)

    def _wider_answer(self, runtime: str, query: Query) -> PieceBySession | None:
        """Return the remembered answer for the longest keyword that lies inside this one."""
        if query.kind != "keyword":
            return None
        inside = {
            earlier.texts[0]: answer
            for (earlier_runtime, earlier), answer in self._answers.items()
            if earlier_runtime == runtime and earlier.kind == "keyword"
            if earlier.texts[0].strip("*") and earlier.texts[0] in query.texts[0]
        }
        return inside[max(inside, key=len)] if inside else None
