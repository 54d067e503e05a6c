"""Times lesson hooks as Claude Code calls them: one process for each tool call."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks import commands
from lessonlab.demo.sessions import episodes
from lessonlab.hook.bundle import PYTHON_FLAGS, START_FILE
from lessonlab.workspace.storage import state_folder

_CALLS = 40


def _median_seconds(command: Sequence[object], root: Path, event_name: str) -> float:
    """Each call is the first of its session, so that no pause lets a hook skip its work."""
    turns = [turn for episode in episodes() for turn in episode["turns"]]
    times = []
    for number, turn in enumerate(turns[:_CALLS]):
        event = {
            "hook_event_name": event_name,
            "session_id": f"benchmark-{time.time_ns()}",
            "cwd": str(root),
            "tool_name": "Bash",
            "tool_use_id": f"call-{number}",
            "tool_input": {"command": turn["run"]},
            "tool_response": {"stdout": turn["output"], "stderr": ""},
        }
        start = time.perf_counter()
        subprocess.run(
            list(map(str, command)),
            input=json.dumps(event).encode(),
            cwd=root,
            capture_output=True,
            check=True,
        )
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def bare_python(root: Path) -> float:
    return _median_seconds([sys.executable, "-c", "pass"], root, "")


def own_hook(root: Path, places: Sequence[object]) -> float:
    """It installs the hook, which pins the word statistics, and takes it out again."""
    commands.run("hook", "install", *places)
    command = [sys.executable, *PYTHON_FLAGS, START_FILE, root, state_folder(root)]
    seconds = _median_seconds(command, root, "PostToolUse")
    commands.run("hook", "remove", *places)
    return seconds


def match_lessons(root: Path, script: Path) -> float:
    """The script finds its workspace from where it lies."""
    copy = root / ".claude/hooks" / script.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(script.read_bytes())
    return _median_seconds([sys.executable, copy], root, "PreToolUse")
