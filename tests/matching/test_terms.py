"""Word counts do not depend on how the texts are cut into blocks."""

import random
from collections import Counter

import numpy as np
import pytest

from lessonlab.matching import terms as module
from lessonlab.matching.terms import Terms, words


@pytest.mark.parametrize("block_bytes", [1, 7, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_counts_and_products(monkeypatch, block_bytes, seed):
    monkeypatch.setattr(module, "_BLOCK_BYTES", block_bytes)
    rng = random.Random(seed)
    texts = ["".join(rng.choices("aab1 é.", k=rng.randint(0, 60))) for _ in range(60)]
    chosen = np.array([rng.random() < 0.7 for _ in texts])
    terms = Terms.of([text.encode() for text in texts]).of_texts(chosen)
    counts = [Counter(words(text)) for text, kept in zip(texts, chosen, strict=True) if kept]
    assert set(terms.vocabulary) == set().union(*counts)
    expected = [[own[word] for word in terms.vocabulary] for own in counts]
    identity = np.eye(len(terms.vocabulary))
    assert terms.totals(identity, len(counts)).tolist() == expected
    for few in (0, 100):
        monkeypatch.setattr(module, "_FEW_TEXTS", few)
        blocks = [block for _, block in terms.times(identity, len(counts))]
        assert np.concatenate(blocks).tolist() == expected
