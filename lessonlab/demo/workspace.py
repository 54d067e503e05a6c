"""Writes the example workspace. Its logs come from a replay, and its rewards from a known model."""

import json
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from lessonlab.demo.sessions import Simulated, simulate_session
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.timeline import point_name
from lessonlab.runtimes.model import Channel
from lessonlab.text import day
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace

EFFECTS = {"stage-before-commit": 0.12, "rerun-only-failures": 0.12, "read-whole-file-first": -0.14}
"""The only lessons that change the simulated reward."""
_EPSILON, _DAYS, _JOURNALS = 0.25, 90, 60
_HOOKS = [{"hooks": [{"type": "command", "command": "match-lessons.py"}]}]
_FILES = {
    "gptme.toml": '[prompt]\nfiles = ["SOUL.md"]\n\n[lessons]\ndirs = ["lessons"]\n',
    "lessonlab.toml": 'sessions = ["history"]\nsimulated = true\n',
    ".claude/settings.json": json.dumps(
        {"hooks": {"UserPromptSubmit": _HOOKS, "PreToolUse": _HOOKS}}
    ),
    "CLAUDE.md": "@SOUL.md\n",
    "SOUL.md": (
        "# SOUL\n\n## Voice\n\n- Short sentences.\n\n## Behavioral Pull\n\n- Test before you "
        "report.\n"
    ),
}
_REASONS = {Channel.PATTERN: "pattern:", Channel.DESCRIPTOR: "name:", Channel.SEMANTIC: "bm25:"}


def bundled(name: str) -> Path:
    """A wheel holds the examples in this package; a checkout, at its top."""
    here = Path(__file__).parent
    return here / name if (here / name).is_dir() else here.parent.parent / name


def write_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def _write_rows(path: Path, rows: Iterable[dict[str, object]]) -> None:
    write_file(path, "".join(json.dumps(row) + "\n" for row in rows))


def write_demo(root: Path, size: int) -> None:
    if root.exists() and any(root.iterdir()):
        raise LabError(f"{root} is not empty. Name a new folder.")
    for name in ("lessons", "scenarios"):
        shutil.copytree(bundled(name), root / name, copy_function=shutil.copyfile)
    for name, text in _FILES.items():
        write_file(root / name, text)
    (root / "history").mkdir()
    rng, first_day = random.Random(1), time.time() - _DAYS * 86400
    with closing(Workbench(Workspace.at(root))) as workbench:
        lessons, gap = list(workbench.saved.library), (_DAYS * 86400 - 7200) / size
        sessions = [simulate_session(rng, first_day + n * gap, lessons) for n in range(size)]
        for session in sessions:
            write_file(root / f"history/{session.id}.jsonl", session.transcript)
        records = root / "state/sessions/session-records.jsonl"
        _write_rows(records, map(_record, sessions))  # The replay needs their categories.
        effects = _write_logs(workbench.saved, rng)
    grades = {s.id: {"trajectory_grade": _grade(rng, s, effects[s.id])} for s in sessions}
    _write_rows(records, (_record(session) | grades[session.id] for session in sessions))
    for session in sessions[-_JOURNALS:]:
        name = f"journal/{day(session.ended)}/autonomous-session-{session.id[:4]}.md"
        write_file(root / name, _journal(session, grades[session.id]["trajectory_grade"]))


def _record(session: Simulated) -> dict[str, object]:
    return {
        "session_id": session.id[:4],
        "timestamp": datetime.fromtimestamp(session.ended, UTC).isoformat(),
        "harness": "claude-code",
        "category": session.category,
        "recommended_category": session.category,
        "duration_seconds": round(session.ended - session.started),
        "trajectory_path": f"history/{session.id}.jsonl",
    }


def _grade(rng: random.Random, session: Simulated, effect: float) -> float:
    """Long sessions score higher and match more, which misleads the observed difference."""
    base = 0.3 if session.category == "monitoring" else 0.42
    return round(
        min(max(base + 0.035 * len(session.episodes) + effect + rng.gauss(0, 0.08), 0), 1), 3
    )


def _write_logs(study: Study, rng: random.Random) -> dict[str, float]:
    """Logs as the hook writes them under dropout. Returns the lessons' effect on each session."""
    effects: dict[str, float] = defaultdict(float)
    injected, rolls = [], []
    columns = study.tally.injections[["session", "time", "lesson", "kind", "channels"]].tolist()
    for number, moment, lesson, kind, channels in sorted(columns, key=lambda row: row[1:]):
        session, name = study.history.sessions[number].id, study.tally.names[lesson]
        stamp, entry = {"ts": moment, "session_id": session}, [{"path": name}]
        kept = rng.random() >= _EPSILON
        sides = {"matched": entry if kept else [], "withheld": [] if kept else entry}
        rolls.append(stamp | {"epsilon": _EPSILON} | sides)
        if kept:
            effects[session] += EFFECTS.get(stem_of(name), 0)
            reason = _REASONS.get(Channel.first_of(channels), "") + "simulated"
            injected.append(
                stamp
                | {"event": point_name(kind), "lessons": [{"path": name, "matched_by": [reason]}]}
            )
    _write_rows(study.workspace.root / "state/lesson-trajectories/simulated.jsonl", injected)
    _write_rows(study.workspace.root / "state/lesson-dropout/simulated.jsonl", rolls)
    return effects


def _journal(session: Simulated, grade: float) -> str:
    outcome = "productive" if grade > 0.5 else "partial" if grade > 0.35 else "blocked"
    work = "".join(f"- {e['prompt'].strip()} {e['turns'][-1]['say']}\n" for e in session.episodes)
    return (
        f"---\ncategory: {session.category}\noutcome: {outcome}\n---\n# Simulated entry\n\n{work}"
    )
