"""The stored form of one step in the undo history."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from lessonlab.changes.change import Change
from lessonlab.errors import LabError

FORMAT = 2
UndoAction = Literal["do", "undo", "redo", "skip"]


class UndoStep(msgspec.Struct):
    """What the history lists of a change, an undo, a redo or a skip."""

    format: int
    number: int
    time: float
    action: UndoAction
    title: str


class UndoRecord(UndoStep):
    """A step with its edits. Their paths are absolute in memory, and relative to `root` on disk."""

    change: Change
    root: str = ""
    """Where the workspace was at the time. Format 1 does not say, and stores absolute paths."""
    tag: str = ""
    """Names the step's staged files. Format 1 has none."""


Stored = TypeVar("Stored", bound=UndoStep)


def encode(record: UndoRecord) -> bytes:
    change = _with_paths(record.change, partial(_relative, root=record.root))
    stored = msgspec.structs.replace(record, change=change)
    # Unlike msgspec, `json` can write a file name that is not valid Unicode.
    return json.dumps(msgspec.to_builtins(stored)).encode()


def read_step(path: Path) -> UndoStep:
    return _read(path, UndoStep)


def read_record(path: Path, root: Path, first_root: Path) -> UndoRecord:
    """A record, for a workspace that is now at `root` and began its history at `first_root`."""
    record = _read(path, UndoRecord)
    locate = partial(_located, old_root=record.root or str(first_root), root=str(root))
    change = _with_paths(record.change, locate)
    return msgspec.structs.replace(record, change=change, root=str(root))


def _relative(path: str, root: str) -> str:
    try:
        return os.path.relpath(path, root)
    except ValueError:  # It is on another of Windows' drives.
        return path


def _located(stored: str, old_root: str, root: str) -> str:
    """Where a recorded file is now. One outside the workspace may not have moved with it."""
    old = Path(os.path.normpath(os.path.join(old_root, stored)))
    moved = os.path.normpath(os.path.join(root, _relative(str(old), old_root)))
    if old.is_relative_to(old_root) or os.path.lexists(moved):
        return moved
    return min(str(old), moved, key=_missing_parts)


def _missing_parts(path: str) -> int:
    """How many of a file and the folders above it do not exist."""
    return sum(not os.path.lexists(part) for part in (Path(path), *Path(path).parents))


def _with_paths(change: Change, convert: Callable[[str], str]) -> Change:
    def converted(raw: bytes) -> bytes:
        return os.fsencode(convert(os.fsdecode(raw)))

    edits = [
        msgspec.structs.replace(edit, raw_path=converted(edit.raw_path)) for edit in change.edits
    ]
    retired = {name: list(map(converted, paths)) for name, paths in change.retired.items()}
    return msgspec.structs.replace(change, edits=edits, retired=retired)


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
