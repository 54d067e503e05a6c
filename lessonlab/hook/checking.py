"""Follows the lessons' checks through one agent's calls."""

import time
from typing import NamedTuple

from lessonlab.checks.actions import AgentAction
from lessonlab.checks.check import IDLE, MET, Check, CheckWatcher, Marked
from lessonlab.hook.bundle import Bundle
from lessonlab.hook.catching_up import past_actions
from lessonlab.hook.event import BEFORE, STOP, Event
from lessonlab.hook.state import Agent, Log, LoggedOccasion


class _Concern(NamedTuple):
    """A check, and the actions of this event that it marks."""

    lesson: int
    key: str
    check: Check
    actions: list[Marked]


class Checking:
    """What one event means to the checks."""

    def __init__(self, event: Event, bundle: Bundle) -> None:
        self._event = event
        self._bundle = bundle
        self.too_slow: set[int] = set()
        """The lessons with an `adds` expression that had to be stopped."""
        self._concerns = []
        actions = event.read_actions()
        for lesson, key, packed in bundle.header["checks"]:
            check = Check.unpack(packed)
            if check.hold or event.name != BEFORE:
                marked = self._mark(lesson, check, actions)
                self._concerns.append(_Concern(lesson, key, check, marked))

    @property
    def is_idle(self) -> bool:
        """Whether this event can neither hold a call nor remind an agent that stops."""
        if self._event.name == STOP:
            return not any(each.check.expectation == "after" for each in self._concerns)
        return not any(each.actions for each in self._concerns)

    def find_breaches(self, log: Log, agent: Agent) -> dict[int, str]:
        """Bring the log up to date, and return what to say was missed, by lesson."""
        progress = agent.setdefault("checks", {})
        if new := [each for each in self._concerns if each.key not in progress]:
            self._catch_up(new, agent)
        breaches: dict[int, str] = {}
        for concern in self._concerns:
            watcher = CheckWatcher(concern.check, progress[concern.key])
            if self._event.name == BEFORE:
                is_due = watcher.note_attempt(concern.actions)
            elif self._event.name == STOP:
                is_due = watcher.note_stop()
            else:
                is_due = watcher.note_run(concern.actions)
                if concern.actions and not self._event.agent:
                    self._log_occasions(log, concern, watcher)
            if is_due:
                breaches.setdefault(concern.lesson, concern.check.demand)
        return breaches

    def _mark(self, lesson: int, check: Check, actions: list[AgentAction]) -> list[Marked]:
        try:
            return [] if lesson in self.too_slow else list(check.mark(actions))
        except TimeoutError:
            self.too_slow.add(lesson)
            return []

    def _catch_up(self, concerns: list[_Concern], agent: Agent) -> None:
        """Start from the transcript, for a fork, or for a check that is newer than the session."""
        earlier = past_actions(self._event.transcript, self._event.folder)
        for lesson, key, check, _ in concerns:
            watcher = CheckWatcher(check)
            if not check.is_about_one_action:
                watcher.note_run(self._mark(lesson, check, earlier))
            agent["checks"][key] = watcher.progress

    def _log_occasions(self, log: Log, concern: _Concern, watcher: CheckWatcher) -> None:
        lesson = self._bundle.cards[concern.lesson].name
        occasions = log.setdefault("occasions", [])
        now = time.time()
        occasions += [
            LoggedOccasion(lesson=lesson, time=now, followed=each) for each in watcher.verdicts
        ]
        state = watcher.progress["state"]
        if concern.check.expectation == "after" and state != IDLE:
            last = LoggedOccasion(lesson=lesson, time=now, followed=state == MET)
            log.setdefault("last_occasions", {})[concern.key] = last
