"""What a replay costs and what it gets right, to compare runtimes and thresholds."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from lessonlab.evidence.precision import Precision
from lessonlab.evidence.study import Study
from lessonlab.replay.tally import Tally
from lessonlab.runtimes.model import LoadedLibrary
from lessonlab.runtimes.registry import RUNTIMES

THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
_MORE_LIKELY_THAN_NOT = 0.5


class Yield(NamedTuple):
    """One replay of all history, in a few figures."""

    sessions: int
    injections: int
    tokens: int
    """Those that arrive."""
    precision: Precision | None
    right_hits: float
    """How many of the injections are expected to be right."""
    likely_right_sessions: int | None
    """Those with an injection more likely right than not. None if only a sample was scored."""


class CurvePoint(NamedTuple):
    """What one relevance threshold yields."""

    threshold: float
    is_current: bool
    figures: Yield


def yield_of(study: Study, tally: Tally | None = None) -> Yield:
    """`tally` is another replay of the study's lessons."""
    scores = study.relevance.of_injections(tally) if tally else study.injection_scores
    injections = (tally or study.tally).injections
    is_likely = scores.probabilities >= _MORE_LIKELY_THAN_NOT
    likely_sessions = len(np.unique(injections["session"][is_likely]))
    return Yield(
        sessions=len(study.history),
        injections=len(injections),
        tokens=int(injections["tokens"].sum()),
        precision=scores.precision(),
        right_hits=float(np.nansum(scores.probabilities * scores.weights)),
        likely_right_sessions=None if scores.is_sample else likely_sessions,
    )


def threshold_curve(study: Study) -> list[CurvePoint]:
    """By rising threshold. Empty unless some session replays under a runtime that has one."""
    libraries = study.tally.libraries
    tunable = [name for name in libraries if RUNTIMES[name].has_settings]
    if not tunable or not len(study.history):
        return []
    current = libraries[tunable[0]].policy.hook.threshold
    points = []
    for threshold in sorted({*THRESHOLDS, current}):
        moved = {name: _with_threshold(libraries[name], threshold) for name in tunable}
        tally = study.replay({**libraries, **moved})
        points.append(CurvePoint(threshold, threshold == current, yield_of(study, tally)))
    return points


def _with_threshold(loaded: LoadedLibrary, threshold: float) -> LoadedLibrary:
    settings = msgspec.structs.replace(loaded.policy.hook, threshold=threshold)
    return replace(loaded, policy=loaded.policy._replace(hook=settings))
