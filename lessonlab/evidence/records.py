"""gptme-sessions' session records: each session's category and reward."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.evidence.inputs import Input, Row, number_of, text_of
from lessonlab.text import epoch
from lessonlab.transcripts.gptme import LOG_NAMES
from lessonlab.workspace.root import Workspace

_FILE = "session-records.jsonl"
_OUTCOMES = {"productive": 1.0, "noop": 0.0, "failed": 0.0, "violated_policy": 0.0}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CODEX_ID = re.compile(rf"rollout-.*-({_UUID.pattern})$")


@dataclass(frozen=True)
class Record:
    id: str
    transcript: str
    """The session key that its trajectory_path gives, or empty."""
    name: str
    time: float
    harness: str
    model: str
    category: str
    planned: str
    duration: float | None
    journal: str
    rewards: dict[str, float]
    """By scale: trajectory_grade, outcome, and each named grade."""
    is_ours: bool
    """It is kept in this workspace or names it, rather than in the user's shared store."""


def session_key(session_id: str) -> str:
    """The form of an id that all sources share."""
    found = _CODEX_ID.match(session_id)
    return found[1] if found else session_id


def _transcript_key(path: str) -> str:
    *folders, last = path.replace("\\", "/").rstrip("/").split("/")
    if last in LOG_NAMES and folders:
        return folders[-1]
    return session_key(last.removesuffix(".jsonl"))


def record_files(workspace: Workspace) -> dict[Path, bool]:
    """Each file, and whether all its rows belong to this workspace."""
    if workspace.settings.records:
        given = [workspace.path_of(name) for name in workspace.settings.records]
        for path in given:
            if not path.exists():
                raise LabError(f"No session records at {path}: it does not exist.")
        return {path / _FILE if path.is_dir() else path: True for path in given}
    store = os.environ.get("GPTME_SESSIONS_DIR") or "~/.local/share/gptme-sessions"
    shared = Path(os.path.expanduser(store), _FILE).resolve()
    own = (workspace.root / "state/sessions" / _FILE).resolve()
    files = {shared: workspace.settings.all_sessions} | {own: True}
    return {path: ours for path, ours in files.items() if path.is_file()}


def read_records(workspace: Workspace, tally: Input) -> list[Record]:
    files, records = record_files(workspace), []
    for path, row in tally.rows(files):
        if row.get("duplicate_of"):
            tally.skip("marked as a duplicate")
        else:
            tally.read += 1
            records.append(_record(row, files[path] or row.get("project") == str(workspace.root)))
    return records


def _record(row: Row, is_ours: bool) -> Record:
    journal, transcript = text_of(row, "journal_path"), text_of(row, "trajectory_path")
    if "trajectory_path" not in row and not journal.endswith(".md"):
        journal, transcript = "", journal
    grades = row["grades"] if isinstance(row.get("grades"), dict) else {}
    given = {
        "alignment": row.get("llm_judge_score"),
        **{name.lower(): grade for name, grade in grades.items() if grade is not None},
        "trajectory_grade": row.get("trajectory_grade"),
        "outcome": _OUTCOMES.get(text_of(row, "outcome").lower()),
    }
    return Record(
        id=text_of(row, "session_id"),
        transcript=_transcript_key(transcript) if transcript else "",
        name=text_of(row, "session_name"),
        time=epoch(row.get("end_time") or row.get("timestamp")),
        harness=text_of(row, "harness"),
        model=text_of(row, "model"),
        category=text_of(row, "category").lower(),
        planned=text_of(row, "recommended_category").lower(),
        duration=number_of(row.get("duration_seconds")),
        journal=journal,
        rewards={scale: n for scale, v in given.items() if (n := number_of(v)) is not None},
        is_ours=is_ours,
    )


def _session_name(key: str) -> str:
    """What gptme-sessions would write as `session_name`."""
    return key[:8] if _UUID.fullmatch(key) else re.sub(r"^\d{4}-\d\d-\d\d-", "", key)


def join_records(records: list[Record], keys: Iterable[str], tally: Input) -> dict[str, Record]:
    """The record of each session. A short id is never taken for the start of a long one."""
    known = set(keys)
    by_name: dict[str, list[str]] = defaultdict(list)
    for key in known:
        by_name[_session_name(key)].append(key)
    joined: dict[str, Record] = {}
    for number, record in enumerate(records):
        named = by_name.get(record.name, []) if not record.transcript else []
        candidates = record.transcript, record.id, named[0] if len(named) == 1 else ""
        key = next((candidate for candidate in candidates if candidate in known), "")
        if not key and not record.is_ours:
            tally.leave_out("of another workspace")
            continue
        key = key or record.transcript or f"?{record.id or number}"
        if earlier := joined.get(key):
            tally.leave_out("another record of the same session")
            if len(earlier.rewards) > len(record.rewards):
                continue
        joined[key] = record
    return joined
