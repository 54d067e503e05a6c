"""Picks a few keywords for one lesson from a handful of examples.

With four examples, the phrase that fits them best is usually an accident. So a fitted model gives
each phrase's chances of hitting a *new* text, rightly and wrongly, and the best expected F1 wins.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lessonlab.advice.keywords import fitted, phrases
from lessonlab.advice.keywords.candidates import MOST_ELSEWHERE

_MOST_KEYWORDS = 6
_LEAST_PRECISION = 0.4
"""Of one phrase. Most that are chosen are well above it."""
_LEAST_GAIN = 0.003
_RIGHT_HITS_PER_WRONG = 5
_OTHERS_PER_EXAMPLE = 15
"""However few scenarios there are, most texts are about something else."""
_PRIOR_RIGHT_TEXTS = 4
_PRIOR_WRONG_TEXTS = 80
"""The model was fitted on about this many examples. Beyond them, plain counts take over."""
_LETTERS_PER_UNSPACED_CHARACTER = 3


class Traits(NamedTuple):
    """What is known of a phrase. Sets of examples are bit masks."""

    text: str
    right_hits: int
    wrong_hits: int
    mentions: int
    """How often the lesson uses it."""
    in_code: bool
    in_gist: bool
    in_keywords: bool
    is_offered: bool
    """It is one of the lesson's errors, commands, flags, names or terms."""
    on_subject: bool
    elsewhere: float
    """The share of other lessons that use it."""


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


def features(traits: Traits, right_examples: int, wrong_examples: int) -> dict[str, float]:
    """What the model's weights multiply."""
    right_hits = traits.right_hits.bit_count()
    wrong_hits = traits.wrong_hits.bit_count()
    letters = len(traits.text)
    if phrases.is_unspaced(traits.text):
        letters *= _LETTERS_PER_UNSPACED_CHARACTER
    return {
        "intercept": 1.0,
        "right_share": right_hits / (right_examples + 1),
        "hits_right": float(right_hits > 0),
        "wrong_share": math.log1p(_PRIOR_WRONG_TEXTS * wrong_hits / (wrong_examples + 1)),
        "mentions": math.log1p(traits.mentions),
        "in_code": float(traits.in_code),
        "in_gist": float(traits.in_gist),
        "in_keywords": float(traits.in_keywords),
        "is_offered": float(traits.is_offered),
        "elsewhere": math.log1p(100 * traits.elsewhere),
        "plain_word": float(_is_plain_word(traits)),
        "length": math.log(min(letters, 24) / 8),
    }


def predict(traits: Traits, right_examples: int, wrong_examples: int) -> Prediction:
    values = features(traits, right_examples, wrong_examples)
    recall = _blended(
        _chance(fitted.RIGHT, values), traits.right_hits, right_examples, _PRIOR_RIGHT_TEXTS
    )
    noise = _blended(
        _chance(fitted.WRONG, values), traits.wrong_hits, wrong_examples, _PRIOR_WRONG_TEXTS
    )
    others = max(wrong_examples / right_examples, _OTHERS_PER_EXAMPLE)
    return Prediction(traits.text, traits.right_hits, recall, noise * others)


def _chance(weights: dict[str, float], values: dict[str, float]) -> float:
    log_odds = sum(weight * values[name] for name, weight in weights.items())
    return 1 / (1 + math.exp(-log_odds))


def _blended(modelled: float, hits: int, examples: int, fitted_on: int) -> float:
    """The model's chance, moved toward the share of hits as far as there are examples to spare."""
    if examples <= fitted_on:
        return modelled
    trust = fitted_on / examples
    return trust * modelled + (1 - trust) * hits.bit_count() / examples


def is_grounded(traits: Traits) -> bool:
    """Whether a maintainer could see the sense in a phrase, whatever the model expects of it."""
    hits = traits.right_hits.bit_count()
    if _RIGHT_HITS_PER_WRONG * traits.wrong_hits.bit_count() > hits:
        return False
    if traits.text.isalpha() and traits.elsewhere > MOST_ELSEWHERE:
        return False
    if traits.is_offered:
        return True
    if hits > 1:
        return traits.mentions > 0 or not _is_plain_word(traits)
    is_stressed = traits.mentions > 1 and (traits.in_gist or traits.in_keywords)
    if not hits:
        return is_stressed and (traits.on_subject or traits.in_code)
    if _is_plain_word(traits):
        return is_stressed
    return traits.mentions != 1 or traits.in_gist or traits.in_keywords


def _is_plain_word(traits: Traits) -> bool:
    return traits.text.isalpha() and not (traits.is_offered or phrases.is_unspaced(traits.text))


def promising(predictions: Iterable[Prediction]) -> list[Prediction]:
    return [prediction for prediction in predictions if prediction.precision >= _LEAST_PRECISION]


class _Prospect(NamedTuple):
    """How some phrases are expected to do together."""

    covered: int = 0
    recall: float = 0.0
    false_hits: float = 0.0

    @property
    def f1(self) -> float:
        return 2 * self.recall / (1 + self.recall + self.false_hits)

    def plus(self, prediction: Prediction) -> "_Prospect":
        """A phrase adds as much as it does not overlap with the others."""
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
    """It is a longer form of the chosen phrase, or another part of the same sentence."""
    shares_a_word = not set(prediction.text.split()).isdisjoint(chosen.text.split())
    return chosen.text in prediction.text or (shares_a_word and prediction.hits == chosen.hits)
