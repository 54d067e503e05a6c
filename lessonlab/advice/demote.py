"""Plans a section's move into a lesson or a scoped rule, and replays what that would change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.advice.client_effect import TouchedFiles
from lessonlab.changes import demote
from lessonlab.changes.change import Change
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.native import scope_of
from lessonlab.replay.occasions import Occasions
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.reach import is_personal
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.context_cost import sessions_of
from lessonlab.study.injections import count_tokens, count_whole_deliveries, is_in, is_of_lesson
from lessonlab.study.study import Study
from lessonlab.text import count, ratio
from lessonlab.workspace.always_loaded.markdown import tokens_of
from lessonlab.workspace.client_folders import CLAUDE_CODE


@dataclass(frozen=True)
class DemotionReplay:
    """The replay of a demotion, over the sessions of the clients that load the file."""

    tokens: int
    """What the section costs every session now."""
    sessions: int
    injected_sessions: int
    """The sessions in which it arrives whole."""
    lesson_tokens: float | None
    """What it would cost an average session."""
    occasions: int | None
    """Those of its check. None if it has no check that can say."""
    in_time: int | None
    """The occasions before which it arrives."""

    @property
    def tokens_saved(self) -> float | None:
        return None if self.lesson_tokens is None else self.tokens - self.lesson_tokens


class Demotion(NamedTuple):
    """A section's move out of an always-loaded file, ready to be written."""

    change: Change
    lesson: str
    snapshot: Snapshot
    """The library as it would be."""
    tokens: int
    harnesses: Sequence[str]
    """Those of the clients that lose the section."""
    runtimes: Sequence[Runtime]
    """Those that would deliver it. A scoped rule needs none."""


def plan_demotion(
    study: Study,
    plan: Plan,
    source: demote.SourceSection,
    name: str,
    keywords: Sequence[str],
    paths: Sequence[str],
) -> Demotion:
    """Plan a lesson, or with `paths` a scoped rule. An empty `name` stands for the default."""
    name = name or demote.default_name(source.section)
    ran = list({info.harness for info in study.history.sessions})
    readers = demote.find_readers(plan, source, ran)
    if keywords and paths:
        raise LabError("Give keywords for a lesson or paths for a scoped rule, not both.")
    if paths:
        runtimes = []
        lesson = demote.to_scoped_rule(plan, source, name, paths, readers)
    else:
        runtimes = [demote.runtime_of(plan, harness, source) for harness in readers]
        lesson = demote.to_lesson(plan, source, name, keywords, readers, runtimes)
        plan.notes += _notes(study, source.file, readers, runtimes)
    change = plan.change(f"Move {source.section.title} from {source.file} to {lesson}")
    tokens = demote.section_tokens(plan, source, readers)
    return Demotion(change, lesson, plan.snapshot, tokens, readers, runtimes)


def _notes(study: Study, file: str, readers: list[str], runtimes: Sequence[Runtime]) -> list[str]:
    notes = []
    for harness, runtime in zip(readers, runtimes, strict=True):
        if is_personal(runtime, study.workspace, harness):
            notes.append(
                f"{runtime.name} is registered for you alone. "
                f"Others who use {file} lose the section until they register it."
            )
    sessions = study.history.sessions
    own = np.flatnonzero(sessions_of(study, readers)).tolist()
    if absent := [number for number in own if sessions[number].absence]:
        notes.append(
            f"{count(len(absent), 'session')} would have had neither the section nor the "
            f"lesson, such as one that {sessions[absent[0]].absence}."
        )
    return notes


def replay_demotion(study: Study, planned: Demotion) -> DemotionReplay:
    """Replay all of history as it would be. This is slow."""
    return _as_lesson(study, planned) if planned.runtimes else _as_rule(study, planned)


def _as_lesson(study: Study, planned: Demotion) -> DemotionReplay:
    _, lesson, snapshot, tokens, harnesses, runtimes = planned
    moved = study.with_snapshot(snapshot)
    sessions = sessions_of(study, harnesses)
    full_size = min(snapshot.loaded(each.name).tokens[lesson] for each in runtimes)
    # A pointer that is sent in the lesson's place also counts as delivered whole.
    reached = count_whole_deliveries(moved.tally, lesson, sessions, least_tokens=full_size)
    own = is_of_lesson(moved.tally, lesson) & is_in(moved.tally, sessions)
    followed = moved.followed(lesson)
    return DemotionReplay(
        tokens=tokens,
        sessions=int(sessions.sum()),
        injected_sessions=reached,
        lesson_tokens=ratio(count_tokens(moved.tally, own), int(sessions.sum())),
        occasions=followed.occasions if followed else None,
        in_time=followed.in_time if followed else None,
    )


def _as_rule(study: Study, planned: Demotion) -> DemotionReplay:
    history = study.history
    rule = planned.snapshot.library[planned.lesson]
    scope = scope_of(rule)
    loads = TouchedFiles(history, CLAUDE_CODE.harness).diff(scope, scope, limit=0)
    occasions = in_time = None
    if rule.checks and not (found := Occasions(history, rule.checks, is_draft=True)).is_unknown:
        sessions = sessions_of(study, planned.harnesses)
        occasions, in_time = found.count_after_touching(scope.holds, sessions)
    return DemotionReplay(
        tokens=planned.tokens,
        sessions=loads.sessions,
        injected_sessions=loads.after,
        lesson_tokens=ratio(loads.after * tokens_of(rule.body), loads.sessions),
        occasions=occasions,
        in_time=in_time,
    )
