"""Replays claude-hook after an edit, by ranking again only the steps that it may have changed.

A step's *shortlist* is its best lessons, in order, up to the hook's limit. Injections follow from
the shortlists alone. A step is ranked again if a changed trigger hits it, or if BM25 may turn out
differently there. An edit moves every BM25 score a little, so the rest of this file bounds that.

At one step, n lessons score. Their *curve* has the mean m and the spread (standard deviation) s. A
lesson with the score x has z = (x - m) / s. It gains in proportion to z if x reaches the *gate*
m + k s, where k is `needed_z`, and also reaches LEAST_SCORE if the step's best score does.

1. How far the scores move (`score_movement`). The edited lessons' scores are worked out in full.
   In any other lesson, a word's weight is its rarity times a fraction that depends on the average
   length of a lesson. For the words of the edited lessons, whose rarity may change, the weights
   before and after are compared. For all other words only the average length changes, by some
   ratio r >= 1, and the fraction by no more than that ratio. So with stretch = r - 1:

       most     = stretch * best + the sum, over the edited words, of the largest change
       distance = stretch * |x|  + the sum, over the edited words, of the changes' length

   No other score moves by more than `most`, and their vector x by no more than `distance`.

2. How far the curve moves (`curve_shifts`). Replacing the edited lessons' scores gives an exact new
   n, m, s and k. The others then move the point (m, s) by at most e = distance / sqrt(n), since m
   and s are the lengths, over sqrt(n), of two parts of x that are at right angles. So m and s each
   move by at most e more, and the gate by at most e * hypot(1, k). With d for "the change in":

       dz       = (dx - dm - z ds) / (s + ds)
       d(z - y) = (dx - dx' - (z - y) ds) / (s + ds)    for a rival with the score x' and the z y

   Lessons that gain have a z between k and the best one's, which bounds both.

3. Which steps stay as they were (`doubtful_steps`). All of these must hold, with room for rounding:
   - No score crosses a threshold: `most` and the gate's shift together are within the step's slack.
   - No lesson overtakes another: dz is within the closest race in which BM25 helps one of the two,
     and d(z - y) within the closest in which it helps both.
   - No edited lesson is near the gate, before or after.
   - Three lessons or more still score. With fewer, the hook has no gate.
   A step also stays if at most one lesson scores, and no edited one: it gains a fixed amount.
"""

from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from lessonlab.matching.arrays import Counts, NumberPairs, PieceMask, ScoreMatrix, Scores
from lessonlab.matching.hits import HitLists
from lessonlab.matching.terms import Bm25, Keys, Terms, keys_of, places_among
from lessonlab.runtimes.claude_code.selection import places_of, settle
from lessonlab.runtimes.claude_hook.bm25 import NEAR_Z, Z_WEIGHT, CurveTable, needed_z
from lessonlab.runtimes.claude_hook.selection import Ranking, gated_steps, rank_steps, step_terms
from lessonlab.runtimes.model import Channel, Fate, FiringTable, PreviousReplay, Replay, merged
from lessonlab.workspace.storage import digest

_ROUNDING_Z = 1e-4
"""More than any error of rounding, also in the 32-bit scores that slack is taken from."""


class ScoreMovement(NamedTuple):
    """What an edit does to the scores of each step."""

    most: Scores
    """No other lesson's score moves by more."""
    distance: Scores
    """Nor do all of theirs, taken as a vector, move further than this."""
    before: ScoreMatrix
    """The edited lessons' own scores, a column for each."""
    after: ScoreMatrix


class CurveShifts(NamedTuple):
    """The most that an edit can move the figures that decide each step."""

    scoring: Counts
    """How many lessons score afterwards. This one is exact."""
    gate: Scores
    z: Scores
    """Of any lesson that gains."""
    lead: Scores
    """The difference in z between two lessons that gain."""


class _WeightChanges(NamedTuple):
    """What an edit does to the weights of the words that the edited lessons hold or held."""

    words: Keys
    """Sorted. Each has a row in the arrays."""
    most: Scores
    """Its weight in any other lesson moves by no more."""
    distance: Scores
    """How far its weights in the other lessons move, taken as a vector."""
    before: ScoreMatrix
    """Its weights in the edited lessons, a column for each."""
    after: ScoreMatrix


def select_again(replay: Replay, earlier: PreviousReplay) -> FiringTable:
    """Rank the steps that an edit may have changed, and settle the sessions in which one did."""
    old = shortlist_steps(earlier.replay)
    doubtful = earlier.moved_pieces | _drifting_steps(earlier.replay, replay, old.curves)
    if not doubtful.any():
        return earlier.firings
    fresh = _within_limits(replay, rank_steps(replay, doubtful).rows)
    stale = old.rows.compress(doubtful[old.rows["step"]])
    was = _identities(_drop_already_injected(replay, stale, earlier.firings))
    is_now = _identities(_drop_already_injected(replay, fresh, earlier.firings))
    differences = np.setxor1d(was, is_now, assume_unique=True)
    if not len(differences):
        return earlier.firings
    changed = replay.corpus.whole_sessions(differences >> 32)

    kept = old.rows.compress((changed & ~doubtful)[old.rows["step"]])
    rows = merged(kept, fresh.compress(changed[fresh["step"]]))
    unchanged = earlier.firings.compress(~changed[earlier.firings["step"]])
    return merged(unchanged, settle(replay, rows, limit_first=True))


def _drop_already_injected(replay: Replay, rows: FiringTable, firings: FiringTable) -> FiringTable:
    """Return the rows whose lesson `firings` has not injected earlier in their session."""
    if not len(firings):
        return rows
    injected = _sessions_and_rules(replay, firings)
    order = np.argsort(injected)
    places = places_among(injected[order], _sessions_and_rules(replay, rows))
    is_spent = (places >= 0) & (firings["step"][order[places]] < rows["step"])
    return rows.compress(~is_spent)


def _sessions_and_rules(replay: Replay, rows: FiringTable) -> NumberPairs:
    """Return one number for each row's session and rule."""
    sessions = replay.corpus.pieces["session"][rows["step"]].astype(np.int64)
    numbers: NumberPairs = sessions << 32 | rows["rule"]
    return numbers


def _identities(rows: FiringTable) -> NumberPairs:
    """Pack each shortlisted row's step, rule, channels and place into one number."""
    steps = rows["step"].astype(np.int64)
    place = np.arange(len(steps)) - np.searchsorted(steps, steps)
    numbers: NumberPairs = (
        steps << 32 | rows["rule"] << 11 | rows["channels"].astype(int) << 3 | place
    )
    return numbers


def _drifting_steps(earlier: Replay, replay: Replay, curves: CurveTable) -> PieceMask:
    """Return a mask of the steps at which BM25 may now turn out differently."""
    drifting = np.zeros(len(curves), bool)
    least_z = replay.loaded.policy.least_z
    for (old, steps), (new, _) in zip(gated_steps(earlier), gated_steps(replay), strict=True):
        if _edited_documents(old.index, new.index):
            terms = step_terms(replay).of_texts(steps)
            own = curves.compress(steps)
            movement = score_movement(own, terms, old.index, new.index)
            drifting[steps] = doubtful_steps(own, movement, least_z)
    return drifting


def shortlist_steps(replay: Replay) -> Ranking:
    """Return every step's shortlist and curve, and keep them for the next edit to start from."""

    def compute() -> Ranking:
        return _note_races(replay, rank_steps(replay))

    if replay.keep is None:
        return compute()
    # One library can have other hits, once a pattern of it has been given up.
    hit_counts = crc32(HitLists.of(replay.hits).bounds.tobytes())
    key = digest(replay.loaded.fingerprint, replay.categories, hit_counts)
    return replay.keep(f"shortlists-{key}", compute)


def _within_limits(replay: Replay, ranked: FiringTable) -> FiringTable:
    rows = ranked.compress(ranked["fate"] == Fate.INJECTED)
    place, limit = places_of(replay, rows["step"])
    return rows.compress(place < limit)


def _note_races(replay: Replay, ranking: Ranking) -> Ranking:
    """Cut each step's rows to its limit, and note its closest races for a place in its curve."""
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
    return Ranking(rows.compress(place < limit), curves)


def score_movement(curves: CurveTable, terms: Terms, old: Bm25, new: Bm25) -> ScoreMovement:
    """Bound how far an edit moves the scores of each text of `terms`. Part 1 above."""
    edit = _weight_changes(old, new)
    held = terms.of_words(edit.words)
    weights = np.column_stack([edit.most, edit.distance, edit.before, edit.after])
    blocks = held.times(weights[places_among(edit.words, held.words)])
    totals = np.concatenate([np.empty((0, weights.shape[1])), *(block for _, block in blocks)])
    before, after = np.hsplit(totals[:, 2:], 2)
    lengths = old.average_length, new.average_length
    stretch = max(lengths) / min(lengths) - 1
    with np.errstate(invalid="ignore"):
        length = np.sqrt(curves["count"] * (curves["spread"] ** 2 + curves["mean"] ** 2))
        stretched = stretch * length
    return ScoreMovement(
        most=stretch * curves["best"] + totals[:, 0],
        distance=stretched + totals[:, 1],
        before=before,
        after=after,
    )


@lru_cache(maxsize=16)
def _edited_documents(old: Bm25, new: Bm25) -> list[int]:
    pairs = zip(old.documents, new.documents, strict=True)
    return [number for number, (was, now) in enumerate(pairs) if was != now]


@lru_cache(maxsize=16)
def _weight_changes(old: Bm25, new: Bm25) -> _WeightChanges:
    edited = _edited_documents(old, new)
    texts = [index.documents[number] for index in (old, new) for number in edited]
    words = np.sort(keys_of({word for text in texts for word in text}))
    before = old.matrix(words)
    after = new.matrix(words)
    others = np.delete(abs(after - before), edited, axis=1)
    return _WeightChanges(
        words=words,
        most=others.max(axis=1, initial=0),
        distance=np.linalg.norm(others, axis=1),
        before=before[:, edited],
        after=after[:, edited],
    )


@np.errstate(all="ignore")
def curve_shifts(curves: CurveTable, movement: ScoreMovement, least_z: float | None) -> CurveShifts:
    """Bound how far moving scores shift each step's gate and z-scores. Part 2 above."""
    most, distance, before, after = movement
    mean = curves["mean"]
    spread = curves["spread"]
    needed = needed_z(curves["count"], least_z)

    count = curves["count"] + (after > 0).sum(axis=1) - (before > 0).sum(axis=1)
    total = curves["count"] * mean + (after - before).sum(axis=1)
    squares = curves["count"] * (spread**2 + mean**2) + (after**2 - before**2).sum(axis=1)
    new_mean = total / count
    new_spread = np.sqrt(squares / count - new_mean**2)
    new_needed = needed_z(count, least_z)

    by_others = distance / np.sqrt(count)
    mean_shift = abs(new_mean - mean) + by_others
    spread_shift = abs(new_spread - spread) + by_others
    gate_by_edited = abs(new_mean + new_needed * new_spread - mean - needed * spread)
    least_spread = np.maximum(spread - spread_shift, 0)
    highest_z = np.maximum((curves["best"] - mean) / spread, needed)
    return CurveShifts(
        scoring=count,
        gate=gate_by_edited + by_others * np.hypot(1, new_needed),
        z=(most + mean_shift + highest_z * spread_shift) / least_spread,
        lead=(2 * most + (highest_z - needed) * spread_shift) / least_spread,
    )


@np.errstate(all="ignore")
def doubtful_steps(curves: CurveTable, movement: ScoreMovement, least_z: float | None) -> PieceMask:
    """Return a mask of the steps whose shortlist moving scores may change. Part 3 above.

    Where too few lessons score, the shifts are not numbers, and every comparison fails.
    """
    shifts = curve_shifts(curves, movement, least_z)
    edited_best = np.maximum(movement.before, movement.after).max(axis=1, initial=0)
    edited_z = (edited_best - curves["mean"]) / curves["spread"]

    stays = (movement.most + shifts.gate) / curves["spread"] + _ROUNDING_Z < curves["slack"]
    stays &= shifts.z + _ROUNDING_Z < curves["lone_lead"]
    stays &= shifts.lead + _ROUNDING_Z < curves["lead"]
    stays &= edited_z < needed_z(curves["count"], least_z) - NEAR_Z
    stays &= shifts.scoring >= 3
    is_alone = (curves["count"] <= 1) & (edited_best == 0)
    doubtful: PieceMask = ~(stays | is_alone)
    return doubtful
