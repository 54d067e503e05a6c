"""Each lesson's association with reward, its randomized effect, and the verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.outcomes import statistics
from lessonlab.outcomes.observed import (
    Confound,
    Observed,
    choose_scale,
    confounds,
    graded_apart,
    observe,
)
from lessonlab.outcomes.rewards import TOOL_SUCCESS, RewardSample, Scale
from lessonlab.outcomes.run import Run
from lessonlab.outcomes.trials import NEGLIGIBLE, SIGNIFICANT, Randomized, Trials
from lessonlab.text import count

Offers = Mapping[str, frozenset[int]]
"""For each file that a client loads by itself, the sessions that could show its use."""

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
        self.runs = runs
        self.sample = RewardSample(runs, scale)
        self.trials = Trials(runs, self.sample)

    def effect(self, name: str, lesson: Lesson | None) -> Effect:
        seen = observe(self.sample, name)
        flags = confounds(self.sample, name, lesson, seen)
        return Effect(name, self.sample.name, seen, flags, self.trials.of_lesson(name))


class _Comparisons:
    """Gives each lesson the sessions that could show it. Each comparison is built once."""

    def __init__(self, runs: Sequence[Run], offers: Offers) -> None:
        self._runs = runs
        self._offers = offers
        self._injected = Counter(name for run in runs for name in run.emitted)
        self._loaded = Counter(name for run in runs for name in run.loaded)
        self._drawn = {name for run in runs for name in run.first_draws}
        self._among = cache(self._choose)
        self._on_scale = cache(self._build)

    @property
    def names(self) -> set[str]:
        """The lessons that some log names."""
        return {*self._injected, *self._loaded, *self._drawn}

    @property
    def main(self) -> _Comparison | None:
        """That of the logged sessions or, if there is none, of those that had skills or rules."""
        offered = frozenset[int]().union(*self._offers.values())
        return self._among(None, ()) or self._among(offered, ())

    @property
    def missing(self) -> list[str]:
        """How to get the first thing that a randomized effect lacks."""
        if logged := self._among(None, ()):
            return [] if len(logged.trials) else [HOW_TO_RANDOMIZE]
        return [HOW_TO_GRADE if any(run.is_logged for run in self._runs) else HOW_TO_LOG]

    def of(self, name: str, lesson: Lesson | None) -> _Comparison | None:
        """A file that both a hook and its client load goes with the commoner, or with its draws."""
        target = tuple(grade.lower() for grade in lesson.target_grades) if lesson else ()
        is_the_hooks = name in self._drawn or self._injected[name] > self._loaded[name]
        return self._among(None if is_the_hooks else self._offers.get(name), target)

    def _choose(self, numbers: frozenset[int] | None, target: Scale) -> _Comparison | None:
        scale = choose_scale(self._sessions(numbers), target)
        return self._on_scale(numbers, scale) if scale else None

    def _build(self, numbers: frozenset[int] | None, scale: Scale) -> _Comparison:
        return _Comparison(self._sessions(numbers), scale)

    def _sessions(self, numbers: frozenset[int] | None) -> list[Run]:
        """Return the runs with these numbers, or by default the logged ones."""
        if numbers is None:
            return [run for run in self._runs if run.is_logged]
        return [run for run in self._runs if run.number in numbers]


def measure_effects(runs: Sequence[Run], library: Library, offers: Offers | None = None) -> Effects:
    comparisons = _Comparisons(runs, offers or {})
    if (main := comparisons.main) is None:
        return Effects(missing=comparisons.missing)
    active = {lesson.name for lesson in library if lesson.status == "active"}
    lessons: list[Effect] = []
    ghosts: list[Effect] = []
    for name in sorted(comparisons.names | active):
        lesson = library.documents.get(name)
        if comparison := comparisons.of(name, lesson):
            listed = lessons if lesson and name in active else ghosts
            listed.append(comparison.effect(name, lesson))
    # No hook can log or withhold what a client loads by itself.
    needs_no_hook = bool(offers and offers.keys() >= active)
    return Effects(
        reward=main.sample.name,
        sessions=len(main.sample.runs),
        baseline=float(main.sample.reward.mean()),
        pooled=main.trials.pooled([effect.lesson for effect in lessons]),
        lessons=_with_q(lessons),
        ghosts=_with_q(ghosts),
        missing=[] if needs_no_hook else comparisons.missing,
        notes=_proxy_notes(main, lessons),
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
            effect = replace(effect, randomized=trial)
        result.append(effect)
    return result


def _proxy_notes(main: _Comparison, lessons: Sequence[Effect]) -> list[str]:
    if not main.sample.is_proxy:
        if apart := sum(effect.is_proxy for effect in lessons):
            return [f"For {count(apart, 'lesson')}, grades cover too little. {PROXY_NOTE}"]
        return []
    notes = [PROXY_NOTE]
    if graded := graded_apart(main.runs):
        notes.append(f"Grades are not used: they cover too little ({count(graded, 'session')}).")
    if without := len(main.runs) - len(main.sample.runs):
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
