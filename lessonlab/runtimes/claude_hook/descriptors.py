"""claude-hook's score for words shared with a skill's name, description and tags."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Numbers
from lessonlab.matching.search import distinct
from lessonlab.matching.terms import Keys, Terms, keys_of, places_among, words
from lessonlab.runtimes.claude_code.selection import ScoreTable, scores
from lessonlab.runtimes.model import Channel, LoadedLibrary
from lessonlab.workspace.storage import digest

_Descriptors = tuple[tuple[str, ...], ...]
_SHORT_WORDS = {"ai", "ci", "pr", "ui", "ux", "vm"}
_STOP_TEXT = """about after agent agents and any are before build can code debug does for from get
how into just make need only other our out over process project run set should task than that the
their them there these this those through tool tools use used using when where which with work
your"""
_STOP_WORDS = frozenset(_STOP_TEXT.split())
_DESCRIPTOR_GAINS = ((1.2, 0.6), (1.2, 0.35), (0.9, 0.45))
"""(cap, gain for each word) for the name, the description and the tags."""


class _Spellings(NamedTuple):
    """Words as a text may have them, sorted, and the number of the form that each gives."""

    written: Keys
    forms: Numbers


def _forms(word: str) -> list[str]:
    if len(word) < 3 and word not in _SHORT_WORDS:
        return []
    forms = [word]
    if len(word) > 4 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        forms.append(word[:-1])
    return [form for form in forms if form not in _STOP_WORDS]


def descriptor_words(text: str) -> tuple[str, ...]:
    return tuple(sorted({form for word in words(text) for form in _forms(word)}))


class SkillWords:
    """The descriptor words of a library's skills, and the words of a text that have those forms."""

    def __init__(self, by_rule: tuple[_Descriptors, ...]) -> None:
        self.key = digest(by_rule)
        described = {number: parts for number, parts in enumerate(by_rule) if parts}
        self.skills = np.array(list(described), np.int32)
        forms = list({word for parts in described.values() for part in parts for word in part})
        self.forms = np.sort(keys_of(forms))
        self.matrix = np.zeros((len(forms), 4, len(described)), np.float32)
        """For each form and skill: whether it is in the name, description, tags, and any."""
        for column, parts in enumerate(described.values()):
            for field, part in enumerate(parts):
                self.matrix[places_among(self.forms, keys_of(part)), field, column] = 1
        self.matrix[:, 3] = self.matrix.max(axis=1)
        self._spellings = [self._spelt_with(forms, ending) for ending in ("", "s")]

    def _spelt_with(self, forms: list[str], ending: str) -> _Spellings:
        fitting = [form for form in forms if form in _forms(form + ending)]
        written = keys_of([form + ending for form in fitting])
        order = np.argsort(written)
        return _Spellings(written[order], places_among(self.forms, keys_of(fitting))[order])

    def held_by(self, terms: Terms) -> Terms:
        """The forms that each text holds, each once."""
        entries = []
        for written, forms in self._spellings:
            held = terms.of_words(written)
            entries.append((held.row << 32) + forms[places_among(written, held.words)][held.column])
        pairs = distinct(np.concatenate(entries))
        bounds = np.searchsorted(pairs, np.arange(len(terms) + 1) << 32)
        return Terms(self.forms, bounds, pairs.astype(np.int32), np.ones(len(pairs)))


_remembered_words = lru_cache(maxsize=2)(SkillWords)
"""Most drafts leave them as they were."""


def skill_words(loaded: LoadedLibrary) -> SkillWords:
    return _remembered_words(tuple(rule.descriptors for rule in loaded.rules))


def descriptor_scores(described: SkillWords, terms: Terms) -> Iterator[ScoreTable]:
    """Score each step on the skills with which it shares two descriptor words or more."""
    skills = described.skills
    matrix = described.matrix.reshape(len(described.forms), 4 * len(skills))
    for first, block in described.held_by(terms).times(matrix):
        counts = block.reshape(len(block), 4, len(skills))
        step, place = np.nonzero(counts[:, 3] >= 2)
        gain = np.zeros(len(step))
        for field, (cap, each) in enumerate(_DESCRIPTOR_GAINS):
            gain += np.minimum(cap, each * counts[step, field, place].astype(float))
        yield scores(first + step, skills[place], gain, Channel.DESCRIPTOR)
