"""Assembles simulated Claude Code sessions from short episodes."""

import json
import random
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypedDict

import msgspec

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.lesson import Lesson

_REFERENCE_CHANCE = 0.24
"""That an episode ends by naming a lesson, if one is apt."""
_SAME_CATEGORY_WEIGHT = 4


class Turn(TypedDict):
    """What the agent says, the command that it runs, and the command's output."""

    say: str
    run: str
    output: str


class Episode(TypedDict):
    """A prompt and the work that follows it."""

    category: str
    weight: float
    prompt: str
    turns: list[Turn]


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
def episodes() -> list[Episode]:
    text = Path(__file__).with_name("episodes.yaml").read_text("utf-8")
    return msgspec.convert(safe_yaml.load(text), list[Episode])


def simulate_session(
    rng: random.Random, started: float, lessons: Sequence[Lesson], length: int | None = None
) -> Simulated:
    """`length` is the number of episodes after the first, and is drawn if it is not given."""
    chosen = _choose_episodes(rng, length)
    now = started
    lines = []
    for episode in chosen:
        for message in _messages(rng, episode, lessons):
            now += rng.uniform(4, 40)
            record = {
                "type": message.role,
                "uuid": _new_id(rng),
                "timestamp": datetime.fromtimestamp(now, UTC).isoformat(timespec="milliseconds"),
                "message": {"role": message.role, "content": message.content},
            }
            lines.append(json.dumps(record) + "\n")
    return Simulated(_new_id(rng), chosen[0]["category"], started, now, chosen, "".join(lines))


def _choose_episodes(rng: random.Random, length: int | None) -> list[Episode]:
    """Most of a session's episodes share the first one's category."""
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
    rng: random.Random, episode: Episode, lessons: Sequence[Lesson]
) -> Iterator[_Message]:
    yield _Message("user", episode["prompt"])
    for turn in episode["turns"]:
        call = {"type": "tool_use", "name": "Bash", "input": {"command": turn["run"]}}
        yield _Message("assistant", [{"type": "text", "text": turn["say"]}, call])
        yield _Message("user", [{"type": "tool_result", "content": turn["output"]}])
    yield _Message("assistant", [{"type": "text", "text": _closing(rng, episode, lessons)}])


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
