"""The estimated precision of a study's injections: in all, by lesson, and one by one.

Precision judges the choice of moments, so it counts all that a runtime emits, whether or not that
arrives. Waste counts only the tokens that arrive. What is never injected has no precision.
"""

from dataclasses import dataclass

from lessonlab.matching.corpus import Array
from lessonlab.replay.tally import Tally
from lessonlab.replay.timeline import Firing, Timeline
from lessonlab.study.precision import Judgement, Occasion, Precision
from lessonlab.study.relevance import Explained
from lessonlab.study.relevance.injections import pieces_read
from lessonlab.study.study import Study


@dataclass(frozen=True)
class Estimates:
    """The precision of the whole library, and of each lesson that is injected."""

    library: Precision | None
    by_lesson: dict[str, Precision]


def estimates_of(study: Study) -> Estimates:
    """Estimate the precision of the library and of every lesson. The first call scores them."""
    by_lesson = study.injection_scores.precision_by_lesson(_fair_labels(study))
    return Estimates(estimate_precision(study), by_lesson)


def estimate_precision(study: Study, lesson: str | None = None) -> Precision | None:
    """Estimate the precision of one lesson, or with no lesson of the whole library."""
    scores = study.injection_scores
    labels = _fair_labels(study)
    if lesson is None:
        return scores.precision([label for label in labels if label.fair_for_library])
    own = [label for label in labels if label.occasion.lesson == lesson]
    return scores.precision(own, rows=is_of_lesson(study.tally, lesson))


def is_of_lesson(tally: Tally, lesson: str) -> Array:
    """Return, for each row of `tally.injections`, whether it is this lesson's."""
    mask: Array = tally.injections["lesson"] == tally.numbers.get(lesson, -1)
    return mask


def _fair_labels(study: Study) -> list[Judgement]:
    fair = (label for label in study.judgements if label.fair)
    return [label for label in fair if _is_injected(study.tally, label.occasion)]


def _is_injected(tally: Tally, occasion: Occasion) -> bool:
    """A fair label says nothing about today's injections once an edit has removed its own."""
    history = tally.history
    for session, step in tally.injections_of(occasion.lesson)[["session", "piece"]].tolist():
        if history.sessions[session].id != occasion.session:
            continue
        corpus = history.segment_of(session).corpus
        if occasion.line in corpus.pieces["line"][[step, *pieces_read(corpus, step)]]:
            return True
    return False


def wasted(tokens: int, precision: Precision | None) -> int:
    """The part of some tokens that is spent at wrong moments."""
    if precision is None:
        return 0
    return round(tokens * (1 - precision.value))


def relevance_of(study: Study, timeline: Timeline, firing: Firing) -> Explained:
    """How likely a firing of one of the study's timelines is to be right, and the words why."""
    rule = timeline.loaded.rules[timeline.loaded.numbers[firing.lesson]]
    return study.relevance.of_step(rule, timeline.corpus, firing.step, timeline.session.id)
