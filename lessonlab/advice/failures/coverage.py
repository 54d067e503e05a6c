"""Ranks the failures that recur, and tells whether a lesson covers each in time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.errors import LabError
from lessonlab.matching.arrays import Scores
from lessonlab.matching.relevance.texts import MomentText, moment_weights
from lessonlab.outcomes.trials import Randomized, Trials
from lessonlab.replay.failures import LEAST_SESSIONS, Failure, group_failures
from lessonlab.replay.history import History
from lessonlab.replay.transcript_scan import find_in_texts
from lessonlab.runtimes.model import Trigger
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.transcripts.session import Source

_MOST_CALLS = 10
"""A session adds no more than this to a saving, so that one long struggle does not lead."""
_UNPROVEN = 0.25
"""The worth of a remedy that was seen once, or after which the failed call was not retried."""
ABOUT = 0.5
"""The least relevance of a lesson that is about a failure."""
TOO_LATE = (
    "A lesson that fires with the failing call's result is too late for that call, though it can "
    "stop the repeat. A check with `hold` stops the call first: see `lessonlab expect`."
)
_MOST_LESSONS = 3


def recurring_failures(history: History) -> list[Failure]:
    """List the mistakes by their saving, and then stops and routine failures by their sessions."""
    recency = np.ones(len(history.sessions))
    recency[history.newest_first()] = np.linspace(1.5, 0.5, len(history))

    def rank(failure: Failure) -> tuple[int, float, str]:
        worth = _saving(failure, recency) if failure.is_mistake else len(failure.sessions)
        return failure.cause.sort, -worth, failure.id

    return sorted(group_failures(history), key=rank)


def _saving(failure: Failure, recency: Scores) -> float:
    """Weigh the calls that were lost, as far as the cure is always the same."""
    lost = np.minimum(failure.calls_by_session, _MOST_CALLS) @ recency[failure.sessions]
    return float(lost) * _teachable_sessions(failure) / len(failure.sessions)


def _teachable_sessions(failure: Failure) -> float:
    """Count the sessions that one lesson would help: one name is wrong, or one remedy works."""
    alike = [_UNPROVEN, *(name.sessions for name in failure.raw_names)]
    for remedy, sessions in failure.recoveries:
        is_proven = remedy.retry and sessions >= LEAST_SESSIONS
        alike.append(sessions if is_proven else sessions * _UNPROVEN)
    return max(alike)


def failure_with_id(failures: list[Failure], given: str) -> Failure:
    for failure in failures:
        if failure.id == given.strip().lower():
            return failure
    raise LabError(
        f"No failure has the id {given!r}. `failures` lists them, with the same options."
    )


class BeforeAndAfter(NamedTuple):
    """A failure's rate on either side of a lesson's first commit. The work changed too."""

    added: float
    failing_before: int
    sessions_before: int
    failing_after: int
    sessions_after: int


@dataclass(frozen=True)
class CoveringLesson:
    """A lesson that is about a failure, replayed over the failure's sessions."""

    lesson: str
    relevance: float
    before: int
    """Sessions in which it arrives before the first failing call is made."""
    after: int
    never: int
    why: str
    observed: BeforeAndAfter | None
    """None unless git knows when the lesson was added."""
    randomized: Randomized | None
    """Its effect on such failures a session. None without enough dropout draws."""

    @property
    def arrives(self) -> str:
        """The timing in most sessions: `before`, `after` or `never`."""
        counts = {"never": self.never, "after": self.after, "before": self.before}
        return max(counts, key=counts.__getitem__)


class FailureRow(NamedTuple):
    """A failure, measured against a library."""

    failure: Failure
    trend: list[float]
    """The share of sessions that have it in each period, the oldest first."""
    covers: list[CoveringLesson]
    """The most relevant first."""


def measured(study: Study, failures: Sequence[Failure]) -> list[FailureRow]:
    """Measure failures against the library. Ask for many at once: the lessons are read once."""
    mistakes = [failure for failure in failures if failure.is_mistake]
    relevant = _find_relevant(study, mistakes) if mistakes else {}
    rows = []
    for failure in failures:
        scores = relevant.get(failure, {})
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_LESSONS]
        covers = [_cover(study, failure, lesson, scores[lesson]) for lesson in best]
        rows.append(FailureRow(failure, study.tally.trend(failure.sessions), covers))
    return rows


def _find_relevant(study: Study, failures: list[Failure]) -> dict[Failure, dict[str, float]]:
    """Score, for each failure, the lessons that are about it."""
    errors = [failure.examples(1)[0].raw_texts.error for failure in failures]
    moments = [
        moment_weights(MomentText(f"{failure.action}\n{failure.cause.form}", error))
        for failure, error in zip(failures, errors, strict=True)
    ]
    cases = list(zip(failures, moments, errors, _triggers_in(study, errors), strict=True))
    found: dict[Failure, dict[str, float]] = {failure: {} for failure in failures}
    # Lesson by lesson, since the scorer remembers the words of only the latest few.
    for name in (lesson.name for lesson in study.library if lesson.status != "archived"):
        for failure, moment, error, hits in cases:
            score = study.relevance.of_hit(name, moment, error.lower(), hits.get(name, ()))
            if score >= ABOUT:
                found[failure][name] = score
    return found


def _triggers_in(study: Study, errors: list[str]) -> list[dict[str, list[Trigger]]]:
    """Find the triggers that hit each error, by lesson."""
    found: list[dict[str, list[Trigger]]] = [{} for _ in errors]
    for loaded in study.tally.libraries.values():
        hits = find_in_texts(errors, loaded.queries)
        for rule in loaded.rules:
            for trigger in rule.triggers:
                for number in hits[trigger.query]:
                    found[number].setdefault(rule.name, []).append(trigger)
    return found


def _cover(study: Study, failure: Failure, lesson: str, relevance: float) -> CoveringLesson:
    in_time = failure.timeliness(study.tally.arrivals_of(lesson))
    before = sum(in_time.values())
    after = len(in_time) - before
    missed = [session for session in failure.sessions.tolist() if session not in in_time]
    reasons = [TOO_LATE] if after else []
    for reason, sessions in _why_never(study, lesson, missed).items():
        reasons.append(f"Never in {count(sessions, 'session')}: {reason}.")
    added = study.added.get(lesson)
    return CoveringLesson(
        lesson=lesson,
        relevance=round(relevance, 3),
        before=before,
        after=after,
        never=len(missed),
        why=" ".join(reasons),
        observed=None if added is None else _before_and_after(study.history, failure, added),
        randomized=_trial(study, failure, lesson),
    )


def _why_never(study: Study, lesson: str, missed: list[int]) -> Counter[str]:
    """Count the sessions that a lesson does not reach, by reason."""
    emitted = set(study.tally.sessions_of(lesson).tolist())
    matched = set(study.tally.matched(lesson).tolist())

    def reason(session: int) -> str:
        info = study.history.sessions[session]
        runtime = RUNTIMES[info.runtime]
        if info.absence:
            return f"the session {info.absence}"
        if session in emitted:
            return runtime.loss(study.tally.libraries[runtime.name])
        if session in matched:
            return "it matches, but a limit, pause or gate holds it back (`preview --why`)"
        if skip := study.snapshot.why_silent(runtime.name, lesson):
            return f"{runtime.name} cannot match it: {skip.reason}"
        if Source.TOOL_OUTPUT in runtime.never_reads:
            return f"{runtime.name} never reads an error, and nothing else matches"
        return f"none of its triggers is in what {runtime.name} reads"

    return Counter(map(reason, missed))


def _before_and_after(history: History, failure: Failure, added: float) -> BeforeAndAfter:
    is_later = history.started >= added
    failing = int(is_later[failure.sessions].sum())
    later = int((is_later & history.counted).sum())
    return BeforeAndAfter(
        added, len(failure.sessions) - failing, len(history) - later, failing, later
    )


def _trial(study: Study, failure: Failure, lesson: str) -> Randomized | None:
    """Compare dropout's arms by their failed calls, since a late lesson can only stop a repeat."""
    drawn = []
    failed_calls = []
    for run in study.ledger.runs:
        if lesson in run.first_draws and run.number is not None:
            drawn.append(run)
            failed_calls.append(failure.times_by_session[run.number])
    if not drawn:
        return None
    return Trials(drawn, np.array(failed_calls, float), len(drawn)).of_lesson(lesson)
