"""The watcher reports each kind of file, and only what the workbench has not read."""

import json
import shutil
import threading
from contextlib import contextmanager
from queue import Queue

import pytest
import watchfiles

from lessonlab.workbench import Workbench, watching
from lessonlab.workbench.watched_paths import Changed
from lessonlab.workbench.watching import Watcher
from lessonlab.workspace.root import Workspace
from tests.builders import prompt, reply, write
from tests.cli.runner import HOOK, Lab, scenarios, titled

PATIENCE_SECONDS = 10
KILN = {"lessons/kiln.md": titled("Kiln", "kiln door")}
GLAZE = titled("Glaze", "glaze shelf")
SETTINGS = 'sessions = "logs"\n'
SESSION = [prompt("My kiln door.", 0), reply(at=1)]


class Watched:
    """A workbench that has read everything, and the reports about it."""

    def __init__(self, root):
        self.root = root
        self.workbench = Workbench(Workspace.at(root))
        self.reports = Queue()
        self.watcher = Watcher(self.workbench, self.reports.put, calm_seconds=0.2)
        self.read()

    def read(self):
        study = self.workbench.saved
        return len(study.history), len(study.library), study.suite.files

    def next_report(self):
        kind = self.reports.get(timeout=PATIENCE_SECONDS)
        self.workbench.reload(past=kind is not Changed.LESSONS)
        self.read()
        return kind

    def until_lessons(self, *stems):
        while sorted(lesson.stem for lesson in self.workbench.saved.library) != sorted(stems):
            self.next_report()


@pytest.fixture
def watched(tmp_path, monkeypatch):
    """Starts a watcher, and hands it over once each of its watches is listening."""
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    listening = threading.Semaphore(0)
    watch = watchfiles.watch

    def announcing(*folders, **options):
        batches = watch(*folders, **options)
        yield next(batches, set())
        listening.release()
        yield from batches

    monkeypatch.setattr(watchfiles, "watch", announcing)

    @contextmanager
    def start(files=KILN):
        common = {"lessonlab.toml": SETTINGS, "logs/a.jsonl": SESSION}
        lab = Watched(write(tmp_path / "agent", common | files))
        lab.watcher.start()
        try:
            for _ in watching._watches_for(watching._anchors_of(lab.workbench.places())):
                assert listening.acquire(timeout=PATIENCE_SECONDS)
            yield lab
        finally:
            lab.watcher.stop()
            lab.workbench.close()

    return start


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"lessons/kiln.md": GLAZE}, Changed.LESSONS),
        ({"lessons/a/b/glaze.md": GLAZE}, Changed.LESSONS),
        ({".gptme/lessons/glaze.md": GLAZE}, Changed.LESSONS),
        (scenarios(("A kiln door.", ["kiln"])), Changed.LESSONS),
        ({"gptme.toml": "[lessons]\n"}, Changed.CONFIGURATION),
        ({".github/gptme.toml": "[lessons]\n"}, Changed.CONFIGURATION),
        ({"lessonlab.toml": SETTINGS + 'category = "code"\n'}, Changed.CONFIGURATION),
        ({".claude/settings.local.json": json.dumps(HOOK)}, Changed.CONFIGURATION),
        ({"state/lesson-dropout/a.jsonl": "{}\n"}, Changed.LOGS),
        ({"state/lesson-trajectories/a.jsonl": "{}\n"}, Changed.LOGS),
        ({"journal/2026-03-01/work.md": "# Work\n"}, Changed.LOGS),
        ({"../tmp/cc-session-a-lessons.jsonl": "{}\n"}, Changed.LOGS),
        ({"logs/later/b.jsonl": SESSION}, Changed.TRANSCRIPTS),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else value.name,
)
def test_each_kind_of_file_is_reported(watched, files, kind):
    with watched() as lab:
        write(lab.root, files)
        assert lab.next_report() is kind


def test_a_label_from_another_process_is_reported(watched):
    with watched() as lab:
        commands = Lab(lab.root)
        commands.json("judge", "--right", commands.json("judge")["cases"][0]["id"])
        assert lab.next_report() is Changed.LESSONS


def test_what_the_workbench_wrote_is_not_reported(watched):
    with watched() as lab:
        lab.workbench.commit(lab.workbench.archiving(["kiln"]))
        lab.read()
        write(lab.root, {"notes.md": "Not a lesson.\n", "logs/b.jsonl": SESSION})
        assert lab.next_report() is Changed.TRANSCRIPTS


def test_a_folder_is_followed_as_it_comes_and_goes(watched):
    with watched({}) as lab:
        write(lab.root, KILN)
        lab.until_lessons("kiln")
        shutil.rmtree(lab.root / "lessons")
        write(lab.root, {"lessons/glaze.md": GLAZE})
        lab.until_lessons("glaze")
        write(lab.root, KILN)
        lab.until_lessons("glaze", "kiln")


def test_a_folder_that_the_configuration_adds_is_watched(watched):
    with watched(KILN | {"more/README.md": "More.\n"}) as lab:
        write(lab.root, {"gptme.toml": '[lessons]\ndirs = ["lessons", "more"]\n'})
        assert lab.next_report() is Changed.CONFIGURATION
        write(lab.root, {"more/glaze.md": GLAZE})
        lab.until_lessons("glaze", "kiln")


def test_the_far_end_of_a_linked_lesson_is_watched(watched, tmp_path):
    write(tmp_path, {"elsewhere/glaze.md": GLAZE})
    write(tmp_path / "agent", KILN)
    (tmp_path / "agent/lessons/glaze.md").symlink_to(tmp_path / "elsewhere/glaze.md")
    with watched() as lab:
        write(tmp_path, {"elsewhere/glaze.md": titled("Glaze", "wet glaze")})
        assert lab.next_report() is Changed.LESSONS


def test_changes_are_still_seen_past_the_limit_on_watches(watched, monkeypatch):
    watch = watchfiles.watch

    def limited(*folders, force_polling, **options):
        if not force_polling:
            raise OSError("OS file watch limit reached.")
        return watch(*folders, force_polling=True, **options)

    monkeypatch.setattr(watchfiles, "watch", limited)
    monkeypatch.setattr(watching, "_POLL_MILLISECONDS", 50)
    monkeypatch.setattr(watching, "_RETRY_SECONDS", 0)
    with watched() as lab:
        write(lab.root, {"state/lesson-dropout/a.jsonl": "{}\n"})
        assert lab.next_report() is Changed.LOGS


def test_an_edit_made_before_the_start_is_reported(tmp_path):
    lab = Watched(write(tmp_path / "agent", KILN))
    write(lab.root, {"lessons/kiln.md": GLAZE})
    lab.watcher.start()
    try:
        assert lab.next_report() is Changed.LESSONS
    finally:
        lab.watcher.stop()


def test_lessons_that_a_new_configuration_outdates_are_reported_as_that(tmp_path):
    lab = Watched(write(tmp_path / "agent", KILN))
    write(lab.root, {"lessonlab.toml": 'category = "code"\n', "lessons/kiln.md": GLAZE})
    lab.watcher.start()
    try:
        reports = [lab.reports.get(timeout=PATIENCE_SECONDS) for _ in range(2)]
    finally:
        lab.watcher.stop()
    assert reports == [Changed.CONFIGURATION, Changed.CONFIGURATION]


def test_stopping_leaves_no_thread(watched):
    with watched():
        assert "listener" in {thread.name for thread in threading.enumerate()}
    assert not {"watcher", "listener"} & {thread.name for thread in threading.enumerate()}
