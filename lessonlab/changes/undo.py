"""The undo history: one numbered file for each change, undo and redo ever made."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from lessonlab.changes import transaction
from lessonlab.changes.change import Change
from lessonlab.changes.merge import Conflict, rebased
from lessonlab.errors import LabError
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import make_private

FORMAT = 1
Action = Literal["do", "undo", "redo", "skip"]
_RECORD_NAMES = "[0-9]" * 8 + ".json"


class Step(msgspec.Struct):
    format: int
    number: int
    time: float
    action: Action
    title: str


class _Record(Step):
    change: Change


Stored = TypeVar("Stored", bound=Step)


class UndoLog:
    def __init__(self, workspace: Workspace) -> None:
        self._folder, self._read_only = workspace.state / "changes", workspace.settings.read_only

    def steps(self) -> list[Step]:
        return [_read(path, Step) for path in sorted(self._folder.glob(_RECORD_NAMES))]

    def stacks(self) -> tuple[list[Step], list[Step]]:
        """What can be undone, and what can be redone; the next of each is last."""
        done, undone, _ = self._sorted_steps()
        return done, undone

    def _sorted_steps(self) -> tuple[list[Step], list[Step], list[Step]]:
        """Those done, those undone, and those that an undo passed over."""
        done: list[Step] = []
        undone: list[Step] = []
        skipped: list[Step] = []
        for step in self.steps():
            if step.action == "do":
                done, undone = [*done, step], []
            elif step.action == "undo":
                done, undone = done[:-1], [*undone, step]
            elif step.action == "redo":
                done, undone = [*done, step], undone[:-1]
            else:
                done, undone, skipped = done[:-1], [], skipped + done[-1:]
        return done, undone, skipped

    def listing(self) -> list[tuple[Step, bool]]:
        """Newest first, each with whether it is undone."""
        done, undone = self.stacks()
        return [(step, True) for step in undone] + [(step, False) for step in reversed(done)]

    def in_force(self) -> Iterator[Change]:
        """The changes that have not been undone, newest first."""
        done, _, skipped = self._sorted_steps()
        return map(self.change_of, sorted(done + skipped, key=lambda step: -step.number))

    def change_of(self, step: Step) -> Change:
        return _read(self._path(step.number), _Record).change

    def commit(self, change: Change) -> Change:
        """Write a change, carried over to any file that has changed since it was planned."""
        if not change.edits:
            return change
        with self._locked():
            change = _rebased(change)
            return self._write("do", change) if change.edits else change

    def note(self, change: Change) -> None:
        """Remember a change that another program has already made."""
        with self._locked():
            self._write("do", change, apply=False)

    def next_reversal(self, action: Action) -> Change:
        """What an undo or a redo would write."""
        change = self.change_of(self._next(action))
        edits = [edit.reversed() for edit in reversed(change.edits)]
        try:
            return _rebased(msgspec.structs.replace(change, edits=edits, notes=[]))
        except Conflict as error:
            hint = " `undo --skip` passes over this change." if action == "undo" else ""
            raise Conflict(f"Cannot {action} “{change.title}”: {error}{hint}") from None

    def reverse(self, action: Action, title: str | None = None) -> Change:
        """Undo, redo or skip. `title` names the change that the user agreed to."""
        with self._locked():
            step = self._next(action)
            if title not in (None, step.title):
                raise Conflict("Another change has been made since. Nothing was written.")
            change = Change(step.title, []) if action == "skip" else self.next_reversal(action)
            return self._write(action, change)

    def recover(self) -> str | None:
        """Settle a change that was interrupted, and say what became of it."""
        if not self._interrupted():
            return None
        if self._read_only:
            return "A change may be half written. Start once without read-only to settle it."
        try:
            with self._locked() as outcome:
                return outcome
        except LabError as error:  # Looking is still possible, and each write tries again.
            return f"An interrupted change could not be settled. {error}"

    def _next(self, action: Action) -> Step:
        done, undone = self.stacks()
        stack = undone if action == "redo" else done
        if not stack:
            raise LabError(f"There is nothing to {action}.")
        return stack[-1]

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:08}.json"

    def _interrupted(self) -> Path | None:
        paths = (self._folder / name for name in (transaction.PENDING, transaction.STAGING))
        return next(filter(Path.exists, paths), None)

    def _write(self, action: Action, change: Change, *, apply: bool = True) -> Change:
        number = max((int(p.stem) for p in self._folder.glob(_RECORD_NAMES)), default=0) + 1
        record = _Record(FORMAT, number, time.time(), action, change.title, change)
        edits = change.edits if apply else []
        transaction.write(edits, _encode(record), self._path(number))
        return change

    def _settle(self) -> str | None:
        for unfinished in self._folder.glob("*.part"):
            unfinished.unlink()
        if (path := self._interrupted()) is None:
            return None
        record = _read(path, _Record)
        finished = transaction.recover(record.change.edits, self._path(record.number))
        fate = "finished" if finished else "taken back"
        return f"“{record.title}” was interrupted, and has now been {fate}."

    @contextmanager
    def _locked(self) -> Iterator[str | None]:
        if self._read_only:
            raise LabError("The workspace is open read-only. Nothing was written.")
        from filelock import FileLock, Timeout

        try:
            with FileLock(make_private(self._folder) / "lock", timeout=30, mode=0o600):
                yield self._settle()
        except Timeout:
            raise LabError("Another lessonlab is still writing here. Try again.") from None
        except OSError as error:
            raise LabError(f"The change could not be saved: {error}") from None


def _rebased(change: Change) -> Change:
    edits = [edit for edit in map(rebased, change.edits) if edit.before != edit.after]
    return msgspec.structs.replace(change, edits=edits)


def _encode(record: _Record) -> bytes:
    """Unlike msgspec, `json` can write a file name that is not valid Unicode."""
    return json.dumps(msgspec.to_builtins(record)).encode()


def _read(path: Path, kind: type[Stored]) -> Stored:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise LabError(f"{path} was written by a newer lessonlab. Upgrade to use it.")
        return msgspec.convert(stored, kind)
    except OSError as error:
        raise LabError(f"{path} cannot be read ({error.strerror}).") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise LabError(f"{path} is damaged ({error}). Move it away to carry on.") from None
