"""What replayed injections cost in tokens, and what some other settings would save."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np

from lessonlab.lessons.library import Library
from lessonlab.matching.corpus import Array, Kind
from lessonlab.replay.tally import Tally
from lessonlab.runtimes.interface import Alternative, point_name
from lessonlab.runtimes.model import Channel, LoadedLibrary, Policy
from lessonlab.runtimes.own_hook.loading import LONG_SKILL_TOKENS
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.scoring import ScoreDiff, Scores
from lessonlab.text import count, estimate_tokens, percent, ratio
from lessonlab.transcripts.session import Delivery
from lessonlab.workspace.settings import HookValue

Alteration = Callable[[LoadedLibrary], LoadedLibrary]
_FIRST_CHANNEL = np.array([0, *((bits & -bits).bit_length() - 1 for bits in range(1, 256))])
"""For each byte of channel bits, the number of its lowest set bit."""


@dataclass(frozen=True)
class Spend:
    """Injections that were emitted, and the tokens of them that arrived."""

    injections: int
    tokens: int

    @classmethod
    def of(cls, injections: Array) -> "Spend":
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


@dataclass(frozen=True)
class WhatIf:
    """What another policy would save. Without scenarios, what it would lose is unknown."""

    change: str
    tokens_saved: int
    share_saved: float | None
    injections_saved: int
    scenario_hits_lost: int | None
    false_hits_gone: int | None
    settings: Mapping[str, HookValue] = field(default_factory=dict)
    """The values of lessonlab.toml's `[hook]` that apply it. Empty if no setting can."""


def first_channels(injections: Array) -> Array:
    channels: Array = _FIRST_CHANNEL[injections["channels"]]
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
        """What the runtimes that have such steps call them."""
        runtimes = [RUNTIMES[name] for name in self._tally.libraries]
        names = {runtime.point_name(kind) for runtime in runtimes if kind in runtime.step_kinds}
        return ", ".join(sorted(names)) or point_name(kind)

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
        found = []
        before = score(lambda loaded: loaded)
        for alternative, alter in self._alterations():
            libraries = {name: alter(loaded) for name, loaded in self._tally.libraries.items()}
            spend = Spend.of(replay(libraries).injections)
            what_if = self._what_if(alternative.description, spend, ScoreDiff(before, score(alter)))
            found.append(replace(what_if, settings=alternative.settings))
        has_own_pointers = any(RUNTIMES[name].has_settings for name in self._tally.libraries)
        if not has_own_pointers and (saved := self._pointer_savings(library)):
            description = f"inject skills over {LONG_SKILL_TOKENS} tokens as one-line pointers"
            spend = Spend(self.total.injections, self.total.tokens - saved)
            found.append(self._what_if(description, spend, ScoreDiff(before, before)))
        return sorted(found, key=lambda what_if: -what_if.tokens_saved)

    def _what_if(self, description: str, spend: Spend, diff: ScoreDiff) -> WhatIf:
        saved = self.total.tokens - spend.tokens
        kinds = [shift.kind for shift in diff.shifts]
        has_scenarios = bool(diff.before.results)
        return WhatIf(
            change=description,
            tokens_saved=saved,
            share_saved=ratio(saved, self.total.tokens),
            injections_saved=self.total.injections - spend.injections,
            scenario_hits_lost=kinds.count("new miss") if has_scenarios else None,
            false_hits_gone=kinds.count("false hit gone") if has_scenarios else None,
        )

    def _alterations(self) -> Iterator[tuple[Alternative, Alteration]]:
        for name, loaded in self._tally.libraries.items():
            for alternative in RUNTIMES[name].alternatives(loaded.policy, set(self.by_route)):
                yield alternative, partial(_with_policy, name, alternative.policy)

    def _pointer_savings(self, library: Library) -> int:
        saved = 0
        for name, spend in self.by_lesson.items():
            lesson = library.documents.get(name)
            is_skill = lesson is not None and lesson.format.owns_folder
            if lesson and is_skill and spend.tokens > LONG_SKILL_TOKENS * spend.injections:
                pointer = estimate_tokens(
                    f"{lesson.title}: {lesson.text_field('description')} {name}"
                )
                saved += spend.tokens - pointer * spend.injections
        return saved


def _with_policy(runtime: str, policy: Policy, loaded: LoadedLibrary) -> LoadedLibrary:
    return replace(loaded, policy=policy) if loaded.runtime == runtime else loaded
