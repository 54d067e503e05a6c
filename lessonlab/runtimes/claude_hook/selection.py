"""Which lessons claude-hook injects, and which of its steps an edit makes it look at again."""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from lessonlab.matching.corpus import Array
from lessonlab.matching.hits import HitLists
from lessonlab.matching.terms import Terms, places_among
from lessonlab.runtimes.claude_code.selection import (
    SCORE,
    places_of,
    rank,
    settle,
    trigger_scores,
)
from lessonlab.runtimes.claude_hook.bm25 import CURVE, Z_WEIGHT, bm25_scores
from lessonlab.runtimes.claude_hook.descriptors import descriptor_scores, skill_words
from lessonlab.runtimes.claude_hook.drift import edited_documents, may_change
from lessonlab.runtimes.claude_hook.gates import gated_steps
from lessonlab.runtimes.model import Channel, Earlier, Fate, Replay, merged
from lessonlab.workspace.storage import digest


class _Ranking(NamedTuple):
    """Rows of FIRING, best first within a step, and a row of CURVE for every step."""

    rows: Array
    curves: Array


def select(replay: Replay) -> Array:
    if replay.explain:
        rows = _ranking(replay, _all_steps(replay)).rows
    else:
        rows = _shortlists(replay).rows.copy()
    return settle(replay, rows, limit_first=True)


def select_again(replay: Replay, earlier: Earlier) -> Array:
    """Ranks the steps that may have changed, and settles the sessions in which one did."""
    if replay.explain:
        return select(replay)
    old = _shortlists(earlier.replay)
    doubtful = earlier.moved_pieces | _drifting(earlier.replay, replay, old.curves)
    if not doubtful.any():
        return earlier.firings
    fresh = _within_limits(replay, _ranking(replay, doubtful).rows)
    stale = old.rows.compress(doubtful[old.rows["step"]])
    was = _identities(_news(replay, stale, earlier.firings))
    is_now = _identities(_news(replay, fresh, earlier.firings))
    differences = np.setxor1d(was, is_now, assume_unique=True)
    if not len(differences):
        return earlier.firings
    changed = replay.corpus.whole_sessions(differences >> 32)

    kept = old.rows.compress((changed & ~doubtful)[old.rows["step"]])
    rows = merged(kept, fresh.compress(changed[fresh["step"]]))
    unchanged = earlier.firings.compress(~changed[earlier.firings["step"]])
    return merged(unchanged, settle(replay, rows, limit_first=True))


def _news(replay: Replay, rows: Array, firings: Array) -> Array:
    """Without the rows of a lesson that `firings` has injected earlier in their session."""
    if not len(firings):
        return rows
    injected = _sessions_and_rules(replay, firings)
    order = np.argsort(injected)
    places = places_among(injected[order], _sessions_and_rules(replay, rows))
    is_spent = (places >= 0) & (firings["step"][order[places]] < rows["step"])
    return rows.compress(~is_spent)


def _sessions_and_rules(replay: Replay, rows: Array) -> Array:
    """One number for each row's session and rule."""
    sessions = replay.corpus.pieces["session"][rows["step"]].astype(np.int64)
    numbers: Array = sessions << 32 | rows["rule"]
    return numbers


def _identities(rows: Array) -> Array:
    """One number for each shortlisted row's step, rule, channels and place, in that order."""
    steps = rows["step"].astype(np.int64)
    place = np.arange(len(steps)) - np.searchsorted(steps, steps)
    numbers: Array = steps << 32 | rows["rule"] << 11 | rows["channels"].astype(int) << 3 | place
    return numbers


def _drifting(earlier: Replay, replay: Replay, curves: Array) -> Array:
    """A mask of the steps at which BM25 may now turn out differently."""
    drifting = np.zeros(len(curves), bool)
    least_z = replay.loaded.policy.least_z
    for (old, steps), (new, _) in zip(gated_steps(earlier), gated_steps(replay), strict=True):
        if edited_documents(old.index, new.index):
            terms = _terms(replay).of_texts(steps)
            drifting[steps] = may_change(
                curves.compress(steps), terms, old.index, new.index, least_z
            )
    return drifting


def _shortlists(replay: Replay) -> _Ranking:
    """Those of every step. They are kept for the next edit to start from."""

    def compute() -> _Ranking:
        return _shortlisted(replay, _ranking(replay, _all_steps(replay)))

    if replay.keep is None:
        return compute()
    # One library can have other hits, once a pattern of it has been given up.
    hit_counts = crc32(HitLists.of(replay.hits).bounds.tobytes())
    key = digest(replay.loaded.fingerprint, replay.categories, hit_counts)
    return replay.keep(f"shortlists-{key}", compute)


def _within_limits(replay: Replay, ranked: Array) -> Array:
    rows = ranked.compress(ranked["fate"] == Fate.INJECTED)
    place, limit = places_of(replay, rows["step"])
    return rows.compress(place < limit)


def _shortlisted(replay: Replay, ranking: _Ranking) -> _Ranking:
    """Only the rows within their step's limit. The curves note the races for places."""
    rows = ranking.rows.compress(ranking.rows["fate"] == Fate.INJECTED)
    place, limit = places_of(replay, rows["step"])
    behind = np.flatnonzero(place > 0)
    rival = behind - place[behind] + np.minimum(place, limit)[behind] - 1
    by_bm25 = rows["channels"] & (1 << Channel.BM25) > 0
    helped = by_bm25[behind].astype(int) + by_bm25[rival]
    lead = (rows["score"][rival] - rows["score"][behind]) / Z_WEIGHT
    steps = rows["step"][behind]
    curves = ranking.curves.copy()
    np.minimum.at(curves["lone_lead"], steps[helped == 1], lead[helped == 1])
    np.minimum.at(curves["lead"], steps[helped == 2], lead[helped == 2])
    return _Ranking(rows.compress(place < limit), curves)


def _ranking(replay: Replay, chosen: Array) -> _Ranking:
    """At the steps that the mask `chosen` picks."""
    least_z = replay.loaded.policy.least_z
    gates = list(gated_steps(replay))
    curves = np.zeros(len(chosen), CURVE)
    descriptors = _descriptors(replay)
    tables = [trigger_scores(replay, chosen), descriptors.compress(chosen[descriptors["step"]])]
    for gate, gated in gates:
        steps = gated & chosen
        overlap = bm25_scores(gate.index, gate.admitted, _terms(replay), steps, least_z)
        tables.append(overlap.gains)
        curves[steps] = overlap.curves
    rows = rank(replay, np.concatenate(tables))
    for gate, gated in gates:
        own = gated[rows["step"]]
        rows["fate"][own] = gate.fates[rows["rule"][own]]
    return _Ranking(rows, curves)


def _descriptors(replay: Replay) -> Array:
    """No keyword edit changes these scores, so they are kept between replays."""
    described = replay.loaded.derived(skill_words)
    if not len(described.skills):
        return np.empty(0, SCORE)

    def compute() -> Array:
        return np.concatenate([np.empty(0, SCORE), *descriptor_scores(described, _terms(replay))])

    return replay.remembered(f"descriptors-{described.key}", compute)


def _terms(replay: Replay) -> Terms:
    assert replay.corpus.terms is not None
    return replay.corpus.terms


def _all_steps(replay: Replay) -> Array:
    return np.ones(len(replay.corpus.pieces), bool)
