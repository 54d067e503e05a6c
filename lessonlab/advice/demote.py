"""Plans a section's move into a lesson, and replays what that would save, reach and miss."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.changes.change import Change
from lessonlab.changes.demote import default_name, deliverers, demote, find_section, section_tokens
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.matching.arrays import SessionNumbers
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.context_cost import RelevantShare, ShareEstimator, sessions_of
from lessonlab.study.study import Study
from lessonlab.text import count, ratio
from lessonlab.transcripts.session import Delivery
from lessonlab.workspace.always_loaded.markdown import sections_in

_STAND_IN_KEYWORD = "to be chosen"
"""Some runtimes do not load a lesson that has no keyword."""


@dataclass(frozen=True)
class DemotionReplay:
    """The replay of a demotion, over the sessions of the clients that load the file."""

    tokens: int
    """What the section costs every session now."""
    sessions: int
    injected: int
    """The sessions in which the lesson arrives whole."""
    lesson_tokens: float | None
    """What the lesson costs an average session."""
    relevance: RelevantShare
    missed: list[int]
    """The relevant sessions in which it does not arrive whole, newest first."""

    @property
    def reached(self) -> int:
        return len(self.relevance.relevant) - len(self.missed)

    @property
    def tokens_saved(self) -> float | None:
        return None if self.lesson_tokens is None else self.tokens - self.lesson_tokens


class PlannedDemotion(NamedTuple):
    """A demotion that is ready to be written."""

    change: Change
    lesson: str
    snapshot: Snapshot
    """The library as it would be."""


class Demotion:
    """One section on its way into a lesson. Making one raises if no runtime would deliver it."""

    def __init__(self, study: Study, plan: Plan, section: str) -> None:
        self.source = find_section(plan, section)
        self.title = self.source.section.title
        self.default_name = default_name(self.source.section)
        self._study = study
        ran = list({info.harness for info in study.history.sessions})
        self._runtimes = deliverers(plan, self.source, ran)
        self._tokens = section_tokens(plan, self.source, self._runtimes)
        self._sessions = sessions_of(study, [runtime.harness for runtime in self._runtimes])

    def chosen_keywords(self, name: str = "") -> list[str]:
        """The keyword chooser's. It may find none."""
        plan = Plan(self._study.snapshot)
        lesson = self._move(plan, name, [_STAND_IN_KEYWORD])
        drafted = self._study.with_snapshot(plan.snapshot)
        return [offer.text for offer in Chooser(drafted).additions(drafted.library[lesson], [])]

    def planned(self, plan: Plan, name: str, keywords: Sequence[str]) -> PlannedDemotion:
        """An empty `name` stands for the default."""
        if not keywords:
            raise LabError(
                "History shows no phrase that marks the moments for this section. "
                "Give a keyword, or keep the section if it applies everywhere."
            )
        lesson = self._move(plan, name, keywords)
        plan.notes += self._notes(plan)
        change = plan.change(f"Move {self.title} from {self.source.file} to {lesson}")
        return PlannedDemotion(change, lesson, plan.snapshot)

    def _move(self, plan: Plan, name: str, keywords: Sequence[str]) -> str:
        return demote(plan, self.source, name or self.default_name, keywords, self._runtimes)

    def _notes(self, plan: Plan) -> list[str]:
        notes = []
        for runtime in self._runtimes:
            if _is_personal(runtime, plan):
                notes.append(
                    f"{runtime.name} is registered for you alone. "
                    f"Others who use {self.source.file} lose the section until they register it."
                )
        sessions = self._study.history.sessions
        absent = [n for n in np.flatnonzero(self._sessions).tolist() if sessions[n].absence]
        if absent:
            notes.append(
                f"{count(len(absent), 'session')} would have had neither the section nor the "
                f"lesson, such as one that {sessions[absent[0]].absence}."
            )
        return notes

    def outcome(self, planned: PlannedDemotion) -> DemotionReplay:
        """Replay all of history with the new lesson among the others. This is slow."""
        snapshot = planned.snapshot
        lesson = planned.lesson
        injections = self._study.with_snapshot(snapshot).tally.injections_of(lesson)
        full_size = min(snapshot.loaded(each.name).tokens[lesson] for each in self._runtimes)
        own = injections[self._sessions[injections["session"]]]
        # A pointer that is sent in the lesson's place also counts as delivered whole.
        is_whole = (own["delivery"] == Delivery.WHOLE) & (own["tokens"] >= full_size)
        arrived: SessionNumbers = np.unique(own["session"][is_whole])
        estimator = ShareEstimator(self._study, self._sessions)
        share = estimator.of_sections(sections_in(self.source.section.text))[0]
        sessions = int(self._sessions.sum())
        return DemotionReplay(
            tokens=self._tokens,
            sessions=sessions,
            injected=len(arrived),
            lesson_tokens=ratio(int(own["tokens"].sum()), sessions),
            relevance=share,
            missed=self._study.history.newest_first(np.setdiff1d(share.relevant, arrived)),
        )


def _is_personal(runtime: Runtime, plan: Plan) -> bool:
    """Whether a hook is registered only in settings that the project does not share."""
    shared = plan.workspace.root / ".claude" / "settings.json"
    files = [handler.file for handler in runtime.handlers(plan.workspace)]
    return bool(files) and shared not in files
