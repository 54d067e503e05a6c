"""Word counts do not depend on how the texts are cut into blocks."""

import random
from collections import Counter

import numpy as np
import pytest

from lessonlab.matching import terms as module
from lessonlab.matching.terms import Terms, keys_of, words


@pytest.mark.parametrize("block_bytes", [1, 7, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_counts_and_products(monkeypatch, block_bytes, seed):
    monkeypatch.setattr(module, "_BLOCK_BYTES", block_bytes)
    rng = random.Random(seed)
    texts = ["".join(rng.choices("aab1 é.", k=rng.randint(0, 60))) for _ in range(60)]
    chosen = np.array([rng.random() < 0.7 for _ in texts])
    counts = [Counter(words(text)) for text, kept in zip(texts, chosen, strict=True) if kept]
    held = sorted(set().union(*counts))
    wanted = rng.sample(held, len(held) // 2)
    every = Terms.of([text.encode() for text in texts])
    terms = every.of_texts(chosen).of_words(keys_of([*wanted, "unknown"]))
    in_order = [wanted[place] for place in np.argsort(keys_of(wanted))]
    assert terms.words.tolist() == keys_of(in_order).tolist()
    expected = [[own[word] for word in in_order] for own in counts]
    monkeypatch.setattr(module, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(module, "_FEW_WORDS", 0)
    for few in (0, 100):
        monkeypatch.setattr(module, "_FEW_TEXTS", few)
        blocks = [block for _, block in terms.times(np.eye(len(wanted)))]
        assert np.concatenate(blocks).tolist() == expected
