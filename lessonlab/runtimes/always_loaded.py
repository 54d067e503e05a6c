"""Joins what a snapshot knows of Claude Code's rules to what the clients know of their files."""

from pathlib import Path

from lessonlab.lessons.native import Mode
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.always_loaded import Contents


def contents_of(snapshot: Snapshot) -> Contents:
    """The files as they are in a snapshot, with every rule that loads at the start."""
    views = (view for views in snapshot.natives.values() for view in views)
    rules = [Path(view.path) for view in views if view.mode is Mode.ALWAYS]
    return Contents(snapshot.workspace, snapshot.files.changes, rules)
