"""How workers start, and that closing them ends the jobs that they are running."""

import multiprocessing
import subprocess
import sys
import time

import pytest

from lessonlab.errors import Cancelled
from lessonlab.replay import workers as workers_module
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


FORKING = """
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from lessonlab.matching.pattern_guard import guard
from lessonlab.replay.workers import Workers

def search(text):
    return guard.search("b+", 0, [text]), guard._idle[-1].pid

_, parents_child = search("b")
answers = Workers().run(search, [("ab",), ("aabb",)], lambda *_: None, heavy=True)
assert [spans for spans, _ in answers] == [[(1, 2)], [(2, 4)]]
assert parents_child not in [child for _, child in answers]
assert search("abbb") == ([(1, 4)], parents_child)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
def test_a_forked_worker_leaves_its_parents_pattern_process_alone():
    # A spawned worker could not find a job that is given with -c, so this shows the fork too.
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_idle_workers_end_and_new_ones_take_the_next_work(monkeypatch):
    monkeypatch.setattr(workers_module, "_IDLE_SECONDS", 0.01)
    others = set(multiprocessing.active_children())
    started = set()

    def note_processes(done, total):
        started.update(set(multiprocessing.active_children()) - others)

    workers = Workers()
    for _ in range(2):
        assert workers.run(abs, [(-1,), (-2,)], note_processes, heavy=True) == [1, 2]
        assert started
        while started:
            assert multiprocessing.connection.wait([started.pop().sentinel], timeout=30)
