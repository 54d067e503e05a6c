"""Runs the live hook's selection over a corpus, on matches that are found in bulk."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from heapq import merge
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any
from weakref import finalize

import numpy as np
from numpy.typing import NDArray

from lessonlab.hook.selection import (
    CLAUDE_CODE,
    CODEX,
    LEAST_SIMILARITY,
    Context,
    Decision,
    Match,
    Selector,
)
from lessonlab.matching.arrays import PostingTable
from lessonlab.matching.corpus import Corpus, Kind
from lessonlab.matching.relevance import batch
from lessonlab.matching.relevance.library_text import LibraryText, vectors_of
from lessonlab.matching.search import distinct
from lessonlab.matching.terms import places_among
from lessonlab.runtimes.claude_code.selection import trigger_scores
from lessonlab.runtimes.model import FIRING, Fate, FiringTable, Replay
from lessonlab.runtimes.own_hook.breaches import match_breaches
from lessonlab.runtimes.own_hook.loading import limits_of
from lessonlab.runtimes.own_hook.steps import Timing

_RELEVANCE = np.dtype([("step", "i4"), ("lesson", "i4"), ("relevance", "f8")])
_RelevanceTable = NDArray[Any]
"""Rows of _RELEVANCE."""
_latest_tables: dict[int, dict[str, _RelevanceTable]] = {}
"""For each living corpus, by its `id`, the last table of relevance under the library text's key."""


def select(replay: Replay) -> FiringTable:
    rows = []
    for match, fate, as_pointer in _decisions(replay):
        if fate is Fate.INJECTED or replay.explain:
            scores = match.score, match.relevance, match.channels
            rows.append((match.step, match.lesson, *scores, fate, as_pointer, match.point))
    firings = np.array(rows, FIRING)
    return firings[np.argsort(firings["step"], kind="stable")]


def _decisions(replay: Replay) -> Iterator[Decision]:
    loaded = replay.loaded
    all_facts = [rule.facts for rule in loaded.rules if rule.facts]
    limits = limits_of(loaded.policy.hook)
    pieces = replay.corpus.pieces
    session_of = pieces["session"].tolist()
    timings: dict[int, dict[int, Timing]] = {}
    for step in np.flatnonzero(pieces["position"]).tolist():
        timing = Timing.unpack(pieces["position"].item(step))
        timings.setdefault(session_of[step], {})[step] = timing
    fork_step = _fork_step(replay)

    every_match = merge(_matches(replay), match_breaches(replay), key=attrgetter("step"))
    for session, matches in groupby(every_match, lambda match: session_of[match.step]):
        open_matches = []
        for match in matches:
            if not loaded.injects and match.channels:
                yield Decision(match, Fate.RUNTIME_OFF)
            elif loaded.injects:
                open_matches.append(match)
        category = loaded.policy.category or replay.categories[session]
        start, end = replay.corpus.session_piece[session : session + 2].tolist()
        own = timings.get(session, {})
        client = CODEX if own.get(start, Timing()).starts_codex else CLAUDE_CODE
        withholds = replay.logged_facts.withheld.__contains__
        selector = Selector(all_facts, limits, client, category, withholds)
        played = _SessionReplay(selector, own, end, fork_step)
        yield from played.decisions(open_matches)


class _SessionReplay:
    """Selects at each step of a session, knowing what the live hook knew of the model's context."""

    def __init__(
        self, selector: Selector, timings: dict[int, Timing], end: int, fork_step: int | None
    ) -> None:
        self._selector = selector
        self._timings = timings
        self._end = end
        self._fork_step = fork_step
        self._context = Context()
        self._sent_after: list[tuple[int, set[str]]] = []

    def decisions(self, matches: Iterable[Match]) -> Iterator[Decision]:
        at_step = {step: list(own) for step, own in groupby(matches, lambda match: match.step)}
        following = {step + 1 for step in self._timings if step + 1 < self._end}
        carried: list[Match] = []
        for step in sorted(at_step.keys() | self._timings.keys() | following):
            timing = self._timings.get(step, Timing())
            if timing.follows_compaction:
                self._context.sent = set()
                carried = []
            own = at_step.get(step, [])
            due = carried + [match for match in own if not match.point]
            carried = due if timing.waits else []
            believed = self._context.sent
            if timing.discarded:
                self._context.sent = self._sent_until(step - timing.discarded - 1)
            is_misled = timing.is_blind and believed != self._context.sent
            if step == self._fork_step:
                believed = set()
            elif not is_misled:
                believed = self._context.sent
            if holds := [match for match in own if match.point == Kind.HOLD]:
                yield from self._select_believing(self._context.sent, holds)
                believed = self._context.sent
            for decision in self._select_believing(believed, [] if timing.waits else due):
                is_open = decision.match.step == step and decision.fate is not Fate.INJECTED
                if is_misled and is_open and step + 1 < self._end:
                    carried.append(decision.match)
                else:
                    yield decision
            if reminders := [match for match in own if match.point == Kind.STOP]:
                yield from self._select_believing(self._context.sent, reminders)
            self._sent_after.append((step, self._context.sent))

    def _sent_until(self, step: int) -> set[str]:
        place = bisect_right(self._sent_after, step, key=itemgetter(0))
        return self._sent_after[place - 1][1] if place else set()

    def _select_believing(self, sent: set[str], matches: list[Match]) -> list[Decision]:
        """Select as if the model had these lessons. What goes out adds to those that it has."""
        believed = Context(sent, self._context.spent)
        decisions = list(self._selector.select(matches, believed))
        self._context = Context(self._context.sent | (believed.sent - sent), believed.spent)
        return decisions


def _fork_step(replay: Replay) -> int | None:
    """Find a fork's first prompt. Claude Code stamps a prompt before it runs the hook."""
    if replay.logged_facts.blind_at is None:
        return None
    earlier = np.flatnonzero(replay.corpus.pieces["time"] <= replay.logged_facts.blind_at)
    return int(earlier[-1]) if len(earlier) else None


def _matches(replay: Replay) -> list[Match]:
    """List by step each lesson that a trigger hits, or whose relevance reaches the threshold."""
    rule_count = max(len(replay.loaded.rules), 1)
    hits = trigger_scores(replay)
    relevant = _relevance(replay)
    hit_pairs = hits["step"].astype(np.int64) * rule_count + hits["rule"]
    scored_pairs = relevant["step"].astype(np.int64) * rule_count + relevant["lesson"]
    is_enough = relevant["relevance"] >= replay.loaded.policy.hook.threshold
    pairs = distinct(np.append(hit_pairs, scored_pairs[is_enough]))

    channels = np.zeros(len(pairs), np.uint8)
    np.bitwise_or.at(channels, pairs.searchsorted(hit_pairs), np.uint8(1) << hits["channel"])
    relevance = np.zeros(len(pairs))
    rows = places_among(pairs, scored_pairs)
    relevance[rows[rows >= 0]] = relevant["relevance"][rows >= 0]

    steps, lessons = np.divmod(pairs, rule_count)
    is_prompt = replay.corpus.pieces["kind"][steps] == Kind.PROMPT
    columns = [steps, is_prompt, lessons, channels, relevance]
    return list(map(Match, *(column.tolist() for column in columns)))


def _relevance(replay: Replay) -> _RelevanceTable:
    """Score each step for each rule. No keyword or setting changes a score, so they are kept."""
    text = replay.loaded.text
    assert text is not None
    corpus = replay.corpus
    if id(corpus) not in _latest_tables:
        finalize(corpus, _latest_tables.pop, id(corpus), None)
    table = _latest_tables.get(id(corpus), {}).get(text.key)
    if table is None:
        table = replay.remembered(f"hook-scores-{text.key}", partial(_score, replay, text))
        _latest_tables[id(corpus)] = {text.key: table}
    if replay.only_steps is not None:
        table = table.compress(replay.only_steps.take(table["step"]))
    rule_of = np.array([replay.loaded.numbers.get(name, -1) for name in text.texts], np.int32)
    own: _RelevanceTable = table.compress(rule_of.take(table["lesson"]) >= 0)
    own["lesson"] = rule_of.take(own["lesson"])
    return own


def _score(replay: Replay, text: LibraryText) -> _RelevanceTable:
    corpus = replay.corpus
    postings = replay.remembered("hook-words-all", partial(_postings, corpus))
    index = batch.MomentIndex(postings, len(corpus.pieces))
    tables = [np.empty(0, _RELEVANCE)]
    for lesson, vector in enumerate(vectors_of(text)):
        similarity = index.similarities(vector)
        steps = np.flatnonzero(similarity >= LEAST_SIMILARITY)
        table = np.empty(len(steps), _RELEVANCE)
        table["step"] = steps
        table["lesson"] = lesson
        table["relevance"] = batch.probabilities(similarity[steps])
        tables.append(table)
    return np.concatenate(tables)


def _postings(corpus: Corpus) -> PostingTable:
    return batch.postings_of(batch.moments_at(corpus, np.arange(len(corpus.pieces))))
