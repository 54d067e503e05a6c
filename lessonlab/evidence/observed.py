"""The observed leave-one-out difference: an association, with the reasons to doubt it."""

import re
from dataclasses import dataclass

import numpy as np

from lessonlab.evidence.rewards import Sample
from lessonlab.evidence.statistics import welch, within_strata
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Array

LEAST_WITH = 5
LEAST_WITHOUT = 100
_COMMON_SHARE = 0.3
_ERROR_WORDS = re.compile(
    r"error|fail|exception|traceback|denied|not found|timeout|timed out|crash|conflict|reject"
    r"|cannot|can't|unable|broken|stuck|blocked|fatal|refused|no such"
)
_MONITORING_WORDS = re.compile(r"monitor|operator|standup|health.?check|notification|heartbeat")


@dataclass(frozen=True)
class Observed:
    """The mean reward of the sessions that a lesson reached, less that of the others."""

    n_with: int
    n_without: int
    delta: float | None = None
    p: float | None = None
    within_category: float | None = None
    adjusted: float | None = None
    """Within category and session length."""


@dataclass(frozen=True)
class Confound:
    """A reason to doubt an observed difference."""

    flag: str
    reason: str


def observe(sample: Sample, name: str) -> Observed:
    exposed = np.zeros(len(sample.runs), bool)
    exposed[sample.exposed.get(name, [])] = True
    n_with = int(exposed.sum())
    n_without = len(exposed) - n_with
    if n_with < LEAST_WITH or n_without < LEAST_WITHOUT:
        return Observed(n_with, n_without)
    estimate = welch(sample.reward[exposed], sample.reward[~exposed])

    def within(strata: Array) -> float | None:
        return within_strata(sample.reward, exposed.astype(float), strata)

    return Observed(
        n_with,
        n_without,
        delta=estimate.value,
        p=estimate.p,
        within_category=within(sample.category),
        adjusted=within(sample.category_and_length(exposed)),
    )


def confounds(sample: Sample, name: str, lesson: Lesson | None, seen: Observed) -> list[Confound]:
    """The reasons to doubt a lesson's observed difference, whatever its sign."""
    found = []
    if lesson is None or lesson.status != "active":
        fate = f"its status is {lesson.status}" if lesson else "its file no longer exists"
        found.append(Confound("ghost", fate))
    if (share := seen.n_with / max(len(sample.runs), 1)) > _COMMON_SHARE:
        found.append(Confound("common", f"it is in {share:.0%} of sessions"))
    keywords = [keyword.lower() for keyword in lesson.keywords] if lesson else []
    if word := next(filter(_ERROR_WORDS.search, keywords), None):
        found.append(Confound("error", f"“{word}” fires in sessions that are already in trouble"))
    watching = sample.monitoring[sample.exposed.get(name, [])].mean() if seen.n_with else 0
    if word := next(filter(_MONITORING_WORDS.search, keywords), None):
        found.append(Confound("monitoring", f"“{word}” fires in monitoring sessions"))
    elif watching > 0.4 and watching > 1.5 * sample.monitoring.mean():
        found.append(Confound("monitoring", f"{watching:.0%} of its sessions are monitoring"))
    if lesson and (note := lesson.text_field("confound_note")):
        found.append(Confound("note", note))
    if seen.delta and seen.p is not None and seen.p < 0.05:
        for what, left in (
            ("category", seen.within_category),
            ("category and length", seen.adjusted),
        ):
            if left is None or left / seen.delta < 0.5:
                rest = "has nothing to compare" if left is None else f"is {left:+.3f}"
                found.append(Confound("adjustment", f"within {what}, the difference {rest}"))
                break
    return found
