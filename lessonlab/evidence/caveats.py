"""What a reader must know beside a replay's figures: what they cover, and what they leave out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lessonlab.evidence.cost import losses
from lessonlab.evidence.logs import dropout_files
from lessonlab.evidence.study import Study
from lessonlab.matching.pattern_costs import Slowness
from lessonlab.matching.pattern_guard import guard
from lessonlab.replay.history import History
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import count, day
from lessonlab.workspace.root import Workspace


class Period(NamedTuple):
    """From the start of the first session to the end of the last."""

    first: float
    last: float

    def __str__(self) -> str:
        if day(self.first) == day(self.last):
            return day(self.first)
        return f"{day(self.first)} to {day(self.last)}"


def period_of(history: History) -> Period | None:
    if not len(history):
        return None
    counted = history.counted
    return Period(float(history.started[counted].min()), float(history.ended[counted].max()))


def retention_note(history: History, workspace: Workspace) -> str | None:
    if not any(session.harness == "claude-code" for session in history.sessions):
        return None
    return (
        f"History covers {period_of(history) or 'no day of this window'}. Claude Code deletes "
        f"transcripts after {count(workspace.claude.retention_days, 'day')} (cleanupPeriodDays)."
    )


def runtime_label(study: Study, runtime: str, harnesses: Iterable[str]) -> str:
    if any(harness not in ("text", RUNTIMES[runtime].harness) for harness in harnesses):
        return f"{runtime} (approximate)"
    return runtime if RUNTIMES[runtime].is_set_up(study.workspace) else f"{runtime} (hypothetical)"


def runtime_labels(study: Study) -> list[str]:
    labels = []
    for runtime, _ in study.history.runtimes.most_common():
        harnesses = {info.harness for info in study.history.sessions if info.runtime == runtime}
        labels.append(runtime_label(study, runtime, harnesses))
    return labels


def slow_pattern_notes(patterns: Iterable[str]) -> list[str]:
    """For patterns that this process has found slow."""
    return [_slow_pattern_note(pattern, guard.slowness(pattern)) for pattern in patterns]


def _slow_pattern_note(pattern: str, slowness: Slowness) -> str:
    if slowness.given_up:
        return f"The pattern {pattern!r} is too slow on this history, so its figures are unknown."
    texts = count(slowness.texts, "text")
    return f"The pattern {pattern!r} was too slow on {texts}, left out as not matching."


def caveats(study: Study, *, standing: bool = True) -> list[str]:
    """Signs that the real runtime did something that no replay shows.

    `standing` includes those that describe how the workspace is set up, and need no attention.
    """
    notes = []
    if standing and study.workspace.settings.simulated:
        notes.append("This history is simulated.")
    notes += _about_runtimes(study)
    for pattern, slowness in sorted(study.history.slow(study.tally.runaways).items()):
        notes.append(_slow_pattern_note(pattern, slowness))
    notes += _about_sessions(study.history, standing=standing)
    if standing:
        notes += map(str, losses(study.tally))
        if dropout_files(study.workspace):
            notes.append("Dropout is on: the real hook withheld some lessons at random.")
        if retention := retention_note(study.history, study.workspace):
            notes.append(retention)
    return notes


def _about_runtimes(study: Study) -> Iterator[str]:
    for name, loaded in study.tally.libraries.items():
        runtime = RUNTIMES[name]
        for file, reason in loaded.crashes.items():
            yield f"{name} injects nothing: {file} crashes it ({reason})."
        for problem in runtime.problems(study.workspace):
            if problem.severity != "info":
                yield problem.message
        yield from runtime.left_out(study.workspace)


def _about_sessions(history: History, *, standing: bool) -> Iterator[str]:
    sessions = [history.sessions[number] for number in history.newest_first()]
    absences = Counter(info.absence for info in sessions if info.absence)
    for absence, number in absences.most_common():
        yield f"{count(number, 'session')} {absence}."
    if damaged := sum(info.damaged for info in sessions):
        yield f"{count(damaged, 'damaged line')} skipped."
    compacted = sum(info.compacted for info in sessions)
    if standing and compacted:
        yield f"{count(compacted, 'session')} had a compaction, which replays leave out."
