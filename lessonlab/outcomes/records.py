"""gptme-sessions' session records: each session's category and reward."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.outcomes.inputs import Input, LogRow, number_of, text_of, time_of
from lessonlab.transcripts.damage import plain_name
from lessonlab.transcripts.gptme import LOG_NAMES
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.worktrees import checkouts

_FILE = "session-records.jsonl"
_OUTCOMES = {"productive": 1.0, "noop": 0.0, "failed": 0.0, "violated_policy": 0.0}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PATH_WORD = re.compile(r"[A-Za-z0-9]+")
_LEADING_DATE = re.compile(r"^\d{4}-\d\d-\d\d-")
_CODEX_ID = re.compile(rf"rollout-.*-({_UUID.pattern})$")


@dataclass(frozen=True)
class SessionRecord:
    """One row of session-records.jsonl. A field that the row lacks is empty."""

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
    """Return the form of an id that all sources share."""
    found = _CODEX_ID.match(session_id)
    return found[1] if found else session_id


def _transcript_key(path: str) -> str:
    *folders, last = path.replace("\\", "/").rstrip("/").split("/")
    if last in LOG_NAMES and folders:
        return folders[-1]
    return session_key(plain_name(last).removesuffix(".jsonl"))


def record_files(workspace: Workspace) -> dict[Path, bool]:
    """Map each file of records to whether all its rows belong to this workspace."""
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


def read_records(workspace: Workspace, tally: Input) -> list[SessionRecord]:
    files = record_files(workspace)
    is_this_project = cache(partial(_is_project, workspace.root))
    records = []
    for path, row in tally.rows(files):
        if row.get("duplicate_of"):
            tally.skip("marked as a duplicate")
            continue
        tally.read += 1
        is_ours = files[path] or is_this_project(text_of(row, "project"), text_of(row, "harness"))
        records.append(_record(row, is_ours))
    return records


def _is_project(root: Path, project: str, harness: str) -> bool:
    """Whether a record's `project` is the workspace, in any of its worktrees."""
    if not project or "\0" in project:
        return False
    folders = checkouts(root)
    if os.path.isabs(project) and os.path.exists(project):
        return any(map(Path(os.path.realpath(project)).is_relative_to, folders))
    if harness not in ("claude-code", "unknown", ""):
        return project in folders
    # It was decoded from a Claude Code folder's name, in which each sign had become a dash.
    return _PATH_WORD.findall(project) in map(_PATH_WORD.findall, folders)


def _rewards(row: LogRow) -> dict[str, float]:
    given = {"alignment": row.get("llm_judge_score")}
    if isinstance(row.get("grades"), dict):
        given |= {name.lower(): grade for name, grade in row["grades"].items() if grade is not None}
    given["trajectory_grade"] = row.get("trajectory_grade")
    given["outcome"] = _OUTCOMES.get(text_of(row, "outcome").lower())
    numbers = {scale: number_of(value) for scale, value in given.items()}
    return {scale: number for scale, number in numbers.items() if number is not None}


def _record(row: LogRow, is_ours: bool) -> SessionRecord:
    journal = text_of(row, "journal_path")
    transcript = text_of(row, "trajectory_path")
    if "trajectory_path" not in row and not journal.endswith(".md"):
        # Older versions kept the transcript's path in this field.
        transcript = journal
        journal = ""
    return SessionRecord(
        id=text_of(row, "session_id"),
        transcript=_transcript_key(transcript) if transcript else "",
        name=text_of(row, "session_name"),
        time=time_of(row.get("end_time") or row.get("timestamp")),
        harness=text_of(row, "harness"),
        model=text_of(row, "model"),
        category=text_of(row, "category").lower(),
        planned=text_of(row, "recommended_category").lower(),
        duration=number_of(row.get("duration_seconds")),
        journal=journal,
        rewards=_rewards(row),
        is_ours=is_ours,
    )


def _session_name(key: str) -> str:
    """Return what gptme-sessions would write as `session_name`."""
    if _UUID.fullmatch(key):
        return key[:8]
    return _LEADING_DATE.sub("", key)


def _known_key(record: SessionRecord, known: set[str], by_name: dict[str, list[str]]) -> str:
    """Return the session that a record is of, or empty."""
    for key in (record.transcript, record.id):
        if key in known:
            return key
    named = by_name.get(record.name, [])
    if len(named) == 1 and not record.transcript:
        return named[0]
    return ""


def join_records(
    records: list[SessionRecord], keys: Iterable[str], tally: Input
) -> dict[str, SessionRecord]:
    """Find each session's record. A short id is never taken for the start of a long one."""
    known = set(keys)
    by_name: dict[str, list[str]] = defaultdict(list)
    for key in known:
        by_name[_session_name(key)].append(key)
    joined: dict[str, SessionRecord] = {}
    for number, record in enumerate(records):
        key = _known_key(record, known, by_name)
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
