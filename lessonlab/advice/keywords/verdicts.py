"""What history says of one lesson's keywords: which are noise, and which phrases would do well."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.candidates import (
    MOST_ELSEWHERE,
    LessonPhrases,
    Offer,
    PhraseKind,
    Vocabulary,
)
from lessonlab.advice.keywords.sample import HistorySample, MomentPassage, RelevantMoments
from lessonlab.matching.corpus import Array
from lessonlab.matching.relevance.score import LIKELY_RIGHT

_LEAST_PRECISION = 0.1
_PRECISION_PER_RATE = 1 / 3
"""The more sessions a keyword matches, the more it costs, and the more precise it must be."""
_LEAST_SESSIONS = 3
_LEAST_RATE = 0.02
_LEAST_RATE_ON_SUBJECT = 0.05
_ROUTINE_RATE = 0.35
"""What occurs in more sessions than this marks no particular moment."""
_TITLE_BAR = 0.2
_LEAST_GAIN = 0.5
"""In likely-right sessions, over and above the bar."""
_LEAST_NEW_SHARE = 0.2
"""A phrase whose sessions are nearly all matched already only lengthens the list."""


class Verdicts:
    """One lesson's keywords and offers, tried on the sample of history."""

    def __init__(
        self,
        reading: LessonPhrases,
        vocabulary: Vocabulary,
        sample: HistorySample,
        belonging: RelevantMoments,
    ) -> None:
        self._reading = reading
        self._vocabulary = vocabulary
        self._sample = sample
        self._belonging = belonging

    def is_routine(self, keyword: str) -> bool:
        sessions = len(self._belonging.reach(keyword).sessions)
        return sessions >= _LEAST_SESSIONS and sessions > _ROUTINE_RATE * self._sample.size

    def is_noise(self, keyword: str) -> bool:
        """Whether it hits often and wrongly. One that has not come up is never noise."""
        reach = self._belonging.reach(keyword)
        is_subject = phrases.content_stems(keyword) <= self._reading.subject
        least_rate = _LEAST_RATE_ON_SUBJECT if is_subject else _LEAST_RATE
        if len(reach.sessions) < max(_LEAST_SESSIONS, least_rate * self._sample.size):
            return False
        return bool(reach.first.mean() < self._noise_level(keyword))

    def waste(self, keyword: str) -> float:
        """By how many sessions its hits fall short of being likely right. 0 if it is too rare."""
        reach = self._belonging.reach(keyword)
        if len(reach.sessions) < _LEAST_SESSIONS:
            return 0.0
        return max(float((LIKELY_RIGHT - reach.first).sum()), 0.0)

    def _noise_level(self, keyword: str) -> float:
        return _LEAST_PRECISION + _PRECISION_PER_RATE * self._sample.rate(keyword)

    @cached_property
    def offers(self) -> list[Offer]:
        """The lesson's offers that single it out."""
        return [offer for offer in self._reading.offers.values() if self._is_its_own(offer)]

    @cached_property
    def sighted(self) -> list[Offer]:
        """The offers and rewordings that its likeliest moments have.

        Only an error counts in a tool's output, which is mostly the contents of files.
        """
        passages = self._belonging.passages()
        said = "\n".join(passage.said for passage in passages)
        seen = "\n".join(passage.seen for passage in passages)
        offers = [*self.offers, *self._rewordings(passages, said)]
        # Plain words raise a moment's relevance by themselves. "New package" says nothing for a
        # lesson on mypy where mypy is never mentioned.
        has_come_up = all(
            any(word in passage.stems for passage in passages) for word in self._reading.key_words
        )
        found = []
        for offer in offers:
            is_there = offer.text in said or (offer.kind is PhraseKind.ERROR and offer.text in seen)
            if is_there and (
                has_come_up or offer.kind not in (PhraseKind.TERM, PhraseKind.REWORDING)
            ):
                found.append(offer)
        return found

    def _rewordings(self, passages: list[MomentPassage], said: str) -> Iterator[Offer]:
        """Pairs of the lesson's words that several sessions use, and some lesson has written."""
        possible = [text for text in self._vocabulary.rewordings(self._reading) if text in said]
        possible = list(filter(self._is_new_and_its_own, possible))
        users: dict[str, set[int]] = defaultdict(set)
        for passage in passages:
            if any(text in passage.said for text in possible):  # Taking it apart is slow.
                for phrase in passage.pairs:
                    users[phrase].add(passage.session)
        for text, sessions in users.items():
            if len(sessions) >= _LEAST_SESSIONS and text in possible:
                yield Offer(text, PhraseKind.REWORDING)

    def _is_new_and_its_own(self, rewording: str) -> bool:
        is_new = rewording not in self._reading.offers and rewording not in self._reading.code
        return is_new and self._is_its_own(Offer(rewording, PhraseKind.REWORDING))

    def _is_its_own(self, offer: Offer) -> bool:
        return self._vocabulary.elsewhere(self._reading, offer.text) <= MOST_ELSEWHERE

    def additions(
        self, keywords: Sequence[str], covered: Array, allows: Callable[[str], bool]
    ) -> list[Offer]:
        """The phrases that add most likely-right sessions to what is matched anyway, best first."""
        covered = np.union1d(covered, self._belonging.reach_of(keywords).sessions)
        pool = [
            offer for offer in self.sighted if self.is_usable(offer.text) and allows(offer.text)
        ]
        pool = [offer for offer in pool if not self._widens(offer, keywords)]
        chosen: list[Offer] = []
        while pool:
            gains = {offer: self._gain(offer, covered) for offer in pool}
            best = max(pool, key=gains.__getitem__)
            if gains[best] < _LEAST_GAIN:
                break
            chosen = [offer for offer in chosen if best.text not in offer.text] + [best]
            covered = np.union1d(covered, self._belonging.reach(best.text).sessions)
        return chosen

    def _widens(self, offer: Offer, keywords: Sequence[str]) -> bool:
        """A maintainer who wrote `git push -u origin`, and sees it fire, did not mean any push."""
        return offer.kind is PhraseKind.COMMAND and any(
            keyword.lower().startswith(offer.text) and len(self._sample.rows(keyword))
            for keyword in keywords
        )

    def is_usable(self, phrase: str) -> bool:
        """Whether history has no objection to adding a phrase."""
        return not (self.is_noise(phrase) or self.is_routine(phrase))

    def _gain(self, offer: Offer, covered: Array) -> float:
        """Each new session counts for the relevance of its injection, less a bar."""
        reach = self._belonging.reach(offer.text)
        is_new = ~np.isin(reach.sessions, covered)
        if is_new.sum() < _LEAST_NEW_SHARE * len(is_new):
            return 0.0
        return float((reach.first[is_new] - self._bar(offer)).sum())

    def _bar(self, offer: Offer) -> float:
        """What the lesson itself names as its occasion needs less proof from history."""
        if not offer.is_headline:
            return LIKELY_RIGHT
        if offer.kind is PhraseKind.TERM:
            return max(_TITLE_BAR, self._noise_level(offer.text))
        return self._noise_level(offer.text)


def narrower_than(keywords: Iterable[str], offers: Iterable[Offer]) -> list[Offer]:
    """The offers that have one of these keywords as a whole word or words."""
    wanted = [f" {' '.join(phrases.words(keyword))} " for keyword in keywords]
    found = []
    for offer in offers:
        spaced = f" {' '.join(phrases.words(offer.text))} "
        if any(words.strip() and words in spaced for words in wanted):
            found.append(offer)
    return found
