"""Tells which steps an edit to a few lessons may change under BM25, without scoring the rest.

An edit moves every score a little, through the average length and the rarity of the changed words.
That movement has a bound which is quick to work out, and a step whose slack is larger turns out as
it did. Only the edited lessons' own scores can move far, so those are worked out in full.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.corpus import Array
from lessonlab.matching.terms import Keys, Terms, keys_of, places_among
from lessonlab.runtimes.claude_hook.bm25 import NEAR_Z, needed_z

_ROUNDING_Z = 1e-4
"""More than any error of rounding, also in the 32-bit scores that slack is taken from."""


class _Movement(NamedTuple):
    """What an edit does to the scores of each step."""

    most: Array
    """No other lesson's score moves by more."""
    distance: Array
    """Nor do all of theirs, taken as a vector, move further than this."""
    before: Array
    """The edited lessons' own scores, a column for each."""
    after: Array


class _Edit(NamedTuple):
    """What an edit does to the weights of the words that the edited lessons hold or held."""

    words: Keys
    """Sorted. Each has a row in the arrays."""
    most: Array
    """Its weight in any other lesson moves by no more."""
    distance: Array
    """How far its weights in the other lessons move, taken as a vector."""
    before: Array
    """Its weights in the edited lessons, a column for each."""
    after: Array


@lru_cache(maxsize=16)
def edited_documents(old: Bm25, new: Bm25) -> list[int]:
    pairs = zip(old.documents, new.documents, strict=True)
    return [number for number, (was, now) in enumerate(pairs) if was != now]


def may_change(curves: Array, terms: Terms, old: Bm25, new: Bm25, least_z: float | None) -> Array:
    """A mask of steps. `curves` has a row for each text of `terms`, as it was under `old`."""
    most, distance, before, after = _movement(curves, terms, old, new)
    mean = curves["mean"]
    spread = curves["spread"]
    needed = needed_z(curves["count"], least_z)
    # Where too few lessons score, these figures are not numbers, and every comparison fails.
    with np.errstate(all="ignore"):
        # The curve with only the edited lessons' scores replaced.
        count = curves["count"] + (after > 0).sum(axis=1) - (before > 0).sum(axis=1)
        total = curves["count"] * mean + (after - before).sum(axis=1)
        squares = curves["count"] * (spread**2 + mean**2) + (after**2 - before**2).sum(axis=1)
        new_mean = total / count
        new_spread = np.sqrt(squares / count - new_mean**2)

        by_others = distance / np.sqrt(count)  # The most that they move a mean or a spread.
        mean_shift = abs(new_mean - mean) + by_others
        spread_shift = abs(new_spread - spread) + by_others
        least_spread = spread - spread_shift

        new_needed = needed_z(count, least_z)
        gate_shift = abs(new_mean + new_needed * new_spread - mean - needed * spread)
        gate_shift += by_others * np.hypot(1, new_needed)
        keeps_gate = (most + gate_shift) / spread + _ROUNDING_Z < curves["slack"]

        highest_z = np.maximum((curves["best"] - mean) / spread, needed)
        z_shift = (most + mean_shift + highest_z * spread_shift) / least_spread
        lead_shift = (2 * most + (highest_z - needed) * spread_shift) / least_spread
        keeps_places = z_shift + _ROUNDING_Z < curves["lone_lead"]
        keeps_places &= lead_shift + _ROUNDING_Z < curves["lead"]

        own_z = (np.maximum(before, after).max(axis=1, initial=0) - mean) / spread
        is_regular = (least_spread > 0) & (count >= 3)
        holds = is_regular & keeps_gate & keeps_places & (own_z < needed - NEAR_Z)
    # With no rival, a lesson gains the same whatever its score.
    is_alone = (curves["count"] <= 1) & ~(before + after).any(axis=1)
    doubtful: Array = ~(holds | is_alone)
    return doubtful


def _movement(curves: Array, terms: Terms, old: Bm25, new: Bm25) -> _Movement:
    edit = _edit(old, new)
    held = terms.of_words(edit.words)
    weights = np.column_stack([edit.most, edit.distance, edit.before, edit.after])
    blocks = held.times(weights[places_among(edit.words, held.words)])
    totals = np.concatenate([np.empty((0, weights.shape[1])), *(block for _, block in blocks)])
    before, after = np.hsplit(totals[:, 2:], 2)
    # Any other word keeps its rarity, so its weights change less than the average length does.
    lengths = old.average_length, new.average_length
    stretch = max(lengths) / min(lengths) - 1
    with np.errstate(invalid="ignore"):
        length = np.sqrt(curves["count"] * (curves["spread"] ** 2 + curves["mean"] ** 2))
        stretched = stretch * length
    return _Movement(
        most=stretch * curves["best"] + totals[:, 0],
        distance=stretched + totals[:, 1],
        before=before,
        after=after,
    )


@lru_cache(maxsize=16)
def _edit(old: Bm25, new: Bm25) -> _Edit:
    edited = edited_documents(old, new)
    texts = [index.documents[number] for index in (old, new) for number in edited]
    words = np.sort(keys_of({word for text in texts for word in text}))
    before = old.matrix(words)
    after = new.matrix(words)
    others = np.delete(abs(after - before), edited, axis=1)
    return _Edit(
        words=words,
        most=others.max(axis=1, initial=0),
        distance=np.linalg.norm(others, axis=1),
        before=before[:, edited],
        after=after[:, edited],
    )
