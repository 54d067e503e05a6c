"""Runs the live hook's selection over a corpus, on matches that are found in bulk."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from heapq import merge
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple
from weakref import finalize

import numpy as np

from lessonlab.hook.selection import (
    CLAUDE_CODE,
    CODEX,
    LEAST_SIMILARITY,
    Context,
    Decision,
    Match,
    Selector,
)
from lessonlab.matching.arrays import (
    NumberPairs,
    Numbers,
    PieceNumbers,
    PostingTable,
    RuleNumbers,
    Scores,
)
from lessonlab.matching.corpus import Corpus, Kind
from lessonlab.matching.relevance import batch
from lessonlab.matching.relevance.library_text import LibraryText, vectors_of
from lessonlab.matching.search import distinct
from lessonlab.matching.terms import places_among
from lessonlab.runtimes.claude_code.selection import trigger_scores
from lessonlab.runtimes.model import FIRING, Fate, FiringTable, LoadedLibrary, Replay
from lessonlab.runtimes.own_hook.breaches import match_breaches
from lessonlab.runtimes.own_hook.loading import limits_of
from lessonlab.runtimes.own_hook.steps import Timing

_PLAIN = Timing()
"""That of a step which simply follows the one before."""


class _Relevance(NamedTuple):
    """The relevance of each lesson's text at each step, where it is above 0."""

    pairs: NumberPairs
    """(text, step), sorted."""
    values: Scores

    def at(self, texts: Numbers, steps: PieceNumbers) -> Scores:
        places = places_among(self.pairs, (texts << 32) + steps)
        found = np.zeros(len(places))
        found[places >= 0] = self.values[places[places >= 0]]
        return found


_latest_scores: dict[int, dict[str, _Relevance]] = {}
"""For each living corpus, by its `id`, the last scores under the library text's key."""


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
        client = CODEX if own.get(start, _PLAIN).starts_codex else CLAUDE_CODE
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
            timing = self._timings.get(step, _PLAIN)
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
        if not matches:
            return []
        believed = Context(sent, self._context.spent)
        decisions = list(self._selector.select(matches, believed))
        if len(believed.sent) > len(sent):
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
    loaded = replay.loaded
    assert loaded.text is not None
    relevance = _relevance(replay, loaded.text)
    is_prompt = replay.corpus.pieces["kind"] == Kind.PROMPT
    rule_of, text_of = loaded.derived(_rules_and_texts)

    limits = limits_of(loaded.policy.hook)
    least = np.where(is_prompt, *(limits.least_relevance(is_prompt=each) for each in (True, False)))
    high = np.flatnonzero(relevance.values >= limits.threshold)
    steps = relevance.pairs[high].astype(np.int32)
    rules = rule_of[relevance.pairs[high] >> 32]
    is_enough = (relevance.values[high] >= least[steps]) & (rules >= 0)
    scored_pairs = (steps.astype(np.int64) << 32) + rules

    hits = trigger_scores(replay, replay.only_steps)
    hit_pairs = (hits["step"].astype(np.int64) << 32) + hits["rule"]
    pairs = distinct(np.append(hit_pairs, scored_pairs[is_enough]))
    if replay.only_steps is not None:
        pairs = pairs[replay.only_steps[pairs >> 32]]
    channels = np.zeros(len(pairs), np.uint8)
    np.bitwise_or.at(channels, pairs.searchsorted(hit_pairs), np.uint8(1) << hits["channel"])

    steps, rules = pairs >> 32, pairs.astype(np.int32)
    columns = [steps, is_prompt[steps], rules, channels, relevance.at(text_of[rules], steps)]
    return list(map(Match, *(column.tolist() for column in columns)))


def _rules_and_texts(loaded: LoadedLibrary) -> tuple[RuleNumbers, Numbers]:
    """Return each text's rule and each rule's text, or -1 where it has none."""
    assert loaded.text is not None
    rule_of = np.array([loaded.numbers.get(name, -1) for name in loaded.text.texts], np.int64)
    text_of = np.full(len(loaded.rules) + 1, -1)  # The last place takes the texts with no rule.
    text_of[rule_of] = np.arange(len(rule_of))
    return rule_of, text_of


def _relevance(replay: Replay, text: LibraryText) -> _Relevance:
    """Score each step for each text. No keyword or setting changes a score, so they are kept."""
    corpus = replay.corpus
    if id(corpus) not in _latest_scores:
        finalize(corpus, _latest_scores.pop, id(corpus), None)
    scores = _latest_scores.get(id(corpus), {}).get(text.key)
    if scores is None:
        scores = replay.remembered(f"hook-scores-{text.key}", partial(_score, replay, text))
        _latest_scores[id(corpus)] = {text.key: scores}
    return scores


def _score(replay: Replay, text: LibraryText) -> _Relevance:
    corpus = replay.corpus
    postings = replay.remembered("hook-words-all", partial(_postings, corpus))
    index = batch.MomentIndex(postings, len(corpus.pieces))
    pairs, similarities = index.similar_pairs(vectors_of(text), LEAST_SIMILARITY)
    return _Relevance(pairs, batch.probabilities(similarities))


def _postings(corpus: Corpus) -> PostingTable:
    return batch.postings_of(batch.moments_at(corpus, np.arange(len(corpus.pieces))))
