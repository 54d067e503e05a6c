"""What a reader must know beside a replay's figures: what they cover, and what they leave out."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lessonlab.matching.pattern_guard import guard
from lessonlab.outcomes.logs import dropout_files
from lessonlab.replay.history import History
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.cost import losses
from lessonlab.study.study import Study
from lessonlab.text import count, day
from lessonlab.workspace.client_folders import CODEX
from lessonlab.workspace.config import claude_home
from lessonlab.workspace.root import Workspace

_SKILL_RULES = ".claude/skills/skill-rules.json"
_USUAL_DAMAGE = 0.05
"""A client that is killed leaves half a line, so this share of sessions needs no attention."""


class Unreplayed(NamedTuple):
    """One kind of trigger, with the first file that has it."""

    file: str
    message: str


def unreplayed_triggers(snapshot: Snapshot) -> Iterator[Unreplayed]:
    active = [lesson for lesson in snapshot.library if lesson.status == "active"]
    if found := [lesson.name for lesson in active if "triggers" in lesson.fields]:
        files = count(len(found), "file")
        yield Unreplayed(found[0], f"OpenHands' `triggers:`, in {files}, are not replayed.")
    if found := [lesson.name for lesson in active if lesson.name.endswith(".mdc")]:
        rules = count(len(found), "rule")
        yield Unreplayed(found[0], f"How Cursor itself applies its {rules} is not replayed.")
    if (snapshot.workspace.root / _SKILL_RULES).is_file():
        yield Unreplayed(_SKILL_RULES, "The triggers in skill-rules.json are not replayed.")


class Period(NamedTuple):
    """The time from the start of the first session to the end of the last."""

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
    """Say how far back history goes, if it lies in the folder that Claude Code cleans up."""
    own_folder = os.path.realpath(claude_home() / "projects")
    if not any(session.path.startswith(own_folder) for session in history.sessions):
        return None
    return (
        f"History covers {period_of(history) or 'no day of this window'}. Claude Code deletes "
        f"transcripts after {count(workspace.claude.retention_days, 'day')} (cleanupPeriodDays)."
    )


def runtime_label(study: Study, runtime: str, harnesses: Iterable[str]) -> str:
    others = set(harnesses) - {"text", RUNTIMES[runtime].harness}
    if not all(RUNTIMES[runtime].serves(study.workspace, harness) for harness in others):
        return f"{runtime} (approximate)"
    return runtime if RUNTIMES[runtime].is_set_up(study.workspace) else f"{runtime} (hypothetical)"


def runtime_labels(study: Study) -> list[str]:
    """What the figures are of: each runtime, the commonest first, or else the clients."""
    if study.snapshot.is_for_clients_only:
        return study.snapshot.readers
    labels = []
    for runtime, _ in study.history.runtimes.most_common():
        harnesses = {info.harness for info in study.history.sessions if info.runtime == runtime}
        labels.append(runtime_label(study, runtime, harnesses))
    return labels


def slow_pattern_notes(patterns: Iterable[str]) -> list[str]:
    """Describe the patterns that this process has found slow."""
    return [guard.slowness(pattern).said_of(pattern) for pattern in patterns]


def caveats(study: Study, *, with_setup: bool = True) -> list[str]:
    """List the signs that the real runtime did something that no replay shows.

    `with_setup` includes those that describe the workspace, and need no attention.
    """
    notes = []
    if with_setup and study.workspace.settings.simulated:
        notes.append("This history is simulated.")
    if not study.snapshot.is_for_clients_only:
        notes += _about_runtimes(study)
        for pattern, slowness in sorted(study.history.slow(study.tally.runaways).items()):
            notes.append(slowness.said_of(pattern))
    notes += _about_sessions(study, with_setup=with_setup)
    if with_setup:
        notes += broken_file_notes(study)
        notes += _about_skills(study)
        notes += [unreplayed.message for unreplayed in unreplayed_triggers(study.snapshot)]
        notes += map(str, losses(study.tally))
        if dropout_files(study.workspace) or study.workspace.settings.hook.dropout:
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


def broken_file_notes(study: Study) -> Iterator[str]:
    """The transcripts and logs, or lines of logs, that could not be read."""
    for given in study.ledger.inputs:
        if given.faults:
            yield f"Left out of {given.source}: {'; '.join(given.faults)}."


def _about_skills(study: Study) -> Iterator[str]:
    views = [view for own in study.snapshot.natives.values() for view in own if view.mode.is_loaded]
    with_skills = {view.home.client.harness for view in views if view.is_skill}
    with_rules = {view.home.client.harness for view in views if not view.is_skill}
    sessions = [study.history.sessions[number] for number in study.history.newest_first()]
    unlisted = [s for s in sessions if s.harness in with_skills and s.guidance.offered is None]
    if unlisted:
        yield (
            f"No list of skills is recorded in {count(len(unlisted), 'session')}, so today's "
            "skills are assumed to have been on offer there."
        )
    if CODEX.harness in with_skills and any(info.harness == CODEX.harness for info in sessions):
        yield "Codex records only the skills that you name, not those that its model picks."
    silent = [s for s in sessions if s.harness in with_rules and not s.guidance.records_rules]
    if silent:
        yield f"Rules are not recorded in {count(len(silent), 'session')}, which their rates omit."


def _about_sessions(study: Study, *, with_setup: bool) -> Iterator[str]:
    sessions = [study.history.sessions[number] for number in study.history.newest_first()]
    replayed = [] if study.snapshot.is_for_clients_only else sessions
    absences = Counter(info.absence for info in replayed if info.absence)
    for absence, number in absences.most_common():
        yield f"{count(number, 'session')} {absence}."
    damaged = [info.damaged for info in sessions if info.damaged]
    if damaged and (with_setup or len(damaged) > _USUAL_DAMAGE * len(sessions)):
        yield f"{count(sum(damaged), 'damaged line')} skipped."
    compacted = sum(
        info.compacted and not RUNTIMES[info.runtime].follows_compactions for info in replayed
    )
    if with_setup and compacted:
        yield f"{count(compacted, 'session')} had a compaction, which replays leave out."
