"""Names for NumPy arrays that say what each one holds.

A *mask* has a truth value for every session or piece. *Numbers* list only some of them. A *table*
has one row for each record, with the named columns of its dtype.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
"""A truth value for each row of something."""
SessionMask = NDArray[np.bool_]
PieceMask = NDArray[np.bool_]
"""Under a hook, a piece is a step."""

# NumPy's stubs lose the width of a number in most operations, so these leave it open.
Numbers = NDArray[Any]
"""Whole numbers, such as places in some list."""
SessionNumbers = NDArray[Any]
PieceNumbers = NDArray[Any]
UnitNumbers = NDArray[Any]
RuleNumbers = NDArray[Any]
"""Places in `LoadedLibrary.rules`."""
PieceBySession = NDArray[Any]
"""One piece's number for every session, or -1 where it has none."""
NumberPairs = NDArray[Any]
"""Two numbers in one: the first in the upper 32 bits, so that they sort by it."""
Hashes = NDArray[Any]
"""Unsigned 64-bit keys."""
Counts = NDArray[Any]
Offsets = NDArray[Any]
"""Where each of some stretches starts, and then where the last one ends."""
TextBytes = NDArray[np.uint8]
Scores = NDArray[Any]
"""Real numbers: scores, weights or probabilities."""
Rewards = NDArray[Any]
"""A reward for each session or draw, or NaN where it has none."""
ScoreMatrix = NDArray[Any]
"""Scores with a column for each lesson, and a row for each word or step."""

PieceTable = NDArray[Any]
"""Rows of `corpus.PIECE`."""
PostingTable = NDArray[Any]
"""Rows of `relevance.batch.POSTING`."""
