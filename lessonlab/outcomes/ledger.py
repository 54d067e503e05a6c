"""Joins transcripts, logs, records and journals into one row for each session."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np

from lessonlab.checks.check import Check
from lessonlab.hook.state import Log, verdicts_after
from lessonlab.lessons.identity import Identities
from lessonlab.outcomes import hook_log, logs
from lessonlab.outcomes.inputs import UNREADABLE_LOG, Input
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.outcomes.journals import JournalEntry, read_journals
from lessonlab.outcomes.logs import mark_deliveries
from lessonlab.outcomes.observed import choose_scale
from lessonlab.outcomes.records import SessionRecord, join_records, read_records, session_key
from lessonlab.outcomes.rewards import TOOL_SUCCESS, scale_name
from lessonlab.outcomes.run import DropoutDraw, Run, known_times
from lessonlab.replay.calls.table import CallRows, Success
from lessonlab.replay.history import History
from lessonlab.runtimes.own_hook.loading import printed_path
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import day
from lessonlab.transcripts.session import Delivery, LoggedInjection
from lessonlab.workspace.settings import window_start
from lessonlab.workspace.storage import digest

_COVERED_SECONDS = 2 * 86400
"""A Claude Code session with no log line got no lesson, if the hook was logging this near to it."""
_LEAD_SECONDS = 3600
"""A session that ended longer than this before the first log line may have had no hook."""
_SAME_EVENT_SECONDS = 30
_OUTSIDE = "outside the time window"


class _Choice(NamedTuple):
    """One lesson's part in a roll."""

    lesson: str
    draw: DropoutDraw


class Ledger:
    """Every session that any source knows of, with a count of what each source gave."""

    def __init__(
        self,
        snapshot: Snapshot,
        history: History,
        identities: Identities,
        recorded_uses: Mapping[str, RecordedUse],
    ) -> None:
        workspace = snapshot.workspace
        self._identities = identities
        self._snapshot = snapshot
        self._start = window_start(workspace.settings.since)
        self._printed = cache(partial(printed_path, workspace))
        self._runs: dict[str, Run] = {}
        self.inputs: list[Input] = []
        """Each source's count, in the order of the reports."""
        transcripts = self._input("transcripts")
        record_rows = self._input("session records")
        inline = self._input("injections in transcripts")
        trajectories = self._input("lesson-trajectories")
        telemetry = self._input("telemetry")
        dropout = self._input("dropout rolls")
        journal = self._input("journal entries")
        own_hook = self._input("sessions in lessonlab's hook log")

        hooked = logs.read_trajectories(workspace, trajectories)
        rolls = logs.read_dropout(workspace, dropout)
        records = read_records(workspace, record_rows)
        self._add_transcripts(history, transcripts, inline)
        self._add_own_hook(own_hook)
        from_trajectories = self._add_trajectories(hooked, trajectories)
        known = {*self._runs, *rolls, *(record.transcript for record in records if record.is_ours)}
        measured = logs.read_telemetry(workspace, known, telemetry)
        from_telemetry = self._add_logged(measured, telemetry)
        for key, own in rolls.items():
            self._add_rolls(self._run(key), own)
        for key, record in join_records(records, self._runs, record_rows).items():
            self._add_record(self._run(key), record)
        entries = read_journals(workspace, journal)
        self._add_journal(entries)
        self._mark_covered(sorted(entry.time for own in hooked.values() for entry in own), history)

        self.runs = [run for run in self._runs.values() if self._in_window(run.time)]
        self.offers = {
            name: frozenset(recorded_use.available)
            for name, recorded_use in recorded_uses.items()
            if snapshot.native(name)
        }
        """For each skill or rule that a client loads, the sessions that could show its use."""
        self._add_loads(recorded_uses)
        offered = frozenset[int]().union(*self.offers.values())
        for run in self.runs:
            run.category = run.category or (workspace.settings.category or "").lower()
            if run.is_logged or run.number in offered:
                _add_calls(run, history)
        self.journal = [entry for entry in entries if self._in_window(entry.time)]
        journal.leave_out(_OUTSIDE, len(entries) - len(self.journal))
        scale = choose_scale([run for run in self.runs if run.is_logged])
        reward = scale_name(scale) if scale else "reward"
        self._count_unused_records(reward, record_rows)
        self._count_unused_injections(from_trajectories, trajectories)
        self._count_unused_injections(from_telemetry, telemetry)
        self._count_unused_rolls(rolls, reward, dropout)

    def _input(self, source: str) -> Input:
        self.inputs.append(Input(source))
        return self.inputs[-1]

    def _run(self, key: str) -> Run:
        if key not in self._runs:
            self._runs[key] = Run(key)
        return self._runs[key]

    def _in_window(self, time: float) -> bool:
        return self._start is None or time >= self._start

    def _add_transcripts(self, history: History, transcripts: Input, inline: Input) -> None:
        transcripts.places = [str(root) for root in history.roots if root.exists()]
        transcripts.read = len(history.files)
        transcripts.left_out = +history.left_out
        transcripts.leave_out(_OUTSIDE, transcripts.joined - len(history))
        logged = {}
        for number in history.newest_first():
            info = history.sessions[number]
            key = session_key(info.id)
            run = self._run(info.path if key in self._runs else key)
            run.number = number
            run.time = info.ended
            run.is_logged = info.harness == "gptme"
            if info.logged:
                logged[run.key] = info.logged
                inline.read += len(info.logged)
        self._add_logged(logged, inline)

    def _add_loads(self, recorded_uses: Mapping[str, RecordedUse]) -> None:
        by_number = {run.number: run for run in self._runs.values()}
        for name, recorded_use in recorded_uses.items():
            for number, loads in recorded_use.loads.items():
                by_number[number].loaded.add(name)
                by_number[number].first_loads[name] = loads[0]

    def _add_record(self, run: Run, record: SessionRecord) -> None:
        run.record = record
        run.rewards = dict(record.rewards)
        run.category = record.category or record.planned or run.category
        if math.isnan(run.time):
            run.time = record.time

    def _add_own_hook(self, tally: Input) -> None:
        workspace = self._snapshot.workspace
        found = hook_log.read_hook_logs(workspace)
        tally.read = len(found.sessions)
        tally.skip(UNREADABLE_LOG, len(found.unreadable))
        if tally.read:
            tally.places.append(str(hook_log.logs_folder(workspace)))
        for log in found.sessions:
            run = self._run(log["session"])
            self._add_own_log(run, log)
            if not self._in_window(run.time):
                tally.leave_out(_OUTSIDE)

    def _add_own_log(self, run: Run, log: Log) -> None:
        """Add our hook's log to a run. Its calls outrank the transcript's, which may be deleted."""
        run.seen_at(log["updated"])
        run.category = log["category"].lower()
        run.calls = hook_log.all_calls(log)
        to_main_agent = []
        for injection in log["injections"]:
            entry = hook_log.injection_of(injection, self._printed(injection["lesson"]))
            if injection.get("lost"):
                continue
            if not injection["agent"]:
                to_main_agent.append(entry)
            elif name := self._identities.resolve(entry.path):
                run.sent_to_subagents.add(name)
        self._add_logged({run.key: to_main_agent}, Input("uncounted"))
        for draw in log["draws"]:
            if name := self._identities.resolve(self._printed(draw["lesson"])):
                run.note_draw(name, hook_log.draw_of(log, draw))
                lesson = self._snapshot.library.get(name)
                if lesson and _was_watching(log, draw["lesson"], lesson.checks):
                    verdicts = verdicts_after(log, draw)
                    run.followed_after_draw[name] = Success(sum(verdicts), verdicts.count(False))

    def _add_trajectories(self, logged: logs.Logged, tally: Input) -> Counter[str]:
        """Add what claude-hook printed, with an estimate of how much of it the model saw."""
        mark_deliveries(logged, self._snapshot, self._identities)
        for key, entries in logged.items():
            run = self._run(key)
            seen = [entry for own in run.injections.values() for entry in own]
            # The transcript outranks the estimate. A lesson that it shows keeps its own entry.
            if any(entry.delivery == Delivery.CUT for entry in seen):
                for entry in entries:
                    entry.delivery = Delivery.LOST
        return self._add_logged(logged, tally)

    def _add_logged(self, logged: logs.Logged, tally: Input) -> Counter[str]:
        """Add a source's injections, and return how many each session gained.

        The nth time that two sources log a lesson in one session is one injection.
        """
        gained: Counter[str] = Counter()
        for key, entries in logged.items():
            run = self._run(key)
            seen: Counter[str] = Counter()
            run.is_logged = True
            for entry in entries:
                run.seen_at(entry.time)
                name = self._identities.resolve(entry.path) if entry.path else None
                if name is None:
                    tally.leave_out("its path fits no single lesson")
                    continue
                known = run.injections.setdefault(name, [])
                place = seen[name]
                seen[name] += 1
                if place < len(known):
                    tally.leave_out("also in another log")
                    known[place] = _completed(known[place], entry)
                else:
                    known.append(entry)
                    gained[key] += 1
        return gained

    def _add_rolls(self, run: Run, rolls: list[logs.Roll]) -> None:
        run.is_logged = True
        run.seen_at(rolls[-1].time)
        choices = []
        for roll in rolls:
            choices += self._choices(roll.withheld, roll.time, kept=False)
            choices += self._choices(roll.kept or [], roll.time, kept=True)
        choices += _kept_by_inference(run, [roll for roll in rolls if roll.kept is None])
        for lesson, draw in sorted(choices, key=attrgetter("draw.time")):
            run.note_draw(lesson, draw)
            if draw.kept:  # gptme's function logs an injection nowhere else.
                run.injections.setdefault(lesson, [LoggedInjection(lesson, draw.time)])

    def _choices(self, lessons: list[logs.Rated], time: float, *, kept: bool) -> list[_Choice]:
        choices = []
        for path, rate in lessons:
            if path and (name := self._identities.resolve(path)):
                choices.append(_Choice(name, DropoutDraw(kept, rate, time)))
        return choices

    def _add_journal(self, entries: list[JournalEntry]) -> None:
        """Reward each session that has exactly one journal entry."""
        by_path: dict[str, list[JournalEntry]] = defaultdict(list)
        by_tag: dict[str, list[JournalEntry]] = defaultdict(list)
        for entry in entries:
            by_path[entry.path].append(entry)
            if entry.tag:
                by_tag[entry.tag].append(entry)
        for run in self._runs.values():
            path = run.record.journal.replace("\\", "/") if run.record else ""
            fitting = by_path.get("journal/" + path.rpartition("journal/")[2])
            fitting = fitting or by_tag.get(run.record.id if run.record else run.key, [])
            if len(fitting) > 1:  # Short tags recur over the months.
                fitting = [entry for entry in fitting if entry.date == day(run.time)]
            if len(fitting) == 1 and fitting[0].effectiveness is not None:
                run.rewards["journal"] = fitting[0].effectiveness
                run.category = run.category or fitting[0].category

    def _mark_covered(self, times: list[float], history: History) -> None:
        """Mark the sessions that the hook's log covers. `times` are its lines', in order."""
        if not times:
            return
        for run in self._runs.values():
            if _harness(run, history) == "claude-code" and run.time >= times[0] - _LEAD_SECONDS:
                at = bisect_left(times, run.time)
                nearest = min(abs(time - run.time) for time in times[max(at - 1, 0) : at + 1])
                run.is_logged |= nearest <= _COVERED_SECONDS

    def _count_unused_records(self, reward: str, tally: Input) -> None:
        for run in self._runs.values():
            if run.record is None:
                continue
            if not self._in_window(run.time):
                tally.leave_out(_OUTSIDE)
            elif not run.is_logged:
                tally.leave_out("no log of its injections")
            elif reward not in run.rewards:
                tally.leave_out(f"no {reward}")

    def _count_unused_injections(self, gained: Mapping[str, int], tally: Input) -> None:
        for key, number in gained.items():
            run = self._runs[key]
            if not self._in_window(run.time):
                tally.leave_out(_OUTSIDE, number)
            elif run.number is None and not run.rewards:
                tally.leave_out("neither a transcript nor a reward joins its session", number)

    def _count_unused_rolls(
        self, rolls: Mapping[str, list[logs.Roll]], reward: str, tally: Input
    ) -> None:
        for key, own in rolls.items():
            run = self._runs[key]
            if not self._in_window(run.time):
                tally.leave_out(_OUTSIDE, len(own))
            elif reward not in run.rewards:
                tally.leave_out("no reward joins its session", len(own))


def _was_watching(log: Log, lesson: str, checks: Sequence[Check]) -> bool:
    """Whether a log's occasions of a lesson are those of these checks, as they now stand."""
    watched = log["agents"][""].get("checks", {}) if "" in log["agents"] else {}
    return bool(checks) and all(digest(lesson, check) in watched for check in checks)


def _harness(run: Run, history: History) -> str:
    if run.number is not None:
        return history.sessions[run.number].harness
    return run.record.harness if run.record and run.record.transcript else ""


def _add_calls(run: Run, history: History) -> None:
    """Take from the transcript the calls that our hook did not log, and set the proxy reward."""
    if run.number is not None:
        run.calls = run.calls or Success.of(history.calls(run.number))
        for lesson, draw in run.first_draws.items():
            if draw.after is None:
                run.first_draws[lesson] = _with_calls(draw, history.calls(run.number))
    if run.calls and run.calls.share is not None:
        run.rewards[TOOL_SUCCESS] = run.calls.share


def _with_calls(draw: DropoutDraw, calls: CallRows) -> DropoutDraw:
    """Split the calls at a draw. One that was under way counts as before it."""
    if np.isnan(calls["time"]).any():
        return draw
    is_later = calls["time"] > draw.time
    return draw._replace(before=Success.of(calls[~is_later]), after=Success.of(calls[is_later]))


def _kept_by_inference(run: Run, rolls: list[logs.Roll]) -> list[_Choice]:
    """Infer the kept lessons from injections, since the oldest format lists only the withheld."""
    choices = []
    for name, entries in run.injections.items():
        times = known_times(entry.time for entry in entries)
        if rolls and times:
            choices.append(_Choice(name, _kept_at(min(times), rolls)))
    return choices


def _kept_at(time: float, rolls: list[logs.Roll]) -> DropoutDraw:
    """Make a kept draw at its roll's time, so that both arms count calls from one moment."""
    nearest = min(rolls, key=lambda roll: abs(roll.time - time))
    if abs(nearest.time - time) < _SAME_EVENT_SECONDS:
        return DropoutDraw(True, nearest.epsilon, nearest.time)
    return DropoutDraw(True, 0.0, time)


def _completed(known: LoggedInjection, other: LoggedInjection) -> LoggedInjection:
    """Join two logs of one injection. The earlier time is the hook's, as in its dropout log."""
    time = min(known_times([known.time, other.time]), default=math.nan)
    channel = known.channel or other.channel
    point = known.point or other.point
    return msgspec.structs.replace(known, time=time, channel=channel, point=point)
