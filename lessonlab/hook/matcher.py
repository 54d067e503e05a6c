"""Matches one moment against a bundle. A replay finds the same matches for many at once."""

import re
import signal
from array import array
from collections.abc import Iterator
from typing import NamedTuple

from lessonlab.hook.bundle import Bundle
from lessonlab.hook.moments import Moment
from lessonlab.hook.selection import LEAST_SIMILARITY, Match
from lessonlab.matching.channels import Channel
from lessonlab.matching.folding import fold
from lessonlab.matching.relevance.score import probability
from lessonlab.matching.relevance.texts import moment_weights

_SEARCH_SECONDS = 0.1
"""Processor time for one expression on one moment."""
_MOST_RUNAWAYS = 20
"""After this many, no more of the authors' patterns are tried in this call."""


class Probe(NamedTuple):
    """A trigger, in a form that needs no compiling unless its words are there."""

    anchor: str
    """A folded text that every hit holds. It may be empty."""
    lesson: int
    channel: int
    needs: tuple[tuple[str, ...], ...]
    """Folded texts. A hit holds one of each group."""
    expression: str
    """What must then be found in the lower-case text. Empty if the anchor is proof."""


class _Runaway(Exception):
    """An expression used up its time."""


def _stop_search(*_: object) -> None:
    raise _Runaway


class Matcher:
    """It notes in `runaways` the lesson of each expression that it had to stop."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self.runaways: dict[str, int] = {}

    def matches(self, step: int, moment: Moment) -> Iterator[Match]:
        channels = self._triggered(moment.text)
        weights = moment_weights(moment.scored)
        terms = sorted(weights)
        # In the order and the single precision of the replay's index, so that the sums are equal.
        rounded = array("f", [weights[term] for term in terms])
        similarities = self._bundle.similarities(zip(terms, rounded, strict=True))
        for lesson, similarity in enumerate(similarities):
            relevance = probability(similarity) if similarity >= LEAST_SIMILARITY else 0.0
            if relevance or lesson in channels:
                yield Match(step, moment.is_prompt, lesson, channels.get(lesson, 0), relevance)

    def _triggered(self, text: str) -> dict[int, int]:
        """By lesson, one bit for each channel that hits."""
        lowered = text.lower()
        folded = fold(lowered)
        channels: dict[int, int] = {}
        anchored = [Probe(*row) for row in self._bundle.header["probes"] if row[0] in folded]
        for probe in anchored:
            if not all(any(map(folded.__contains__, group)) for group in probe.needs):
                continue
            if not probe.expression or self._is_found(probe, lowered):
                channels[probe.lesson] = channels.get(probe.lesson, 0) | 1 << probe.channel
        return channels

    def _is_found(self, probe: Probe, lowered: str) -> bool:
        is_out_of_time = len(self.runaways) >= _MOST_RUNAWAYS and probe.channel == Channel.PATTERN
        if is_out_of_time or probe.expression in self.runaways:
            return False
        signal.signal(signal.SIGVTALRM, _stop_search)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, _SEARCH_SECONDS)
            found = re.search(probe.expression, lowered, re.IGNORECASE)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except _Runaway:
            self.runaways[probe.expression] = probe.lesson
            return False
        return found is not None
