"""Times whole processes of the command line, and gptme's own hook beside them."""

import json
import re
import statistics
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import psutil

from lessonlab.cli import FAILED_GATE

_GATES = ("check", "ci", "eval")
_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Memory(NamedTuple):
    """The peak resident bytes of a process and its workers."""

    resident: int = 0
    private: int = 0
    """Without mapped files, which the system can drop at any time. Only Linux tells them apart."""


class Run(NamedTuple):
    seconds: float
    memory: Memory

    def __str__(self) -> str:
        resident, private = (f"{size / 1e6:,.0f} MB" for size in self.memory)
        return f"{self.seconds:.2f} s, {resident} ({private} private)"


def run(*arguments: object) -> Run:
    command = [sys.executable, "-m", "lessonlab", *map(str, arguments), "--json"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    ended = threading.Event()
    with ThreadPoolExecutor(1) as sampler:
        peak = sampler.submit(_peak_memory, psutil.Process(process.pid), ended)
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            ended.set()
    if status and not (status == FAILED_GATE and arguments[0] in _GATES):
        sys.exit(f"{' '.join(command)} failed.")
    return Run(seconds, peak.result())


def _peak_memory(process: psutil.Process, ended: threading.Event) -> Memory:
    peak = Memory()
    while not ended.wait(0.1):
        with suppress(psutil.Error):
            family = [each.memory_info() for each in [process, *process.children(recursive=True)]]
            resident = sum(member.rss for member in family)
            mapped = sum(getattr(member, "shared", 0) for member in family)
            peak = Memory(max(peak.resident, resident), max(peak.private, resident - mapped))
    return peak


def warm(*arguments: object) -> float:
    """The median of three runs, after one that fills the cache."""
    run(*arguments)
    return statistics.median(run(*arguments).seconds for _ in range(3))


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


def link_all(logs: list[Path], folder: Path, most: int) -> None:
    """Links to some logs, taken evenly from all."""
    stride = max(len(logs) // most, 1)
    for number, log in enumerate(logs[::stride][:most]):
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
