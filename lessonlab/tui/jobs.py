"""Background work. A newer job cancels the older one of its name, whose answer is never shown."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

from lessonlab.errors import Cancelled, LabError

Answer = TypeVar("Answer")
Lane = Literal["quick", "scenarios", "figures", "long", "asked"]
"""Each is a thread, so that a keystroke never waits for a replay, nor a replay for a survey."""
QUICK_LANES: tuple[Lane, ...] = ("quick", "scenarios")
SLOW_LANES: tuple[Lane, ...] = ("figures", "long", "asked")
_NOTICED_SECONDS = 1.0
OnUiThread = Callable[[Callable[[], None]], object]


class JobProgress(NamedTuple):
    what: str
    done: int
    total: int


@dataclass
class _Job:
    name: str
    lane: Lane
    work: Callable[[], Any]
    then: Callable[[Any], None]
    failed: Callable[[str], None]
    began: float = field(default_factory=time.monotonic)
    cancelled: bool = False
    progress: JobProgress | None = None


class Jobs:
    """The app's background work: named jobs, each run in its lane."""

    def __init__(self, on_ui_thread: OnUiThread, failed: Callable[[str], None]) -> None:
        self._on_ui_thread = on_ui_thread
        self._failed = failed
        self._latest: dict[str, _Job] = {}
        self._queues: dict[Lane, list[_Job]] = {}
        self._changed = threading.Condition()
        self._own = threading.local()
        self._closed = False

    def start(
        self,
        name: str,
        lane: Lane,
        work: Callable[[], Answer],
        then: Callable[[Answer], None],
        failed: Callable[[str], None] | None = None,
    ) -> None:
        """Queue `work`, in place of any job of this name. The callbacks run on the UI thread."""
        self.cancel(name)
        job = _Job(name, lane, work, then, failed or self._failed)
        self._latest[name] = job
        with self._changed:
            if lane not in self._queues:
                self._queues[lane] = []
                threading.Thread(target=self._serve, args=[lane], daemon=True).start()
            self._queues[lane].append(job)
            self._changed.notify_all()

    def cancel(self, name: str) -> None:
        if job := self._latest.pop(name, None):
            job.cancelled = True

    def interrupt(self) -> None:
        """Stop the long work. Esc also means "back", so a brief refresh is left to finish."""
        for job in list(self._latest.values()):
            is_slow = job.name != "draft" and time.monotonic() - job.began > _NOTICED_SECONDS
            if job.lane == "long" or (job.lane in SLOW_LANES and is_slow):
                self.cancel(job.name)
                job.failed("Cancelled. Ctrl+L starts it again.")

    def close(self) -> None:
        for name in list(self._latest):
            self.cancel(name)
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def busy(self, *lanes: Lane) -> bool:
        return any(job.lane in lanes for job in self._latest.values())

    def current_progress(self) -> JobProgress | None:
        return next((job.progress for job in self._latest.values() if job.progress), None)

    def checkpoint(self) -> None:
        """Raise Cancelled if the job that calls it has been cancelled."""
        if (job := getattr(self._own, "job", None)) and job.cancelled:
            raise Cancelled

    def progress(self, what: str, done: int, total: int) -> None:
        self.checkpoint()
        if job := getattr(self._own, "job", None):
            job.progress = JobProgress(what, done, total)

    def _serve(self, lane: Lane) -> None:
        queue = self._queues[lane]
        while True:
            with self._changed:
                self._changed.wait_for(lambda: queue or self._closed)
                if self._closed:
                    return
                job = queue.pop(0)
            self._own.job = job
            try:
                self.checkpoint()
                ending = partial(job.then, job.work())
            except Cancelled:
                continue
            except (LabError, OSError) as error:
                ending = partial(job.failed, str(error))
            except Exception as error:
                ending = partial(_reraise, error)
            self._on_ui_thread(partial(self._finish, job, ending))

    def _finish(self, job: _Job, ending: Callable[[], None]) -> None:
        if not job.cancelled:
            del self._latest[job.name]
            ending()


def _reraise(error: Exception) -> None:
    raise error
