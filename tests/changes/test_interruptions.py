"""A kill or a full disk, at every step of a promotion, of its undo and of recovery."""

import errno
import io
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from lessonlab.changes.undo import UndoLog
from lessonlab.errors import LabError
from lessonlab.workspace.root import Workspace
from tests.changes.workbenches import lesson_text, promoting, tree, workbench_at

KILLED = 9
STEPS = (
    "open",
    "fsync",
    "ftruncate",
    "replace",
    "unlink",
    "mkdir",
    "rmdir",
    "chmod",
    "chown",
    "symlink",
)
NEED_SPACE = ("open", "fsync", "mkdir", "symlink")
pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def before_each_step(patch, act):
    """Call `act(number, name)` before each call that can change the disk."""
    numbers = count()

    def watched(name, real):
        def call(*arguments, **options):
            act(next(numbers), name)
            return real(*arguments, **options)

        return call

    for name in STEPS:
        patch.setattr(os, name, watched(name, getattr(os, name)))
    for_reading = io.open
    for_writing = watched("open", io.open)

    def watched_open(file, mode="r", *arguments, **options):
        opener = for_reading if mode in ("r", "rb") else for_writing
        return opener(file, mode, *arguments, **options)

    patch.setattr(io, "open", watched_open)


def killed_at(step, work):
    """Run `work` in a child process. False if it ended before reaching that step."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            before_each_step(pytest.MonkeyPatch(), lambda n, _: n == step and os._exit(KILLED))
            work()
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, KILLED)
    return status == KILLED


class World:
    """A promotion that creates a folder, edits two files and renames a link; or its undo.

    One of the two files has a hard link, and is written in place.
    """

    def __init__(self, folder, action):
        self.live = folder / "live"
        self.kept = folder / "kept"
        self.root = self.live / "agent"
        self.twin = self.live / "twin.toml"
        self.has_hard_link = True
        files = {
            "gptme.toml": '[prompt]\r\nfiles = ["README.md"]  # mine\r\n',
            "CLAUDE.md": "Be kind.\n",
            "rules/pull.mdc": lesson_text("push"),
            ".cursor/rules/pull.mdc": Path("../../rules/pull.mdc"),
        }
        workbench = workbench_at(self.root, files)
        (self.root / "CLAUDE.md").chmod(0o640)
        os.link(self.root / "gptme.toml", self.twin)
        self.history = UndoLog(Workspace.at(self.root))
        self._change = promoting(workbench, target="self/SOUL.md")
        self._action = action
        if action == "undo":
            self.history.commit(self._change)
        self.old = self.state()
        self.keep()
        self.work()
        self.new = self.state()
        assert len(self._change.edits) == 5 and self.old != self.new

    def work(self):
        if self._action == "undo":
            self.history.reverse("undo")
        else:
            self.history.commit(self._change)

    def keep(self):
        shutil.rmtree(self.kept, ignore_errors=True)
        shutil.copytree(self.live, self.kept, symlinks=True)

    def reset(self):
        shutil.rmtree(self.live)
        shutil.copytree(self.kept, self.live, symlinks=True)
        if self.has_hard_link:
            self.twin.unlink()
            os.link(self.root / "gptme.toml", self.twin)

    def state(self):
        return tree(self.root), [step.action for step in self.history.steps()]

    def settled(self):
        """Whether the next start finds everything new. Otherwise everything must be old."""
        self.history.recover()
        assert self.history.recover() is None
        state = self.state()
        assert state in (self.old, self.new)
        assert self.twin.samefile(self.root / "gptme.toml") == self.has_hard_link
        return state == self.new


@pytest.fixture(params=["promote", "undo"])
def world(request, tmp_path, monkeypatch):
    monkeypatch.setenv("LESSONLAB_STATE_DIR", str(tmp_path / "live/state"))
    return World(tmp_path, request.param)


def steps_of(world):
    names = []
    world.reset()
    with pytest.MonkeyPatch.context() as patch:
        before_each_step(patch, lambda _, name: names.append(name))
        world.work()
    return names


def test_a_kill_at_any_step_leaves_all_or_nothing(world):
    outcomes = []
    for step in range(len(steps_of(world))):
        world.reset()
        assert killed_at(step, world.work)
        if not (finished := world.settled()):
            world.work()
            assert world.state() == world.new
        assert not list(world.live.rglob("*.part"))
        outcomes.append(finished)
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


def half_done(world):
    """The step before which only the deletions are left to do."""
    names = steps_of(world)
    swaps = [step for step, name in enumerate(names[:-1]) if name in ("replace", "fsync")]
    # A write in place ends with its flush, and the removal of its marker.
    return swaps[-1] + (2 if names[swaps[-1]] == "fsync" else 1)


@pytest.mark.parametrize("steps_later", [0, 1], ids=["taking back", "finishing"])
def test_a_kill_at_any_step_of_recovery_leaves_all_or_nothing(world, steps_later):
    crash = half_done(world) + steps_later * 4
    world.reset()
    assert killed_at(crash, world.work)
    assert world.state() not in (world.old, world.new)
    world.keep()
    for step in count():
        world.reset()
        was_killed = killed_at(step, world.history.recover)
        assert world.settled() == bool(steps_later)
        if not was_killed:
            break
    assert step > 3


def failing(step, kind):
    def act(number, name):
        is_full = kind == "from then on" or (kind == "while space is needed" and name in NEED_SPACE)
        if number == step or (number > step and is_full):
            raise OSError(errno.ENOSPC, "No space left on device")

    return act


@pytest.mark.parametrize("kind", ["once", "while space is needed", "from then on"])
def test_a_full_disk_at_any_step_leaves_all_or_nothing_and_says_which(world, kind):
    # Putting a file back in place can need space itself, as in "from then on".
    world.has_hard_link = kind != "while space is needed"
    for step in range(len(steps_of(world))):
        world.reset()
        with pytest.MonkeyPatch.context() as patch:
            before_each_step(patch, failing(step, kind))
            try:
                world.work()
                message = None
            except LabError as error:
                message = str(error)
        if kind != "from then on":
            assert world.state() in (world.old, world.new), step
        assert world.settled() == (message is None), (step, message)
        assert message is None or "No space left" in message


def test_a_full_disk_at_any_step_of_recovery_is_settled_by_the_next_start(world):
    crash = half_done(world)
    world.reset()
    assert killed_at(crash, world.work)
    world.keep()
    for step in range(25):
        world.reset()
        with pytest.MonkeyPatch.context() as patch:
            before_each_step(patch, failing(step, "from then on"))
            assert "interrupted" in world.history.recover()
        assert not world.settled()


def test_recovery_keeps_what_was_written_after_the_crash(world):
    crash = half_done(world)
    world.reset()
    assert killed_at(crash, world.work)
    memory = world.root / "CLAUDE.md"
    memory.write_bytes(b"# Later\n" + memory.read_bytes())
    assert "taken back" in world.history.recover()
    assert memory.read_bytes() == b"# Later\n" + world.old[0]["CLAUDE.md"][0]


@pytest.mark.parametrize("written", [0, 20, 35])
def test_a_file_that_was_half_overwritten_is_put_back(world, written):
    crash = steps_of(world).index("ftruncate")
    world.reset()
    assert killed_at(crash, world.work)
    old = world.old[0]["gptme.toml"][0]
    new = world.new[0]["gptme.toml"][0].ljust(len(old), b"\n")
    (world.root / "gptme.toml").write_bytes(new[:written] + old[written:])
    assert not world.settled()


def test_read_only_mode_reports_an_interruption_and_leaves_it(world):
    crash = half_done(world)
    world.reset()
    assert killed_at(crash, world.work)
    (world.root / "lessonlab.toml").write_text("read_only = true\n")
    before = tree(world.live)
    assert "half written" in workbench_at(world.root).recovered
    assert tree(world.live) == before
