"""Triggers that other programs act on, and that no replay follows."""

from collections.abc import Iterator
from typing import NamedTuple

from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import count

_SKILL_RULES = ".claude/skills/skill-rules.json"


class Unreplayed(NamedTuple):
    """One kind of trigger, with the first file that has it."""

    file: str
    message: str


def unreplayed_triggers(snapshot: Snapshot) -> Iterator[Unreplayed]:
    active = [lesson for lesson in snapshot.library if lesson.status == "active"]
    if found := [lesson.name for lesson in active if "triggers" in lesson.fields]:
        files = count(len(found), "file")
        yield Unreplayed(found[0], f"OpenHands' `triggers:`, in {files}, are not replayed.")
    if found := [lesson.name for lesson in active if lesson.name.endswith(".mdc")]:
        rules = count(len(found), "rule")
        yield Unreplayed(found[0], f"How Cursor itself applies its {rules} is not replayed.")
    if (snapshot.workspace.root / _SKILL_RULES).is_file():
        yield Unreplayed(_SKILL_RULES, "The triggers in skill-rules.json are not replayed.")
