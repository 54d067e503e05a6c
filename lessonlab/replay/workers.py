"""Runs jobs on all cores when there is enough work to repay starting processes."""

import gc
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from lessonlab.errors import LabError
from lessonlab.matching.pattern_guard import guard

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Told (what, done, total). It may raise Cancelled."""
_MOST_WORKERS = 8
_MOST_KB_TO_FORK = 100_000
_IDLE_SECONDS = 0.5
"""An idle worker holds over 100 MB, and a new one starts in half a second."""


def no_progress(what: str, done: int, total: int) -> None:
    return


class Workers:
    """A pool of processes, started by the first heavy work and kept while more follows."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._lock = threading.RLock()
        self._runs = 0
        self._ending: threading.Timer | None = None

    def run(
        self,
        job: Callable[..., Result],
        tasks: Sequence[tuple[Any, ...]],
        progress: Callable[[int, int], None],
        *,
        heavy: bool,
    ) -> list[Result]:
        results: list[Result] = []
        if not heavy:
            for task in tasks:
                progress(len(results), len(tasks))
                results.append(job(*task))
            return results
        from concurrent.futures import BrokenExecutor

        futures = []
        try:
            with self._in_use() as pool:
                futures += [pool.submit(job, *task) for task in tasks]
                for future in futures:
                    progress(len(results), len(tasks))
                    results.append(future.result())
        except BrokenExecutor:
            self.close()
            raise LabError("A worker process was killed. Run this again to carry on.") from None
        finally:
            for future in futures:
                future.cancel()
        return results

    @contextmanager
    def _in_use(self) -> Iterator["ProcessPoolExecutor"]:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with self._lock:
            if self._pool is None:
                size = min(os.cpu_count() or 1, _MOST_WORKERS)
                self._pool = ProcessPoolExecutor(
                    size, get_context(_way_to_start()), _prepare_worker
                )
            pool = self._pool
            self._runs += 1
        try:
            yield pool
        finally:
            with self._lock:
                self._runs -= 1
                self._close_later()

    def _close_later(self) -> None:
        if self._ending:
            self._ending.cancel()
        self._ending = threading.Timer(_IDLE_SECONDS, self._close_if_idle)
        self._ending.daemon = True
        self._ending.start()

    def _close_if_idle(self) -> None:
        with self._lock:
            if not self._runs:
                self.close()

    def close(self) -> None:
        with self._lock:
            if self._pool:
                # Python would wait for the running jobs. All that they write is whole or ignored.
                processes = list(self._pool._processes.values())
                self._pool.shutdown(wait=False, cancel_futures=True)
                for process in processes:
                    process.terminate()
            self._pool = None


def _way_to_start() -> str:
    """Choose a fork, which spares half a second, on Linux while this process is small.

    A fork is safe only with one thread, and would keep a large process's memory alive.
    """
    with suppress(OSError):
        status = Path("/proc/self/status").read_text()
        fields = dict(re.findall(r"(Threads|RssAnon):\s+(\d+)", status))
        if fields.get("Threads") == "1" and int(fields.get("RssAnon", 0)) < _MOST_KB_TO_FORK:
            return "fork"
    return "spawn"


def _prepare_worker() -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    guard.forget_children()
    threading.Thread(target=leave_with_parent, daemon=True).start()
    gc.set_threshold(200_000)  # Jobs make millions of objects and no cycles.
    if hasattr(os, "nice"):
        os.nice(5)  # Typing comes first.
