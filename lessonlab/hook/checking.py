"""Follows the lessons' checks through one agent's calls."""

import io
import os
import time
from typing import NamedTuple

from lessonlab.checks.actions import AgentAction, read_actions
from lessonlab.checks.check import IDLE, MET, Check, CheckWatcher, Marked
from lessonlab.hook.bundle import Bundle
from lessonlab.hook.event import BEFORE, STOP, Event
from lessonlab.hook.selection import CODEX
from lessonlab.hook.state import Agent, Log, LoggedOccasion

_RESULT_SIGNS = (b'"tool_result"', b'_call_output"', b'"CommandExecution"', b'"FileChange"')
"""A transcript with none of these shows no finished call."""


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
        earlier = _past_actions(self._event)
        for lesson, key, check, _ in concerns:
            watcher = CheckWatcher(check)
            if not check.is_about_one_action:
                watcher.note_run(self._mark(lesson, check, earlier))
            agent["checks"][key] = watcher.progress

    def _log_occasions(self, log: Log, concern: _Concern, watcher: CheckWatcher) -> None:
        lesson = self._bundle.facts[concern.lesson].name
        occasions = log.setdefault("occasions", [])
        now = time.time()
        occasions += [
            LoggedOccasion(lesson=lesson, time=now, followed=each) for each in watcher.verdicts
        ]
        state = watcher.progress["state"]
        if concern.check.expectation == "after" and state != IDLE:
            last = LoggedOccasion(lesson=lesson, time=now, followed=state == MET)
            log.setdefault("last_occasions", {})[concern.key] = last


def _past_actions(event: Event) -> list[AgentAction]:
    """Return all that an agent did before this event, as a replay reads it."""
    if not os.path.isfile(event.transcript):
        return []
    with open(event.transcript, "rb") as stream:
        content = stream.read()
    if event.client == CODEX and event.call_id:  # A rollout already has the event's own call.
        content = content.partition(event.call_id.encode())[0]
    if not any(sign in content for sign in _RESULT_SIGNS):
        return []
    # These are slow to import, and a session needs them once at most for a check.
    from pathlib import Path

    from lessonlab.transcripts import claude, codex

    read = codex.read if event.client == CODEX else claude.read
    messages = read(io.BytesIO(content), Path(event.transcript)).messages
    results = (part for message in messages for part in message.parts if part.ran)
    return [
        action
        for result in results
        if result.call
        for action in read_actions(result.call.tool, result.call.given, event.folder)
        if action.counts(succeeded=not result.failed)
    ]
