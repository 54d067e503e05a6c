"""Assembles simulated Claude Code sessions from short episodes."""

import json
import random
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

import msgspec

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.lesson import Lesson

_REFERENCE_CHANCE = 0.24
"""That an episode ends by naming a lesson, if one is apt."""
_SAME_CATEGORY_WEIGHT = 4
_PLANTED_CHANCE = 0.15
"""That a session ends with the planted failure, which no example lesson is about."""


class SimulatedTurn(TypedDict):
    """What the agent says, the command that it runs, and the command's output."""

    say: str
    run: str
    output: str
    fails: NotRequired[bool]
    edits: NotRequired[bool]
    """`run` is then a file that the agent edits."""


class Episode(TypedDict):
    """A prompt and the work that follows it."""

    category: str
    weight: float
    prompt: str
    turns: list[SimulatedTurn]


class _Message(NamedTuple):
    role: str
    content: object


@dataclass(frozen=True)
class Simulated:
    """A simulated session."""

    id: str
    category: str
    started: float
    ended: float
    episodes: list[Episode]
    transcript: str


@cache
def episodes(file: str = "episodes.yaml") -> list[Episode]:
    text = Path(__file__).with_name(file).read_text("utf-8")
    return msgspec.convert(safe_yaml.load(text), list[Episode])


class _Transcript:
    """The lines of a session so far, and its clock."""

    def __init__(self, started: float) -> None:
        self.lines: list[str] = []
        self.now = started

    def add(self, rng: random.Random, episode: Episode, lessons: Sequence[Lesson]) -> None:
        for message in _messages(rng, episode, lessons, len(self.lines)):
            self.now += rng.uniform(4, 40)
            time = datetime.fromtimestamp(self.now, UTC)
            record = {
                "type": message.role,
                "uuid": _new_id(rng),
                "timestamp": time.isoformat(timespec="milliseconds"),
                "message": {"role": message.role, "content": message.content},
            }
            self.lines.append(json.dumps(record) + "\n")


def simulate_session(
    rng: random.Random, started: float, lessons: Sequence[Lesson], length: int | None = None
) -> Simulated:
    """`length` is the number of episodes after the first, and is drawn if it is not given.

    Only a session of drawn length can end with the planted failure.
    """
    chosen = _choose_episodes(rng, length)
    transcript = _Transcript(started)
    for episode in chosen:
        transcript.add(rng, episode, lessons)
    session_id = _new_id(rng)
    # With a generator of its own, the planted failure has no bearing on any other figure.
    planting = random.Random(session_id)
    if length is None and planting.random() < _PLANTED_CHANCE:
        transcript.add(planting, planting.choice(episodes("planted.yaml")), [])
    text = "".join(transcript.lines)
    return Simulated(session_id, chosen[0]["category"], started, transcript.now, chosen, text)


def _choose_episodes(rng: random.Random, length: int | None) -> list[Episode]:
    """Draw a session's episodes, most of them from the first one's category."""
    pool = episodes()
    (first,) = rng.choices(pool, [episode["weight"] for episode in pool])

    def weight(episode: Episode) -> float:
        if episode["category"] == first["category"]:
            return episode["weight"] * _SAME_CATEGORY_WEIGHT
        return episode["weight"]

    if length is None:
        length = rng.randint(1, 6)
    return [first, *rng.choices(pool, list(map(weight, pool)), k=length)]


def _messages(
    rng: random.Random, episode: Episode, lessons: Sequence[Lesson], first_call: int
) -> Iterator[_Message]:
    yield _Message("user", episode["prompt"])
    for number, turn in enumerate(episode["turns"], first_call):
        call_id = f"call-{number}"
        call = {"type": "tool_use", "id": call_id, **_tool_and_input(turn)}
        yield _Message("assistant", [{"type": "text", "text": turn["say"]}, call])
        result = {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": turn["output"],
            "is_error": turn.get("fails", False),
        }
        yield _Message("user", [result])
    yield _Message("assistant", [{"type": "text", "text": _closing(rng, episode, lessons)}])


def _tool_and_input(turn: SimulatedTurn) -> dict[str, object]:
    if turn.get("edits"):
        return {"name": "Edit", "input": {"file_path": turn["run"]}}
    return {"name": "Bash", "input": {"command": turn["run"]}}


def _closing(rng: random.Random, episode: Episode, lessons: Sequence[Lesson]) -> str:
    if rng.random() < _REFERENCE_CHANCE:
        text = json.dumps(episode).lower()
        apt = [lesson for lesson in lessons if _has_phrase_in(lesson, text)]
        if apt:
            return f"Done, as “{rng.choice(apt).title}” advises."
    return "Done."


def _has_phrase_in(lesson: Lesson, text: str) -> bool:
    return any(" " in keyword and keyword.lower() in text for keyword in lesson.keywords)


def _new_id(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))
