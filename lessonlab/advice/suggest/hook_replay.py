"""Today's runtimes against the one that scores by relevance, on the same history."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.gain import Gain
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.evidence.summary import Yield, yield_of
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.session import Delivery

WithHook = Callable[[], Study]
"""Gives the workspace as it would be with lessonlab's own hook installed. It is slow."""
MOST_SESSIONS = 3000
"""The replay indexes history a second time. Past this, it is left to `hook install --dry-run`."""


class HookReplay(NamedTuple):
    """Both sides are judged by the score that the hook selects by, which flatters it."""

    before: Yield
    after: Yield
    gain: Gain

    @property
    def is_louder(self) -> bool:
        """The hook has no limit on places, so it sends every hit of a broad keyword."""
        return self.after.injections > self.before.injections


def replay_with_hook(study: Study, with_hook: WithHook) -> HookReplay | None:
    """None for a large history, or if the hook cannot be installed or would never have run."""
    if len(study.history.sessions) > MOST_SESSIONS:
        return None
    try:
        hooked = with_hook()
    except LabError:
        return None
    runs_it = any(Channel.RELEVANCE in RUNTIMES[name].channels for name in hooked.history.runtimes)
    if not runs_it:
        return None
    won = _right_and_whole(hooked) - _right_and_whole(study)
    gain = Gain(
        tokens_saved=_wasted_tokens(study) - _wasted_tokens(hooked),
        sessions_won=max(won, 0),
        sessions_lost=max(-won, 0),
    )
    return HookReplay(yield_of(study), yield_of(hooked), gain)


def _wasted_tokens(study: Study) -> int:
    every = np.ones(len(study.tally.injections), bool)
    return hits.scored_injections(study, every).wasted_tokens


def _right_and_whole(study: Study) -> int:
    """The sessions in which some lesson looks right and arrives whole."""
    is_whole = study.tally.injections["delivery"] == Delivery.WHOLE
    right = hits.scored_injections(study, is_whole).likely_right
    _, firsts = np.unique(right.sessions, return_index=True)
    return min(len(right.where(firsts)), len(study.history))
