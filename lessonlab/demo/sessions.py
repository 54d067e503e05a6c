"""Assembles simulated Claude Code sessions from short episodes."""

import json
import random
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.lesson import Lesson

_REFERENCE_RATE = 0.12


@dataclass(frozen=True)
class Simulated:
    id: str
    category: str
    started: float
    ended: float
    episodes: list[dict[str, Any]]
    transcript: str


@cache
def episodes() -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = safe_yaml.load(
        Path(__file__).with_name("episodes.yaml").read_text("utf-8")
    )
    return found


def _new_id(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def _messages(
    rng: random.Random, episode: dict[str, Any], lessons: Sequence[Lesson]
) -> Iterator[tuple[str, object]]:
    yield "user", episode["prompt"]
    for turn in episode["turns"]:
        call = {"type": "tool_use", "name": "Bash", "input": {"command": turn["run"]}}
        yield "assistant", [{"type": "text", "text": turn["say"]}, call]
        yield "user", [{"type": "tool_result", "content": turn["output"]}]
    closing = "Done."
    if rng.random() < 2 * _REFERENCE_RATE:
        text = json.dumps(episode).lower()
        apt = [x for x in lessons if any(" " in k and k.lower() in text for k in x.keywords)]
        closing = f"Done, as “{rng.choice(apt).title}” advises." if apt else closing
    yield "assistant", [{"type": "text", "text": closing}]


def simulate_session(
    rng: random.Random, started: float, lessons: Sequence[Lesson], length: int | None = None
) -> Simulated:
    """Most of a session's episodes share the first one's category."""
    pool = episodes()
    (first,) = rng.choices(pool, [episode["weight"] for episode in pool])
    weights = [e["weight"] * (4 if e["category"] == first["category"] else 1) for e in pool]
    chosen = [first, *rng.choices(pool, weights, k=rng.randint(1, 6) if length is None else length)]
    now, lines = started, []
    for episode in chosen:
        for role, content in _messages(rng, episode, lessons):
            now += rng.uniform(4, 40)
            stamp = datetime.fromtimestamp(now, UTC).isoformat(timespec="milliseconds")
            record = {"type": role, "uuid": _new_id(rng), "timestamp": stamp}
            lines.append(
                json.dumps(record | {"message": {"role": role, "content": content}}) + "\n"
            )
    return Simulated(_new_id(rng), first["category"], started, now, chosen, "".join(lines))
