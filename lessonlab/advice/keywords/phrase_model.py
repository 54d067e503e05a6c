"""Picks a few keywords for one lesson from a handful of examples.

With four examples, the phrase that fits them best is usually an accident. So each phrase's chances
of hitting a *new* text, rightly and wrongly, come from its hits and from a prior, and the set with
the best expected F1 wins.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.candidates import is_writable
from lessonlab.advice.keywords.evidence import LessonEvidence
from lessonlab.transcripts.masking import MASK, masked

_MOST_KEYWORDS = 6
_LEAST_PRECISION = 0.7
_LEAST_GAIN = 0.003
_MOST_RATE = 0.15
_SHORTEST_HISTORY = 20
"""A shorter one says little about rates, and counts as this long."""
_OTHERS_PER_EXAMPLE = 15
"""However few scenarios there are, most texts are about something else."""
_PRIOR_RIGHT_TEXTS = 0.5
_PRIOR_WRONG_TEXTS = 100
_LETTERS_PER_UNSPACED_CHARACTER = 3


class Traits(NamedTuple):
    """What is known of a phrase. Sets of examples are bit masks."""

    text: str
    right_hits: int
    wrong_hits: int
    mentions: int
    """How often the lesson uses it."""
    in_code: bool
    in_symptoms: bool
    in_keywords: bool
    elsewhere: float
    """The share of other lessons that use it."""
    history_rate: float


class Prediction(NamedTuple):
    """How a phrase is expected to do on new texts."""

    text: str
    hits: int
    """The right examples that it hits."""
    recall: float
    false_hits: float
    """For each text in which the lesson should fire."""

    @property
    def precision(self) -> float:
        return self.recall / (self.recall + self.false_hits)


class PhraseSearch:
    """Searches the phrases of a lesson and of its right examples."""

    def __init__(self, evidence: LessonEvidence) -> None:
        self._evidence = evidence

    def choose(self, keywords: Sequence[str], training: int) -> list[str]:
        """Return the phrases that someone should add who saw only the `training` examples."""
        right = (self._evidence.right & training).bit_count()
        wrong = (self._evidence.wrong & training).bit_count()
        if not right:
            return []
        grounded = filter(_is_grounded, self._find_traits(keywords, training))
        predictions = (predict(traits, right, wrong) for traits in grounded)
        return best_together([each for each in predictions if each.precision >= _LEAST_PRECISION])

    def _find_traits(self, keywords: Sequence[str], training: int) -> Iterator[Traits]:
        evidence = self._evidence
        reading = evidence.reading
        survey = evidence.survey
        written = "\n".join(keywords).lower()
        for text, sources in self.sources.items():
            mentions = max(reading.mentions[text], text in reading.offers)
            if not (mentions or text in written):
                # One example is no evidence for a phrase, unless it narrows a keyword.
                narrows = any(keyword.lower() in text for keyword in keywords)
                if (sources & training).bit_count() < (1 if narrows else 2):
                    continue
            yield Traits(
                text=text,
                right_hits=evidence.right_hits(text) & training,
                wrong_hits=evidence.wrong_hits(text) & training,
                mentions=mentions,
                in_code=text in reading.code,
                in_symptoms=text in reading.symptoms,
                in_keywords=text in written,
                elsewhere=evidence.shared.vocabulary.elsewhere(reading, text),
                history_rate=survey.count(text) / max(survey.size, _SHORTEST_HISTORY),
            )

    @cached_property
    def sources(self) -> dict[str, int]:
        """Each phrase of the lesson and of its right examples, and the examples that have it."""
        evidence = self._evidence
        in_keywords = phrases.phrases("\n".join(evidence.lesson.keywords))
        in_text = phrases.phrases(evidence.reading.text)
        sources = dict.fromkeys([*in_text, *evidence.reading.offers, *in_keywords], 0)
        for number, scenario in enumerate(evidence.shared.study.suite.index.scenarios):
            # A label is transcript text, and no word of it may reach the workspace.
            if evidence.right >> number & 1 and not scenario.private:
                for phrase in phrases.phrases(masked(scenario.text).replace(MASK, "\n")):
                    sources[phrase] = sources.get(phrase, 0) | 1 << number
        return {text: sources[text] for text in sorted(sources) if is_writable(text)}


def _is_grounded(traits: Traits) -> bool:
    """Whether enough speaks for a phrase. Only a plain word of the prose needs examples."""
    hits = traits.right_hits.bit_count()
    if traits.history_rate > _MOST_RATE:
        return False
    if not traits.text.isalpha() or phrases.is_unspaced(traits.text):
        return bool(hits or traits.mentions > 1 or traits.in_keywords)
    is_stressed_code = traits.in_code and traits.mentions > (1 if hits else 3)
    return hits > 1 or is_stressed_code or (traits.in_keywords and traits.mentions > 1)


def predict(traits: Traits, right_examples: int, wrong_examples: int) -> Prediction:
    """Estimate a phrase's chances. The priors' weights are rounded from a logistic fit."""
    hits = traits.right_hits.bit_count()
    letters = len(traits.text)
    if phrases.is_unspaced(traits.text):
        letters *= _LETTERS_PER_UNSPACED_CHARACTER
    length = math.log(min(letters, 24) / 8)
    commonness = math.log1p(100 * traits.elsewhere) + math.log1p(50 * traits.history_rate)
    spread = 0.4 * (commonness + (" " in traits.text))
    is_own = bool(traits.mentions or traits.in_keywords)
    stress = 1.1 * math.log1p(traits.mentions) + 1.2 * traits.in_code
    stress += 2 * (traits.in_symptoms + traits.in_keywords)

    right_prior = _logistic(-2.7 - 2.9 * is_own + stress + spread - 1.1 * length)
    # It is a candidate because it hit, so its first hits prove little.
    proven = max(hits - (0.75 if is_own else 1.7), 0)
    recall = (proven + _PRIOR_RIGHT_TEXTS * right_prior) / (right_examples + _PRIOR_RIGHT_TEXTS)

    wrong_prior = _logistic(-6.9 + 0.9 * math.log1p(hits) + spread - 1.65 * length)
    wrong_hits = traits.wrong_hits.bit_count() + _PRIOR_WRONG_TEXTS * wrong_prior
    noise = wrong_hits / (wrong_examples + _PRIOR_WRONG_TEXTS)
    others = max(wrong_examples / right_examples, _OTHERS_PER_EXAMPLE)
    return Prediction(traits.text, traits.right_hits, recall, noise * others)


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


class _Prospect(NamedTuple):
    """How some phrases are expected to do together."""

    covered: int = 0
    recall: float = 0.0
    false_hits: float = 0.0

    @property
    def f1(self) -> float:
        return 2 * self.recall / (1 + self.recall + self.false_hits)

    def plus(self, prediction: Prediction) -> "_Prospect":
        """Add a phrase, as far as it does not overlap with the others."""
        new_hits = (prediction.hits & ~self.covered).bit_count()
        fresh = (new_hits + 1 - self.recall) / (prediction.hits.bit_count() + 1)
        return _Prospect(
            self.covered | prediction.hits,
            min(self.recall + prediction.recall * fresh, 1.0),
            self.false_hits + prediction.false_hits,
        )


def best_together(predictions: Sequence[Prediction]) -> list[str]:
    """The few phrases with the best expected F1."""
    pool = list(predictions)
    chosen: list[str] = []
    prospect = _Prospect()
    while pool and len(chosen) < _MOST_KEYWORDS:
        prospects = {prediction: prospect.plus(prediction) for prediction in pool}
        best = max(pool, key=lambda prediction: prospects[prediction].f1)
        if prospects[best].f1 < prospect.f1 + _LEAST_GAIN:
            break
        prospect = prospects[best]
        chosen = [text for text in chosen if best.text not in text] + [best.text]
        pool = [prediction for prediction in pool if not _repeats(prediction, best)]
    return chosen


def _repeats(prediction: Prediction, chosen: Prediction) -> bool:
    """Whether it is a longer form of the chosen phrase, or another part of its sentence."""
    shares_a_word = not set(prediction.text.split()).isdisjoint(chosen.text.split())
    return chosen.text in prediction.text or (shares_a_word and prediction.hits == chosen.hits)
