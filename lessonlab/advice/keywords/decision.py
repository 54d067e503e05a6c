"""Decides on one lesson's keywords from examples and history. Examples have the last word."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lessonlab.advice.keywords import phrase_model, phrases
from lessonlab.advice.keywords.candidates import Offer, PhraseKind, Vocabulary
from lessonlab.advice.keywords.examples import EVERY_EXAMPLE, ExampleHits, Examples
from lessonlab.advice.keywords.phrase_model import Prediction
from lessonlab.advice.keywords.sample import HistorySample, RelevantMoments
from lessonlab.advice.keywords.verdicts import Verdicts, narrower_than
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Array
from lessonlab.matching.relevance.texts import MomentText
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study
from lessonlab.text import count

_MOST_NARROWER = 4
_RESCUERS_TRIED = 40


class LibraryEvidence:
    """The work that all of a study's lessons share."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.sample = HistorySample(study.history, study.progress)
        self.vocabulary = Vocabulary(study.library)
        self.hits = ExampleHits(study)


@dataclass
class KeywordDecision:
    """Changes to a list of keywords, each with its reason."""

    before: Sequence[str]
    remove: dict[str, str] = field(default_factory=dict)
    add: dict[str, str] = field(default_factory=dict)

    @property
    def after(self) -> list[str]:
        return [keyword for keyword in self.before if keyword not in self.remove] + list(self.add)

    def covers(self, text: str) -> bool:
        """Whether a keyword that stays hits wherever this text occurs."""
        return any(phrases.holds(keyword, text) for keyword in self.after)

    def take(self, text: str, reason: str) -> None:
        """Adds a phrase, unless it adds nothing, or would bring back all hits of a removed one."""
        if self.covers(text) or any(text in keyword.lower() for keyword in self.remove):
            return
        self.add = {other: why for other, why in self.add.items() if text not in other}
        self.add[text] = reason


class LessonEvidence:
    """All the evidence on one lesson. `training` masks the examples that a decision may see."""

    def __init__(self, shared: LibraryEvidence, lesson: Lesson) -> None:
        self.lesson = lesson
        self._shared = shared
        self._hits = shared.hits
        self._relevance = shared.study.relevance.edited([lesson])
        self.belonging = RelevantMoments(shared.sample, self._relevance, lesson.name)
        self.examples = Examples(shared.study, lesson, shared.vocabulary, shared.hits)
        reading = shared.vocabulary.reading(lesson)
        self._verdicts = Verdicts(reading, shared.vocabulary, shared.sample, self.belonging)

    def phrases_to_try(self) -> list[str]:
        """Most of what `decide` will look for in history."""
        promising = phrase_model.promising(self._predictions(self.lesson.keywords, EVERY_EXAMPLE))
        new = [each.text for each in promising] + [offer.text for offer in self._verdicts.sighted]
        return self.keywords_and_narrower() + new

    def keywords_and_narrower(self) -> list[str]:
        """Most of what `cut` will look for."""
        narrower = narrower_than(self.lesson.keywords, self._verdicts.offers)
        return self.lesson.keywords + [offer.text for offer in narrower]

    def decide(
        self, keywords: Sequence[str], training: int = EVERY_EXAMPLE, *, foresee: bool = False
    ) -> KeywordDecision:
        """With `foresee`, it also adds phrases that only future scenarios are expected to need."""
        decision = KeywordDecision(keywords)
        for keyword in keywords:
            if reason := self._complaint(keyword, training):
                decision.remove[keyword] = reason
        self._extend(decision, training, foresee=foresee)
        self._make_good(decision, training)
        return decision

    def cut(self) -> KeywordDecision:
        """For a library that is too loud: drops the keyword that wastes most, though not noise."""
        decision = KeywordDecision(self.lesson.keywords)
        wasteful = [
            keyword
            for keyword in decision.before
            if self._verdicts.waste(keyword) and not self._is_vouched_for(keyword, EVERY_EXAMPLE)
        ]
        if wasteful:
            worst = max(wasteful, key=self._verdicts.waste)
            decision.remove[worst] = "Most of its hits look wrong, and the library fires too often."
            self._make_good(decision, EVERY_EXAMPLE)
        return decision

    def _make_good(self, decision: KeywordDecision, training: int) -> None:
        """Puts back what the removals would lose."""
        self._add_narrower_keywords(decision, training)
        self._keep_right_examples(decision, training)
        self._keep_a_trigger(decision, training)
        for keyword in list(decision.remove):
            if decision.covers(keyword):  # Removing "python3" beside "python" would do nothing.
                del decision.remove[keyword]

    def extension(self, keywords: Sequence[str]) -> KeywordDecision:
        """Additions only."""
        decision = KeywordDecision(keywords)
        self._extend(decision, EVERY_EXAMPLE, foresee=False)
        return decision

    def as_if_never_tuned(self) -> list[str]:
        """Its keywords, without those that the examples alone would have led to.

        One that an earlier run fitted to the examples would leak them into every fold.
        """
        keywords = self.lesson.keywords
        found = {*self._foreseen([], EVERY_EXAMPLE), *self._foreseen(keywords, EVERY_EXAMPLE)}
        fitted = {text for text in found if self._right(EVERY_EXAMPLE, text)}
        return [keyword for keyword in keywords if keyword.lower() not in fitted]

    def _foreseen(self, keywords: Sequence[str], training: int) -> list[str]:
        """The phrases that are expected to do best on examples like these."""
        promising = phrase_model.promising(self._predictions(keywords, training))
        return phrase_model.best_together(self._unobjectionable(promising))

    def _right(self, training: int, *keywords: str) -> int:
        return self._hits.of(*keywords) & self.examples.right & training

    def _wrong(self, training: int, *keywords: str) -> int:
        return self._hits.of(*keywords) & self.examples.wrong & training

    def _is_refuted(self, keyword: str, training: int) -> bool:
        right = self._right(training, keyword).bit_count()
        return self._wrong(training, keyword).bit_count() > right + 1

    def _is_vouched_for(self, keyword: str, training: int) -> bool:
        wrong = self._wrong(training, keyword).bit_count()
        is_mostly_right = self._right(training, keyword).bit_count() > wrong + 1
        return is_mostly_right and not self._verdicts.is_routine(keyword)

    def _complaint(self, keyword: str, training: int) -> str | None:
        """Why a keyword should go. It must do harm: it may be for a case that has not come up."""
        right = self._right(training, keyword).bit_count()
        wrong = self._wrong(training, keyword).bit_count()
        if self._is_refuted(keyword, training) and self._has_say(training):
            return f"It hits {wrong} scenarios or labels wrongly, and {right} rightly."
        if self._is_vouched_for(keyword, training) or not self._verdicts.is_noise(keyword):
            return None
        sessions = count(len(self.belonging.reach(keyword).sessions), "session")
        return f"It matches {sessions}, mostly at moments that are about something else."

    def _has_say(self, training: int) -> bool:
        """Scenarios that were all written for other lessons may simply have overlooked this one."""
        return bool((self.examples.right | self.examples.forbidding) & training)

    def _predictions(self, keywords: Sequence[str], training: int) -> list[Prediction]:
        right = (self.examples.right & training).bit_count()
        wrong = (self.examples.wrong & training).bit_count()
        if not right:
            return []
        grounded = filter(phrase_model.is_grounded, self.examples.traits(keywords, training))
        return [phrase_model.predict(traits, right, wrong) for traits in grounded]

    def _unobjectionable(self, predictions: list[Prediction]) -> list[Prediction]:
        self._shared.sample.search(each.text for each in predictions)
        return [each for each in predictions if self._verdicts.is_usable(each.text)]

    def _extend(self, decision: KeywordDecision, training: int, *, foresee: bool) -> None:
        for text in self._foreseen(decision.before, training):
            fixed = self._right(training, text) & ~self._right(training, *decision.after)
            # One plain word in one example is often a coincidence.
            is_convincing = not text.isalpha() or self._right(training, text).bit_count() > 1
            if fixed and is_convincing:
                missed = count(fixed.bit_count(), "scenario or label", "scenarios or labels")
                decision.take(text, f"It catches {missed} that would be missed.")
            elif foresee:
                decision.take(text, "It is likely to catch cases like the lesson's scenarios.")
        offers = self._verdicts.additions(
            decision.after, self._matched_otherwise, lambda text: not self._wrong(training, text)
        )
        for offer in offers:
            decision.take(offer.text, f"{offer.kind.value}, seen where the lesson belongs.")

    def _add_narrower_keywords(self, decision: KeywordDecision, training: int) -> None:
        """Replace removed keywords with the lesson's commands and errors that contain them.

        Removing "git" adds "git worktree add", even if no past session has used it.
        """
        offers = narrower_than(decision.remove, self._verdicts.offers)
        literal = [
            offer for offer in offers if offer.kind in (PhraseKind.COMMAND, PhraseKind.ERROR)
        ]
        for offer in self._most_fitting(literal, decision, training)[:_MOST_NARROWER]:
            decision.take(offer.text, f"{offer.kind.value}, which a removed keyword caught.")

    def _most_fitting(
        self, offers: list[Offer], decision: KeywordDecision, training: int
    ) -> list[Offer]:
        """The harmless ones, none a longer form of another, by how much they are the lesson's."""
        removed = {keyword.lower() for keyword in decision.remove}
        offers = [offer for offer in offers if not any(offer.text in gone for gone in removed)]
        self._shared.sample.search(offer.text for offer in offers)
        harmless = [
            offer
            for offer in offers
            if self._verdicts.is_usable(offer.text) and not self._wrong(training, offer.text)
        ]
        shortest = [
            offer
            for offer in harmless
            if not any(other.text in offer.text for other in harmless if other != offer)
        ]

        def fit(offer: Offer) -> float:
            return self._relevance.probability(self.lesson.name, MomentText(offer.text))

        return sorted(shortest, key=fit, reverse=True)

    def _keep_right_examples(self, decision: KeywordDecision, training: int) -> None:
        """What only a removed keyword reached gets another phrase, or else that keyword back."""

        def lost() -> int:
            reached = self._right(training, *decision.before)
            return reached & ~self._right(training, *decision.after)

        if not lost():
            return
        reaching = [
            each for each in self._predictions(decision.before, training) if each.hits & lost()
        ]
        reaching.sort(key=lambda each: each.precision, reverse=True)
        for each in self._unobjectionable(reaching[:_RESCUERS_TRIED]):
            if each.hits & lost():
                decision.take(each.text, "It keeps a scenario or label that would be lost.")
        for keyword in list(decision.remove):
            if self._right(training, keyword) & lost() and not self._is_refuted(keyword, training):
                del decision.remove[keyword]

    def _keep_a_trigger(self, decision: KeywordDecision, training: int) -> None:
        """The last keyword goes only if one of the lesson's own phrases can take its place."""
        if decision.after or not decision.remove:
            return
        if fitting := self._most_fitting(self._verdicts.offers, decision, training):
            reason = f"{fitting[0].kind.value}, so that the lesson keeps a keyword."
            decision.take(fitting[0].text, reason)
        else:
            del decision.remove[min(decision.remove, key=self._shared.sample.rate)]

    @cached_property
    def _matched_otherwise(self) -> Array:
        """The sessions that its patterns, tools or name match. A keyword adds nothing there."""
        study = self._shared.study
        every = study.triggers(self.lesson.name)
        triggers = [each for each in every if each.channel is not Channel.KEYWORD]
        matched = [study.tally.matched(self.lesson.name, each.text.strip()) for each in triggers]
        return np.concatenate([np.empty(0, int), *matched])
