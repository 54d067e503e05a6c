"""Where the answers so far leave an estimate of precision."""

from typing import NamedTuple

from lessonlab.advice.judge.answers import Answers, SampleProgress
from lessonlab.study.estimates import estimate_precision
from lessonlab.study.precision import Precision


class JudgedPrecision(NamedTuple):
    """The precision of one lesson, or with no lesson of the library, and its fair sample."""

    lesson: str | None
    precision: Precision | None
    sample: SampleProgress


def judged_precision(answers: Answers, lesson: str | None) -> JudgedPrecision:
    return JudgedPrecision(
        lesson, estimate_precision(answers.study, lesson), answers.sample(lesson)
    )
