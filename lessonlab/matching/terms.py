"""Word counts of many texts as one sparse matrix, for word-overlap scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789"
_BLANK_THE_REST = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))
_FEW_TEXTS = 400
_BLOCK_CELLS = 1 << 17


def _split(lowered: bytes) -> list[bytes]:
    return lowered.translate(_BLANK_THE_REST).split()


def words(text: str) -> list[str]:
    """Runs of [a-z0-9] in the lower-cased text."""
    return text.lower().encode(errors="replace").translate(_BLANK_THE_REST).decode().split()


@dataclass
class Terms:
    """Entry k says that text `row[k]` holds word `column[k]`, `weight[k]` times. Sorted by row."""

    vocabulary: list[str]
    row: NDArray[Any]
    column: NDArray[Any]
    weight: NDArray[Any]

    @classmethod
    def of(cls, lowered_texts: Sequence[bytes]) -> "Terms":
        numbers: dict[bytes, int] = defaultdict(count().__next__)
        columns: list[int] = []
        sizes = []
        for text in lowered_texts:
            tokens = _split(text)
            sizes.append(len(tokens))
            columns += map(numbers.__getitem__, tokens)
        keys = np.repeat(np.arange(len(sizes), dtype=np.int64) << 32, sizes)
        keys, counts = np.unique(keys + np.array(columns, np.int64), return_counts=True)
        row, column = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        return cls([word.decode() for word in numbers], row, column, counts.astype(np.int32))

    def select(self, rows: NDArray[Any], columns: NDArray[Any], vocabulary: list[str]) -> "Terms":
        """Renumber rows and columns by these maps, dropping whatever maps to -1."""
        row, column = rows[self.row], columns[self.column]
        kept = (row >= 0) & (column >= 0)
        return Terms(vocabulary, row[kept], column[kept], self.weight[kept])

    def times(self, matrix: NDArray[Any], texts: int) -> Iterator[tuple[int, NDArray[Any]]]:
        """The product with a (word, score) matrix, in blocks: (first text, scores)."""
        if texts <= _FEW_TEXTS:  # Importing SciPy would take longer than this.
            dense = np.zeros((texts, len(matrix)))
            dense[self.row, self.column] = self.weight
            yield 0, dense @ matrix
            return
        from scipy.sparse import csr_array

        starts = np.searchsorted(self.row, np.arange(texts + 1)).astype(np.int32)
        weights, block = self.weight.astype(matrix.dtype), _BLOCK_CELLS // matrix.shape[1] + 16
        for first in range(0, texts, block):
            bounds = starts[first : first + block + 1]
            span = slice(bounds[0], bounds[-1])
            arrays = weights[span], self.column[span], bounds - bounds[0]
            yield first, csr_array(arrays, shape=(len(bounds) - 1, len(matrix))) @ matrix
