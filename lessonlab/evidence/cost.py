"""What replayed injections cost in tokens, and what some other settings would save."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from lessonlab.lessons.library import Library
from lessonlab.matching.corpus import Array, Kind
from lessonlab.replay.tally import Tally
from lessonlab.replay.timeline import point_name
from lessonlab.runtimes.claude_hook.bm25 import LEAST_Z
from lessonlab.runtimes.model import Channel, LoadedLibrary
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.scoring import ScoreDiff, Scores
from lessonlab.text import estimate_tokens, ratio

Alteration = Callable[[LoadedLibrary], LoadedLibrary]
LONG_SKILL_TOKENS = 500
_FIRST_CHANNEL = np.array([0, *((bits & -bits).bit_length() - 1 for bits in range(1, 256))])
"""For each byte of channel bits, the number of its lowest set bit."""


@dataclass(frozen=True)
class Spend:
    injections: int
    tokens: int

    @classmethod
    def of(cls, injections: Array) -> "Spend":
        return cls(len(injections), int(injections["tokens"].sum()))


@dataclass(frozen=True)
class WhatIf:
    change: str
    tokens_saved: int
    share_saved: float | None
    injections_saved: int
    scenario_hits_lost: int
    false_hits_gone: int


def first_channels(injections: Array) -> Array:
    channels: Array = _FIRST_CHANNEL[injections["channels"]]
    return channels


class Cost:
    def __init__(self, tally: Tally) -> None:
        self._tally, injections = tally, tally.injections
        self.total = Spend.of(injections)
        self.by_lesson = {name: Spend.of(tally.injections_of(name)) for name in tally.names}
        routes = injections["kind"] * len(Channel) + first_channels(injections)
        self.by_route = {
            (Kind(route // len(Channel)), Channel(route % len(Channel))): Spend.of(
                injections[routes == route]
            )
            for route in np.unique(routes).tolist()
        }
        counted = tally.history.counted
        self.by_session = np.bincount(injections["session"], injections["tokens"], len(counted))
        self.per_session = ratio(self.total.tokens, len(tally.history))

    def costliest_sessions(self, number: int) -> list[int]:
        order = np.argsort(-self.by_session, kind="stable")[:number].tolist()
        return [session for session in order if self.by_session[session]]

    def what_ifs(
        self,
        library: Library,
        replay: Callable[[Mapping[str, LoadedLibrary]], Tally],
        score: Callable[[Alteration], Scores],
    ) -> list[WhatIf]:
        """Each is replayed, since a freed place goes to the next lesson in line."""
        found, before = [], score(lambda loaded: loaded)
        for change, alter in self._alterations():
            libraries = {name: alter(loaded) for name, loaded in self._tally.libraries.items()}
            kinds = [shift.kind for shift in ScoreDiff(before, score(alter)).shifts]
            spend = Spend.of(replay(libraries).injections)
            saved = self.total.tokens - spend.tokens
            fewer = self.total.injections - spend.injections
            lost = kinds.count("new miss"), kinds.count("false hit gone")
            found.append(WhatIf(change, saved, ratio(saved, self.total.tokens), fewer, *lost))
        if saved := self._pointer_savings(library):
            change = f"inject skills over {LONG_SKILL_TOKENS} tokens as one-line pointers"
            found.append(WhatIf(change, saved, ratio(saved, self.total.tokens), 0, 0, 0))
        return sorted(found, key=lambda what_if: -what_if.tokens_saved)

    def _alterations(self) -> Iterator[tuple[str, Alteration]]:
        for route in self.by_route:
            yield f"no {route[1].label} channel at {point_name(route[0])}", _silencing(*route)
        if any(channel is Channel.BM25 for _, channel in self.by_route):
            for z in (LEAST_Z + 1, LEAST_Z + 2):
                yield f"raise the BM25 threshold to z ≥ {z:g}", _raising(z)

    def _pointer_savings(self, library: Library) -> int:
        saved = 0
        for name, spend in self.by_lesson.items():
            lesson = library.documents.get(name)
            if lesson and lesson.is_skill and spend.tokens > LONG_SKILL_TOKENS * spend.injections:
                pointer = estimate_tokens(
                    f"{lesson.title}: {lesson.text_field('description')} {name}"
                )
                saved += spend.tokens - pointer * spend.injections
        return saved


def _silencing(kind: Kind, channel: Channel) -> Alteration:
    def alter(loaded: LoadedLibrary) -> LoadedLibrary:
        if RUNTIMES[loaded.runtime].windowed != (kind is Kind.REPLY):
            return loaded
        return replace(loaded, policy=loaded.policy._replace(silenced=((kind, channel),)))

    return alter


def _raising(least_z: float) -> Alteration:
    def alter(loaded: LoadedLibrary) -> LoadedLibrary:
        if not RUNTIMES[loaded.runtime].word_overlap:
            return loaded
        return replace(loaded, policy=loaded.policy._replace(least_z=least_z))

    return alter
