"""Which lessons gptme injects before each reply, within its limits."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import PieceMask
from lessonlab.matching.corpus import WINDOW, Kind
from lessonlab.matching.hits import flatten, is_unsure, pack_hit, pack_hits, piece_hit
from lessonlab.matching.queries import finder
from lessonlab.runtimes.model import FIRING, TRIGGER_WEIGHTS, Fate, FiringTable, Replay

_FiringRow = tuple[int, int, float, float, int, int, bool, int]
"""The fields of FIRING."""


class _Scored(NamedTuple):
    rule: int
    score: float
    channels: int


def window_opens(positions: list[int], earliest: int, step: int, lesson_steps: list[int]) -> int:
    """The first piece in a step's window, once each earlier lesson message has taken a place."""
    opens = bisect_left(positions, positions[step] - WINDOW, earliest, step)
    while opens < step:
        lesson_messages = len(lesson_steps) - bisect_right(lesson_steps, opens)
        if positions[step] - positions[opens] + lesson_messages <= WINDOW:
            break
        opens += 1
    return opens


def select(replay: Replay) -> FiringTable:
    queries, hits = flatten(replay.hits)
    order = np.argsort(hits, kind="stable")
    hits = hits[order]
    queries = queries[order]
    bounds = np.searchsorted(hits, pack_hits(replay.corpus.session_piece)).tolist()
    selector = _Selector(replay)
    firings: list[_FiringRow] = []
    for session, (start, end) in enumerate(pairwise(bounds)):
        if start < end:
            firings += selector.run(session, hits[start:end].data, queries[start:end].data)
    return np.array(firings, FIRING)


def read_before_the_limit(replay: Replay, injections: FiringTable) -> PieceMask:
    """Mark the pieces that a session reads before it has all the lessons that it may."""
    corpus = replay.corpus
    session = corpus.pieces["session"]
    injected_in = session[injections["step"]]
    last_step = np.zeros(corpus.session_count, int)
    np.maximum.at(last_step, injected_in, injections["step"])
    counts = np.bincount(injected_in, minlength=corpus.session_count)
    has_room = counts < replay.loaded.policy.per_session
    mask: PieceMask = has_room[session] | (np.arange(len(session)) <= last_step[session])
    return mask


class _Selector:
    """Walks a session's steps, and keeps the hits that are still in the window."""

    def __init__(self, replay: Replay) -> None:
        self.loaded = replay.loaded
        self.corpus = replay.corpus
        self.explain = replay.explain
        self.kinds: list[int] = self.corpus.pieces["kind"].tolist()
        self.positions: list[int] = self.corpus.pieces["position"].tolist()
        self.uses = list(self.loaded.uses.values())
        if silenced := {channel for _, channel in self.loaded.policy.silenced}:
            self.uses = [[use for use in uses if use.channel not in silenced] for uses in self.uses]

    def run(
        self, session: int, hits: Sequence[int], queries: Sequence[int]
    ) -> Iterator[_FiringRow]:
        """Yield a session's firings, from its hits in order, and the query of each."""
        start, end = self.corpus.session_piece[session : session + 2].tolist()
        first_prompt = self.corpus.first_prompt.item(session)
        injected: set[int] = set()
        lesson_steps: list[int] = []
        waiting: list[tuple[int, int]] = []
        opens = start
        arrived = 0
        in_turn = 0
        for step in range(start, end):
            if self.kinds[step] == Kind.PROMPT:
                in_turn = 0
                continue
            known = arrived
            arrived = bisect_left(hits, pack_hit(step), arrived)
            if not waiting and known == arrived:
                continue
            opens = window_opens(self.positions, opens, step, lesson_steps)
            new = list(zip(hits[known:arrived], queries[known:arrived], strict=True))
            # A new hit on a lesson that is already injected matters only to an explanation.
            if self.explain:
                waiting = self._still_of_use(waiting, injected) + new
            else:
                waiting = self._still_of_use(waiting + new, injected)
            waiting = [
                (hit, query)
                for hit, query in waiting
                if piece_hit(hit) >= opens or piece_hit(hit) == first_prompt
            ]
            before = len(injected)
            for rule, score, channels in self._ranked(waiting, step, opens):
                fate = self._fate(rule, injected, in_turn)
                if fate is Fate.INJECTED:
                    injected.add(rule)
                    in_turn += 1
                if fate is Fate.INJECTED or self.explain:
                    yield step, rule, score, 0.0, channels, fate, False, 0
            if len(injected) > before:
                lesson_steps.append(step)
            if len(injected) >= self.loaded.policy.per_session and not self.explain:
                return

    def _still_of_use(
        self, hits: list[tuple[int, int]], injected: set[int]
    ) -> list[tuple[int, int]]:
        """The hits whose query belongs to a lesson that is not injected yet."""
        return [
            (hit, query)
            for hit, query in hits
            if any(rule not in injected for rule, _ in self.uses[query])
        ]

    def _ranked(self, waiting: list[tuple[int, int]], step: int, opens: int) -> list[_Scored]:
        queries = {query for hit, query in waiting if not is_unsure(hit)}
        if doubtful := {query for _, query in waiting} - queries:
            window = self.corpus.window(step, opens)
            queries |= {q for q in doubtful if finder(self.loaded.queries[q]).holds_in(window)}
        scored: dict[int, _Scored] = {}
        for query in queries:
            for rule, channel in self.uses[query]:
                _, score, channels = scored.get(rule, (rule, 0.0, 0))
                scored[rule] = _Scored(
                    rule, score + TRIGGER_WEIGHTS[channel], channels | 1 << channel
                )
        return sorted(scored.values(), key=lambda row: (-row.score, row.rule))

    def _fate(self, rule: int, injected: set[int], in_turn: int) -> Fate:
        policy = self.loaded.policy
        if not self.loaded.injects:
            return Fate.RUNTIME_OFF
        if self.loaded.rules[rule].held_out:
            return Fate.HOLDOUT
        if rule in injected:
            return Fate.ALREADY_INJECTED
        if len(injected) >= policy.per_session:
            return Fate.SESSION_LIMIT
        if 0 < policy.per_turn <= in_turn:
            return Fate.TURN_LIMIT
        return Fate.INJECTED
