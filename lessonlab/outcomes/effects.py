"""What rewards say of each lesson: its figures, its verdict, and both in words."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from lessonlab.outcomes.observed import (
    LEAST_WITH,
    LEAST_WITHOUT,
    Confound,
    Observed,
)
from lessonlab.outcomes.rewards import FOLLOWED, TOOL_SUCCESS
from lessonlab.outcomes.trials import NEGLIGIBLE, SIGNIFICANT, Randomized
from lessonlab.replay.occasions import Occasions
from lessonlab.text import count

HOW_TO_LOG = (
    "No session has a log of its injections. For Claude Code, run "
    "`lessonlab hook install --dropout 0.2`."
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
    def is_by_check(self) -> bool:
        return self.reward == FOLLOWED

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
    """What a reader must know of a reward that is no grade."""
    has_logs: bool = False
    has_draws: bool = False

    @property
    def is_proxy(self) -> bool:
        return self.reward == TOOL_SUCCESS

    @cached_property
    def by_name(self) -> dict[str, Effect]:
        return {effect.lesson: effect for effect in self.lessons + self.ghosts}

    def on_scale(self, *, by_check: bool) -> list[Effect]:
        """Return the lessons that their own checks reward, or the others."""
        return [effect for effect in self.lessons if effect.is_by_check == by_check]

    @property
    def leanings(self) -> dict[str, int]:
        """How many lessons the observed difference alone would put in each class."""
        found = Counter(effect.leaning for effect in self.lessons)
        return {way: found[way] for way in ("higher", "lower", "confounded")}


def what_loo_needs(effects: Effects, name: str, found: Occasions | None) -> str | None:
    """Say in a few words what would give a lesson a LOO difference. None if it has one.

    `found` is what its checks find, if it has any.
    """
    effect = effects.by_name.get(name)
    seen = effect.observed if effect else Observed(0, 0)
    if seen.delta is not None:
        return None
    if found is None:
        if effect is None or effect.is_proxy:
            return "add a check"
        return _more_sessions(seen, LEAST_WITHOUT)
    if found.is_unknown:
        return "simplify its check"
    if not len(found.rows):
        return "needs an occasion"
    if not seen.n_with and not effects.has_logs:
        return "install the hook"
    if seen.n_without < LEAST_WITH <= seen.n_with and not effects.has_draws:
        return "turn on dropout"
    if not seen.n_with and seen.n_without >= LEAST_WITH:
        return "make it arrive in time"
    return _more_sessions(seen, LEAST_WITH)


def _more_sessions(seen: Observed, least_without: int) -> str:
    lacking = max(LEAST_WITH - seen.n_with, 0) + max(least_without - seen.n_without, 0)
    return f"needs {count(lacking, 'more session')}"


def in_a_sentence(effect: Effect | None) -> str:
    """Word a lesson's evidence, for someone about to archive it."""
    if effect is None:
        return "No rewards are logged, so nothing is known of its effect."
    parts = []
    if trial := effect.randomized:
        parts += [_trial_sentence(effect, trial), word_idle_sessions(effect, trial)]
    parts += [_observed_sentence(effect), _doubt_sentence(effect)]
    if effect.is_by_check and (trial or effect.observed.delta is not None):
        parts.append("This is about behaviour, and does not show better work.")
    return " ".join(filter(None, parts))


def _trial_sentence(effect: Effect, trial: Randomized) -> str:
    reward = effect.reward
    if effect.is_proxy:
        reward = "the share of later tool calls that succeed (a proxy)"
    elif effect.is_by_check:
        reward = "the share of occasions followed"
    span = f"{trial.effect:+.3f} (95% interval {trial.low:+.3f} to {trial.high:+.3f})"
    more = ""
    if trial.sessions_needed:
        more = f"; about {trial.sessions_needed:,} more sessions would settle it"
    return f"Randomized effect on {reward}: {span}, {effect.verdict}{more}."


def word_idle_sessions(effect: Effect, trial: Randomized) -> str:
    """Say how many drawn sessions had no reward. Empty if all had one."""
    idle = trial.idle
    if idle is None or not (idle.kept or idle.withheld):
        return ""
    kept = f"{idle.kept:,} of {idle.kept + trial.n_kept:,} kept"
    withheld = f"{idle.withheld:,} of {idle.withheld + trial.n_withheld:,} withheld"
    chance = "occasion" if effect.is_by_check else "call"
    sentence = f"Sessions with no {chance} after the draw are left out: {kept}, {withheld}."
    if idle.is_uneven:
        sentence += " The arms differ in that, so the effect may be biased."
    return sentence


def _observed_sentence(effect: Effect) -> str:
    seen = effect.observed
    if seen.delta is None or seen.p is None:
        sessions = "graded sessions to compare"
        if effect.is_proxy:
            sessions = "sessions to compare on tool success, a proxy"
        elif effect.is_by_check:
            sessions = "sessions with an occasion to compare"
        return f"Too few {sessions} ({seen.n_with:,} with it, {seen.n_without:,} without)."
    chance = "p < 0.001" if seen.p < 0.001 else f"p = {seen.p:.3f}"
    if effect.is_by_check:
        return (
            f"Where it had arrived ({count(seen.n_with, 'session')}), the share followed is "
            f"{seen.delta:+.3f} against the other occasions ({chance}): an association."
        )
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
