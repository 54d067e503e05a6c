"""claude-hook's logs: what it injected, and what dropout withheld."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.identity import Identities
from lessonlab.outcomes.inputs import Input, LogRow, mappings, number_of, text_of, time_of
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.transcripts.session import Delivery, LoggedInjection
from lessonlab.workspace.config import strings
from lessonlab.workspace.root import Workspace

Logged = dict[str, list[LoggedInjection]]
_CHANNEL_OF_PREFIX = {
    "pattern": "pattern",
    "skill": "skill name",
    "bm25": "bm25",
    "name": "descriptor",
    "description": "descriptor",
    "tags": "descriptor",
}
_CHANNEL_OF_MATCH_TYPE = {"semantic": "bm25", "unknown": ""}
_TELEMETRY_PREFIX = "cc-session-"
_TELEMETRY_SUFFIX = "-lessons.jsonl"


class Rated(NamedTuple):
    """A lesson in a roll, with its chance of being withheld."""

    path: str
    rate: float


class Roll(NamedTuple):
    """One random choice over the lessons that matched."""

    time: float
    epsilon: float
    withheld: list[Rated]
    kept: list[Rated] | None
    """None in the oldest format, which does not log them."""


def trajectory_files(workspace: Workspace) -> list[Path]:
    return sorted((workspace.root / "state/lesson-trajectories").glob("*.jsonl"))


def dropout_files(workspace: Workspace) -> list[Path]:
    folder = workspace.claude.variable("LESSON_DROPOUT_LOG_DIR") or "state/lesson-dropout"
    return sorted(workspace.path_of(folder).glob("*.jsonl"))


def telemetry_files(workspace: Workspace) -> dict[Path, bool]:
    """Map each telemetry file to whether the settings name it.

    The temporary folder is every workspace's.
    """
    pattern = f"{_TELEMETRY_PREFIX}*{_TELEMETRY_SUFFIX}"
    temporary = Path(os.environ.get("TMPDIR") or tempfile.gettempdir())
    named = (workspace.path_of(folder).rglob(pattern) for folder in workspace.settings.telemetry)
    files = {path.name: (path, False) for path in temporary.glob(pattern)}
    files |= {path.name: (path, True) for paths in named for path in paths}
    return dict(sorted(files.values()))


def _identified(paths: list[Path], tally: Input) -> Iterator[tuple[str, float, LogRow]]:
    for _, row in tally.rows(paths):
        session = text_of(row, "session_id")
        time = time_of(row.get("ts"))
        if session in ("", "unknown"):
            tally.skip("no session id")
        elif not time >= 0:
            tally.skip("no time")
        else:
            yield session, time, row


def read_trajectories(workspace: Workspace, tally: Input) -> Logged:
    logged: Logged = defaultdict(list)
    for session, time, row in _identified(trajectory_files(workspace), tally):
        lessons = mappings(row.get("lessons"))
        if not lessons:
            tally.skip("names no lesson")
        point = text_of(row, "event")
        for lesson in lessons:
            tally.read += 1
            path = text_of(lesson, "path")
            logged[session].append(LoggedInjection(path, time, 0, point, _channel(lesson)))
    return logged


def _channel(lesson: LogRow) -> str:
    if lesson.get("predicted"):
        return "predicted"
    reasons = strings(lesson.get("matched_by"))
    if not reasons:
        return ""
    prefix, colon, _ = reasons[0].partition(":")
    return _CHANNEL_OF_PREFIX.get(prefix, "keyword") if colon else "keyword"


def read_telemetry(workspace: Workspace, known: set[str], tally: Input) -> Logged:
    def session_of(path: Path) -> str:
        return path.name.removeprefix(_TELEMETRY_PREFIX).removesuffix(_TELEMETRY_SUFFIX)

    files = telemetry_files(workspace)
    ours = [path for path, named in files.items() if named or session_of(path) in known]
    logged: Logged = defaultdict(list)
    for path, row in tally.rows(ours):
        if session_of(path) == "unknown":
            tally.skip("no session id")
            continue
        tally.read += 1
        channel = text_of(row, "match_type").replace("_", " ")
        channel = _CHANNEL_OF_MATCH_TYPE.get(channel, channel)
        time = time_of(row.get("timestamp_inject"))
        point = text_of(row, "injection_point")
        entry = LoggedInjection(text_of(row, "lesson_file"), time, 0, point, channel)
        logged[session_of(path)].append(entry)
    return logged


def read_dropout(workspace: Workspace, tally: Input) -> dict[str, list[Roll]]:
    def rated(lessons: object, default: float) -> list[Rated]:
        found = []
        for lesson in mappings(lessons):
            rate = number_of(lesson.get("effective_epsilon"))
            found.append(Rated(text_of(lesson, "path"), default if rate is None else rate))
        return found

    rolls: dict[str, list[Roll]] = defaultdict(list)
    for session, time, row in _identified(dropout_files(workspace), tally):
        if (epsilon := number_of(row.get("epsilon"))) is None:
            tally.skip("no epsilon")
            continue
        tally.read += 1
        kept = rated(row["matched"], epsilon) if "matched" in row else None
        rolls[session].append(Roll(time, epsilon, rated(row.get("withheld"), epsilon), kept))
    return rolls


def mark_deliveries(logged: Logged, snapshot: Snapshot, identities: Identities) -> None:
    """Estimate what arrived, from the lessons' lengths today. One that has gone counts as whole."""
    if not logged:
        return
    runtime = next(runtime for runtime in RUNTIMES.values() if runtime.writes_trajectories)
    loaded = snapshot.loaded(runtime.name)
    entries: list[LoggedInjection] = []
    outputs: list[int] = []
    rules: list[int] = []
    output_numbers: dict[tuple[str, float], int] = {}
    for session, own in logged.items():
        for entry in own:
            rule = loaded.numbers.get(identities.resolve(entry.path) or "")
            if rule is not None:
                entries.append(entry)
                output = output_numbers.setdefault((session, entry.time), len(output_numbers))
                outputs.append(output)
                rules.append(rule)
    arrivals = runtime.arrivals(loaded, np.array(outputs, int), np.array(rules, int))
    for number in np.flatnonzero(arrivals.delivery != Delivery.WHOLE).tolist():
        entries[number].delivery = Delivery(arrivals.delivery[number])
        entries[number].tokens = int(arrivals.tokens[number])
