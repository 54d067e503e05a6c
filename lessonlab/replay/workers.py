"""Runs jobs on all cores when there is enough work to repay starting processes."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from lessonlab.errors import LabError

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Told (what, done, total). It may raise Cancelled."""
_MOST_WORKERS = 8


def no_progress(what: str, done: int, total: int) -> None:
    return


class Workers:
    """A pool of processes, started by the first heavy work and kept for the next."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()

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
            futures += [self._started().submit(job, *task) for task in tasks]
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

    def _started(self) -> "ProcessPoolExecutor":
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with self._lock:
            if self._pool is None:
                size = min(os.cpu_count() or 1, _MOST_WORKERS)
                self._pool = ProcessPoolExecutor(size, get_context("spawn"), _prepare_worker)
            return self._pool

    def close(self) -> None:
        with self._lock:
            if self._pool:
                # Python would wait for the running jobs. All that they write is whole or ignored.
                processes = list(self._pool._processes.values())
                self._pool.shutdown(wait=False, cancel_futures=True)
                for process in processes:
                    process.terminate()
            self._pool = None


def _prepare_worker() -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    gc.set_threshold(200_000)  # Jobs make millions of objects and no cycles.
    if hasattr(os, "nice"):
        os.nice(5)  # Typing comes first.
