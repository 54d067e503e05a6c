"""Writes the example workspace. Its logs come from a replay, and its rewards from a known model."""

import json
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lessonlab.demo.sessions import Simulated, simulate_session
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson, stem_of
from lessonlab.runtimes.interface import point_name
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study
from lessonlab.text import day
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace

EFFECTS = {"stage-before-commit": 0.12, "rerun-only-failures": 0.12, "read-whole-file-first": -0.14}
"""The only lessons that change the simulated reward."""
_CAREFUL_PUSH = "git push --force-with-lease --force-if-includes"
_CARELESS_CHANCE = {True: 0.1, False: 0.8}
"""That a session forces its push with no lease, by whether it got force-with-lease."""
_EPSILON = 0.25
"""The dropout rate."""
_SPAN = timedelta(days=90)
_JOURNALS = 60
_HOOKS = [{"hooks": [{"type": "command", "command": "match-lessons.py"}]}]
_TOOL_HOOKS = [{"matcher": "Read|Bash|Grep|WebFetch|WebSearch", **_HOOKS[0]}]
_CLAUDE_MD = """\
@SOUL.md

## Tagging a release

Mark a release with an annotated tag: `git tag -a v1.2.3 -m "Release 1.2.3"`. Never move a tag that
has been pushed, because the deploy job builds from it. If a release is wrong, tag the next patch
version, and say in its message which release it replaces.
"""
_FILES = {
    "gptme.toml": '[prompt]\nfiles = ["SOUL.md"]\n\n[lessons]\ndirs = ["lessons"]\n',
    "lessonlab.toml": 'sessions = ["history"]\nsimulated = true\n',
    ".claude/settings.json": json.dumps(
        {"hooks": {"UserPromptSubmit": _HOOKS, "PreToolUse": _TOOL_HOOKS}}
    ),
    "CLAUDE.md": _CLAUDE_MD,
    "SOUL.md": (
        "# SOUL\n\n## Voice\n\n- Short sentences.\n\n## Behavioral Pull\n\n- Test before you "
        "report.\n"
    ),
}
_REASONS = {Channel.PATTERN: "pattern:", Channel.DESCRIPTOR: "name:", Channel.BM25: "bm25:"}


def bundled(name: str) -> Path:
    """Find a folder of examples: in this package in a wheel, and at the top of a checkout."""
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
    rng = random.Random(1)
    records = root / "state/sessions/session-records.jsonl"
    with closing(Workbench(Workspace.at(root))) as workbench:
        sessions = _simulate_history(rng, list(workbench.saved.library), size)
        for session in sessions:
            write_file(root / f"history/{session.id}.jsonl", session.transcript)
        _write_rows(records, map(_record, sessions))  # The replay needs their categories.
        kept = _write_logs(workbench.saved, rng)
    for session in sessions:
        _plant_breach(root, session, has_lesson="force-with-lease" in kept[session.id])
    grades = {session.id: _grade(rng, session, kept[session.id]) for session in sessions}
    graded = [_record(session) | {"trajectory_grade": grades[session.id]} for session in sessions]
    _write_rows(records, graded)
    for session in sessions[-_JOURNALS:]:
        name = f"journal/{day(session.ended)}/autonomous-session-{session.id[:4]}.md"
        write_file(root / name, _journal(session, grades[session.id]))


def _simulate_history(rng: random.Random, lessons: list[Lesson], size: int) -> list[Simulated]:
    """Simulate sessions that are evenly spaced, and have all ended by now."""
    first_start = time.time() - _SPAN.total_seconds()
    gap = (_SPAN - timedelta(hours=2)).total_seconds() / size
    return [simulate_session(rng, first_start + number * gap, lessons) for number in range(size)]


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


def _plant_breach(root: Path, session: Simulated, *, has_lesson: bool) -> None:
    """Give one lesson an effect on how often its check is followed. The others have none."""
    is_careless = random.Random(f"push {session.id}").random() < _CARELESS_CHANCE[has_lesson]
    if is_careless and _CAREFUL_PUSH in session.transcript:
        text = session.transcript.replace(_CAREFUL_PUSH, "git push --force")
        write_file(root / f"history/{session.id}.jsonl", text)


def _grade(rng: random.Random, session: Simulated, lessons: list[str]) -> float:
    """Grade a session. Long ones score higher, which misleads the observed difference."""
    effect = sum(EFFECTS.get(stem, 0) for stem in lessons)
    base = 0.3 if session.category == "monitoring" else 0.42
    grade = base + 0.035 * len(session.episodes) + effect + rng.gauss(0, 0.08)
    return round(min(max(grade, 0), 1), 3)


def _write_logs(study: Study, rng: random.Random) -> dict[str, list[str]]:
    """Write the hook's logs under dropout, and return the stems that each session got."""
    kept: dict[str, list[str]] = defaultdict(list)
    injected: list[dict[str, object]] = []
    rolls: list[dict[str, object]] = []
    for moment, name, kind, channels, number in study.tally.injections_by_time():
        session = study.history.sessions[number].id
        stamp = {"ts": moment, "session_id": session}
        roll = stamp | {"epsilon": _EPSILON, "matched": [], "withheld": []}
        if rng.random() < _EPSILON:
            rolls.append(roll | {"withheld": [{"path": name}]})
            continue
        rolls.append(roll | {"matched": [{"path": name}]})
        kept[session].append(stem_of(name))
        reason = _REASONS.get(Channel.first_of(channels), "") + "simulated"
        lessons = [{"path": name, "matched_by": [reason]}]
        injected.append(stamp | {"event": point_name(kind), "lessons": lessons})
    _write_rows(study.workspace.root / "state/lesson-trajectories/simulated.jsonl", injected)
    _write_rows(study.workspace.root / "state/lesson-dropout/simulated.jsonl", rolls)
    return kept


def _journal(session: Simulated, grade: float) -> str:
    header = f"---\ncategory: {session.category}\noutcome: {_outcome(grade)}\n---\n"
    lines = [header, "# Simulated entry\n\n"]
    for episode in session.episodes:
        last_words = episode["turns"][-1]["say"]
        lines.append(f"- {episode['prompt'].strip()} {last_words}\n")
    return "".join(lines)


def _outcome(grade: float) -> str:
    if grade > 0.5:
        return "productive"
    if grade > 0.35:
        return "partial"
    return "blocked"
