"""Whether a lesson changes how often its own check is followed: observed, and under dropout."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from lessonlab.matching.arrays import Mask
from lessonlab.outcomes import statistics
from lessonlab.outcomes.observed import LEAST_WITH, Confound, Observed
from lessonlab.outcomes.run import NO_CALLS, Run
from lessonlab.outcomes.trials import Randomized, Trials
from lessonlab.replay.calls.table import Success
from lessonlab.replay.occasions import Adherence, Occasions, OccasionTable
from lessonlab.runtimes.model import Channel
from lessonlab.text import count
from lessonlab.transcripts.session import Delivery


class Following:
    """Sets the occasions of lessons' checks against what the logs say had arrived."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._logged_count = sum(run.is_logged for run in runs)
        self._naming: dict[str, list[Run]] = defaultdict(list)
        for run in runs:
            for name in {*run.injections, *run.loaded, *run.first_draws}:
                self._naming[name].append(run)

    def observe(self, name: str, found: Occasions, among: Collection[int] | None) -> Observed:
        """Compare the occasions by which the lesson had arrived with the others.

        `among` are the sessions that could show its arrival, if not all could.
        """
        rows = found.having(Adherence.FOLLOWED, Adherence.BROKEN)
        if among is not None:
            rows = rows.compress(np.isin(rows["session"], list(among)))
        had_it = self._had_arrived(name, rows, len(found.history.sessions))
        n_with, n_without = (len(np.unique(rows["session"][side])) for side in (had_it, ~had_it))
        if min(n_with, n_without) < LEAST_WITH:
            return Observed(n_with, n_without)
        is_followed = rows["verdict"] == Adherence.FOLLOWED
        estimate = statistics.share_difference(is_followed, had_it, rows["session"])
        return Observed(n_with, n_without, delta=estimate.value, p=estimate.p)

    def _had_arrived(self, name: str, rows: OccasionTable, session_count: int) -> Mask:
        """Go by lines where the transcript shows the lesson, and else by the clock."""
        lines = np.full(session_count, np.inf)
        times = lines.copy()
        for run in self._naming[name]:
            if run.number is None:
                continue
            for line, time in _arrivals(run, name):
                if line:
                    lines[run.number] = min(lines[run.number], line)
                else:
                    times[run.number] = np.fmin(times[run.number], time)
        sessions = rows["session"]
        had_it: Mask = (lines[sessions] < rows["line"]) | (times[sessions] < rows["time"])
        return had_it

    def confounds(self, name: str) -> list[Confound]:
        """Return the reasons, particular to checks, to doubt an observed difference."""
        logged = (run.injections.get(name) for run in self._naming[name])
        brought = sum(entries[0].channel == Channel.CHECK.label for entries in logged if entries)
        reason = f"a breach brought it in {count(brought, 'session')}, so it came after a low"
        return [Confound("breach", reason)] if brought else []

    def randomize(self, name: str, found: Occasions) -> Randomized | None:
        """Compare dropout's arms. A session counts once, since its occasions are alike."""
        rows = found.having(Adherence.FOLLOWED, Adherence.BROKEN)
        drawn = []
        for run in self._naming[name]:
            if draw := run.first_draws.get(name):
                draw = draw._replace(before=NO_CALLS, after=_followed_after_draw(run, name, rows))
                drawn.append(replace(run, first_draws={name: draw}))
        return Trials(drawn, None, self._logged_count).of_lesson(name)


def _arrivals(run: Run, name: str) -> Iterator[tuple[int, float]]:
    """Yield the line, or 0, and the time at which the main agent got a lesson."""
    for entry in run.injections.get(name, []):
        if entry.delivery != Delivery.LOST:
            yield entry.line, entry.time
    if load := run.first_loads.get(name):
        yield load.line, load.time


def _followed_after_draw(run: Run, name: str, rows: OccasionTable) -> Success | None:
    """Count the occasions after a draw. The hook's own record comes first: it knows of holds."""
    if name in run.followed_after_draw:
        return run.followed_after_draw[name]
    if run.number is None:
        return None
    start, end = np.searchsorted(rows["session"], [run.number, run.number + 1])
    own = rows[start:end]
    later = own["verdict"][own["time"] > run.first_draws[name].time]
    followed = int((later == Adherence.FOLLOWED).sum())
    return Success(followed, len(later) - followed)
