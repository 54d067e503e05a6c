"""What the runtime that scores by relevance would have done, in place of today's hook."""

from dataclasses import dataclass

import msgspec
import numpy as np

from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.gain import Gain
from lessonlab.evidence.past import Past
from lessonlab.evidence.study import Study
from lessonlab.lessons.files import Files
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.transcripts.session import Delivery
from lessonlab.workspace.root import Workspace


@dataclass(frozen=True)
class Standing:
    """One runtime's figures over the sessions that a switch concerns."""

    injections: int
    tokens: int
    wasted_tokens: int
    precision: float | None
    right: int
    """Injections that look right and arrive whole."""


@dataclass(frozen=True)
class Switch:
    """Both replays are judged by the score that the new hook selects by, which flatters it."""

    sessions: int
    before: Standing
    after: Standing

    @property
    def gain(self) -> Gain:
        won = self.after.right - self.before.right
        saved = self.before.wasted_tokens - self.after.wasted_tokens
        return Gain(saved, sessions_won=max(won, 0), sessions_lost=max(-won, 0))


def switch_of(study: Study) -> Switch:
    """Sessions of other clients keep their runtime, so they are left out of both sides."""
    hook = next(runtime for runtime in RUNTIMES.values() if Channel.RELEVANCE in runtime.channels)
    settings = msgspec.structs.replace(study.workspace.settings, runtime=hook.name)
    workspace = Workspace(study.workspace.root, settings)
    past = Past(workspace, study.history.workers, study.progress)
    switched = Study(Snapshot(Files(workspace), [hook.name]), past)
    sessions = (study.history.sessions[number] for number in study.history.newest_first())
    paths = {each.path for each in sessions if RUNTIMES[each.runtime].harness == hook.harness}
    return Switch(len(paths), _standing(study, paths), _standing(switched, paths))


def _standing(study: Study, paths: set[str]) -> Standing:
    injections = study.tally.injections
    is_concerned = np.array([session.path in paths for session in study.history.sessions], bool)
    chosen = is_concerned[injections["session"]]
    made = hits.scored_injections(study, chosen)
    whole = hits.scored_injections(study, chosen & (injections["delivery"] == Delivery.WHOLE))
    return Standing(
        injections=int(chosen.sum()),
        tokens=int(injections["tokens"][chosen].sum()),
        wasted_tokens=made.wasted_tokens,
        precision=made.precision,
        right=len(whole.likely_right),
    )
