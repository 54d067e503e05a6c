"""Where the answers so far leave an estimate of precision."""

from typing import NamedTuple

from lessonlab.advice.judge.answers import Answers, Sample
from lessonlab.evidence.precision import Precision


class Standing(NamedTuple):
    """The precision of one lesson, or with no lesson of the library, and its fair sample."""

    lesson: str | None
    precision: Precision | None
    sample: Sample


def standing_of(answers: Answers, lesson: str | None) -> Standing:
    study = answers.study
    scores = study.injection_scores
    if lesson is None:
        precision = scores.precision(study.judgements)
    else:
        precision = scores.precision_by_lesson(study.judgements).get(lesson)
    return Standing(lesson, precision, answers.sample(lesson))
