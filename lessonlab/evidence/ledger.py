"""Joins transcripts, logs, records and journals into one row for each session."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from lessonlab.evidence import logs
from lessonlab.evidence.inputs import Input
from lessonlab.evidence.journals import Entry, read_journals
from lessonlab.evidence.records import Record, join_records, read_records, session_key
from lessonlab.history.history import History
from lessonlab.library.identity import Identities
from lessonlab.transcripts.session import LoggedInjection
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import window_start

_COVERED_SECONDS = 2 * 86400
"""A Claude Code session with no log line got no lesson, if the hook was logging this near to it."""
_SAME_EVENT_SECONDS = 30
_SOURCES = (
    "transcripts",
    "session records",
    "injections in transcripts",
    "lesson-trajectories",
    "telemetry",
    "dropout rolls",
    "journal entries",
)


class Draw(NamedTuple):
    kept: bool
    epsilon: float


@dataclass
class Run:
    """A session as the logs know it. Its transcript may be gone."""

    key: str
    time: float = float("nan")
    number: int | None = None
    """Its place in the history."""
    record: Record | None = None
    is_logged: bool = False
    """Whether `injections` is known, even if it is empty."""
    injections: dict[str, list[LoggedInjection]] = field(default_factory=dict)
    first_draws: dict[str, Draw] = field(default_factory=dict)
    rewards: dict[str, float] = field(default_factory=dict)
    category: str = ""


class Ledger:
    def __init__(self, workspace: Workspace, history: History, identities: Identities) -> None:
        self._identities = identities
        self._runs: dict[str, Run] = {}
        self.inputs = list(map(Input, _SOURCES))
        transcripts, recorded, inline, trajectories, telemetry, dropout, journal = self.inputs
        hooked = logs.read_trajectories(workspace, trajectories)
        rolls, records = logs.read_dropout(workspace, dropout), read_records(workspace, recorded)
        self._add_transcripts(history, transcripts, inline)
        self._add_logged(hooked, trajectories)
        known = {*self._runs, *rolls, *(r.transcript for r in records if r.is_ours)}
        self._add_logged(logs.read_telemetry(workspace, known, telemetry), telemetry)
        for key, own in rolls.items():
            self._add_draws(self._run(key), own)
        for key, record in join_records(records, self._runs, recorded).items():
            run = self._run(key)
            run.record, run.rewards = record, dict(record.rewards)
            run.category = record.category or record.planned
            run.time = run.time if run.time >= 0 else record.time
        self.journal = read_journals(workspace, journal)
        self._add_journal()
        self._mark_covered(sorted(entry.time for own in hooked.values() for entry in own), history)
        if start := window_start(workspace.settings.since):
            self.journal = [entry for entry in self.journal if entry.time >= start]
            journal.left_out["outside the time window"] = journal.joined - len(self.journal)
        self.runs: list[Run] = []
        for run in self._runs.values():
            run.category = run.category or (workspace.settings.category or "").lower()
            if start is None or run.time >= start:
                self.runs.append(run)
            if run.record and not (run.is_logged and (start is None or run.time >= start)):
                reason = "outside the time window" if run.is_logged else "no log of its injections"
                recorded.left_out[reason] += 1
            if not run.rewards and run.key in rolls:
                dropout.left_out["no reward joins its session"] += len(rolls[run.key])

    def _run(self, key: str) -> Run:
        if key not in self._runs:
            self._runs[key] = Run(key)
        return self._runs[key]

    def _add_transcripts(self, history: History, transcripts: Input, inline: Input) -> None:
        transcripts.places = [str(root) for root in history.roots if root.exists()]
        transcripts.read, transcripts.left_out = len(history.files), history.left_out.copy()
        transcripts.left_out["outside the time window"] = transcripts.joined - len(history)
        logged = {}
        for number in history.newest_first():
            info = history.sessions[number]
            key = session_key(info.id)
            run = self._run(info.path if key in self._runs else key)
            run.number, run.time, run.is_logged = number, info.ended, info.harness == "gptme"
            if info.logged:
                logged[run.key] = info.logged
                inline.read += len(info.logged)
        self._add_logged(logged, inline)

    def _add_logged(self, logged: logs.Logged, tally: Input) -> None:
        """The nth time that two sources log a lesson in one session is one injection."""
        for key, entries in logged.items():
            run, counts = self._run(key), defaultdict[str, int](int)
            run.is_logged = True
            for entry in entries:
                name = self._identities.resolve(entry.path) if entry.path else None
                if name is None:
                    tally.left_out["its path fits no single lesson"] += 1
                    continue
                known, place = run.injections.setdefault(name, []), counts[name]
                counts[name] += 1
                if place < len(known):
                    tally.left_out["also in another log"] += 1
                    known[place] = _completed(known[place], entry)
                else:
                    known.append(entry)
                run.time = run.time if run.time >= entry.time else max(entry.time, run.time)

    def _add_draws(self, run: Run, rolls: list[logs.Roll]) -> None:
        """Only the first draw is random: later ones depend on how the session went."""
        run.is_logged, events = True, []
        run.time = run.time if run.time >= 0 else rolls[-1].time
        for roll in rolls:
            for kept, lessons in ((False, roll.withheld), (True, roll.kept or [])):
                names = ((self._identities.resolve(path), rate) for path, rate in lessons if path)
                events += [(roll.time, name, Draw(kept, rate)) for name, rate in names if name]
        silent = [roll for roll in rolls if roll.kept is None]
        for name, entries in run.injections.items() if silent else ():
            time = min(entry.time for entry in entries)
            roll = min(silent, key=lambda roll: abs(roll.time - time))
            rolled = abs(roll.time - time) < _SAME_EVENT_SECONDS
            events.append((time, name, Draw(True, roll.epsilon if rolled else 0.0)))
        for _, name, draw in sorted(events, key=lambda event: event[0]):
            run.first_draws.setdefault(name, draw)
        for time, name, draw in events:
            if draw.kept and name not in run.injections:  # gptme's function logs nothing else.
                run.injections[name] = [LoggedInjection(name, time)]

    def _add_journal(self) -> None:
        by_name: dict[str, Entry] = {entry.path: entry for entry in self.journal}
        by_tag = {entry.tag: entry for entry in self.journal if entry.tag}
        for run in self._runs.values() if self.journal else ():
            path = run.record.journal.replace("\\", "/") if run.record else ""
            entry = by_name.get("journal/" + path.rpartition("journal/")[2])
            entry = entry or by_tag.get(run.record.id if run.record else run.key)
            if entry and entry.effectiveness is not None:
                run.rewards["journal"] = entry.effectiveness
                run.category = run.category or entry.category

    def _mark_covered(self, times: list[float], history: History) -> None:
        for run in self._runs.values() if times else ():
            if run.number is not None:
                hooked = history.sessions[run.number].harness == "claude-code"
            else:
                hooked = bool(run.record and run.record.transcript)
                hooked &= bool(run.record and run.record.harness == "claude-code")
            at = bisect_left(times, run.time)
            near = any(
                abs(t - run.time) <= _COVERED_SECONDS for t in times[max(at - 1, 0) : at + 1]
            )
            run.is_logged |= hooked and near


def _completed(known: LoggedInjection, other: LoggedInjection) -> LoggedInjection:
    time = known.time if known.time >= 0 else other.time
    channel, point = known.channel or other.channel, known.point or other.point
    return msgspec.structs.replace(known, time=time, channel=channel, point=point)
