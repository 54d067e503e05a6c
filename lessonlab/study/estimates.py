"""The estimated precision of a study's injections: in all, by lesson, and one by one.

Precision judges the choice of moments, so it counts all that a runtime emits, whether or not that
arrives. Waste counts only the tokens that arrive. What is never injected has no precision.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from lessonlab.matching.arrays import Numbers
from lessonlab.matching.relevance.texts import MomentText, moment_weights
from lessonlab.replay.tally import by_breach
from lessonlab.replay.timeline import Firing, Timeline
from lessonlab.runtimes.model import Channel
from lessonlab.study.injections import is_of_lesson
from lessonlab.study.precision import (
    AnswerCount,
    InjectionGroup,
    Judgement,
    Occasion,
    Precision,
    Recalibration,
    estimate_lesson,
    estimate_library,
    moved_by,
)
from lessonlab.study.relevance import Explained
from lessonlab.study.study import Study
from lessonlab.study.triggers import by_overlap_alone

_MOST_SCENARIOS = 8
"""For each lesson. Scoring takes time, and more of them would hardly move its prior."""


@dataclass(frozen=True)
class Estimates:
    """The precision of the whole library, and of each lesson that is injected."""

    library: Precision | None
    by_lesson: dict[str, Precision]


def estimates_of(study: Study) -> Estimates:
    """Estimate the precision of the library and of every lesson. The first call scores them."""
    groups = find_groups(study)
    by_lesson = {lesson: estimate_lesson(own) for lesson, own in groups.items()}
    return Estimates(estimate_library(groups.values()), by_lesson)


def estimate_precision(study: Study, lesson: str | None = None) -> Precision | None:
    """Estimate the precision of one lesson, or with no lesson of the whole library."""
    groups = find_groups(study)
    if lesson is None:
        return estimate_library(groups.values())
    return estimate_lesson(groups[lesson]) if lesson in groups else None


def find_groups(study: Study) -> dict[str, list[InjectionGroup]]:
    """Group each lesson's injections by group, with their answers and scores."""
    scores = study.injection_scores
    numbers = 2 * scores.lessons + ~by_overlap_alone(study.tally.injections)
    is_scored = scores.pieces >= 0
    hits = np.bincount(numbers, ~by_breach(study.tally.injections))
    right = np.bincount(numbers, scores.verdicts == 1)
    wrong = np.bincount(numbers, scores.verdicts == 0)
    scored = np.bincount(numbers, is_scored)
    totals = np.bincount(numbers, np.nan_to_num(scores.uncalibrated))

    evidence = _gather_evidence(study)
    answered = _groups_answered(study, numbers)
    groups = defaultdict(list)
    for number in np.flatnonzero(hits).tolist():
        place, is_triggered = divmod(number, 2)
        lesson = scores.names[place]
        left = hits[number] - right[number] - wrong[number]
        answers = AnswerCount(int(right[number]), int(wrong[number]), int(left))
        # A sample can miss a rare group, which then takes the other's score.
        known = number if scored[number] else slice(2 * place, 2 * place + 2)
        score = float(totals[known].sum() / max(scored[known].sum(), 1))
        others = [each for each in evidence[lesson] if answered.get(each.occasion) != number]
        prior = moved_by(score, others)
        groups[lesson].append(InjectionGroup(lesson, bool(is_triggered), answers, score, prior))
    return dict(groups)


def rows_of(study: Study, group: InjectionGroup) -> Numbers:
    """Return a group's scored rows of `tally.injections`: all of them, or a fair sample."""
    is_triggered = ~by_overlap_alone(study.tally.injections)
    is_own = is_of_lesson(study.tally, group.lesson) & (is_triggered == group.is_triggered)
    return np.flatnonzero(is_own & (study.injection_scores.pieces >= 0))


def _groups_answered(study: Study, numbers: Numbers) -> dict[Occasion, int]:
    """Return the group's number for each line of an injection that has an answer."""
    scores = study.injection_scores
    found = {}
    for row in np.flatnonzero(~np.isnan(scores.verdicts)).tolist():
        session, step = study.tally.injections[["session", "piece"]][row].tolist()
        lesson = scores.names[scores.lessons[row]]
        session_id = study.history.sessions[session].id
        for piece in {step, scores.pieces.item(row)} - {-1}:
            occasion = Occasion(lesson, session_id, study.history.line_at(session, piece))
            found[occasion] = numbers.item(row)
    return found


def _gather_evidence(study: Study) -> defaultdict[str, list[Judgement]]:
    """Gather each lesson's labels, and the scenarios in which it fires as if they were labels."""
    evidence = defaultdict(list)
    for label in study.judgements:
        evidence[label.occasion.lesson].append(label)
    labelled = {label.id for label in study.judgements}
    relevance = study.relevance.recalibrated(Recalibration())
    taken: Counter[str] = Counter()
    for result in study.scores.results:
        scenario = result.scenario
        fired = [name for name in result.hits + result.false_hits if taken[name] < _MOST_SCENARIOS]
        if scenario.private or scenario.id in labelled or not fired:
            continue
        taken.update(fired)
        moment = moment_weights(MomentText(scenario.text))
        for name in fired:
            triggers = study.triggers(name, study.suite.runtime)
            score = relevance.of_hit(name, moment, scenario.text.lower(), triggers)
            occasion = Occasion(name, scenario.id, line=0)
            evidence[name].append(Judgement(occasion, score, right=name in result.hits))
    return evidence


def relevance_of(study: Study, timeline: Timeline, firing: Firing) -> Explained:
    """How likely a firing of one of the study's timelines is to be right, and the words why."""
    if Channel.CHECK.label in firing.matched_by:
        return Explained(1.0, [])  # A breach has brought it, which is right by definition.
    rule = timeline.loaded.rules[timeline.loaded.numbers[firing.lesson]]
    return study.relevance.of_step(rule, timeline.corpus, firing.step, timeline.session.id)
