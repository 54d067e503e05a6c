"""What history, scenarios and labels say about one lesson's keywords and phrases.

An *example* is a scenario or a label. A set of them is a bit mask, in the order of the suite.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.candidates import Offer, PhraseKind, Vocabulary, is_compound
from lessonlab.advice.keywords.comments import find_comments
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.arrays import Scores, SessionNumbers
from lessonlab.matching.relevance import fitted
from lessonlab.matching.relevance.score import LIKELY_RIGHT, specificity
from lessonlab.matching.relevance.texts import MomentText
from lessonlab.runtimes.model import Channel
from lessonlab.study.relevance import LikelyMoments
from lessonlab.study.study import Study
from lessonlab.study.table import BROAD
from lessonlab.text import count

EVERY_EXAMPLE = -1
LEAST_SESSIONS = 3
"""Fewer matches than this say nothing, whatever share of a short history they are."""
_LEAST_RATE = 0.02
LEAST_PRECISION = 0.1
_PRECISION_PER_RATE = 0.25
_FAINTEST = 0.005
"""Lower scores are all taken for this one."""
_WORTH_READING = 0.1
_PASSAGES_REMEMBERED = 1 << 13
_MOST_READ = 120
_MOST_READ_IN_A_SESSION = 3


def mask_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


class _Passage:
    """A row of the survey, in lower case. Many lessons share one."""

    def __init__(self, moment: MomentText) -> None:
        self.all_said = moment.said.lower()
        said, seen = moment.shortened()
        self.said = said.lower()
        """This and `seen` are the part that relevance read."""
        self.seen = seen.lower()

    @cached_property
    def stems(self) -> set[str]:
        return phrases.content_stems(self.said)


class LibraryEvidence:
    """The searches that all of a study's lessons share."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.survey = study.relevance.survey
        self.vocabulary = Vocabulary(study.library)
        self._examples: dict[str, int] = {}
        self.passage = lru_cache(_PASSAGES_REMEMBERED)(self._read_passage)

    def _read_passage(self, row: int) -> _Passage:
        session, piece = self.survey.sessions.item(row), self.survey.pieces.item(row)
        return _Passage(self.study.relevance.moment(session, piece))

    @cached_property
    def labels(self) -> int:
        """The examples that are labels."""
        return mask_of(n for n, each in enumerate(self.study.suite.files.scenarios) if each.label)

    def find_examples(self, *keywords: str) -> int:
        """Return the examples in which the runtime would see any of these keywords."""
        if not self.study.expectations:
            return 0
        if new := sorted(set(keywords).difference(self._examples)):
            hits = dict.fromkeys(new, 0)
            for keyword, example in self.study.find_in_scenarios(new):
                hits[keyword] |= 1 << example
            self._examples |= hits
        found = 0
        for keyword in keywords:
            found |= self._examples[keyword]
        return found


class LessonEvidence:
    """All the evidence on one lesson. `training` masks the examples that an answer may see."""

    def __init__(self, shared: LibraryEvidence, lesson: Lesson) -> None:
        self.shared = shared
        self.survey = shared.survey
        self.lesson = lesson
        self.reading = shared.vocabulary.reading(lesson)
        numbered = list(enumerate(shared.study.expectations))
        self.right = mask_of(n for n, wanted in numbered if lesson.name in wanted.expected)
        self.wrong = mask_of(n for n, wanted in numbered if wanted.is_wrong(lesson.name))
        self._forbidding = mask_of(n for n, wanted in numbered if lesson.name in wanted.forbidden)
        self._relevance = shared.study.relevance.edited([lesson])
        self._first_hits: dict[str, LikelyMoments] = {}

    # History

    @cached_property
    def _scores(self) -> Scores:
        """Its relevance at each row of the survey."""
        scores = self._relevance.in_survey(self.lesson.name).probabilities
        return np.maximum(scores, _FAINTEST).astype(np.float32)

    def first_hits(self, keyword: str) -> LikelyMoments:
        """Score a keyword's first hit in each session, as an injection by it would be."""
        if keyword not in self._first_hits:
            self._first_hits[keyword] = self._score_first_hits(keyword)
        return self._first_hits[keyword]

    def _score_first_hits(self, keyword: str) -> LikelyMoments:
        rows = self.survey.first_rows_hit(keyword)
        scores = self._scores[rows]
        if any(offer[:2] == (keyword, PhraseKind.COMMAND) for offer in self.offers):
            # One in a tool's output, such as git's hints, was not run.
            for place in np.flatnonzero(scores > _FAINTEST):
                if keyword not in self.shared.passage(rows.item(place)).all_said:
                    scores[place] = _FAINTEST
        telling_words = specificity(keyword, keyword, self._relevance.discounts)
        raised = scores * np.exp(fitted.SPECIFICITY * telling_words)
        probabilities = raised / (raised + 1 - scores)
        return LikelyMoments(self.survey.sessions[rows], self.survey.pieces[rows], probabilities)

    def precision(self, keyword: str) -> float:
        """Return the mean relevance of a keyword's first hits, or 0 if it has none."""
        if not self.survey.count(keyword):
            return 0.0
        return float(self.first_hits(keyword).probabilities.mean())

    def fit(self, phrase: str) -> float:
        """Return the relevance of a phrase by itself."""
        return self._relevance.probability(self.lesson.name, MomentText(phrase))

    def _read_likeliest(self) -> list[_Passage]:
        """Read its likeliest moments, a few from each session."""
        rows = np.flatnonzero(self._scores >= _WORTH_READING)
        read: Counter[int] = Counter()
        passages: list[_Passage] = []
        for row in rows[np.argsort(-self._scores[rows], kind="stable")].tolist():
            session = self.survey.sessions.item(row)
            read[session] += 1
            if read[session] <= _MOST_READ_IN_A_SESSION:
                passages.append(self.shared.passage(row))
            if len(passages) == _MOST_READ:
                break
        return passages

    # Examples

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
        sessions = count(self.survey.count(keyword), "session")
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
        return self.survey.count(phrase) >= max(LEAST_SESSIONS, BROAD * self.survey.size)

    def is_noise(self, phrase: str) -> bool:
        """Tell whether a phrase hits often and wrongly."""
        is_common = self.survey.count(phrase) >= max(LEAST_SESSIONS, _LEAST_RATE * self.survey.size)
        return is_common and not self._earns_its_hits(phrase)

    def _earns_its_hits(self, phrase: str) -> bool:
        """Tell whether a phrase is right often enough. The more it matches, the more it costs."""
        least = LEAST_PRECISION + _PRECISION_PER_RATE * self.survey.count(phrase) / self.survey.size
        if self.is_routine(phrase):
            least = max(least, LIKELY_RIGHT)
        return self.precision(phrase) >= least

    def find_matched(self, keywords: Sequence[str]) -> SessionNumbers:
        """Return the sessions reached by these keywords, its other triggers, or relevance."""
        study = self.shared.study
        name = self.lesson.name
        others = [each for each in study.triggers(name) if each.channel is not Channel.KEYWORD]
        matched = [study.tally.matched(name, each.text.strip()) for each in others]
        injections = study.tally.injections_of(name)
        by_relevance = injections["session"][injections["channels"] == 1 << Channel.RELEVANCE]
        by_keywords = self.survey.sessions_hit(*keywords)
        return np.unique(np.concatenate([by_keywords, by_relevance, *matched]))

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
        return not self.survey.count(phrase) or self._earns_its_hits(phrase)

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
        elif not any(self.survey.count(offer.text) for offer in self.offers):
            return []  # Scoring history for a lesson is the slow part.
        passages = self._read_likeliest()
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
