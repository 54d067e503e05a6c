"""The undo history: one numbered file for each change, undo and redo ever made."""

import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from lessonlab.changes.bounds import refuse_strays
from lessonlab.changes.change import Change
from lessonlab.changes.locks import PATIENCE_SECONDS, files_locked
from lessonlab.changes.merge import Conflict, rebased
from lessonlab.changes.transaction import PENDING, STAGING, Transaction
from lessonlab.changes.undo_records import (
    FORMAT,
    UndoAction,
    UndoRecord,
    UndoStep,
    encode,
    read_record,
    read_step,
)
from lessonlab.errors import LabError
from lessonlab.workspace.git import is_stashed
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, first_root, make_private

_RECORD_NAMES = "[0-9]" * 8 + ".json"


@dataclass
class _Stacks:
    """The steps of a history, by what has become of them. The latest of each is last."""

    done: list[UndoStep] = field(default_factory=list)
    undone: list[UndoStep] = field(default_factory=list)
    skipped: list[UndoStep] = field(default_factory=list)

    def take(self, step: UndoStep) -> None:
        if step.action == "do":
            self.done.append(step)
            self.undone.clear()
        elif step.action == "undo":
            del self.done[-1:]
            self.undone.append(step)
        elif step.action == "redo":
            self.done.append(step)
            del self.undone[-1:]
        else:
            self.skipped += self.done[-1:]
            del self.done[-1:]
            self.undone.clear()


class UndoLog:
    """A workspace's history of changes. Every write goes through it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folder = workspace.state / "changes"
        self._first_root = first_root(workspace.state) or workspace.root

    def steps(self) -> list[UndoStep]:
        return [read_step(path) for path in sorted(self._folder.glob(_RECORD_NAMES))]

    def stacks(self) -> tuple[list[UndoStep], list[UndoStep]]:
        """What can be undone, and what can be redone; the next of each is last."""
        stacks = self._stacks()
        return stacks.done, stacks.undone

    def listing(self) -> list[tuple[UndoStep, bool]]:
        """The steps, newest first, each with whether it is undone."""
        stacks = self._stacks()
        undone = [(step, True) for step in stacks.undone]
        done = [(step, False) for step in reversed(stacks.done)]
        return undone + done

    def in_force(self) -> Iterator[Change]:
        """The changes that have not been undone, newest first."""
        stacks = self._stacks()
        steps = sorted(stacks.done + stacks.skipped, key=lambda step: step.number, reverse=True)
        return map(self.change_of, steps)

    def change_of(self, step: UndoStep) -> Change:
        return self._read(self._path(step.number)).change

    def commit(self, change: Change) -> Change:
        """Write a change, carried over to any file that has changed since it was planned."""
        if not change.edits:
            return change
        with self._locked(), _files_of(change):
            change = _rebased(change)
            if change.edits:
                self._write("do", change)
            return change

    def note(self, change: Change) -> None:
        """Remember a change that another program has already made."""
        with self._locked():
            self._write("do", change, apply=False)

    def next_reversal(self, action: UndoAction) -> Change:
        """What an undo or a redo would write. Raises `Conflict` if that is nothing."""
        change = self.change_of(self._next(action))
        wanted = [edit.reversed() for edit in reversed(change.edits)]
        refusal = f"Cannot {action} “{change.title}”:"
        hint = " `undo --skip` passes over this change." if action == "undo" else ""
        try:
            reversal = _rebased(msgspec.structs.replace(change, edits=wanted))
        except Conflict as error:
            raise Conflict(f"{refusal} {error}{hint}") from None
        if wanted and not reversal.edits:
            raise Conflict(
                f"{refusal} there is nothing to change, as after a `git stash` or on another "
                f"branch. The step is kept.{hint}"
            )
        notes = []
        for path in sorted({edit.path for edit in wanted} - {edit.path for edit in reversal.edits}):
            name = self._workspace.name_of(path)
            if is_stashed(Path(path)):  # A stash leaves new files behind, and so hides only a part.
                raise Conflict(f"{refusal} {name} is in a `git stash`. The step is kept.{hint}")
            notes.append(f"{name} needs no change.")
        return msgspec.structs.replace(reversal, notes=notes)

    def reverse(self, action: UndoAction, title: str | None = None) -> Change:
        """Undo, redo or skip. `title` names the change that the user agreed to."""
        with self._locked():
            step = self._next(action)
            if title not in (None, step.title):
                raise Conflict("Another change has been made since. Nothing was written.")
            if action == "skip":
                return self._write(action, Change(step.title, []))
            with _files_of(self.change_of(step)):
                return self._write(action, self.next_reversal(action))

    def recover(self) -> str | None:
        """Pick the history up at a start. Says what became of a change that was interrupted."""
        read_only = self._workspace.settings.read_only
        if self._workspace.state.exists() and not read_only:
            with suppress(OSError):  # Looking is still possible, and each write tries again.
                claim_state(self._workspace.root)
        if not self._interrupted():
            return None
        if read_only:
            return "A change may be half written. Start once without read-only to settle it."
        try:
            with self._locked() as outcome:
                return outcome
        except LabError as error:
            return f"An interrupted change could not be settled. {error}"

    def _stacks(self) -> _Stacks:
        stacks = _Stacks()
        for step in self.steps():
            stacks.take(step)
        return stacks

    def _next(self, action: UndoAction) -> UndoStep:
        stacks = self._stacks()
        stack = stacks.undone if action == "redo" else stacks.done
        if not stack:
            raise LabError(f"There is nothing to {action}.")
        return stack[-1]

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:08}.json"

    def _read(self, path: Path) -> UndoRecord:
        return read_record(path, self._workspace.root, self._first_root)

    def _interrupted(self) -> Path | None:
        paths = (self._folder / PENDING, self._folder / STAGING)
        return next(filter(Path.exists, paths), None)

    def _write(self, action: UndoAction, change: Change, *, apply: bool = True) -> Change:
        numbers = [int(path.stem) for path in self._folder.glob(_RECORD_NAMES)]
        record = UndoRecord(
            format=FORMAT,
            number=max(numbers, default=0) + 1,
            time=time.time(),
            action=action,
            title=change.title,
            change=change,
            root=str(self._workspace.root),
            tag=uuid.uuid4().hex,
        )
        edits = change.edits if apply else []
        refuse_strays(edits, self._workspace)
        Transaction(edits, self._path(record.number), record.tag).write(encode(record))
        return change

    def _settle(self) -> str | None:
        for unfinished in self._folder.glob("*.part"):
            unfinished.unlink()
        path = self._interrupted()
        if path is None:
            return None
        record = self._read(path)
        refuse_strays(record.change.edits, self._workspace)
        transaction = Transaction(record.change.edits, self._path(record.number), record.tag)
        with _files_of(record.change):
            fate = "finished" if transaction.recover() else "taken back"
        return f"“{record.title}” was interrupted, and has now been {fate}."

    @contextmanager
    def _locked(self) -> Iterator[str | None]:
        """Hold the history. Yields what became of an interrupted change, which is settled first."""
        if self._workspace.settings.read_only:
            raise LabError("The workspace is open read-only. Nothing was written.")
        try:
            claim_state(self._workspace.root)
            lock = make_private(self._folder) / "lock"
            with FileLock(lock, timeout=PATIENCE_SECONDS, mode=0o600):
                yield self._settle()
        except Timeout:
            raise LabError("Another lessonlab is still writing here. Try again.") from None
        except OSError as error:
            raise LabError(f"The change could not be saved: {error}") from None


def _files_of(change: Change) -> AbstractContextManager[None]:
    return files_locked(edit.path for edit in change.edits)


def _rebased(change: Change) -> Change:
    edits = [edit for edit in map(rebased, change.edits) if edit.before != edit.after]
    return msgspec.structs.replace(change, edits=edits)
