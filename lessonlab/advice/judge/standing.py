"""Where the answers so far leave an estimate of precision."""

from typing import NamedTuple

from lessonlab.advice.judge.answers import Answers, Sample
from lessonlab.study.estimates import estimate_precision
from lessonlab.study.precision import Precision


class Standing(NamedTuple):
    """The precision of one lesson, or with no lesson of the library, and its fair sample."""

    lesson: str | None
    precision: Precision | None
    sample: Sample


def standing_of(answers: Answers, lesson: str | None) -> Standing:
    return Standing(lesson, estimate_precision(answers.study, lesson), answers.sample(lesson))
