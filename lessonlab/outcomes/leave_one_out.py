"""Measures each lesson against a reward, on the sessions and the scale that could show it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter

import numpy as np

from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.outcomes import statistics
from lessonlab.outcomes.effects import HOW_TO_LOG, Effect, Effects, word_idle_sessions
from lessonlab.outcomes.following import Following
from lessonlab.outcomes.observed import (
    choose_scale,
    confounds,
    graded_apart,
    observe,
)
from lessonlab.outcomes.rewards import FOLLOWED, RewardSample, Scale
from lessonlab.outcomes.run import Run
from lessonlab.outcomes.trials import Trials
from lessonlab.replay.occasions import Adherence, Occasions
from lessonlab.text import count, ratio

Offers = Mapping[str, frozenset[int]]
"""For each file that a client loads by itself, the sessions that could show its use."""

HOW_TO_GRADE = (
    "No logged session has a tool call or a grade. `lessonlab hook install --dropout 0.2` logs "
    "calls."
)
HOW_TO_RANDOMIZE = (
    "Only dropout can show an effect. Run `lessonlab hook install --dropout 0.2`, or set "
    "LESSON_DROPOUT_EPSILON=0.2 for claude-hook."
)
PROXY_NOTE = (
    "The reward is the share of tool calls that succeed: a proxy, which does not say whether "
    "the work was good."
)
FOLLOWED_NOTE = (
    "For a lesson with a check, the reward is the share of its occasions that were followed. "
    "That shows a change in behaviour, not better work."
)


class _Comparison:
    """Some sessions on one scale."""

    def __init__(self, runs: Sequence[Run], scale: Scale) -> None:
        self.runs = runs
        self.sample = RewardSample(runs, scale)
        size = len(self.sample.runs)
        if self.sample.is_proxy:
            self.trials = Trials(runs, None, size)
        else:
            self.trials = Trials(self.sample.runs, self.sample.reward, size)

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
        target = tuple(grade.lower() for grade in lesson.target_grades) if lesson else ()
        return self._among(self.offer_of(name), target)

    def offer_of(self, name: str) -> frozenset[int] | None:
        """Return the sessions that had a client's file, unless a hook drew it or sent it more."""
        is_the_hooks = name in self._drawn or self._injected[name] > self._loaded[name]
        return None if is_the_hooks else self._offers.get(name)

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


def measure_effects(
    runs: Sequence[Run],
    library: Library,
    offers: Offers | None = None,
    occasions: Mapping[str, Occasions] | None = None,
) -> Effects:
    """Measure each lesson by its check's `occasions`, or else by the sessions' rewards."""
    comparisons = _Comparisons(runs, offers or {})
    main = comparisons.main
    active = {lesson.name for lesson in library if lesson.status == "active"}
    checked = {name: found for name, found in (occasions or {}).items() if name in active}
    named = comparisons.names
    by_check = _check_effects(runs, comparisons, checked) if main or named & checked.keys() else []
    known = Effects(
        missing=comparisons.missing,
        has_logs=any(run.is_logged for run in runs),
        has_draws=any(run.first_draws for run in runs),
    )
    if main is None and not by_check:
        return known

    by_reward: list[Effect] = []
    ghosts: list[Effect] = []
    for name in sorted((named | active) - checked.keys()) if main else []:
        lesson = library.documents.get(name)
        if comparison := comparisons.of(name, lesson):
            listed = by_reward if lesson and name in active else ghosts
            listed.append(comparison.effect(name, lesson))
    # No hook can log or withhold what a client loads by itself.
    needs_no_hook = bool(offers and offers.keys() >= active)
    is_settled = not by_reward and any(effect.randomized for effect in by_check)
    known = replace(
        known,
        lessons=_with_q(sorted(by_reward + by_check, key=attrgetter("lesson"))),
        ghosts=_with_q(ghosts),
        missing=[] if needs_no_hook or is_settled else known.missing,
        notes=_check_notes(by_check),
    )
    if main is None or (by_check and not by_reward):
        return _headed_by_checks(known, checked.values())
    return replace(
        known,
        reward=main.sample.name,
        sessions=len(main.sample.runs),
        baseline=float(main.sample.reward.mean()),
        pooled=main.trials.pooled([effect.lesson for effect in by_reward]),
        notes=_proxy_notes(main, by_reward) + known.notes,
    )


def _check_effects(
    runs: Sequence[Run], comparisons: _Comparisons, checked: Mapping[str, Occasions]
) -> list[Effect]:
    if not checked:
        return []
    following = Following(runs)
    return [
        Effect(
            lesson=name,
            reward=FOLLOWED,
            observed=following.observe(name, found, comparisons.offer_of(name)),
            confounds=following.confounds(name),
            randomized=following.randomize(name, found),
        )
        for name, found in checked.items()
    ]


def _headed_by_checks(effects: Effects, checked: Iterable[Occasions]) -> Effects:
    """Give the library's figures where checks are its only reward."""
    rows = np.concatenate([each.having(Adherence.FOLLOWED, Adherence.BROKEN) for each in checked])
    return replace(
        effects,
        reward=FOLLOWED,
        sessions=len(np.unique(rows["session"])),
        baseline=ratio(int((rows["verdict"] == Adherence.FOLLOWED).sum()), len(rows)),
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
    return notes + _uneven_notes(lessons)


def _check_notes(lessons: Sequence[Effect]) -> list[str]:
    return [FOLLOWED_NOTE, *_uneven_notes(lessons)] if lessons else []


def _uneven_notes(lessons: Sequence[Effect]) -> list[str]:
    return [
        f"{effect.lesson}: {word_idle_sessions(effect, trial)}"
        for effect in lessons
        if (trial := effect.randomized) and trial.idle and trial.idle.is_uneven
    ]
