"""A replay of all history in a few figures. Every screen and command shows these."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import msgspec
import numpy as np

from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.tally import Tally
from lessonlab.runtimes.model import LoadedLibrary
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.estimates import estimate_precision
from lessonlab.study.injections import is_of_lesson
from lessonlab.study.precision import Precision
from lessonlab.study.study import Study
from lessonlab.study.triggers import by_overlap_alone
from lessonlab.text import ratio
from lessonlab.transcripts.session import Delivery

THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class ReplaySummary:
    """What a library, or one of its lessons, costs and gets right in one replay."""

    sessions: int
    injections: int
    tokens: int
    """Those that arrive."""
    by_overlap: int
    """The injections that shared words alone made, and that no keyword would stop."""
    precision: Precision | None = None
    right_hits: float = 0.0
    """How many of the injections are expected to be right."""
    likely_right: int = 0
    """The injections that are likely right, and arrive."""
    likely_right_sessions: int | None = None
    """The sessions that have one of those. None if only a sample was scored."""

    @classmethod
    def count(cls, tally: Tally, lesson: str | None = None) -> Self:
        """Return the exact figures alone, which need no scoring."""
        injections = tally.injections if lesson is None else tally.injections_of(lesson)
        return cls(
            sessions=len(tally.history),
            injections=len(injections),
            tokens=int(injections["tokens"].sum()),
            by_overlap=int(by_overlap_alone(injections).sum()),
        )

    @classmethod
    def of(cls, study: Study, lesson: str | None = None) -> Self:
        """Return all the figures of one lesson, or with no lesson of the whole library."""
        rows = slice(None) if lesson is None else is_of_lesson(study.tally, lesson)
        injections = study.tally.injections[rows]
        probabilities = study.injection_scores.probabilities[rows]
        weights = study.injection_scores.weights[rows]
        is_likely = (probabilities >= LIKELY_RIGHT) & (injections["delivery"] != Delivery.LOST)
        likely_sessions = len(np.unique(injections["session"][is_likely]))
        return replace(
            cls.count(study.tally, lesson),
            precision=estimate_precision(study, lesson),
            right_hits=float(np.nansum(probabilities * weights)),
            likely_right=round(weights[is_likely].sum()),
            likely_right_sessions=likely_sessions if weights.all() else None,
        )

    @property
    def injections_per_session(self) -> float | None:
        return ratio(self.injections, self.sessions)

    @property
    def tokens_per_session(self) -> float | None:
        return ratio(self.tokens, self.sessions)

    @property
    def overlap_share(self) -> float | None:
        return ratio(self.by_overlap, self.injections)


class CurvePoint(NamedTuple):
    """The replay under one relevance threshold."""

    threshold: float
    is_current: bool
    figures: ReplaySummary


def threshold_curve(study: Study) -> list[CurvePoint]:
    """Replay history under each threshold, rising. Empty unless a runtime in use has one."""
    libraries = study.tally.libraries
    tunable = [name for name in libraries if RUNTIMES[name].has_settings]
    if not tunable or not len(study.history):
        return []
    current = libraries[tunable[0]].policy.hook.threshold
    points = []
    for threshold in sorted({*THRESHOLDS, current}):
        moved = {name: _with_threshold(libraries[name], threshold) for name in tunable}
        summary = ReplaySummary.of(study.with_libraries({**libraries, **moved}))
        points.append(CurvePoint(threshold, threshold == current, summary))
    return points


def _with_threshold(loaded: LoadedLibrary, threshold: float) -> LoadedLibrary:
    settings = msgspec.structs.replace(loaded.policy.hook, threshold=threshold)
    return replace(loaded, policy=loaded.policy._replace(hook=settings))
