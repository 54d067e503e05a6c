"""One session as the logs know it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lessonlab.outcomes.records import SessionRecord
from lessonlab.replay.calls.table import Success
from lessonlab.transcripts.session import Delivery, LoggedInjection

NO_CALLS = Success(0, 0)


class DropoutDraw(NamedTuple):
    """Dropout's random choice for one lesson, and its chance of withholding it."""

    kept: bool
    epsilon: float
    time: float = math.nan
    before: Success = NO_CALLS
    """The calls that the choice cannot have changed. The one that set it off is among them."""
    after: Success | None = None
    """The calls that the agent made from then on. None if nothing records them."""

    @property
    def is_random(self) -> bool:
        return 0 < self.epsilon < 1


@dataclass
class Run:
    """One session, joined from every source that knows of it. Its transcript may be gone."""

    key: str
    time: float = math.nan
    number: int | None = None
    """Its place in the history."""
    record: SessionRecord | None = None
    is_logged: bool = False
    """Whether the lessons that a runtime injected are known, even if there were none."""
    injections: dict[str, list[LoggedInjection]] = field(default_factory=dict)
    """All that were emitted to the main agent, whether or not they arrived."""
    first_draws: dict[str, DropoutDraw] = field(default_factory=dict)
    rewards: dict[str, float] = field(default_factory=dict)
    category: str = ""
    calls: Success | None = None
    """How all its tool calls went. None if nothing records them."""
    sent_to_subagents: set[str] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)
    """The skills and rules that its client loaded. They say nothing of `is_logged`."""

    @property
    def emitted(self) -> set[str]:
        return self.sent_to_subagents.union(self.injections)

    @property
    def arrived(self) -> list[str]:
        """The lessons that reached a model, whole or cut."""
        names = {
            name
            for name, entries in self.injections.items()
            if any(entry.delivery != Delivery.LOST for entry in entries)
        }
        return sorted(names | self.sent_to_subagents)

    @property
    def in_context(self) -> set[str]:
        """The lessons that reached a model, from a runtime or from its client."""
        return self.loaded.union(self.arrived)

    def seen_at(self, time: float) -> None:
        self.time = max(known_times([self.time, time]), default=math.nan)

    def note_draw(self, lesson: str, draw: DropoutDraw) -> None:
        """Record a draw. Only the first is random: later ones depend on how the session went."""
        known = self.first_draws.get(lesson)
        if known is None or draw.time < known.time:
            self.first_draws[lesson] = draw


def known_times(times: Iterable[float]) -> list[float]:
    return [time for time in times if not math.isnan(time)]
