"""Each lesson's association with reward, its randomized effect, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from lessonlab.evidence import statistics
from lessonlab.evidence.observed import Confound, Observed, confounds, observe
from lessonlab.evidence.rewards import TOOL_SUCCESS, Sample, Scale
from lessonlab.evidence.run import Run
from lessonlab.evidence.scales import choose_scale, graded_apart
from lessonlab.evidence.trials import LEAST_IN_ARM as LEAST_IN_ARM
from lessonlab.evidence.trials import NEGLIGIBLE, SIGNIFICANT, Randomized, Trials
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.text import count

HOW_TO_LOG = (
    "No session has a log of its injections. For Claude Code, run "
    "`lessonlab hook install --dropout 0.2`. gptme logs them by itself."
)
HOW_TO_GRADE = (
    "No logged session has a tool call or a grade. `lessonlab hook install --dropout 0.2` logs "
    "calls, and `gptme-sessions post-session` writes grades."
)
HOW_TO_RANDOMIZE = (
    "Only dropout can show an effect. Run `lessonlab hook install --dropout 0.2`, or set "
    "LESSON_DROPOUT_EPSILON=0.2 for claude-hook."
)
PROXY_NOTE = (
    "The reward is the share of tool calls that succeed: a proxy, which does not say whether "
    "the work was good."
)


@dataclass(frozen=True)
class Effect:
    """All that rewards say of one lesson."""

    lesson: str
    reward: str
    observed: Observed
    confounds: list[Confound]
    randomized: Randomized | None

    @property
    def is_proxy(self) -> bool:
        return self.reward == TOOL_SUCCESS

    @property
    def verdict(self) -> str:
        if (trial := self.randomized) is None:
            return "too-few" if self.observed.delta is None else "observed-only"
        if trial.q is not None and trial.q < SIGNIFICANT:
            return "helpful" if trial.effect > 0 else "harmful"
        return "negligible" if max(-trial.low, trial.high) <= NEGLIGIBLE else "unclear"

    @property
    def signs_disagree(self) -> bool:
        return bool(self.randomized and (self.observed.delta or 0) * self.randomized.effect < 0)

    @property
    def leaning(self) -> str | None:
        """How the observed difference alone would class it."""
        if not self.observed.is_significant:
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
    notes: list[str] = field(default_factory=list)
    """What a reader must know of the proxy, where it is the reward."""

    @property
    def is_proxy(self) -> bool:
        return self.reward == TOOL_SUCCESS

    @cached_property
    def by_name(self) -> dict[str, Effect]:
        return {effect.lesson: effect for effect in self.lessons + self.ghosts}

    def leaning(self, way: str) -> int:
        return sum(effect.leaning == way for effect in self.lessons)


class _Comparison:
    """Some sessions on one scale."""

    def __init__(self, runs: Sequence[Run], scale: Scale) -> None:
        self.sample = Sample(runs, scale)
        self.trials = Trials(runs, self.sample)

    def effect(self, name: str, lesson: Lesson | None) -> Effect:
        seen = observe(self.sample, name)
        flags = confounds(self.sample, name, lesson, seen)
        return Effect(name, self.sample.name, seen, flags, self.trials.of_lesson(name))


def measure_effects(runs: Sequence[Run], library: Library) -> Effects:
    logged = [run for run in runs if run.is_logged]
    if (scale := choose_scale(logged)) is None:
        return Effects(missing=[HOW_TO_GRADE if logged else HOW_TO_LOG])
    main = _Comparison(logged, scale)

    @cache
    def comparison_for(target: Scale) -> _Comparison:
        chosen = choose_scale(logged, target)
        return _Comparison(logged, chosen) if chosen and chosen != scale else main

    active = {lesson.name for lesson in library if lesson.status == "active"}
    in_logs = {name for run in runs for name in (*run.injections, *run.first_draws)}
    in_logs.update(*(run.sent_to_subagents for run in runs))
    lessons = []
    ghosts = []
    for name in sorted(in_logs | active):
        lesson = library.documents.get(name)
        target = tuple(grade.lower() for grade in lesson.target_grades) if lesson else ()
        effect = comparison_for(target).effect(name, lesson)
        if lesson and name in active:
            lessons.append(effect)
        else:
            ghosts.append(effect)
    return Effects(
        reward=main.sample.name,
        sessions=len(main.sample.runs),
        baseline=float(main.sample.reward.mean()),
        pooled=main.trials.pooled([effect.lesson for effect in lessons]),
        lessons=_with_q(lessons),
        ghosts=_with_q(ghosts),
        missing=[] if len(main.trials) else [HOW_TO_RANDOMIZE],
        notes=_proxy_notes(logged, lessons) if main.sample.is_proxy else [],
    )


def _with_q(effects: list[Effect]) -> list[Effect]:
    p_values = [effect.randomized.p for effect in effects if effect.randomized]
    q_values = iter(statistics.benjamini_hochberg(p_values))
    result = []
    for effect in effects:
        if trial := effect.randomized:
            trial = replace(trial, q=next(q_values))
            if replace(effect, randomized=trial).verdict != "unclear":
                trial = replace(trial, sessions_needed=None)
        result.append(replace(effect, randomized=trial))
    return result


def _proxy_notes(runs: Sequence[Run], lessons: Sequence[Effect]) -> list[str]:
    notes = [PROXY_NOTE]
    if graded := graded_apart(runs):
        notes.append(f"Grades are not used: they cover too little ({count(graded, 'session')}).")
    if without := sum(TOOL_SUCCESS not in run.rewards for run in runs):
        notes.append(f"Left out, with no tool call on record: {count(without, 'session')}.")
    for effect in lessons:
        trial = effect.randomized
        if trial and trial.idle and trial.idle.is_uneven:
            notes.append(f"{effect.lesson}: {_idle_sentence(trial)}")
    return notes


def in_a_sentence(effect: Effect | None) -> str:
    """The evidence, for someone about to archive the lesson."""
    if effect is None:
        return "No rewards are logged, so nothing is known of its effect."
    parts = []
    if trial := effect.randomized:
        parts += [_trial_sentence(effect, trial), _idle_sentence(trial)]
    parts += [_observed_sentence(effect), _doubt_sentence(effect)]
    return " ".join(filter(None, parts))


def _trial_sentence(effect: Effect, trial: Randomized) -> str:
    reward = effect.reward
    if effect.is_proxy:
        reward = "the share of later tool calls that succeed (a proxy)"
    span = f"{trial.effect:+.3f} (95% interval {trial.low:+.3f} to {trial.high:+.3f})"
    more = ""
    if trial.sessions_needed:
        more = f"; about {trial.sessions_needed:,} more sessions would settle it"
    return f"Randomized effect on {reward}: {span}, {effect.verdict}{more}."


def _idle_sentence(trial: Randomized) -> str:
    idle = trial.idle
    if idle is None or not (idle.kept or idle.withheld):
        return ""
    kept = f"{idle.kept:,} of {idle.kept + trial.n_kept:,} kept"
    withheld = f"{idle.withheld:,} of {idle.withheld + trial.n_withheld:,} withheld"
    sentence = f"Sessions with no call after the draw are left out: {kept}, {withheld}."
    if idle.is_uneven:
        sentence += " The arms differ in that, so the effect may be biased."
    return sentence


def _observed_sentence(effect: Effect) -> str:
    seen = effect.observed
    if seen.delta is None or seen.p is None:
        sessions = "graded sessions to compare"
        if effect.is_proxy:
            sessions = "sessions to compare on tool success, a proxy"
        return f"Too few {sessions} ({seen.n_with:,} with it, {seen.n_without:,} without)."
    chance = "p < 0.001" if seen.p < 0.001 else f"p = {seen.p:.3f}"
    scale = " on tool success, a proxy" if effect.is_proxy else ""
    return (
        f"Its {seen.n_with:,} sessions score {seen.delta:+.3f} against the rest{scale} ({chance})."
    )


def _doubt_sentence(effect: Effect) -> str:
    if (effect.observed.delta or 0) >= 0 or effect.verdict == "harmful":
        return ""
    if effect.confounds:
        reasons = "; ".join(confound.reason for confound in effect.confounds)
        return f"The only evidence against it is confounded: {reasons}."
    return "That is an association, and does not show that the lesson does harm."
