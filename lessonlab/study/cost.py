"""What replayed injections cost in tokens."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from lessonlab.matching.arrays import Numbers
from lessonlab.matching.corpus import Kind
from lessonlab.replay.tally import EventTable, Tally
from lessonlab.runtimes.interface import point_name
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import count, percent, ratio
from lessonlab.transcripts.session import Delivery

_FIRST_CHANNEL = np.array([0, *((bits & -bits).bit_length() - 1 for bits in range(1, 256))])
"""For each byte of channel bits, the number of its lowest set bit."""


@dataclass(frozen=True)
class Spend:
    """Injections that were emitted, and the tokens of them that arrived."""

    injections: int
    tokens: int

    @classmethod
    def of(cls, injections: EventTable) -> "Spend":
        return cls(len(injections), int(injections["tokens"].sum()))


@dataclass(frozen=True)
class Loss:
    """How many of one runtime's injections did not reach the model whole, and why."""

    runtime: str
    injections: int
    cut: int
    lost: int
    reason: str

    def __str__(self) -> str:
        if self.lost == self.injections:
            return f"None of {count(self.injections, 'injection')} arrives: {self.reason}."
        share = percent((self.cut + self.lost) / self.injections)
        return (
            f"{share} of injections do not arrive whole ({self.lost:,} lost and {self.cut:,} cut, "
            f"of {self.injections:,}): {self.reason}."
        )


def first_channels(injections: EventTable) -> Numbers:
    channels: Numbers = _FIRST_CHANNEL[injections["channels"]]
    return channels


def losses(tally: Tally) -> list[Loss]:
    found = []
    runtime_of = np.array([session.runtime for session in tally.history.sessions], str)
    for name, loaded in tally.libraries.items():
        own = tally.injections[(runtime_of == name)[tally.injections["session"]]]
        cut = int((own["delivery"] == Delivery.CUT).sum())
        lost = int((own["delivery"] == Delivery.LOST).sum())
        if cut or lost:
            found.append(Loss(name, len(own), cut, lost, RUNTIMES[name].loss(loaded)))
    return found


class Cost:
    """A replay's tokens, by lesson, by point and channel, and by session."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        injections = tally.injections
        self.total = Spend.of(injections)
        self.by_lesson = {name: Spend.of(tally.injections_of(name)) for name in tally.names}
        self.by_route: dict[tuple[Kind, Channel], Spend] = {}
        channels = first_channels(injections)
        for kind, channel in product(Kind, Channel):
            own = injections[(injections["kind"] == kind) & (channels == channel)]
            if len(own):
                self.by_route[kind, channel] = Spend.of(own)
        sessions = len(tally.history.sessions)
        self.by_session = np.bincount(injections["session"], injections["tokens"], sessions)
        self.per_session = ratio(self.total.tokens, len(tally.history))

    def point_name(self, kind: Kind) -> str:
        """Name a kind of step as the runtimes that have it do."""
        runtimes = [RUNTIMES[name] for name in self._tally.libraries]
        names = {runtime.point_name(kind) for runtime in runtimes if kind in runtime.step_kinds}
        return ", ".join(sorted(names)) or point_name(kind)

    def costliest_sessions(self, number: int) -> list[int]:
        order = np.argsort(-self.by_session, kind="stable")[:number].tolist()
        return [session for session in order if self.by_session[session]]
