"""Answers one event, and brings the session's log up to date."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from lessonlab.hook import output
from lessonlab.hook.bundle import Bundle
from lessonlab.hook.catching_up import News
from lessonlab.hook.codex import RolloutNews
from lessonlab.hook.event import BATCH, BEFORE, STOP, Event
from lessonlab.hook.matcher import Matcher
from lessonlab.hook.moments import Moment
from lessonlab.hook.selection import CODEX, Context, Decision, Match, Selector
from lessonlab.hook.state import Agent, Draw, Injection, Log
from lessonlab.matching.channels import Channel, Fate

if TYPE_CHECKING:
    from lessonlab.hook.checking import Checking

_MOST_MISSED = 50
_MOST_CALLS_REMEMBERED = 200
_DRAW_BYTES = 4


def note_end(log: Log, event: Event, root: str) -> None:
    """Count the last refused calls. They stay unread, so that a resume can still catch up."""
    from copy import deepcopy  # No other event needs it.

    log["late_failures"] = _news(deepcopy(log), event, root).failure_count


def _agent(log: Log, event: Event) -> Agent:
    fresh = Agent(sent=[], spent=0, offset=0, open_calls={}, hooked=[])
    return log["agents"].setdefault(event.agent, fresh)


def _news(log: Log, event: Event, root: str) -> News:
    reader = RolloutNews if event.client == CODEX else News
    news = reader(log, _agent(log, event), root, is_subagent=bool(event.agent))
    with suppress(OSError):  # The event itself can still be answered.
        news.read(event.transcript)
    return news


class Answer:
    """The lessons for one event. `dropout` is the rate at which a new lesson is withheld."""

    def __init__(self, log: Log, event: Event, bundle: Bundle, root: str, dropout: float) -> None:
        self._log = log
        self._event = event
        self._bundle = bundle
        self._root = root
        self._dropout = dropout
        self._agent = _agent(log, event)
        self.matcher = Matcher(bundle)
        self.notice = ""
        """What to tell the user, and not the model."""

    def text(self, checking: "Checking | None") -> str:
        """Choose what to print, and log it. Empty if nothing."""
        matches: list[Match] = []
        if self._event.name not in (BEFORE, STOP):
            for step, moment in enumerate(self._unread_moments()):
                matches += self.matcher.matches(step, moment)
        breaches = checking.find_breaches(self._log, self._agent) if checking else {}
        matches += map(Match.of_breach, breaches)
        bundle = self._bundle
        injections = self._log["injections"]
        awaited = self._agent.setdefault("awaited", [])
        on_their_way = [injections[number]["lesson"] for number in awaited]
        context = Context([*self._agent["sent"], *on_their_way], self._agent["spent"])
        category = self._log["category"]
        client = self._event.client
        selector = Selector(bundle.facts, bundle.limits, client, category, self._withholds)
        blocks = []
        for decision in list(selector.select(matches, context)):
            if decision.fate is Fate.INJECTED:
                awaited.append(len(injections))
                injections.append(self._logged(decision))
                blocks.append(bundle.block(decision.match.lesson, as_pointer=decision.as_pointer))
                if decision.match.is_breach:
                    blocks.append(output.missed_line(breaches[decision.match.lesson]))
            elif decision.fate is Fate.BUDGET:
                self._note_spent_budget()
        self._agent["spent"] = context.spent
        if blocks and self._event.name == BEFORE:  # The hold's error is not to be read.
            self._agent["hooked"].append(self._event.call_id)
        return output.joined(blocks) if blocks else ""

    def _unread_moments(self) -> list[Moment]:
        """Return what the hook missed, and then what the event brings. Count the calls."""
        event = self._event
        hooked = self._agent["hooked"]
        calls = [call for call in event.calls if event.name != BATCH or call.id not in hooked]
        hooked += [call.id for call in calls]
        news = _news(self._log, event, self._root)
        del hooked[:-_MOST_CALLS_REMEMBERED]
        self._log["outcomes"] += [0] * news.failure_count
        self._log["outcomes"] += [call.outcome for call in calls if call.outcome is not None]
        self._log["late_failures"] = 0
        unread = news.missed[-_MOST_MISSED:] + [call.moment for call in calls]
        if event.prompt is not None:
            unread.append(event.prompt)
            if news.has_grown:  # The last turn is over and written, so nothing more will show.
                news.give_up_awaited()
        return unread

    def _note_spent_budget(self) -> None:
        if not self._event.agent and not self._log.get("out_of_budget"):
            self._log["out_of_budget"] = True
            self.notice = (
                f"lessonlab: this session has used its {self._bundle.limits.budget:,} tokens for "
                "lessons, and more are held back. `lessonlab hook set budget=N` allows more."
            )

    def _withholds(self, lesson: str) -> bool:
        for draw in self._log["draws"]:
            if draw["lesson"] == lesson:
                return draw["withheld"]
        was_sent = any(each["lesson"] == lesson for each in self._log["injections"])
        if was_sent or not self._dropout or lesson in self._bundle.header["exempt"]:
            return False
        lot = int.from_bytes(os.urandom(_DRAW_BYTES)) / 256**_DRAW_BYTES
        draw = Draw(
            lesson=lesson,
            time=time.time(),
            rate=self._dropout,
            withheld=lot < self._dropout,
            calls_before=len(self._log["outcomes"]),
            calls_pending=self._calls_pending(),
        )
        self._log["draws"].append(draw)
        return draw["withheld"]

    def _calls_pending(self) -> int:
        """Count the calls that are under way. At a prompt, one with no result was abandoned."""
        if not self._event.calls:
            return 0
        return len(self._agent["open_calls"].keys() - set(self._agent["hooked"]))

    def _logged(self, decision: Decision) -> Injection:
        facts = self._bundle.facts[decision.match.lesson]
        tokens = facts.pointer_tokens if decision.as_pointer else facts.tokens
        return Injection(
            lesson=facts.name,
            time=time.time(),
            point=self._event.name,
            channel=Channel.first_of(decision.match.channels).label,
            tokens=tokens + facts.missed_tokens if decision.match.is_breach else tokens,
            as_pointer=decision.as_pointer,
            agent=self._event.agent,
        )
