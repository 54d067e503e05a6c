"""Where the answers so far leave an estimate of precision."""

from typing import NamedTuple

from lessonlab.advice.judge.answers import Answers, Sample
from lessonlab.evidence.estimates import estimates_of
from lessonlab.evidence.precision import Precision


class Standing(NamedTuple):
    """The precision of one lesson, or with no lesson of the library, and its fair sample."""

    lesson: str | None
    precision: Precision | None
    sample: Sample


def standing_of(answers: Answers, lesson: str | None) -> Standing:
    estimates = estimates_of(answers.study)
    precision = estimates.library if lesson is None else estimates.by_lesson.get(lesson)
    return Standing(lesson, precision, answers.sample(lesson))
