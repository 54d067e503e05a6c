import queue
import threading

from lessonlab.errors import LabError
from lessonlab.tui.jobs import Jobs


def make_jobs():
    inbox = queue.Queue()
    failures = []
    return Jobs(inbox.put, failures.append), inbox, failures


def test_a_stale_answer_never_replaces_a_newer_one():
    jobs, inbox, _ = make_jobs()
    answers = []
    started = threading.Event()
    release = threading.Event()
    jobs.start("search", "long", lambda: (started.set(), release.wait(), "old")[-1], answers.append)
    started.wait()
    jobs.start("search", "quick", lambda: "new", answers.append)
    inbox.get()()
    release.set()
    inbox.get()()
    assert answers == ["new"]
    jobs.close()


def test_long_work_reports_progress_and_stops_when_interrupted():
    jobs, _, failures = make_jobs()
    running = threading.Event()
    stopped = threading.Event()

    def endless():
        try:
            while True:
                jobs.progress("Counting", 1, 2)
                running.set()
        finally:
            stopped.set()

    jobs.start("count", "long", endless, print)
    running.wait()
    assert jobs.current_progress() == ("Counting", 1, 2)
    jobs.interrupt()
    assert stopped.wait(30)
    assert not jobs.busy("long")
    assert failures[0].startswith("Cancelled")
    jobs.close()


def test_a_refusal_becomes_a_message():
    def refuse():
        raise LabError("No.")

    jobs, inbox, failures = make_jobs()
    jobs.start("try", "quick", refuse, print)
    inbox.get()()
    assert failures == ["No."]
    jobs.close()
