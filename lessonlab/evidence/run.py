"""One session as the logs know it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lessonlab.evidence.records import Record
from lessonlab.transcripts.session import Delivery, LoggedInjection


class Draw(NamedTuple):
    """Dropout's random choice for one lesson, and its chance of withholding it."""

    kept: bool
    epsilon: float


@dataclass
class Run:
    """One session, joined from every source that knows of it. Its transcript may be gone."""

    key: str
    time: float = math.nan
    number: int | None = None
    """Its place in the history."""
    record: Record | None = None
    is_logged: bool = False
    """Whether `injections` is known, even if it is empty."""
    injections: dict[str, list[LoggedInjection]] = field(default_factory=dict)
    """All that were emitted, whether or not they arrived."""
    first_draws: dict[str, Draw] = field(default_factory=dict)
    rewards: dict[str, float] = field(default_factory=dict)
    category: str = ""

    @property
    def arrived(self) -> list[str]:
        """The lessons that reached the model, whole or cut."""
        return [
            name
            for name, entries in self.injections.items()
            if any(entry.delivery != Delivery.LOST for entry in entries)
        ]

    def seen_at(self, time: float) -> None:
        self.time = max(known_times([self.time, time]), default=math.nan)


def known_times(times: Iterable[float]) -> list[float]:
    return [time for time in times if not math.isnan(time)]
