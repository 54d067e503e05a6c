"""Closing the workers ends the jobs that they are running."""

import multiprocessing
import time

import pytest

from lessonlab.errors import Cancelled
from lessonlab.replay.workers import Workers


def test_closing_does_not_wait_for_a_running_job():
    def stop_after_the_first(done, total):
        if done:
            raise Cancelled

    others = set(multiprocessing.active_children())
    workers = Workers()
    with pytest.raises(Cancelled):
        workers.run(time.sleep, [(0,), (600,), (600,)], stop_after_the_first, heavy=True)
    started = set(multiprocessing.active_children()) - others
    assert started
    workers.close()
    for process in started:
        assert multiprocessing.connection.wait([process.sentinel], timeout=30)
