"""Which reward scale a comparison uses."""

from collections.abc import Sequence

from lessonlab.outcomes.observed import LEAST_WITH, LEAST_WITHOUT
from lessonlab.outcomes.rewards import PROXY, Scale, rewarded
from lessonlab.outcomes.run import Run

_GRADES: list[Scale] = [("trajectory_grade",), ("outcome",), ("journal",)]
_ENOUGH = LEAST_WITH + LEAST_WITHOUT
_OUTNUMBERED_BY = 2


def choose_scale(runs: Sequence[Run], target: Scale = ()) -> Scale | None:
    """The best scale that these sessions can be compared on. No reward's value bears on it."""
    wanted = [target, *_GRADES] if target else _GRADES
    for scale in wanted:
        if rewarded(runs, scale) and not _gives_way(runs, scale):
            return scale
    return PROXY if rewarded(runs, PROXY) else None


def graded_apart(runs: Sequence[Run]) -> int:
    """How many sessions have a grade that the proxy leaves unused."""
    return sum(any(name in run.rewards for (name,) in _GRADES) for run in runs)


def _gives_way(runs: Sequence[Run], scale: Scale) -> bool:
    """A few grades must not hide many sessions, nor old grades a trial that has none."""
    drawn = [run for run in runs if run.first_draws]
    return _is_scarce(runs, scale) or (len(drawn) >= _ENOUGH and _is_scarce(drawn, scale))


def _is_scarce(runs: Sequence[Run], scale: Scale) -> bool:
    graded = len(rewarded(runs, scale))
    return graded < _ENOUGH and len(rewarded(runs, PROXY)) > _OUTNUMBERED_BY * graded
