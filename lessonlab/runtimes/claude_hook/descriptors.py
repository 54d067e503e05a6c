"""claude-hook's score for words shared with a skill's name, description and tags."""

from collections.abc import Iterator, Sequence

import numpy as np

from lessonlab.matching.corpus import Array
from lessonlab.matching.search import distinct
from lessonlab.matching.terms import Terms, words
from lessonlab.runtimes.claude_code.selection import scores
from lessonlab.runtimes.model import Channel, Rule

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
    forms = [word]
    if len(word) > 4 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        forms.append(word[:-1])
    return [form for form in forms if form not in _STOP_WORDS]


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
