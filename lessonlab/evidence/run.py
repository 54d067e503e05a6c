"""One session as the logs know it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lessonlab.evidence.records import Record
from lessonlab.transcripts.session import LoggedInjection


class Draw(NamedTuple):
    kept: bool
    epsilon: float


@dataclass
class Run:
    """Its transcript may be gone."""

    key: str
    time: float = math.nan
    number: int | None = None
    """Its place in the history."""
    record: Record | None = None
    is_logged: bool = False
    """Whether `injections` is known, even if it is empty."""
    injections: dict[str, list[LoggedInjection]] = field(default_factory=dict)
    first_draws: dict[str, Draw] = field(default_factory=dict)
    rewards: dict[str, float] = field(default_factory=dict)
    category: str = ""

    def seen_at(self, time: float) -> None:
        self.time = max(known_times([self.time, time]), default=math.nan)


def known_times(times: Iterable[float]) -> list[float]:
    return [time for time in times if not math.isnan(time)]
