"""A step that the bound on BM25's drift spares has the shortlist that it had before the edit."""

import random

import numpy as np
import pytest

from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.hits import NO_HITS, pack_hits
from lessonlab.runtimes.claude_hook import selection
from lessonlab.runtimes.claude_hook.parsing import hook_trigger
from lessonlab.runtimes.model import Channel, LoadedLibrary, Replay, Rule
from lessonlab.runtimes.registry import RUNTIMES

STEPS = 4000
LESSONS = 120


def prose(rng, size):
    """Words as unevenly common as a language's."""
    return tuple(f"w{int(400 ** rng.random())}" for _ in range(size))


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    texts = (" ".join(prose(rng, rng.randint(1, 60))) for _ in range(STEPS))
    pieces = [Piece(Kind.TOOL, text, 1, 0.0, 0, []) for text in texts]
    return RUNTIMES["claude-hook"].corpus([pieces])


def shortlisted(rows, steps):
    return rows[steps[rows["step"]]][["step", "rule", "channels"]].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_spared_steps_turn_out_as_they_did(corpus, seed):
    rng = random.Random(seed)
    triggers = [hook_trigger(Channel.KEYWORD, f"k{number}") for number in range(LESSONS)]
    rules = [
        Rule(str(number), (trigger,), prose(rng, rng.randint(3, 25)), bonus=rng.random() * 2)
        for number, trigger in enumerate(triggers)
    ]
    # Keyword hits make races between lessons that BM25 helps and lessons that it does not.
    hits = [pack_hits(sorted(rng.sample(range(STEPS), 400))) for _ in range(10)]
    hits += [NO_HITS] * (LESSONS - len(hits))
    before = Replay(LoadedLibrary("claude-hook", rules), corpus, hits, [None])
    old = selection._shortlists(before)
    every = np.ones(STEPS, bool)
    for number in rng.sample(range(LESSONS), 6):
        document = rules[number].document[rng.randint(0, 2) :] + prose(rng, rng.randint(1, 3))
        edited = rules.copy()
        edited[number] = rules[number]._replace(document=document)
        after = before._replace(loaded=LoadedLibrary("claude-hook", edited))
        spared = ~selection._drifting(before, after, old.curves)
        new = selection._shortlists(after)
        assert shortlisted(new.rows, spared) == shortlisted(old.rows, spared)
        assert shortlisted(new.rows, every) != shortlisted(old.rows, every)
        assert spared.mean() > 0.5
