"""How claude-hook and gptme-hook rank lessons, and their limits and pause."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.arrays import (
    Counts,
    Mask,
    Numbers,
    PieceMask,
    PieceNumbers,
    RuleNumbers,
    Scores,
)
from lessonlab.matching.corpus import Kind
from lessonlab.matching.hits import HitLists, HitTable
from lessonlab.runtimes.model import FIRING, TRIGGER_WEIGHTS, Fate, FiringTable, Replay

LIMITS = {Kind.PROMPT: 5, Kind.TOOL: 3}
"""How many lessons one step may inject."""
PAUSE_SECONDS = 15

SCORE = np.dtype([("step", "i4"), ("rule", "i4"), ("gain", "f8"), ("raw", "f4"), ("channel", "u1")])
"""What one channel adds to one rule's score at one step."""
ScoreTable = NDArray[Any]
"""Rows of SCORE."""


def scores(
    step: PieceNumbers,
    rule: RuleNumbers,
    gain: Scores,
    channel: Numbers | int,
    raw: Scores | int = 0,
) -> ScoreTable:
    table = np.empty(len(step), SCORE)
    table["step"] = step
    table["rule"] = rule
    table["gain"] = gain
    table["raw"] = raw
    table["channel"] = channel
    return table


def trigger_scores(replay: Replay, chosen: PieceMask | None = None) -> ScoreTable:
    """Score the triggers' hits at every step, or at those that the mask `chosen` picks."""
    hits = HitLists.of(replay.hits)
    if chosen is not None:
        hits = hits.within(chosen)
    query, rule, channel = replay.loaded.use_table.T
    use, step, _ = HitTable.of(hits.take(query))
    return scores(step, rule[use], np.array(TRIGGER_WEIGHTS)[channel[use]], channel[use])


def rank(replay: Replay, table: ScoreTable) -> FiringTable:
    """Add up the scores of each step and rule, best first within a step.

    Gains add up in the table's order, so that sums round as they do in the hook.
    """
    for kind, channel in replay.loaded.policy.silenced:
        at_point = replay.corpus.pieces["kind"][table["step"]] == kind
        table = table[~(at_point & (table["channel"] == channel))]
    rules = max(len(replay.loaded.rules), 1)
    pairs = table["step"].astype(np.int64) * rules + table["rule"]
    pairs, row = np.unique(pairs, return_inverse=True)

    ranked = np.zeros(len(pairs), FIRING)
    ranked["step"], ranked["rule"] = np.divmod(pairs, rules)
    total = np.bincount(row, table["gain"], len(pairs)) + replay.loaded.bonuses[ranked["rule"]]
    ranked["score"] = total
    ranked["bm25"] = np.bincount(row, table["raw"], len(pairs))
    channels = np.zeros(len(pairs), np.uint8)
    np.bitwise_or.at(channels, row, np.uint8(1) << table["channel"])
    ranked["channels"] = channels
    return ranked.take(np.lexsort((-total, ranked["step"])))


class Places(NamedTuple):
    """For each of some ranked rows, how many are ahead of it, and how many its step may inject."""

    place: Counts
    limit: Counts


def places_of(replay: Replay, steps: PieceNumbers) -> Places:
    limits = np.array([LIMITS[Kind.PROMPT], LIMITS[Kind.TOOL]])
    place = np.arange(len(steps)) - np.searchsorted(steps, steps)
    return Places(place, limits[replay.corpus.pieces["kind"][steps]])


def settle(replay: Replay, ranked: FiringTable, *, limit_first: bool) -> FiringTable:
    """Give each row its fate. With `limit_first`, old lessons use up a step's places."""
    if not replay.loaded.injects:
        ranked["fate"] = Fate.RUNTIME_OFF
    open_rows = np.flatnonzero(ranked["fate"] == Fate.INJECTED)
    place, limit = places_of(replay, ranked["step"][open_rows])
    is_outranked = (place >= limit) & limit_first
    if not replay.explain:
        ranked["fate"][open_rows[is_outranked]] = Fate.STEP_LIMIT
        open_rows = open_rows[~is_outranked]
        is_outranked = is_outranked[~is_outranked]
    ranked["fate"][open_rows] = _fates(
        replay, ranked["step"][open_rows], ranked["rule"][open_rows], is_outranked
    )
    if replay.explain:
        return ranked
    injected: FiringTable = ranked.compress(ranked["fate"] == Fate.INJECTED)
    return injected


def _fates(replay: Replay, steps: PieceNumbers, rules: RuleNumbers, is_outranked: Mask) -> Numbers:
    """Walk the rows in order. Most repeat an injected lesson, and are passed over at once."""
    pieces = replay.corpus.pieces
    sessions = pieces["session"].tolist()
    kinds = pieces["kind"].tolist()
    times = pieces["time"].tolist()
    step_of = steps.tolist()
    outranked = is_outranked.tolist()
    held_out = [rule.held_out for rule in replay.loaded.rules]
    # One number for each session and rule.
    pairs = pieces["session"][steps].astype(np.int64) * len(held_out) + rules

    fates = bytearray([Fate.ALREADY_INJECTED]) * len(steps)
    injected: set[int] = set()
    last_tool_injection: dict[int, float] = {}
    step = -1
    room = 0
    paused = False
    for row, pair in enumerate(pairs.tolist()):
        if pair in injected:
            continue
        if step_of[row] != step:
            step = step_of[row]
            room = LIMITS[kinds[step]]
            since = times[step] - last_tool_injection.get(sessions[step], -np.inf)
            paused = kinds[step] == Kind.TOOL and since < PAUSE_SECONDS
        if paused:
            fates[row] = Fate.PAUSE
        elif outranked[row] or not room:
            fates[row] = Fate.STEP_LIMIT
        elif held_out[pair % len(held_out)]:
            fates[row] = Fate.HOLDOUT
        else:
            fates[row] = Fate.INJECTED
            room -= 1
            injected.add(pair)
            if kinds[step] == Kind.TOOL:
                last_tool_injection[sessions[step]] = times[step]
    return np.frombuffer(fates, np.uint8)
