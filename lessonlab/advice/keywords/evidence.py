"""What history, scenarios and labels say about one lesson's keywords and phrases.

An *example* is a scenario or a label. A set of them is a bit mask, in the order of the suite.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.candidates import Offer, PhraseKind, Vocabulary, is_compound
from lessonlab.advice.keywords.comments import find_comments
from lessonlab.advice.keywords.sample import HistorySample, RelevantMoments
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Array
from lessonlab.matching.hits import Matches
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.matching.search import matches
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study
from lessonlab.study.table import BROAD
from lessonlab.text import count

EVERY_EXAMPLE = -1
LEAST_SESSIONS = 3
"""Fewer matches than this say nothing, whatever share of a short history they are."""
_LEAST_RATE = 0.02
LEAST_PRECISION = 0.1
_PRECISION_PER_RATE = 0.25


def mask_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


class LibraryEvidence:
    """The searches that all of a study's lessons share."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.sample = HistorySample(study.history, study.progress)
        self.vocabulary = Vocabulary(study.library)
        self._examples: dict[str, int] = {}

    @cached_property
    def labels(self) -> int:
        """The examples that are labels."""
        return mask_of(n for n, each in enumerate(self.study.suite.files.scenarios) if each.label)

    def find_examples(self, *keywords: str) -> int:
        """Return the examples in which the runtime would see any of these keywords."""
        if not self.study.expectations:
            return 0
        if new := sorted(set(keywords).difference(self._examples)):
            self._search_examples(new)
        found = 0
        for keyword in keywords:
            found |= self._examples[keyword]
        return found

    def _search_examples(self, keywords: list[str]) -> None:
        index = self.study.suite.index
        queries = [index.runtime.trigger(Channel.KEYWORD, keyword).query for keyword in keywords]
        rows = matches(index.corpus, queries, index.hits(queries), index.corpus.session_piece)
        found = Matches.unpack(rows)
        hits = dict.fromkeys(keywords, 0)
        for query, example in zip(found.query.tolist(), found.session.tolist(), strict=True):
            hits[keywords[query]] |= 1 << example
        self._examples |= hits


class LessonEvidence:
    """All the evidence on one lesson. `training` masks the examples that an answer may see."""

    def __init__(self, shared: LibraryEvidence, lesson: Lesson) -> None:
        self.shared = shared
        self.lesson = lesson
        self.reading = shared.vocabulary.reading(lesson)
        numbered = list(enumerate(shared.study.expectations))
        self.right = mask_of(n for n, wanted in numbered if lesson.name in wanted.expected)
        self.wrong = mask_of(n for n, wanted in numbered if wanted.is_wrong(lesson.name))
        self._forbidding = mask_of(n for n, wanted in numbered if lesson.name in wanted.forbidden)

    @cached_property
    def history(self) -> RelevantMoments:
        relevance = self.shared.study.relevance.edited([self.lesson])
        commands = {offer.text for offer in self.offers if offer.kind is PhraseKind.COMMAND}
        return RelevantMoments(self.shared.sample, relevance, self.lesson.name, commands)

    def right_hits(self, *keywords: str) -> int:
        return self.right and self.shared.find_examples(*keywords) & self.right

    def wrong_hits(self, *keywords: str) -> int:
        return self.shared.find_examples(*keywords) & self.wrong

    @property
    def is_labelled_wrong(self) -> bool:
        """Whether its labels are mostly wrong. Two right ones put the fault with a keyword."""
        right = (self.right & self.shared.labels).bit_count()
        return right < min((self._forbidding & self.shared.labels).bit_count(), 2)

    # Its keywords

    def refute(self, keyword: str, training: int = EVERY_EXAMPLE) -> str | None:
        """Say how the examples show a keyword to be wrong, if they do."""
        # Scenarios that were all written for other lessons may simply have overlooked this one.
        if not (self.right | self._forbidding) & training:
            return None
        right = (self.right_hits(keyword) & training).bit_count()
        wrong = (self.wrong_hits(keyword) & training).bit_count()
        if wrong > right + 1:
            return f"It hits {wrong} scenarios or labels wrongly, and {right} rightly."
        return None

    def find_fault(self, keyword: str, training: int = EVERY_EXAMPLE) -> str | None:
        """Say why a keyword should go. Examples outrank history, and a silent keyword stays."""
        if refutation := self.refute(keyword, training):
            return refutation
        right = (self.right_hits(keyword) & training).bit_count()
        wrong = (self.wrong_hits(keyword) & training).bit_count()
        if (right > wrong + 1 and not self.is_routine(keyword)) or not self.is_noise(keyword):
            return None
        sessions = count(len(self.history.reach(keyword).sessions), "session")
        return f"It matches {sessions}, mostly at moments that are about something else."

    def find_defence(self, keyword: str) -> str | None:
        """Say why the lesson's author would keep a keyword, however its hits look."""
        if keyword in self.comments:
            return "Its author commented on it."
        if self.reading.is_about(keyword) and (" " in keyword or not self.is_routine(keyword)):
            return "It is what the lesson is about."
        return None

    @cached_property
    def comments(self) -> dict[str, str]:
        return find_comments(self.lesson.source)

    def is_routine(self, phrase: str) -> bool:
        """Tell whether a phrase is in too many sessions to mark a particular moment."""
        return self.shared.sample.count(phrase) >= max(
            LEAST_SESSIONS, BROAD * self.shared.sample.size
        )

    def is_noise(self, phrase: str) -> bool:
        """Tell whether a phrase hits often and wrongly."""
        sample = self.shared.sample
        if sample.count(phrase) < max(LEAST_SESSIONS, _LEAST_RATE * sample.size):
            return False
        return bool(self.history.reach(phrase).first.mean() < self.least_precision(phrase))

    def least_precision(self, phrase: str) -> float:
        """The more sessions a phrase matches, the more it costs, and the better it must be."""
        least = LEAST_PRECISION + _PRECISION_PER_RATE * self.shared.sample.rate(phrase)
        return max(least, LIKELY_RIGHT) if self.is_routine(phrase) else least

    def find_matched(self, keywords: Sequence[str]) -> Array:
        """Return the sessions that these keywords match, or the lesson's other triggers."""
        study = self.shared.study
        name = self.lesson.name
        others = [each for each in study.triggers(name) if each.channel is not Channel.KEYWORD]
        matched = [study.tally.matched(name, each.text.strip()) for each in others]
        return np.unique(np.concatenate([self.shared.sample.sessions(*keywords), *matched]))

    # Its phrases

    @cached_property
    def offers(self) -> list[Offer]:
        """The phrases of its own text that single it out."""
        vocabulary = self.shared.vocabulary
        return [o for o in self.reading.offers.values() if vocabulary.is_own(self.reading, o.text)]

    def is_usable(self, phrase: str) -> bool:
        """Tell whether neither history nor an example objects to adding a phrase."""
        if self.wrong_hits(phrase) or self.is_routine(phrase):
            return False
        if not self.shared.sample.count(phrase):
            return True
        return bool(self.history.reach(phrase).first.mean() >= self.least_precision(phrase))

    def find_narrower(self, keyword: str) -> list[Offer]:
        """Return its commands and errors that hold a keyword as a whole word or words."""
        words = " ".join(phrases.words(keyword))
        # A command that it only passes by counts if a right example has it.
        shown = filter(self.right_hits, self.reading.command_names) if self.right else ()
        offers = {text: Offer(text, PhraseKind.COMMAND) for text in shown}
        offers |= {offer.text: offer for offer in self.offers}
        return [
            offer
            for offer in offers.values()
            if offer.kind in (PhraseKind.COMMAND, PhraseKind.ERROR)
            and words
            and f" {words} " in f" {' '.join(phrases.words(offer.text))} "
            and offer.text not in keyword.lower()
        ]

    @cached_property
    def sighted(self) -> list[Offer]:
        """The offers that its likeliest moments have, or its right examples.

        Only an error counts in a tool's output, which is mostly the contents of files.
        """
        if self.right:
            self.shared.find_examples(*(offer.text for offer in self.offers))
        elif not any(self.shared.sample.count(offer.text) for offer in self.offers):
            return []  # Scoring history for a lesson is the slow part.
        passages = self.history.passages()
        said = "\n".join(passage.said for passage in passages)
        seen = "\n".join(passage.seen for passage in passages)
        # Plain words raise a moment's relevance by themselves. "New package" says nothing for a
        # lesson on mypy where mypy is never mentioned.
        has_come_up = all(
            any(word in passage.stems for passage in passages) for word in self.reading.key_words
        )

        def is_in_history(offer: Offer) -> bool:
            if offer.kind is PhraseKind.TERM and not has_come_up:
                return False
            return offer.text in said or (offer.kind is PhraseKind.ERROR and offer.text in seen)

        found = [o for o in self.offers if self.right_hits(o.text) or is_in_history(o)]
        return found + self._find_terms_in_examples() if self.right else found

    def _find_terms_in_examples(self) -> list[Offer]:
        """Return the terms of its title and keywords that several right examples have."""
        written = phrases.phrases("\n".join([self.lesson.title, *self.lesson.keywords]))
        terms = [
            text
            for text in dict.fromkeys(map(phrases.singular, written))
            if text not in self.reading.offers
            and (is_compound(text) or (text.isalpha() and text in self.lesson.stem))
        ]
        self.shared.find_examples(*terms)
        return [Offer(t, PhraseKind.TERM) for t in terms if self.right_hits(t).bit_count() > 1]
