"""gptme 0.35.1: before each reply it matches the first prompt and the last ten messages."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from lessonlab.lessons.files import Files
from lessonlab.matching.corpus import WINDOW, Array, Kind, Piece
from lessonlab.matching.queries import finder
from lessonlab.matching.search import flatten
from lessonlab.runtimes.gptme.folders import gptme_folders
from lessonlab.runtimes.gptme.loading import load_folders
from lessonlab.runtimes.gptme.parsing import gptme_trigger
from lessonlab.runtimes.model import (
    FIRING,
    TRIGGER_WEIGHTS,
    Fate,
    LoadedLibrary,
    Policy,
    Replay,
    Runtime,
)
from lessonlab.runtimes.pieces import piece_of
from lessonlab.transcripts.session import Reading, Session, Source

Firing = tuple[int, int, float, float, int, int]


def load(files: Files) -> LoadedLibrary:
    setting = files.workspace.gptme_setting

    def number(name: str, default: int) -> int:
        try:
            return int(setting(name))
        except ValueError:
            return default

    loaded = load_folders(
        "gptme", files, gptme_folders(files.workspace), setting("LESSONS_HOLDOUT")
    )
    enabled = setting("LESSONS_AUTO_INCLUDE").lower() in ("", "1", "true", "yes", "on")
    limits = number("LESSONS_MAX_SESSION", 20), number("LESSONS_MAX_PER_TURN", 0)
    loaded.policy = Policy(enabled, *limits)
    return loaded


def pieces(session: Session | Reading, matcher: str) -> list[Piece]:
    found, position = [], 0
    for message in session.messages:
        if message.role != "system":
            sources, offset = [], 0
            for part in message.parts:
                sources.append((offset, int(part.source)))
                offset += len(part.text)
            kind = Kind.PROMPT if message.role == "user" else Kind.REPLY
            piece = piece_of(message, kind, message.text, sources)
            piece.position, piece.tools = position, message.fences
            found.append(piece)
        elif message.parts[0].source is Source.LESSON:
            continue
        position += 1
    return found


def window_opens(positions: list[int], earliest: int, step: int, lesson_steps: list[int]) -> int:
    """The first piece in a step's window, once each earlier lesson message has taken a place."""
    opens = bisect_left(positions, positions[step] - WINDOW, earliest, step)
    while opens < step and (
        positions[step] - positions[opens] + len(lesson_steps) - bisect_right(lesson_steps, opens)
        > WINDOW
    ):
        opens += 1
    return opens


def select(replay: Replay) -> Array:
    corpus = replay.corpus
    numbers, codes = flatten(replay.hits)
    order = np.argsort(codes, kind="stable")
    codes, numbers = codes[order], numbers[order]
    bounds = np.searchsorted(codes, 2 * corpus.session_piece).tolist()
    selector = _Selector(replay)
    firings: list[Firing] = []
    for session, (start, end) in enumerate(pairwise(bounds)):
        if start < end:
            firings += selector.run(session, codes[start:end].data, numbers[start:end].data)
    return np.array(firings, FIRING)


class _Selector:
    def __init__(self, replay: Replay) -> None:
        self.loaded, self.corpus, self.explain = replay.loaded, replay.corpus, replay.explain
        self.kinds: list[int] = self.corpus.pieces["kind"].tolist()
        self.positions: list[int] = self.corpus.pieces["position"].tolist()
        silenced = {channel for _, channel in self.loaded.policy.silenced}
        self.uses = list(self.loaded.uses.values())
        if silenced:
            self.uses = [[use for use in uses if use[1] not in silenced] for uses in self.uses]

    def run(self, session: int, hits: Sequence[int], queries: Sequence[int]) -> Iterator[Firing]:
        """Takes the session's hits in the order of the pieces, and the query of each."""
        start, end = self.corpus.session_piece[session : session + 2].tolist()
        first_prompt, policy = self.corpus.first_prompt.item(session), self.loaded.policy
        injected: set[int] = set()
        lesson_messages: list[int] = []
        waiting: list[tuple[int, int]] = []
        opens, arrived, in_turn = start, 0, 0
        for step in range(start, end):
            if self.kinds[step] == Kind.PROMPT:
                in_turn = 0
                continue
            known, arrived = arrived, bisect_left(hits, 2 * step, arrived)
            if not waiting and known == arrived:
                continue
            opens = window_opens(self.positions, opens, step, lesson_messages)
            new = zip(hits[known:arrived], queries[known:arrived], strict=True)
            waiting = [
                (hit, query)
                for n, (hit, query) in enumerate([*waiting, *new], -len(waiting))
                if (hit >> 1 >= opens or hit >> 1 == first_prompt)
                and (
                    (self.explain and n >= 0) or any(r not in injected for r, _ in self.uses[query])
                )
            ]
            before = len(injected)
            for rule, score, channels in self._ranked(waiting, step, opens):
                fate = self._fate(rule, injected, in_turn)
                if fate is Fate.INJECTED:
                    injected.add(rule)
                    in_turn += 1
                if fate is Fate.INJECTED or self.explain:
                    yield step, rule, score, 0.0, channels, fate
            if len(injected) > before:
                lesson_messages.append(step)
            if len(injected) >= policy.per_session and not self.explain:
                return

    def _ranked(
        self, waiting: list[tuple[int, int]], step: int, opens: int
    ) -> list[tuple[int, float, int]]:
        queries = {query for hit, query in waiting if not hit & 1}
        if doubtful := {query for _, query in waiting} - queries:
            text = self.corpus.step_text(step, opens).lower()
            queries |= {q for q in doubtful if text and finder(self.loaded.queries[q]).holds(text)}
        scored: dict[int, tuple[float, int]] = {}
        for query in queries:
            for rule, channel in self.uses[query]:
                score, channels = scored.get(rule, (0.0, 0))
                scored[rule] = score + TRIGGER_WEIGHTS[channel], channels | 1 << channel
        ranked = [(rule, *result) for rule, result in scored.items()]
        return sorted(ranked, key=lambda row: (-row[1], row[0]))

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
        return Fate.TURN_LIMIT if 0 < policy.per_turn <= in_turn else Fate.INJECTED


RUNTIME = Runtime(
    name="gptme",
    harness="gptme",
    folders=gptme_folders,
    load=load,
    trigger=gptme_trigger,
    pieces=pieces,
    select=select,
    unread={
        Source.AGENT: "the agent's words, where no later step of gptme reads them",
        Source.TOOL_INPUT: "a tool call that no later step of gptme reads",
        Source.TOOL_OUTPUT: "tool output, which gptme never reads",
    },
    never_reads=(Source.TOOL_OUTPUT,),
    windowed=True,
)
