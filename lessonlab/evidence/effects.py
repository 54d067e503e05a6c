"""Each lesson's association with reward, its randomized effect, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lessonlab.evidence import statistics
from lessonlab.evidence.observed import Confound, Observed, confounds, observe
from lessonlab.evidence.rewards import Sample, default_scale
from lessonlab.evidence.run import Run
from lessonlab.lessons.library import Library

NEGLIGIBLE = 0.02
LEAST_IN_ARM = 5
_FOUR_TIMES_IN_FIVE = 2.8  # Standard errors that an effect must span to be found that often.
HOW_TO_LOG = (
    "No session has a log of its injections. gptme writes them into its conversation logs; for "
    "Claude Code, register gptme-contrib's match-lessons.py, which writes "
    "state/lesson-trajectories."
)
HOW_TO_GRADE = (
    "No logged session has a reward. Run `gptme-sessions post-session` after each session to write "
    "state/sessions/session-records.jsonl, or name such a file as `records` in lessonlab.toml."
)
HOW_TO_RANDOMIZE = (
    "No dropout log joins a reward, so no effect can be shown. Set LESSON_DROPOUT_EPSILON=0.2 for "
    "claude-hook, which then withholds lessons at random. gptme 0.35.1 ignores that setting."
)


@dataclass(frozen=True)
class Randomized:
    """The effect of keeping a lesson at its first dropout draw, with a 95% interval."""

    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int
    q: float | None = None
    sessions_needed: int | None = None


@dataclass(frozen=True)
class Effect:
    """All that rewards say of one lesson."""

    lesson: str
    reward: str
    observed: Observed
    confounds: list[Confound]
    randomized: Randomized | None

    @property
    def verdict(self) -> str:
        if (trial := self.randomized) is None:
            return "too-few" if self.observed.delta is None else "observed-only"
        if trial.q is not None and trial.q < 0.05:
            return "helpful" if trial.effect > 0 else "harmful"
        return "negligible" if max(-trial.low, trial.high) <= NEGLIGIBLE else "unclear"

    @property
    def signs_disagree(self) -> bool:
        return bool(self.randomized and (self.observed.delta or 0) * self.randomized.effect < 0)

    @property
    def leaning(self) -> str | None:
        """How the observed difference alone would class it."""
        if self.observed.p is None or self.observed.p >= 0.05:
            return None
        if self.confounds:
            return "confounded"
        return "higher" if (self.observed.delta or 0) > 0 else "lower"


@dataclass(frozen=True)
class Effects:
    """All that rewards say of a library. `missing` tells how to get what is not logged."""

    reward: str | None = None
    sessions: int = 0
    baseline: float | None = None
    pooled: Randomized | None = None
    lessons: list[Effect] = field(default_factory=list)
    ghosts: list[Effect] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    @cached_property
    def by_name(self) -> dict[str, Effect]:
        return {effect.lesson: effect for effect in self.lessons + self.ghosts}

    def leaning(self, way: str) -> int:
        return sum(effect.leaning == way for effect in self.lessons)


def measure_effects(runs: Sequence[Run], library: Library) -> Effects:
    if (scale := default_scale(runs)) is None:
        missing = [] if any(run.is_logged for run in runs) else [HOW_TO_LOG]
        return Effects(missing=[*missing, HOW_TO_GRADE])
    samples: dict[tuple[str, ...], Sample] = {(): Sample(runs, (scale,))}
    logged = {name for run in runs for name in (*run.injections, *run.first_draws)}
    lessons: list[Effect] = []
    ghosts: list[Effect] = []
    for name in sorted(logged | {lesson.name for lesson in library if lesson.status == "active"}):
        lesson = library.documents.get(name)
        target = tuple(grade.lower() for grade in lesson.target_grades) if lesson else ()
        if target not in samples:
            samples[target] = Sample(runs, target)
        sample = samples[target] if samples[target].runs else samples[()]
        seen = observe(sample, name)
        flags = confounds(sample, name, lesson, seen)
        effect = Effect(name, sample.name, seen, flags, _randomized(sample, name))
        (lessons if lesson and lesson.status == "active" else ghosts).append(effect)
    main = samples[()]
    pooled = _pooled(main, [effect.lesson for effect in lessons])
    return Effects(
        reward=scale,
        sessions=len(main.runs),
        baseline=float(main.reward.mean()),
        pooled=pooled,
        lessons=_with_q(lessons),
        ghosts=_with_q(ghosts),
        missing=[] if main.drawn else [HOW_TO_RANDOMIZE],
    )


def _randomized(sample: Sample, name: str) -> Randomized | None:
    session, kept, epsilon = np.array(sample.drawn.get(name, [])).reshape(-1, 3).T
    kept = kept.astype(bool)
    reward = sample.adjusted[session.astype(int)]
    if min(kept.sum(), (~kept).sum()) < LEAST_IN_ARM or sample.variance < 1e-12:
        return None
    estimate = statistics.randomized_effect(reward, kept, epsilon, sample.variance)
    growth = (_FOUR_TIMES_IN_FIVE * estimate.error / max(abs(estimate.value), NEGLIGIBLE)) ** 2
    needed = int(float(f"{len(sample.runs) * max(growth - 1, 0.5):.1e}"))  # To two digits.
    counts = int(kept.sum()), int((~kept).sum())
    return Randomized(estimate.value, *estimate.interval, estimate.p, *counts, None, needed)


def _with_q(effects: list[Effect]) -> list[Effect]:
    q = iter(statistics.benjamini_hochberg([e.randomized.p for e in effects if e.randomized]))
    result = []
    for effect in effects:
        if trial := effect.randomized:
            trial = replace(trial, q=next(q))
            if replace(effect, randomized=trial).verdict != "unclear":
                trial = replace(trial, sessions_needed=None)
        result.append(replace(effect, randomized=trial))
    return result


def _pooled(sample: Sample, names: list[str]) -> Randomized | None:
    draws = [draw for name in names for draw in sample.drawn.get(name, [])]
    session, kept, epsilon = np.array(draws).reshape(-1, 3).T
    counts = [int(kept.sum()), int((1 - kept).sum())]
    session = session.astype(int)
    if min(counts) < LEAST_IN_ARM or sample.variance < 1e-12:
        return None
    estimate = statistics.pooled_effect(sample.adjusted[session], kept, epsilon, session)
    return Randomized(estimate.value, *estimate.interval, estimate.p, *counts)


def in_a_sentence(effect: Effect | None) -> str:
    """The evidence, for someone about to archive the lesson."""
    if effect is None:
        return "No rewards are logged, so nothing is known of its effect."
    seen = effect.observed
    trial = effect.randomized
    parts = []
    if trial:
        span = f"{trial.effect:+.3f} (95% interval {trial.low:+.3f} to {trial.high:+.3f})"
        more = ""
        if trial.sessions_needed:
            more = f"; about {trial.sessions_needed:,} more sessions would settle it"
        parts.append(f"Randomized effect on {effect.reward}: {span}, {effect.verdict}{more}.")
    if seen.delta is None or seen.p is None:
        parts.append(
            f"Too few graded sessions to compare ({seen.n_with:,} with it, {seen.n_without:,} "
            "without)."
        )
    else:
        chance = "p < 0.001" if seen.p < 0.001 else f"p = {seen.p:.3f}"
        parts.append(
            f"Its {seen.n_with:,} sessions score {seen.delta:+.3f} against the rest ({chance})."
        )
    if (seen.delta or 0) < 0 and effect.verdict != "harmful":
        if effect.confounds:
            reasons = "; ".join(confound.reason for confound in effect.confounds)
            parts.append(f"The only evidence against it is confounded: {reasons}.")
        else:
            parts.append("That is an association, and does not show that the lesson does harm.")
    return " ".join(parts)
