"""The skills that a user invoked in a gptme chat."""

from contextlib import suppress
from pathlib import Path

import msgspec

from lessonlab.text import estimate_tokens
from lessonlab.transcripts.guidance import Guidance, GuidanceNotes, Route
from lessonlab.transcripts.jsonl import Lines
from lessonlab.transcripts.session import Message

SKILL_PROMPT = "Skill invoked: /"
_LOADED = ("queued", "completed")


class _Event(msgspec.Struct):
    invocation_id: str
    skill_name: str
    skill_path: str
    phase: str
    timestamp: str | None = None


_EVENT_DECODER = msgspec.json.Decoder(_Event)


class SkillEvents:
    """Joins a chat's log, which has a skill's text, to skill-events.jsonl, which has its path."""

    def __init__(self, guidance: Guidance, chat: Path | None) -> None:
        self._notes = GuidanceNotes(guidance)
        self._unseen = _queued_events(chat) if chat else {}

    def note(self, message: Message, invocation_id: object) -> None:
        """`message` is one in the user's name."""
        text = message.text
        if not text.startswith(SKILL_PROMPT):
            return
        heading, _, _ = text.partition("\n")
        command, _, _ = heading.removeprefix(SKILL_PROMPT).partition(" ")
        self._notes.note_prompt(heading, message.line)
        skill = command.removeprefix("skill:")
        load = self._notes.add(Route.USER, message.line, message.stamp, skill)
        load.tokens = estimate_tokens(text)
        if event := self._unseen.pop(str(invocation_id), None):
            load.path = event.skill_path

    def add_the_unseen(self) -> None:
        """Those whose message is gone from the log, as after a compaction."""
        self._notes.note_prompt("", 0)
        for event in self._unseen.values():
            load = self._notes.add(Route.USER, 0, event.timestamp, event.skill_name)
            load.path = event.skill_path


def _queued_events(chat: Path) -> dict[str, _Event]:
    """By id. An invocation that never got as far as the queue loaded nothing."""
    path = chat / "skill-events.jsonl"
    if path.is_file():
        with suppress(OSError), path.open("rb") as stream:
            events = (event for _, event in Lines(stream, _EVENT_DECODER))
            return {each.invocation_id: each for each in events if each.phase in _LOADED}
    return {}
