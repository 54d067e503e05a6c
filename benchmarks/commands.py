"""Times whole processes of the command line, and gptme's own hook beside them."""

import json
import re
import subprocess
import sys
import time
import uuid
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import psutil

_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def run(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak in MB of the resident memory of the process and its workers."""
    command = [sys.executable, "-m", "lessonlab", *map(str, arguments), "--json"]
    start = time.perf_counter()
    peak = 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(0.1)
        except psutil.Error:
            continue
    if process.wait():
        sys.exit(f"{' '.join(command)} failed.")
    return time.perf_counter() - start, peak / 1e6


def best_of_three(*arguments: object) -> float:
    return min(run(*arguments)[0] for _ in range(3))


def bare_pass(transcripts: list[Path]) -> float:
    start = time.perf_counter()
    for path in transcripts:
        with path.open("rb") as lines:
            for line in lines:
                try:
                    json.loads(line)
                except ValueError:
                    continue
    return time.perf_counter() - start


def add_sessions(transcripts: list[Path], folder: Path) -> None:
    """Copies with new record ids, so that they are not taken for resumes."""
    for number, path in enumerate(transcripts):
        (folder / f"new-{number}").mkdir()
        content = _UUID.sub(lambda _: str(uuid.uuid4()).encode(), path.read_bytes())
        (folder / f"new-{number}" / path.name).write_bytes(content)


def link_all(logs: list[Path], folder: Path) -> None:
    for number, log in enumerate(logs):
        (folder / str(number)).mkdir(parents=True)
        (folder / str(number) / log.name).symlink_to(log)


def gptme_seconds_per_session(root: Path, logs: list[Path]) -> float:
    """gptme's real hook before each reply. Its start-up and its loading of lessons are left out."""
    # Here, because gptme is slow to import and only this measurement needs it.
    from gptme.config import set_config_from_workspace
    from gptme.message import Message
    from gptme.tools import lessons

    def replay(log: Path) -> float:
        lessons._reset_session_stats()
        messages: list[Message] = []
        manager = SimpleNamespace(log=SimpleNamespace(messages=messages), workspace=root)
        start = time.perf_counter()
        for entry in map(json.loads, log.read_bytes().splitlines()):
            if entry["role"] == "assistant":
                messages += list(lessons._auto_include_lessons(manager))
            messages.append(Message(entry["role"], entry["content"]))
        return time.perf_counter() - start

    with chdir(root):
        set_config_from_workspace(root)
        replay(logs[0])
        return sum(map(replay, logs)) / len(logs)
