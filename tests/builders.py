"""Small workspaces and transcripts for tests."""

import io
import json
from datetime import UTC, datetime
from pathlib import Path

import yaml

from lessonlab.lessons.files import Files
from lessonlab.replay.engine import replay_history
from lessonlab.replay.history import History
from lessonlab.replay.searcher import Searcher, queries_for
from lessonlab.replay.tally import Tally
from lessonlab.replay.timeline import Timeline
from lessonlab.replay.workers import Workers, no_progress
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.transcripts.reader import from_turns, open_transcript, read_input
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import Settings

EPOCH = 1_780_000_000


def write(root, files):
    """A `Path` value makes a link, and a list makes JSON lines."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(as_bytes(content))
    return root


def as_bytes(content):
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    return content if isinstance(content, bytes) else content.encode()


def markdown(fields, body="# Title\n"):
    return f"---\n{yaml.safe_dump(fields, sort_keys=False)}---\n{body}"


def lesson(*keywords, match=None, **fields):
    return markdown({"match": {"keywords": list(keywords), **(match or {})}, **fields})


def stamp(seconds):
    return datetime.fromtimestamp(EPOCH + seconds, UTC).isoformat().replace("+00:00", "Z")


def said(role, content, **extra):
    """A line of a gptme log."""
    return {"role": role, "content": content, **extra}


def record(kind, content, at=0, **extra):
    """A line of a Claude Code transcript."""
    return {"type": kind, "timestamp": stamp(at), "message": {"content": content}, **extra}


def prompt(text, at=0, **extra):
    return record("user", text, at, **extra)


def reply(text="Done.", at=0, **extra):
    return record("assistant", [{"type": "text", "text": text}], at, **extra)


def call(name, given, at=0, **extra):
    return record("assistant", [{"type": "tool_use", "name": name, "input": given}], at, **extra)


def bash(command, at=0, **extra):
    return call("Bash", {"command": command}, at, **extra)


def result(content, at=0, **extra):
    return record("user", [{"type": "tool_result", "content": content}], at, **extra)


def session_of(content, name="session.jsonl", markers=()):
    return read_input(io.BytesIO(as_bytes(content)), Path(name), markers)


def snapshot(root):
    return Snapshot(Files(Workspace.at(root)), list(RUNTIMES))


def timeline(root, runtime, content, category=None):
    """`content` is a list of records, or one prompt."""
    session = from_turns([("user", content)]) if isinstance(content, str) else session_of(content)
    return Timeline(snapshot(root), runtime, session, category)


def injected(replayed):
    return [(firing.line, firing.lesson) for firing in replayed.injections]


def history_of(root, progress=no_progress, previous=None, **settings):
    chosen = Settings(**{"sessions": ("logs",), **settings})
    return History(Workspace(root, chosen), Workers(), progress, previous)


def tally_of(root, history, categories=None):
    libraries = {runtime: snapshot(root).loaded(runtime) for runtime in history.runtimes}
    outcomes = replay_history(history, libraries, categories or [None] * len(history.sessions))
    return Tally(history, libraries, outcomes)


def ids(history, numbers):
    return sorted(history.sessions[number].id for number in numbers)


def sessions_with(history, keyword):
    pieces = Searcher(history).pieces(queries_for(Channel.KEYWORD, [keyword]))
    return ids(history, ((pieces >= 0) & history.counted).nonzero()[0])


def read_transcript(path):
    with open_transcript(path) as reading:
        return reading.whole() if reading else None
