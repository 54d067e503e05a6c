"""Answers one event, and brings the session's log up to date."""

import os
import time
from contextlib import suppress

from lessonlab.hook import output
from lessonlab.hook.bundle import Bundle
from lessonlab.hook.catching_up import News
from lessonlab.hook.event import Event
from lessonlab.hook.matcher import Matcher
from lessonlab.hook.selection import Context, Decision, Match, Selector
from lessonlab.hook.state import Agent, Draw, Injection, Log
from lessonlab.matching.channels import Channel, Fate
from lessonlab.text import estimate_tokens

_MOST_FAILURES = 50
_MOST_CALLS_AWAITED = 500
_DRAW_BYTES = 4


def note_end(log: Log, event: Event) -> None:
    """Counts the last refused calls. They stay unread, so that a resume can still catch up."""
    known = _agent(log, event)
    agent = known.copy()
    agent["open_calls"] = dict(known["open_calls"])
    agent["hooked"] = list(known["hooked"])
    log["late_failures"] = _news(log, agent, event).failure_count


def _agent(log: Log, event: Event) -> Agent:
    fresh = Agent(sent=[], spent=0, offset=0, open_calls={}, hooked=[])
    return log["agents"].setdefault(event.agent, fresh)


def _news(log: Log, agent: Agent, event: Event) -> News:
    news = News(agent, log["started"], is_subagent=bool(event.agent))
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

    def text(self) -> str:
        """What to print; empty if nothing. The log then counts it as sent."""
        news = self._catch_up()
        context = self._context(news)
        matches: list[Match] = []
        for step, each in enumerate([*news.failures[-_MOST_FAILURES:], self._event.moment]):
            matches += self.matcher.matches(step, each)
        bundle = self._bundle
        selector = Selector(bundle.cards, bundle.limits, self._log["category"], self._withholds)
        sent = [each for each in selector.select(matches, context) if each.fate is Fate.INJECTED]
        self._agent["sent"] = sorted(context.sent)
        self._agent["spent"] = context.spent
        self._log["injections"] += map(self._logged, sent)
        blocks = [bundle.block(each.match.lesson, as_pointer=each.as_pointer) for each in sent]
        return output.joined(blocks) if blocks else ""

    def _catch_up(self) -> News:
        event = self._event
        if event.call:
            self._agent["hooked"] = [*self._agent["hooked"][-_MOST_CALLS_AWAITED:], event.call]
        news = _news(self._log, self._agent, event)
        self._log["outcomes"] += [0] * news.failure_count
        self._log["late_failures"] = 0
        if event.outcome is not None:
            self._log["outcomes"].append(event.outcome)
        return news

    def _context(self, news: News) -> Context:
        context = Context(self._agent["sent"], self._agent["spent"])
        known = set(context.sent)
        if news.was_compacted:
            context.sent.clear()
        for path, block in news.in_context.items():
            name = path.removeprefix(os.path.join(self._root, ""))
            context.sent.add(name)
            if name not in known:
                context.spent += estimate_tokens(block)
        return context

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
        """At a prompt, a call with no result was abandoned."""
        if not self._event.call:
            return 0
        return len(self._agent["open_calls"].keys() - set(self._agent["hooked"]))

    def _logged(self, decision: Decision) -> Injection:
        card = self._bundle.cards[decision.match.lesson]
        return Injection(
            lesson=card.name,
            time=time.time(),
            point=self._event.name,
            channel=Channel.first_of(decision.match.channels).label,
            tokens=card.pointer_tokens if decision.as_pointer else card.tokens,
            as_pointer=decision.as_pointer,
            agent=self._event.agent,
        )
