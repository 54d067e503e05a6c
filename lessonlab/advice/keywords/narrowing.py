"""Chooses the phrases that replace a lesson's broad keywords."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from lessonlab.advice.keywords.phrases import (
    Vocabulary,
    content_stems,
    phrases,
    reads_well,
    stem,
    tokens,
)
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import BROAD
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.queries import finder
from lessonlab.replay.searcher import Example, queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.transcripts.session import Source

_MOST_RATE_OF_ONE, _MOST_RATE_OF_ALL = 0.2, 0.25
_MOST_PHRASES = 3
_MOST_CANDIDATES = 40
_MOST_ELSEWHERE = 0.1
"""A phrase that a larger share of the other lessons use does not single this one out."""
_SOURCE_OF_ROLE = {"assistant": Source.AGENT, "tool": Source.TOOL_OUTPUT}


class _Debt(NamedTuple):
    """What one scenario needs in place of the broad keywords."""

    text: str
    options: list[str]
    hits: int


def holds(keyword: str, text: str) -> bool:
    return finder(queries_for(Channel.KEYWORD, [keyword])["gptme"][0]).holds(text.lower())


def _says_the_same(one: str, other: str) -> bool:
    return one in other or other in one or content_stems(one) == content_stems(other)


class Narrowing:
    """First whatever keeps the scenarios firing; then the lesson's phrases that real sessions
    use; and only if the lesson would otherwise match nothing, those that they do not."""

    def __init__(
        self,
        study: Study,
        lesson: Lesson,
        broad: list[str],
        hits: list[Example],
        vocabulary: Vocabulary,
    ) -> None:
        self.lesson, self.hits = lesson, hits
        self._study, self._broad, self._vocabulary = study, broad, vocabulary
        self._total = len(study.history)
        self._broad_stems = content_stems(" ".join(broad))
        self._topic = content_stems(" ".join([lesson.title, lesson.stem, *lesson.keywords]))
        self.kept = [keyword for keyword in lesson.keywords if keyword not in broad]
        self.kept_sessions = sum(len(study.tally.matched(lesson.name, k)) for k in self.kept)

    @property
    def candidates(self) -> list[str]:
        """The phrases whose rates `replacements` needs."""
        return self._shortlist + [phrase for debt in self._debts for phrase in debt.options]

    def replacements(self, counts: dict[str, int]) -> list[str] | None:
        """`counts` gives each candidate's sessions. None if a scenario could not be kept."""
        chosen = self._for_scenarios(counts)
        if chosen is None:
            return None
        self._fill(chosen, [p for p in self._shortlist if counts[p]], counts)
        if not (self.kept_sessions or any(counts[phrase] for phrase in chosen)):
            own = self._vocabulary.counts(self.lesson)
            repeated = [phrase for phrase in self._shortlist if own[phrase] > 1]
            self._fill(chosen, repeated or self._shortlist[:1], counts)
        return chosen

    def _for_scenarios(self, counts: dict[str, int]) -> list[str] | None:
        reach = Counter(phrase for debt in self._debts for phrase in debt.options)

        def worth(phrase: str) -> tuple[object, ...]:
            clean = self._is_clean(phrase, counts)
            on_topic = not self._topic.isdisjoint(content_stems(phrase))
            narrows = any(keyword.lower() in phrase for keyword in self._broad)
            fit = reach[phrase], self._affinity(phrase), -len(phrase), phrase
            return clean, reads_well(phrase), on_topic, narrows, *fit

        chosen: list[str] = []
        for debt in self._debts:
            paid = sum(phrase in debt.text for phrase in chosen)
            usable = [p for p in debt.options if counts[p] <= max(BROAD * self._total, 1)]
            if not (paid or usable or self._hits_of(self.kept, debt.text)):
                return None
            unused = sorted(set(usable) - set(chosen), key=worth, reverse=True)
            chosen += unused[: max(debt.hits - paid, 0)]
        return chosen

    def _fill(self, chosen: list[str], options: list[str], counts: dict[str, int]) -> None:
        for phrase in options:
            others = [keyword.lower() for keyword in self.kept] + chosen
            repeats = any(_says_the_same(phrase, other) for other in others)
            sessions = sum(counts[p] for p in [*chosen, phrase])
            has_room = len(chosen) < _MOST_PHRASES and sessions <= self._most(_MOST_RATE_OF_ALL)
            if has_room and not repeats and self._is_clean(phrase, counts):
                chosen.append(phrase)

    def _most(self, rate: float) -> float:
        return max(rate * self._total, 2)

    def _is_clean(self, phrase: str, counts: dict[str, int]) -> bool:
        is_rare = counts[phrase] <= self._most(_MOST_RATE_OF_ONE)
        return is_rare and not any(phrase in text for text in self._texts_to_avoid)

    @cached_property
    def _texts_to_avoid(self) -> list[str]:
        """Scenarios where it would be wrong, or could crowd out a lesson that is right."""
        texts = []
        for result, expectation in zip(
            self._study.scores.results, self._study.expectations, strict=True
        ):
            is_for_others = (
                bool(expectation.expected) and self.lesson.name not in expectation.expected
            )
            crowds = is_for_others and self._is_contested(result.scenario.id)
            if crowds or expectation.is_wrong(self.lesson.name):
                texts.append(result.scenario.text.lower())
        return texts

    @cached_property
    def _debts(self) -> list[_Debt]:
        """One phrase keeps a scenario firing. But where lessons compete for a hook's few places,
        each keyword that hits is a point of score, and each needs a phrase in its place."""
        debts, broad = [], {keyword.lower() for keyword in self._broad}
        for result, expectation in zip(
            self._study.scores.results, self._study.expectations, strict=True
        ):
            if self.lesson.name not in expectation.expected:
                continue
            text = self._readable_text(result.scenario.turns)
            hits = self._hits_of(self._broad, text)
            if not self._is_contested(result.scenario.id):
                hits = 0 if self._hits_of(self.kept, text) else min(hits, 1)
            if hits:
                debts.append(_Debt(text.lower(), sorted(set(phrases(text)) - broad), hits))
        return debts

    def _is_contested(self, scenario: str) -> bool:
        places = self._study.suite.index.runtime.places
        return places is not None and len(self._study.reasons.get(scenario, ())) >= places

    def _readable_text(self, turns: tuple[tuple[str, str], ...]) -> str:
        """A phrase from a turn that the runtime skips would keep nothing firing."""
        unread = self._study.suite.index.runtime.never_reads
        return "\n".join(text for role, text in turns if _SOURCE_OF_ROLE.get(role) not in unread)

    @staticmethod
    def _hits_of(keywords: list[str], text: str) -> int:
        return sum(holds(keyword, text) for keyword in keywords)

    @cached_property
    def _shortlist(self) -> list[str]:
        """Readable phrases about the lesson's topic, best first."""
        own = self._vocabulary.whole_phrases(self.lesson)
        fitting = {phrase for phrase in own if self._is_telling(phrase)} | self._from_hits()
        ranked = sorted(filter(self._is_its_own, fitting), key=lambda p: (-self._affinity(p), p))
        return ranked[:_MOST_CANDIDATES]

    def _is_telling(self, phrase: str) -> bool:
        """Two of three: the lesson stresses it, it has a broad word, it has only topic words."""
        stems = content_stems(phrase)
        is_stressed = self._vocabulary.counts(self.lesson)[phrase] > 1 or self._in_title(phrase)
        has_broad_word = not stems.isdisjoint(self._broad_stems)
        is_on_topic = len(stems) > 1 and stems <= self._topic
        return is_stressed + has_broad_word + is_on_topic >= 2

    def _is_its_own(self, phrase: str) -> bool:
        elsewhere = self._vocabulary.elsewhere(self.lesson, phrase)
        return elsewhere <= _MOST_ELSEWHERE or self._in_title(phrase)

    def _in_title(self, phrase: str) -> bool:
        return phrase in self.lesson.title.lower()

    def _from_hits(self) -> set[str]:
        """Phrases around real hits that join a broad keyword to another word of the topic."""
        found = set()
        for hit in self.hits:
            excerpt = hit.excerpt
            for phrase in phrases(excerpt.before[-60:] + excerpt.hit + excerpt.after[:60]):
                stems = {stem(word) for word in tokens(phrase)}
                if len(stems) > 1 and stems <= self._topic and stems & self._broad_stems:
                    found.add(phrase)
        return set(filter(reads_well, found))

    def _affinity(self, phrase: str) -> float:
        """How much a phrase, and the words that it adds to a broad keyword, are this lesson's."""
        added = [word for word in tokens(phrase) if stem(word) not in self._broad_stems]
        weakest = min((self._vocabulary.weight(self.lesson, word) for word in added), default=0.0)
        topic_words = len(content_stems(phrase) & self._topic)
        return 2 * self._vocabulary.weight(self.lesson, phrase) + weakest + 2 * topic_words
