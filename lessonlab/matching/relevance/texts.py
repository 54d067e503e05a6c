"""The two things that are compared, a moment and a lesson, and the weights of their terms.

Neither's weights depend on any other text.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lessonlab.matching.relevance.words import term_weight, terms
from lessonlab.outline import find_gist

Weights = dict[int, float]
"""A weight for each term."""

SEEN_WEIGHT = 0.5
SAID_SOURCES = (0, 1, 2)
"""The `Source` of the user's words, the agent's words and a tool's input."""
_SAID_CHARACTERS = 900
_SEEN_CHARACTERS = 450
_BODY_CHARACTERS = 20_000
_LEAST_LESSON_LENGTH = 10.0
"""That of about 50 words. Without it, one shared word would be much of a terse lesson."""


class MomentText(NamedTuple):
    """The text at one point of a session. Only the two ends of a long text are read."""

    said: str
    """A prompt, a reply or a command."""
    seen: str = ""
    """Tool output, file contents and scaffold, which count for less."""

    @classmethod
    def of(cls, text: str, marks: Sequence[Sequence[int]] = ()) -> "MomentText":
        """Split a text by `marks`, each stretch's (offset, source). Unmarked text is a prompt."""
        if not marks:
            return cls(text)
        said: list[str] = []
        seen: list[str] = []
        ends = [offset for offset, _ in marks[1:]] + [len(text)]
        for (start, source), end in zip(marks, ends, strict=True):
            stretches = said if source in SAID_SOURCES else seen
            stretches.append(text[start:end])
        return cls("\n".join(said), "\n".join(seen))

    def shortened(self) -> "MomentText":
        """The part that is read."""
        return MomentText(_ends(self.said, _SAID_CHARACTERS), _ends(self.seen, _SEEN_CHARACTERS))


def _ends(text: str, most: int) -> str:
    """Keep a text's start and end, since a request tends to come first and an error last."""
    text = text.strip()
    if len(text) <= most:
        return text
    tail = most // 3
    return f"{text[: most - tail]}\n{text[-tail:]}"


def moment_weights(moment: MomentText) -> Weights:
    """Weigh a moment's terms, as a vector of length 1. A repeated term counts once."""
    said, seen = moment.shortened()
    weights = {term: SEEN_WEIGHT * term_weight(term) for term in terms(seen)}
    weights |= {term: term_weight(term) for term in terms(said)}
    return _divided(weights, math.hypot(*weights.values()))


class LessonText(NamedTuple):
    """What a lesson says. Its keywords are no part of it, so editing them changes no score."""

    stem: str
    title: str
    description: str
    body: str


def lesson_weights(lesson: LessonText) -> Weights:
    """Weigh a lesson's terms: the sum of two vectors of length up to 1, for gist and whole."""
    heading = f"{lesson.stem}\n{lesson.title}\n{lesson.description}"
    body = lesson.body[:_BODY_CHARACTERS]
    weights = _counted(f"{heading}\n{body}")
    for term, weight in _counted(f"{heading}\n{find_gist(body)}").items():
        weights[term] = weights.get(term, 0.0) + weight
    return weights


def _counted(text: str) -> Weights:
    counts = Counter(terms(text))
    weights = {term: (1 + math.log(count)) * term_weight(term) for term, count in counts.items()}
    return _divided(weights, max(math.hypot(*weights.values()), _LEAST_LESSON_LENGTH))


def _divided(weights: Weights, length: float) -> Weights:
    return {term: weight / length for term, weight in weights.items()}
