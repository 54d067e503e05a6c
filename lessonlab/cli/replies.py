"""A change as a mapping, for the judge command, which adds fields to it."""

from typing import Any

import msgspec

from lessonlab.changes.change import Change
from lessonlab.cli.shapes.changes import ChangeJson
from lessonlab.cli.shapes.encoding import iso
from lessonlab.workspace.root import Workspace

__all__ = ["change_reply", "iso"]


def change_reply(change: Change, workspace: Workspace, *, written: bool) -> dict[str, Any]:
    return msgspec.structs.asdict(ChangeJson.of(change, workspace, written=written))
