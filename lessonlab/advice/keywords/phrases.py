"""Readable phrases that could serve as keywords, and how common they are."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.matching.search import find_hits, matches
from lessonlab.replay.searcher import queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.scenarios.masking import MASK, masked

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
_ERROR_LABELS = ("error", "fatal", "warning")
_EXAMPLE_WORDS = {"correct", "wrong", "good", "bad", "example", "related", "full", "foo", "bar"}


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def phrase_spans(lowered: str, most_words: int) -> Iterator[tuple[int, int]]:
    """Runs of words on one line that neither start nor end with a filler."""
    found = [(token[0], *token.span()) for token in _TOKEN.finditer(lowered)]
    for n, (first, start, _) in enumerate(found):
        if first in FILLERS:
            continue
        end = start
        for word, word_start, word_end in found[n : n + most_words]:
            if lowered[end:word_start] not in ("", " ", ": ") or _is_noise(word):
                break
            end = word_end
            too_short = word_start == start and len(word.lstrip("-")) < 3
            if word not in FILLERS and not too_short and 3 < end - start <= _LONGEST:
                yield start, end


@lru_cache(maxsize=65_536)
def _is_noise(word: str) -> bool:
    """Hashes and ids never come again, and may be secrets."""
    return sum(map(str.isdigit, word)) > 3 or "---" in word


def phrases(text: str, most_words: int = 3) -> list[str]:
    """Phrases of a transcript's or a scenario's text, which may hold secrets."""
    return _phrases_as_written(masked(text).replace(MASK, "\n"), most_words)


def _phrases_as_written(text: str, most_words: int = 3) -> list[str]:
    lowered = text.lower()
    return [lowered[start:end] for start, end in phrase_spans(lowered, most_words)]


@lru_cache(maxsize=16_384)
def _phrase_counts(body: str) -> Counter[str]:
    """Links to other lessons say nothing of this one."""
    own = re.split(r"(?mi)^## (?:Related|Origin|References)", body)[0]
    return Counter(_phrases_as_written(own))


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """Crude, and applied to both sides of a comparison."""
    return re.sub(r"(?<=\w{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$", "", word)


def content_stems(text: str) -> set[str]:
    """The stems of the words that carry meaning, with compounds taken apart."""
    return {stem(word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in FILLERS}


def reads_well(phrase: str) -> bool:
    """Two or more words, none of them an example's label or placeholder."""
    words = tokens(phrase)
    is_labelled = ": " in phrase and words[0] not in _ERROR_LABELS
    has_placeholder = any(
        word in _EXAMPLE_WORDS or re.search(r"\d$|'(?:s|re|ll|ve)$", word) for word in words
    )
    return len(words) > 1 and not is_labelled and not has_placeholder


class Vocabulary:
    """How telling a phrase is of one lesson, among all of a library."""

    def __init__(self, library: Library) -> None:
        self._lessons = list(library)

    @staticmethod
    def counts(lesson: Lesson) -> Counter[str]:
        return _phrase_counts(lesson.body)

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

    def whole_phrases(self, lesson: Lesson) -> list[str]:
        """Its readable phrases, without those that are only ever the start of a longer one."""
        counts = self.counts(lesson)
        starts = ((phrase.rpartition(" ")[0], times) for phrase, times in counts.items())
        fragments = {start for start, times in starts if times > 1 and counts[start] == times}
        return [phrase for phrase in counts if phrase not in fragments and reads_well(phrase)]

    def weight(self, lesson: Lesson, phrase: str) -> float:
        """tf-idf."""
        rarity = math.log((len(self._lessons) + 1) / (self._holders[phrase] + 0.5))
        return math.log1p(self.counts(lesson)[phrase]) * rarity


def session_counts(study: Study, keywords: Sequence[str]) -> dict[str, int]:
    """How many past sessions each keyword would match, in one pass."""
    history, keywords = study.history, list(dict.fromkeys(keywords))
    queries, totals = queries_for(Channel.KEYWORD, keywords), np.zeros(len(keywords), int)
    if not keywords:
        return {}
    for done, segment in enumerate(history.segments):
        study.progress("Trying phrases on history", done, len(history.segments))
        own = queries[segment.runtime]
        hits = find_hits(segment.corpus, own)
        query, session, _ = matches(segment.corpus, own, [hits[q] for q in own], segment.own_from).T
        totals += np.bincount(
            query[history.counted[segment.first + session]], minlength=len(keywords)
        )
    return dict(zip(keywords, totals.tolist(), strict=True))
