"""Logs, records and transcripts with known answers."""

import json
import subprocess

from lessonlab.outcomes.records import SessionRecord
from lessonlab.outcomes.run import DropoutDraw, Run
from lessonlab.transcripts.session import LoggedInjection
from tests.builders import EPOCH, stamp
from tests.changes.workbenches import lesson_text, workbench_at

RECORDS = "state/sessions/session-records.jsonl"
TRAJECTORIES = "state/lesson-trajectories/2026-05-28.jsonl"
DROPOUT = "state/lesson-dropout/all.jsonl"
PULL, QUOTE = "lessons/git/pull.md", "lessons/shell/quote.md"
_RUN = [{"hooks": [{"type": "command", "command": "python match-lessons.py"}]}]
HOOK = {
    ".claude/settings.json": json.dumps({"hooks": {"UserPromptSubmit": _RUN, "PreToolUse": _RUN}})
}
LESSONS = {
    PULL: lesson_text("push rejected"),
    QUOTE: lesson_text("spaces", title="Quote Paths"),
}


def study_of(root, files, settings=""):
    """Transcripts go under logs/."""
    base = {"lessonlab.toml": f'sessions = "logs"\n{settings}', "logs/.keep": ""}
    return workbench_at(root, base | LESSONS | files).saved


def entry(name, **extra):
    return {"path": f"/home/ada/{name}", "title": "Title", **extra}


def logged(session, *names, at=0, event="PreToolUse", **extra):
    """A line of lesson-trajectories."""
    lessons = [entry(name, **extra) for name in names]
    return {"ts": EPOCH + at, "session_id": session, "event": event, "lessons": lessons}


def roll(session, *withheld, at=0, epsilon=0.2, **extra):
    """A line of a dropout log."""
    fields = {"ts": EPOCH + at, "session_id": session, "epsilon": epsilon}
    return fields | {"withheld": list(map(entry, withheld)), **extra}


def graded(session, grade=0.5, at=0, **extra):
    """A session record."""
    fields = {"session_id": "0badcafe", "timestamp": stamp(at), "harness": "claude-code"}
    return fields | {"trajectory_path": f"/old/{session}.jsonl", "trajectory_grade": grade} | extra


def attachment(name, at=0, body="Body."):
    """An injection as Claude Code's transcript shows it."""
    text = f"## Matched Lessons\n\n### Title\n*Source: /srv/agent/{name}*\n\n{body}"
    details = {"type": "hook_additional_context", "hookEvent": "PreToolUse", "content": [text]}
    return {"type": "attachment", "timestamp": stamp(at), "attachment": details}


def runs_of(study):
    return {run.key: run for run in study.ledger.runs}


def counts(study, source):
    """(read, joined, left out by reason)"""
    (tally,) = (tally for tally in study.ledger.inputs if tally.source == source)
    return tally.read, tally.joined, dict(tally.left_out)


def run_with(reward, injected=(), draws=None, category="code", duration=None, **grades):
    """`draws` maps lessons to (kept, dropout rate)."""
    rewards = {"trajectory_grade": reward, **grades} if reward is not None else grades
    record = SessionRecord("", "", "", 0, "", "", category, category, duration, "", rewards, True)
    injections = {name: [LoggedInjection(name, 0)] for name in injected}
    first_draws = {name: DropoutDraw(*draw) for name, draw in (draws or {}).items()}
    return Run("", 0, None, record, True, injections, first_draws, rewards, category)


def git(root, *arguments):
    author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    subprocess.run(["git", *author, *arguments], cwd=root, check=True, capture_output=True)


def commit(root, at):
    git(root, "init")
    git(root, "add", "lessons")
    git(root, "commit", "--allow-empty", "-m", "Change", "--date", stamp(at))
