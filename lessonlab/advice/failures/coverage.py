"""Which lessons are about a failure, whether they arrive in time, and whether they help."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lessonlab.advice.failures.recurring import Failure
from lessonlab.lessons.identity import Identities, creation_times
from lessonlab.matching.arrays import SessionNumbers
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.hits import pieces_hit
from lessonlab.matching.relevance.texts import MomentText, moment_weights
from lessonlab.matching.search import find_hits
from lessonlab.outcomes.run import Run
from lessonlab.outcomes.statistics import randomized_effect
from lessonlab.outcomes.trials import LEAST_IN_ARM
from lessonlab.replay.calls.causes import FailureKind
from lessonlab.replay.history import History
from lessonlab.replay.transcript_scan import flat_corpus
from lessonlab.runtimes.model import Trigger
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.transcripts.session import Source

ABOUT = 0.5
"""The least relevance of a lesson that is about a failure."""
TOO_LATE = (
    "A lesson that fires with the failing call's result is too late for that call, "
    "though it can stop the repeat."
)
_MOST_LESSONS = 3


class FailureRate(NamedTuple):
    """How many of some sessions had the failure."""

    failing: int
    sessions: int


class BeforeAndAfter(NamedTuple):
    """A failure's rate on either side of a lesson's first commit. The work changed too."""

    added: float
    before: FailureRate
    after: FailureRate


class FailureTrial(NamedTuple):
    """Failed calls a session where the first draw kept the lesson, less where it withheld it.

    Calls are counted, not sessions, because a lesson that fires on the error can only stop a
    repeat. Failures before the draw are alike in both arms, so they cancel.
    """

    effect: float
    low: float
    high: float
    p: float
    n_kept: int
    n_withheld: int


def before_and_after(history: History, failure: Failure, added: float) -> BeforeAndAfter:
    is_later = history.started >= added
    failing_later = int(is_later[failure.sessions].sum())
    later = int((is_later & history.counted).sum())
    before = FailureRate(len(failure.sessions) - failing_later, len(history) - later)
    return BeforeAndAfter(added, before, FailureRate(failing_later, later))


def trial(runs: Sequence[Run], failure: Failure, lesson: str) -> FailureTrial | None:
    """Compare failures with and without a lesson. None if an arm is small, or all are alike."""
    failed_calls = Counter(failure.rows["session"].tolist())
    outcomes = []
    draws = []
    for run in runs:
        draw = run.first_draws.get(lesson)
        if draw and run.number is not None and draw.is_random:
            outcomes.append(failed_calls[run.number])
            draws.append(draw)
    kept = np.array([draw.kept for draw in draws], bool)
    n_kept = int(kept.sum())
    n_withheld = len(draws) - n_kept
    if min(n_kept, n_withheld) < LEAST_IN_ARM or len(set(outcomes)) == 1:
        return None
    counts = np.array(outcomes, float)
    epsilon = np.array([draw.epsilon for draw in draws])
    estimate = randomized_effect(counts, kept, epsilon, float(counts.var()))
    low, high = estimate.interval
    return FailureTrial(estimate.value, low, high, estimate.p, n_kept, n_withheld)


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
    rates: BeforeAndAfter | None
    """None unless git knows when the lesson was added."""
    trial: FailureTrial | None
    """None without enough dropout draws."""

    @property
    def arrives(self) -> str:
        """The timing in most sessions: `before`, `after` or `never`."""
        counts = {"never": self.never, "after": self.after, "before": self.before}
        return max(counts, key=counts.__getitem__)


def is_in_time(history: History, session: int, piece: int, failing_line: int) -> bool:
    """Whether a lesson injected at a piece is read before the call at that line is written.

    Only a step that runs before a reply can share the call's line and still come first.
    """
    line = history.line_at(session, piece)
    if history.kind_at(session, piece) == Kind.REPLY:
        return line <= failing_line
    return line < failing_line


class Coverage:
    """Covers for the failures of one study. Ask for many at once: the lessons are read once."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def of(self, failures: Sequence[Failure]) -> dict[str, list[CoveringLesson]]:
        """Find the lessons that cover each mistake, by failure id, the most relevant first."""
        covers: dict[str, list[CoveringLesson]] = {failure.id: [] for failure in failures}
        mistakes = [failure for failure in failures if failure.cause.sort is FailureKind.MISTAKE]
        for failure, scores in zip(mistakes, self._relevance(mistakes), strict=True):
            best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_LESSONS]
            covers[failure.id] = [self._cover(failure, name, scores[name]) for name in best]
        return covers

    def _relevance(self, failures: list[Failure]) -> list[dict[str, float]]:
        """Score, for each failure, the lessons that are about it."""
        if not failures:
            return []
        relevance = self._study.relevance
        errors = [failure.instances(1)[0].story.error for failure in failures]
        moments = [
            moment_weights(MomentText(f"{failure.action}\n{failure.cause.form}", error))
            for failure, error in zip(failures, errors, strict=True)
        ]
        lowered = [error.lower() for error in errors]
        hitting = self._triggers_hitting(errors)
        found: list[dict[str, float]] = [{} for _ in failures]
        for lesson in self._study.library:
            if lesson.status == "archived":
                continue
            for number, moment in enumerate(moments):
                triggers = hitting[number].get(lesson.name, ())
                probability = relevance.of_hit(lesson.name, moment, lowered[number], triggers)
                if probability >= ABOUT:
                    found[number][lesson.name] = probability
        return found

    def _triggers_hitting(self, errors: list[str]) -> list[dict[str, list[Trigger]]]:
        """Find the triggers that hit each error, by lesson."""
        source = [(0, int(Source.TOOL_OUTPUT))]
        corpus = flat_corpus([[Piece(Kind.PROMPT, error, 1, 0, 0, source) for error in errors]])
        found: list[dict[str, list[Trigger]]] = [{} for _ in errors]
        for loaded in self._study.tally.libraries.values():
            hits = find_hits(corpus, loaded.queries)
            for rule in loaded.rules:
                for trigger in rule.triggers:
                    if len(hits[trigger.query]):
                        for number in pieces_hit(hits[trigger.query]).tolist():
                            found[number].setdefault(rule.name, []).append(trigger)
        return found

    def _cover(self, failure: Failure, lesson: str, relevance: float) -> CoveringLesson:
        study = self._study
        arrived = study.tally.arrivals_of(lesson)
        arrived = arrived[np.isin(arrived["session"], failure.sessions)]
        failing_line = dict(failure.firsts[["session", "line"]].tolist())
        in_time = {
            session
            for session, piece in arrived[["session", "piece"]].tolist()
            if is_in_time(study.history, session, piece, failing_line[session])
        }
        missed = np.setdiff1d(failure.sessions, arrived["session"])
        after = len(failure.sessions) - len(missed) - len(in_time)
        reasons = [TOO_LATE] if after else []
        reasons += self._why_never(lesson, missed)
        added = self._creation_times.get(lesson)
        return CoveringLesson(
            lesson=lesson,
            relevance=relevance,
            before=len(in_time),
            after=after,
            never=len(missed),
            why=" ".join(reasons),
            rates=None if added is None else before_and_after(study.history, failure, added),
            trial=trial(study.ledger.runs, failure, lesson),
        )

    def _why_never(self, lesson: str, missed: SessionNumbers) -> list[str]:
        """A sentence for each reason."""
        history = self._study.history
        emitted = set(self._study.tally.sessions_of(lesson).tolist())
        matched = set(self._study.tally.matched(lesson).tolist())
        sessions_by_reason: dict[str, int] = {}
        for session in missed.tolist():
            info = history.sessions[session]
            if info.absence:
                reason = f"the session {info.absence}"
            elif session in emitted:
                reason = RUNTIMES[info.runtime].loss(self._study.tally.libraries[info.runtime])
            elif session in matched:
                reason = "it matches, but a limit, pause or gate holds it back (`preview --why`)"
            else:
                reason = self._why_unmatched(lesson, info.runtime)
            sessions_by_reason[reason] = sessions_by_reason.get(reason, 0) + 1
        return [
            f"Never in {count(sessions, 'session')}: {reason}."
            for reason, sessions in sessions_by_reason.items()
        ]

    def _why_unmatched(self, lesson: str, runtime: str) -> str:
        if skip := self._study.snapshot.why_silent(runtime, lesson):
            return f"{runtime} cannot match it: {skip.reason}"
        if Source.TOOL_OUTPUT in RUNTIMES[runtime].never_reads:
            return f"{runtime} never reads an error, and nothing else matches"
        return f"none of its triggers is in what {runtime} reads"

    @cached_property
    def _creation_times(self) -> dict[str, float]:
        return creation_times(self._study.library, Identities(self._study.library))


class FailureRow(NamedTuple):
    """A failure, measured against a library."""

    failure: Failure
    trend: list[float]
    """The share of sessions that have it in each period, the oldest first."""
    covers: list[CoveringLesson]


def measured(study: Study, failures: Sequence[Failure]) -> list[FailureRow]:
    covers = Coverage(study).of(failures)
    return [
        FailureRow(failure, study.tally.trend(failure.sessions), covers[failure.id])
        for failure in failures
    ]
