"""The JSON shapes that several commands share. docs/json.md describes them."""

import dataclasses
import math
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from lessonlab.changes.change import Change
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.inputs import Input
from lessonlab.replay.searcher import Example
from lessonlab.scenarios.scoring import Counts, Scores
from lessonlab.workspace.root import Workspace

if TYPE_CHECKING:
    from lessonlab.advice.impact import Impact

Reply = dict[str, Any]


def jsonable(value: Any) -> Any:
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return round(value, 12) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, Example):
        excerpt = vars(value.excerpt) | {"source": value.excerpt.source.label}
        return {
            "session": value.session.id,
            "path": value.session.path,
            "time": iso(value.session.ended),
        } | excerpt
    if isinstance(value, ListEdit):
        return {
            "lesson": value.lesson,
            "field": value.field,
            "add": value.added,
            "remove": value.removed,
        }
    if dataclasses.is_dataclass(value):
        return {
            field.name: jsonable(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
    return list(map(jsonable, value))


def iso(seconds: float | None) -> str | None:
    if seconds is None or not 0 <= seconds < 1e11:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def change_reply(change: Change, workspace: Workspace, *, written: bool) -> Reply:
    names = (workspace.name_of(edit.path) for edit in change.edits)
    files = [
        {"file": name, "diff": edit.diff(name)}
        for name, edit in zip(names, change.edits, strict=True)
    ]
    return {"change": change.title, "written": written, "files": files, "notes": change.notes}


def quality(scored: Scores | Counts) -> Reply:
    totals = scored.totals if isinstance(scored, Scores) else scored
    return {
        "precision": scored.precision,
        "recall": scored.recall,
        "f1": scored.f1,
        "totals": totals,
    }


def impact_reply(impact: "Impact") -> Reply:
    diff = impact.scenarios
    scenarios = {
        "before": quality(diff.before),
        "after": quality(diff.after),
        "shifts": diff.shifts,
    }
    flips = {
        "now_passing": diff.flipped(to_passing=True),
        "now_failing": diff.flipped(to_passing=False),
    }
    return {"scenarios": scenarios | flips, "sessions": impact.sessions}


def inputs_reply(inputs: Iterable[Input]) -> list[Reply]:
    return [
        {"source": i.source, "read": i.read, "joined": i.joined, "left_out": +i.left_out}
        for i in inputs
    ]
