"""The observed leave-one-out difference: an association, with the reasons to doubt it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lessonlab.hook.event import FAILURE
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.arrays import Numbers
from lessonlab.outcomes.rewards import PROXY, RewardSample, Scale, rewarded
from lessonlab.outcomes.run import Run
from lessonlab.outcomes.statistics import welch, within_strata
from lessonlab.outcomes.trials import SIGNIFICANT

LEAST_WITH = 5
LEAST_WITHOUT = 100
_COMMON_SHARE = 0.3
_MONITORING_SHARE = 0.4
_OVER_REPRESENTED = 1.5
_ERROR_WORDS = re.compile(
    r"error|fail|exception|traceback|denied|not found|timeout|timed out|crash|conflict|reject"
    r"|cannot|can't|unable|broken|stuck|blocked|fatal|refused|no such"
)
_MONITORING_WORDS = re.compile(r"monitor|operator|standup|health.?check|notification|heartbeat")
_GRADES: list[Scale] = [("trajectory_grade",), ("outcome",), ("journal",)]
_ENOUGH = LEAST_WITH + LEAST_WITHOUT
_OUTNUMBERED_BY = 2


@dataclass(frozen=True)
class Observed:
    """The mean reward of the sessions that a lesson reached, less that of the others.

    Under a check it is of occasions, and a session with occasions on both sides counts on both.
    """

    n_with: int
    n_without: int
    delta: float | None = None
    p: float | None = None
    within_category: float | None = None
    adjusted: float | None = None
    """Within category and session length."""

    @property
    def is_significant(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANT


@dataclass(frozen=True)
class Confound:
    """A reason to doubt an observed difference."""

    flag: str
    reason: str


def observe(sample: RewardSample, name: str) -> Observed:
    if name not in sample.exposed:
        return Observed(0, len(sample.runs))
    exposed = np.zeros(len(sample.runs), bool)
    exposed[sample.exposed[name]] = True
    n_with = int(exposed.sum())
    n_without = len(exposed) - n_with
    if n_with < LEAST_WITH or n_without < LEAST_WITHOUT:
        return Observed(n_with, n_without)
    estimate = welch(sample.reward[exposed], sample.reward[~exposed])

    def within(strata: Numbers) -> float | None:
        return within_strata(sample.reward, exposed.astype(float), strata)

    return Observed(
        n_with,
        n_without,
        delta=estimate.value,
        p=estimate.p,
        within_category=within(sample.category),
        adjusted=within(sample.category_and_length(exposed)),
    )


def confounds(
    sample: RewardSample, name: str, lesson: Lesson | None, seen: Observed
) -> list[Confound]:
    """List the reasons to doubt a lesson's observed difference, whatever its sign."""
    found = []
    if lesson is None or lesson.status != "active":
        fate = f"its status is {lesson.status}" if lesson else "its file no longer exists"
        found.append(Confound("ghost", fate))
    if (share := seen.n_with / max(len(sample.runs), 1)) > _COMMON_SHARE:
        found.append(Confound("common", f"it is in {share:.0%} of sessions"))
    keywords = [keyword.lower() for keyword in lesson.keywords] if lesson else []
    reasons = {
        "error": _error_reason(sample, name, keywords),
        "monitoring": _monitoring_reason(sample, name, keywords),
        "note": lesson.text_field("confound_note") if lesson else None,
        "adjustment": _adjustment_reason(seen),
    }
    return found + [Confound(flag, reason) for flag, reason in reasons.items() if reason]


def _error_reason(sample: RewardSample, name: str, keywords: list[str]) -> str | None:
    if word := next(filter(_ERROR_WORDS.search, keywords), None):
        return f"“{word}” fires in sessions that are already in trouble"
    exposed = sample.exposed.get(name, [])
    logged = (sample.runs[number].injections.get(name) for number in exposed)
    after_failure = sum(entries[0].point == FAILURE for entries in logged if entries)
    if after_failure > _COMMON_SHARE * len(exposed):
        return f"a failed call set it off in {after_failure:,} of its {len(exposed):,} sessions"
    return None


def _monitoring_reason(sample: RewardSample, name: str, keywords: list[str]) -> str | None:
    if word := next(filter(_MONITORING_WORDS.search, keywords), None):
        return f"“{word}” fires in monitoring sessions"
    if not (exposed := sample.exposed.get(name)):
        return None
    share = sample.monitoring[exposed].mean()
    if share > max(_MONITORING_SHARE, _OVER_REPRESENTED * sample.monitoring.mean()):
        return f"{share:.0%} of its sessions are monitoring"
    return None


def _adjustment_reason(seen: Observed) -> str | None:
    if not (seen.delta and seen.is_significant):
        return None
    adjusted = {"category": seen.within_category, "category and length": seen.adjusted}
    for within, left in adjusted.items():
        if left is None:
            return f"within {within}, the difference has nothing to compare"
        if left / seen.delta < 0.5:
            return f"within {within}, the difference is {left:+.3f}"
    return None


def choose_scale(runs: Sequence[Run], target: Scale = ()) -> Scale | None:
    """Choose the best scale to compare these sessions on. No reward's value bears on it."""
    wanted = [target, *_GRADES] if target else _GRADES
    for scale in wanted:
        if rewarded(runs, scale) and not _gives_way(runs, scale):
            return scale
    return PROXY if rewarded(runs, PROXY) else None


def graded_apart(runs: Sequence[Run]) -> int:
    """Count the sessions with a grade that the proxy leaves unused."""
    return sum(any(name in run.rewards for (name,) in _GRADES) for run in runs)


def _gives_way(runs: Sequence[Run], scale: Scale) -> bool:
    """Tell whether a few grades would hide many sessions, or old grades a trial that has none."""
    drawn = [run for run in runs if run.first_draws]
    return _is_scarce(runs, scale) or (len(drawn) >= _ENOUGH and _is_scarce(drawn, scale))


def _is_scarce(runs: Sequence[Run], scale: Scale) -> bool:
    graded = len(rewarded(runs, scale))
    return graded < _ENOUGH and len(rewarded(runs, PROXY)) > _OUTNUMBERED_BY * graded
