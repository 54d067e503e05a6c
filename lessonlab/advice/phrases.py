"""Readable phrases that could serve as keywords, and how common they are."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from lessonlab.advice.masking import masked
from lessonlab.evidence.study import Study
from lessonlab.history.search import queries_for
from lessonlab.library.lesson import Lesson
from lessonlab.library.library import Library
from lessonlab.matching.search import find_hits, matches
from lessonlab.runtimes.model import Channel

_TOKEN = re.compile(r"(?<![\w-])-{0,2}[^\W\d_](?:[\w'-]|\.(?=\w))*(?<![-'])")
_FILLER_TEXT = """a about after again all already also an and any are as at be because been before
being both but by can can't could did didn't do does doesn't don't done each even every first for
from get got had has have here how i i'd i'll i'm i've if in instead into is isn't it it's its just
let let's like make may me more most much must my need needs new no not now of off on once one only
or other our out over please same see should since so some still such than that that's the their
them then there these they this those three through to too two under up us use used using very want
was we were what when where which while who why will with without would yet you your
user assistant"""
FILLERS = frozenset(_FILLER_TEXT.split())
_LONGEST = 40


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def phrase_spans(lowered: str, most_words: int) -> Iterator[tuple[int, int]]:
    """Runs of words on one line that neither start nor end with a filler."""
    found = list(_TOKEN.finditer(lowered))
    for n, first in enumerate(found):
        end = first.start()
        for last in found[n : n + most_words] if first[0] not in FILLERS else ():
            if lowered[end : last.start()] not in ("", " ", ": ") or _is_noise(last[0]):
                break
            end = last.end()
            if (
                last[0] not in FILLERS
                and len(last[0].lstrip("-")) > (last is first) * 2
                and 3 < end - first.start() <= _LONGEST
            ):
                yield first.start(), end


def _is_noise(word: str) -> bool:
    """Hashes and ids never come again, and may be secrets."""
    return sum(map(str.isdigit, word)) > 3 or "---" in word


def phrases(text: str, most_words: int = 3) -> list[str]:
    lowered = masked(text).lower().replace("[masked]", "\n")
    return [lowered[start:end] for start, end in phrase_spans(lowered, most_words)]


@lru_cache(maxsize=16_384)
def _phrase_counts(text: str) -> Counter[str]:
    return Counter(phrases(text))


def stem(word: str) -> str:
    """Crude, and applied to both sides of a comparison."""
    return re.sub(r"(?<=\w{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$", "", word)


class Vocabulary:
    """How telling a phrase is of one lesson, among all of a library."""

    def __init__(self, library: Library) -> None:
        self._lessons = list(library)

    @staticmethod
    def counts(lesson: Lesson) -> Counter[str]:
        """Links to other lessons say nothing of this one."""
        return _phrase_counts(re.split(r"(?mi)^## (?:Related|Origin|References)", lesson.body)[0])

    @cached_property
    def _holders(self) -> Counter[str]:
        holders: Counter[str] = Counter()
        for lesson in self._lessons:
            holders.update(self.counts(lesson).keys())
        return holders

    def elsewhere(self, lesson: Lesson, phrase: str) -> float:
        """The share of the other lessons that use it."""
        others = self._holders[phrase] - (phrase in self.counts(lesson))
        return others / max(len(self._lessons) - 1, 1)

    def weight(self, lesson: Lesson, phrase: str) -> float:
        """tf-idf."""
        rarity = math.log((len(self._lessons) + 1) / (self._holders[phrase] + 0.5))
        return math.log1p(self.counts(lesson)[phrase]) * rarity


def session_counts(study: Study, keywords: Sequence[str]) -> dict[str, int]:
    """How many past sessions each keyword would match, in one pass."""
    history, keywords = study.past.history, list(dict.fromkeys(keywords))
    queries, totals = queries_for(Channel.KEYWORD, keywords), np.zeros(len(keywords), int)
    for done, segment in enumerate(history.segments if keywords else ()):
        study.past.progress("Trying phrases on history", done, len(history.segments))
        own = queries[segment.runtime]
        hits = find_hits(segment.corpus, own)
        query, session, _ = matches(segment.corpus, own, [hits[q] for q in own], segment.own_from).T
        totals += np.bincount(
            query[history.counted[segment.first + session]], minlength=len(keywords)
        )
    return dict(zip(keywords, totals.tolist(), strict=True))
