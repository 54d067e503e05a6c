"""What scenarios and private labels say about one lesson's keywords.

An *example* is a scenario or a label. A set of them is a bit mask, in the order of the suite.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.candidates import Vocabulary, is_writable
from lessonlab.advice.keywords.phrase_model import Traits
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.hits import Matches
from lessonlab.matching.search import matches
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study
from lessonlab.transcripts.masking import MASK, masked

EVERY_EXAMPLE = -1


def mask_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


class ExampleHits:
    """The examples in which the runtime would see each keyword."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._hits: dict[str, int] = {}

    def of(self, *keywords: str) -> int:
        """The examples that any of these hits."""
        self.search(keywords)
        found = 0
        for keyword in keywords:
            found |= self._hits[keyword]
        return found

    def search(self, keywords: Iterable[str]) -> None:
        new = sorted({keyword for keyword in keywords if keyword not in self._hits})
        hits = dict.fromkeys(new, 0)
        if new and self._study.expectations:
            index = self._study.suite.index
            queries = [index.runtime.trigger(Channel.KEYWORD, keyword).query for keyword in new]
            rows = matches(index.corpus, queries, index.hits(queries), index.corpus.session_piece)
            found = Matches.unpack(rows)
            for query, example in zip(found.query.tolist(), found.session.tolist(), strict=True):
                hits[new[query]] |= 1 << example
        self._hits |= hits


class Examples:
    """The examples in which one lesson should fire and should not, and phrases that may tell."""

    def __init__(
        self, study: Study, lesson: Lesson, vocabulary: Vocabulary, hits: ExampleHits
    ) -> None:
        self._study = study
        self._lesson = lesson
        self._vocabulary = vocabulary
        self._reading = vocabulary.reading(lesson)
        self._hits = hits
        numbered = list(enumerate(study.expectations))
        self._expecting = [n for n, wanted in numbered if lesson.name in wanted.expected]
        self.right = mask_of(self._expecting)
        self.wrong = mask_of(n for n, wanted in numbered if wanted.is_wrong(lesson.name))
        self.forbidding = mask_of(n for n, wanted in numbered if lesson.name in wanted.forbidden)

    def traits(self, keywords: Sequence[str], training: int) -> Iterator[Traits]:
        """The candidates that someone would have who saw only the `training` examples."""
        reading = self._reading
        written = "\n".join(keywords).lower()
        for text, sources in self._sources.items():
            mentions = max(reading.mentions[text], text in reading.offers)
            in_keywords = text in written
            hits = self._hits.of(text) & training
            if mentions or in_keywords:
                is_candidate = hits & self.right or mentions > 1 or text in reading.offers
            else:
                # One example is no evidence for a phrase, unless it narrows a keyword.
                narrows = any(keyword.lower() in text for keyword in keywords)
                is_candidate = (sources & training).bit_count() >= (1 if narrows else 2)
            if is_candidate or in_keywords:
                yield Traits(
                    text=text,
                    right_hits=hits & self.right,
                    wrong_hits=hits & self.wrong,
                    mentions=mentions,
                    in_code=text in reading.code,
                    in_gist=text in reading.gist,
                    in_keywords=in_keywords,
                    is_offered=text in reading.offers,
                    on_subject=not reading.subject.isdisjoint(phrases.stems(text)),
                    elsewhere=self._vocabulary.elsewhere(reading, text),
                )

    @cached_property
    def _sources(self) -> dict[str, int]:
        """Each phrase of the lesson and of its right examples, and the examples that have it."""
        if not self.right:
            return {}
        in_keywords = phrases.phrases("\n".join(self._lesson.keywords))
        in_text = phrases.phrases(self._reading.text)
        sources = dict.fromkeys([*in_text, *self._reading.offers, *in_keywords], 0)
        for number in self._expecting:
            for phrase in self._phrases_of(number):
                sources[phrase] = sources.get(phrase, 0) | 1 << number
        sources = {text: sources[text] for text in sorted(sources) if is_writable(text)}
        self._hits.search(sources)
        return sources

    def _phrases_of(self, number: int) -> Iterable[str]:
        """A label is transcript text, so it may only put the lesson's own words in order."""
        scenario = self._study.suite.index.scenarios[number]
        if scenario.private:
            return filter(self._reading.is_rewording, phrases.phrases(scenario.text))
        return phrases.phrases(masked(scenario.text).replace(MASK, "\n"))
