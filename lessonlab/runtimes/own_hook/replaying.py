"""Runs the live hook's selection over a corpus, on matches that are found in bulk."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from weakref import finalize

import numpy as np

from lessonlab.hook.selection import LEAST_SIMILARITY, Context, Decision, Match, Selector
from lessonlab.matching.corpus import Array, Corpus, Kind
from lessonlab.matching.relevance import batch
from lessonlab.matching.relevance.wording import Wording, vectors_of
from lessonlab.runtimes.claude_code.selection import trigger_scores
from lessonlab.runtimes.model import FIRING, Fate, Replay
from lessonlab.runtimes.own_hook.loading import limits_of
from lessonlab.runtimes.own_hook.steps import Place

_RELEVANCE = np.dtype([("step", "i4"), ("lesson", "i4"), ("relevance", "f8")])
_latest_tables: dict[int, dict[str, Array]] = {}
"""For each living corpus, by its `id`, the last table of relevance under its wording's key."""


def select(replay: Replay) -> Array:
    """Rows of FIRING."""
    rows = []
    for match, fate, as_pointer in _decisions(replay):
        if fate is Fate.INJECTED or replay.explain:
            scores = match.score, match.relevance, match.channels
            rows.append((match.step, match.lesson, *scores, fate, as_pointer))
    firings = np.array(rows, FIRING)
    return firings[np.argsort(firings["step"], kind="stable")]


def _decisions(replay: Replay) -> Iterator[Decision]:
    loaded = replay.loaded
    cards = [rule.card for rule in loaded.rules if rule.card]
    limits = limits_of(loaded.policy.hook)
    pieces = replay.corpus.pieces
    session_of = pieces["session"].tolist()
    positions = pieces["position"].tolist()

    blind_step = _blind_step(replay)

    def delivering_step(match: Match) -> int:
        step = match.step
        while Place.unpack(positions[step]).is_caught_up:
            step += 1
        return step

    for session, matches in groupby(_matches(replay), lambda match: session_of[match.step]):
        category = loaded.policy.category or replay.categories[session]
        selector = Selector(cards, limits, category, replay.hindsight.withheld.__contains__)
        context = Context()
        compactions = 0
        for step, together in groupby(matches, delivering_step):
            place = Place.unpack(positions[step])
            if place.compactions != compactions:
                compactions = place.compactions
                context.sent.clear()
            open_matches = []
            for match in together:
                if not loaded.injects and match.channels:
                    yield Decision(match, Fate.RUNTIME_OFF)
                elif loaded.rules[match.lesson].other_harness:
                    yield Decision(match, Fate.HARNESS)
                elif loaded.injects:
                    open_matches.append(match)
            known = Context() if step == blind_step else context
            yield from selector.select(open_matches, known)
            if known is not context:
                context.sent |= known.sent
                context.spent += known.spent


def _blind_step(replay: Replay) -> int | None:
    """A fork's first prompt. Claude Code stamps a prompt before it runs the hook."""
    if replay.hindsight.blind_at is None:
        return None
    earlier = np.flatnonzero(replay.corpus.pieces["time"] <= replay.hindsight.blind_at)
    return int(earlier[-1]) if len(earlier) else None


def _matches(replay: Replay) -> list[Match]:
    """By step, each lesson that a trigger hits or whose relevance reaches the threshold."""
    rule_count = max(len(replay.loaded.rules), 1)
    hits = trigger_scores(replay)
    relevant = _relevance(replay)
    both = [
        hits["step"].astype(np.int64) * rule_count + hits["rule"],
        relevant["step"].astype(np.int64) * rule_count + relevant["lesson"],
    ]
    pairs, row = np.unique(np.concatenate(both), return_inverse=True)
    channels = np.zeros(len(pairs), np.uint8)
    np.bitwise_or.at(channels, row[: len(hits)], np.uint8(1) << hits["channel"])
    relevance = np.zeros(len(pairs))
    relevance[row[len(hits) :]] = relevant["relevance"]

    kept = (channels > 0) | (relevance >= replay.loaded.policy.hook.threshold)
    steps, lessons = np.divmod(pairs[kept], rule_count)
    is_prompt = replay.corpus.pieces["kind"][steps] == Kind.PROMPT
    columns = [steps, is_prompt, lessons, channels[kept], relevance[kept]]
    return list(map(Match, *(column.tolist() for column in columns)))


def _relevance(replay: Replay) -> Array:
    """Rows of _RELEVANCE, by rule. No keyword or setting changes a score, so they are kept."""
    wording = replay.loaded.wording
    assert wording is not None
    corpus = replay.corpus
    if id(corpus) not in _latest_tables:
        finalize(corpus, _latest_tables.pop, id(corpus), None)
    table = _latest_tables.get(id(corpus), {}).get(wording.key)
    if table is None:
        table = replay.remembered(f"hook-scores-{wording.key}", partial(_score, replay, wording))
        _latest_tables[id(corpus)] = {wording.key: table}
    if replay.only_steps is not None:
        table = table[replay.only_steps[table["step"]]]
    rule_of = np.array([replay.loaded.numbers.get(name, -1) for name in wording.texts], np.int32)
    own: Array = table[rule_of[table["lesson"]] >= 0]
    own["lesson"] = rule_of[own["lesson"]]
    return own


def _score(replay: Replay, wording: Wording) -> Array:
    corpus = replay.corpus
    postings = replay.remembered("hook-words-all", partial(_postings, corpus))
    index = batch.MomentIndex(postings, len(corpus.pieces))
    tables = [np.empty(0, _RELEVANCE)]
    for lesson, vector in enumerate(vectors_of(wording)):
        similarity = index.similarities(vector)
        steps = np.flatnonzero(similarity >= LEAST_SIMILARITY)
        table = np.empty(len(steps), _RELEVANCE)
        table["step"] = steps
        table["lesson"] = lesson
        table["relevance"] = batch.probabilities(similarity[steps])
        tables.append(table)
    return np.concatenate(tables)


def _postings(corpus: Corpus) -> Array:
    """Sorted by term, which makes the index quick to build again."""
    table = batch.postings_of(batch.moments_at(corpus, np.arange(len(corpus.pieces))))
    ordered: Array = table[np.argsort(table["term"], kind="stable")]
    return ordered
