"""Which sessions a trigger matches, answered between two keystrokes, and where."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np

from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import Query, finder, patterns_among
from lessonlab.matching.search import first_matches
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.session import Source

Queries = Mapping[str, Sequence[Query]]
"""What to look for under each runtime."""
_REMEMBERED = 256
_CONTEXT = 160


@dataclass(frozen=True)
class Excerpt:
    source: Source
    line: int
    before: str
    hit: str
    after: str


@dataclass(frozen=True)
class Example:
    session: SessionInfo
    excerpt: Excerpt


def queries_for(channel: Channel, texts: Iterable[str]) -> dict[str, list[Query]]:
    texts = list(texts)
    return {n: [r.trigger(channel, text).query for text in texts] for n, r in RUNTIMES.items()}


def excerpt(corpus: Corpus, piece: int, queries: Sequence[Query]) -> Excerpt:
    """The first place in a piece that one of the queries hits, else the piece's start."""
    texts = [corpus.text(piece)]
    line = int(corpus.pieces["line"][piece])
    for step in [None, *(corpus.steps_reading(piece) if corpus.windowed else [])]:
        text = texts[0] if step is None else corpus.step_text(step)
        lowered = text.lower()
        if span := next(filter(None, (finder(query).span(lowered) for query in queries)), None):
            shown, (start, end) = text if len(text) == len(lowered) else lowered, span
            source = Source(corpus.source_at(piece, start if step is None else 0))
            before, after = shown[max(start - _CONTEXT, 0) : start], shown[end : end + _CONTEXT]
            return Excerpt(source, line, before, shown[start:end][: 2 * _CONTEXT], after)
    return Excerpt(Source(corpus.source_at(piece, 0)), line, "", "", texts[0][: 2 * _CONTEXT])


class Searcher:
    """Remembers recent answers, and searches a longer keyword only where its start matched."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._answers: OrderedDict[tuple[str, Query], Array] = OrderedDict()
        self._lock = Lock()

    def pieces(self, queries: Queries, checkpoint: Callable[[], None] = lambda: None) -> Array:
        """For each session, a piece that one of the queries hits, or -1.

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

    def _search(self, runtime: str, query: Query, checkpoint: Callable[[], None]) -> Array:
        found = self._answer(runtime, query, checkpoint)
        if self._history.given_up(patterns_among([query])):
            return self._no_pieces()
        return found

    def _answer(self, runtime: str, query: Query, checkpoint: Callable[[], None]) -> Array:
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
            among = None if wider is None else np.flatnonzero(wider[segment.sessions] >= 0)
            with guard.charging(segment.folder, checkpoint=checkpoint):
                pieces = first_matches(segment.corpus, query, segment.own_from, among)
            found[segment.first + segment.corpus.pieces["session"][pieces]] = pieces
        with self._lock:
            self._answers[runtime, query] = found
            if len(self._answers) > _REMEMBERED:
                self._answers.popitem(last=False)
        return found

    def _no_pieces(self) -> Array:
        return np.full(len(self._history.sessions), -1, np.int32)

    def _wider_answer(self, runtime: str, query: Query) -> Array | None:
        if query.kind != "keyword":
            return None
        inside = [
            key
            for key in self._answers
            if key[0] == runtime
            and key[1].kind == "keyword"
            and key[1].texts[0].strip("*")
            and key[1].texts[0] in query.texts[0]
        ]
        return self._answers[max(inside, key=lambda key: len(key[1].texts[0]))] if inside else None
