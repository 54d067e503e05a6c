"""claude-hook's two scores for shared words: skill descriptors, and BM25."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.corpus import Array
from lessonlab.matching.search import distinct
from lessonlab.matching.terms import Terms, words
from lessonlab.runtimes.hook_events import scores
from lessonlab.runtimes.model import Channel, Rule

LEAST_Z, LEAST_SCORE, Z_WEIGHT = 4.0, 40.0, 0.4
_SHORT_WORDS = {"ai", "ci", "pr", "ui", "ux", "vm"}
_STOP_TEXT = """about after agent agents and any are before build can code debug does for from get
how into just make need only other our out over process project run set should task than that the
their them there these this those through tool tools use used using when where which with work
your"""
_STOP_WORDS = frozenset(_STOP_TEXT.split())
_DESCRIPTOR_GAINS = ((1.2, 0.6), (1.2, 0.35), (0.9, 0.45))
"""(cap, gain for each word) for the name, the description and the tags."""


def _forms(word: str) -> list[str]:
    if len(word) < 3 and word not in _SHORT_WORDS:
        return []
    plural = len(word) > 4 and word[-1] == "s" and word[-2] not in "sui"
    return [form for form in (word, word[:-1])[: 1 + plural] if form not in _STOP_WORDS]


def descriptor_words(text: str) -> tuple[str, ...]:
    return tuple(sorted({form for word in words(text) for form in _forms(word)}))


def descriptor_scores(rules: Sequence[Rule], terms: Terms, steps: int) -> Iterator[Array]:
    skills = np.array([n for n, rule in enumerate(rules) if rule.descriptors], np.int32)
    if not len(skills):
        return
    vocabulary = sorted({word for n in skills for part in rules[n].descriptors for word in part})
    numbers = {word: n for n, word in enumerate(vocabulary)}
    # For each skill, four columns: name, description, tags, and any of them.
    matrix = np.zeros((len(vocabulary), 4, len(skills)), np.float32)
    for column, skill in enumerate(skills):
        for field, part in enumerate(rules[skill].descriptors):
            matrix[[numbers[word] for word in part], field, column] = 1
    matrix[:, 3] = matrix.max(axis=1)
    forms = np.full((2, len(terms.vocabulary)), -1)
    for n, word in enumerate(terms.vocabulary):
        if word in numbers or word[:-1] in numbers:
            for variant, form in enumerate(_forms(word)):
                forms[variant, n] = numbers.get(form, -1)
    held = [terms.select(np.arange(steps), columns, vocabulary) for columns in forms]
    keys = distinct(np.concatenate([(part.row << 32) + part.column for part in held]))
    present = Terms(vocabulary, keys >> 32, keys.astype(np.int32), np.ones(len(keys)))
    for first, block in present.times(matrix.reshape(len(vocabulary), 4 * len(skills)), steps):
        counts = block.reshape(len(block), 4, len(skills))
        step, place = np.nonzero(counts[:, 3] >= 2)
        gain = np.zeros(len(step))
        for field, (cap, each) in enumerate(_DESCRIPTOR_GAINS):
            gain += np.minimum(cap, each * counts[step, field, place].astype(float))
        yield scores(first + step, skills[place], gain, Channel.DESCRIPTOR)


@lru_cache(maxsize=16)
def index_of(documents: tuple[tuple[str, ...], ...]) -> Bm25:
    return Bm25(documents)


def bm25_scores(
    rules: Sequence[Rule], admitted: Array, terms: Terms, chosen: Array, least_z: float | None
) -> Iterator[Array]:
    """Gains at the steps that the mask `chosen` picks, among the rules numbered `admitted`."""
    if not len(admitted):
        return
    index = index_of(tuple(rules[n].document for n in admitted.tolist()))
    steps = np.flatnonzero(chosen)
    known = index.known_terms(terms, np.where(chosen, np.cumsum(chosen) - 1, -1))
    for first, block in known.times(index.matrix(known.vocabulary), len(steps)):
        step, column, z = _standing_out(block, least_z)
        raw = block[step, column]
        yield scores(steps[first + step], admitted[column], Z_WEIGHT * z, Channel.SEMANTIC, raw)


def _standing_out(block: Array, least_z: float | None) -> tuple[Array, Array, Array]:
    scoring = np.count_nonzero(block, axis=1)
    n = np.maximum(scoring, 1)
    mean = block.sum(axis=1) / n
    variance = np.einsum("ij,ij->i", block, block) / n - mean**2
    spread = np.sqrt(np.where(variance > 1e-12 * mean**2, variance, np.inf))
    needed = np.minimum(LEAST_Z, 0.8 * (n - 1) / np.sqrt(n)) if least_z is None else least_z
    with np.errstate(invalid="ignore"):
        floor = mean + needed * spread
    floor = np.where(block.max(axis=1) >= LEAST_SCORE, np.maximum(floor, LEAST_SCORE), floor)
    floor[scoring < 3] = np.finfo(float).tiny
    step, column = np.divmod(np.flatnonzero(block >= floor[:, None]), block.shape[1])
    # Rounding keeps equal documents tied, whatever order their sums were taken in.
    z = np.round((block[step, column] - mean[step]) / spread[step], 9)
    z = np.where(scoring[step] == 2, np.maximum(z, 0.5), z)
    return step, column, np.where(scoring[step] == 1, 1.0, z)
