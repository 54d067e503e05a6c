"""Answers "why not?" for a lesson: the reason, its triggers, and the text that came closest."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from lessonlab.advice.keywords.phrases import FILLERS
from lessonlab.matching.queries import finder
from lessonlab.matching.slow_texts import MatchSpan
from lessonlab.replay.searcher import Excerpt
from lessonlab.replay.timeline import Passage, Timeline
from lessonlab.runtimes.model import Channel, Trigger
from lessonlab.transcripts.masking import quote
from lessonlab.transcripts.session import Source

_WORD = re.compile(r"[^\W_]+")
_LETTERS_SHARED = 4
_CONTEXT = 60


class Closest(NamedTuple):
    """The stretch of a text that is most like one of a lesson's triggers."""

    likeness: float
    """From 0 to 100, which is a hit."""
    trigger: str
    span: MatchSpan


class NearestMiss(NamedTuple):
    """Where in a session a lesson came closest to matching."""

    passage: Passage
    closest: Closest

    @property
    def is_read(self) -> bool:
        return self.closest.span[1] <= self.passage.read

    @property
    def excerpt(self) -> Excerpt:
        passage = self.passage
        return quote_span(passage.text, self.closest.span, passage.source, passage.line)


class WhyNot(NamedTuple):
    """Why a lesson fires in a session, or why not."""

    lesson: str
    reason: str
    triggers: Sequence[Trigger]
    nearest: NearestMiss | None
    """None if the lesson scores, or if no text has a word of a trigger."""


def explain_lesson(timeline: Timeline, name: str) -> WhyNot:
    """Answer for one lesson. Text that the runtime reads comes first, since a keyword can help."""
    rule = timeline.loaded.rule(name)
    triggers = rule.triggers if rule else ()
    misses = []
    if not any(firing.lesson == name for firing in timeline.firings):
        for passage in timeline.passages:
            if closest := find_closest(triggers, passage.text):
                misses.append(NearestMiss(passage, closest))
    nearest = max(misses, key=lambda miss: (miss.is_read, miss.closest.likeness), default=None)
    return WhyNot(name, timeline.why(name, word_reasons), triggers, nearest)


def word_reasons(reasons: Iterable[str]) -> str:
    """Word a firing's reasons for people. JSON gives one as `bm25:11.06 (merge, push)`."""
    return ", ".join(map(_word_reason, reasons))


def _word_reason(reason: str) -> str:
    channel, _, detail = reason.partition(":")
    match channel:
        case "bm25":
            return f"shared words {detail.partition(' ')[2]}"
        case "descriptor":
            return f"shared words ({detail.replace(',', ', ')})"
        case "relevance":
            return "shared words"
    return f'{channel} "{detail}"' if detail else channel


def find_hit(triggers: Iterable[Trigger], text: str) -> Closest | None:
    """Find where the first of these triggers that hits a text does so."""
    lowered = _lowered(text)
    for trigger in triggers:
        if span := finder(trigger.query).span(lowered):
            return Closest(100, trigger.text, span)
    return None


def find_closest(triggers: Iterable[Trigger], text: str) -> Closest | None:
    """Find the stretch that is most like a keyword or name, of those that share a word with one."""
    lowered = _lowered(text)
    found = (
        closest
        for trigger in triggers
        if trigger.channel in (Channel.KEYWORD, Channel.SKILL_NAME)
        for closest in _find_alike(trigger.text, lowered)
    )
    return max(found, key=lambda closest: closest.likeness, default=None)


def _find_alike(trigger: str, text: str) -> Iterator[Closest]:
    """Yield the best stretch of whole words around each word that starts like one of its own."""
    wanted = trigger.lower().replace("*", "")
    starts = [word[:_LETTERS_SHARED] for word in _WORD.findall(wanted) if word not in FILLERS]
    for start in starts:
        for shared in re.finditer(rf"{start}(?<![^\W_]{start})", text):
            offset = max(shared.end() - len(wanted), 0)
            around = text[offset : shared.start() + len(wanted)]
            aligned = fuzz.partial_ratio_alignment(wanted, around)
            assert aligned
            first = min(offset + aligned.dest_start, shared.start())
            last = max(offset + aligned.dest_end, shared.end())
            first, last = _whole_words(text, first, last)
            yield Closest(fuzz.ratio(wanted, text[first:last]), trigger, (first, last))


def _whole_words(text: str, start: int, end: int) -> MatchSpan:
    words = _WORD.finditer(text, max(start - _CONTEXT, 0), end + _CONTEXT)
    touched = [word for word in words if word.end() > start and word.start() < end]
    return touched[0].start(), touched[-1].end()


def _lowered(text: str) -> str:
    """Return the text in lower case, at the same offsets: that of İ alone is two characters."""
    return text.replace("İ", "i").lower()


def quote_span(text: str, span: MatchSpan, source: Source = Source.USER, line: int = 0) -> Excerpt:
    """Quote a stretch of a session's text with its context, masked."""
    return Excerpt(source, line, *quote(text, *span, _CONTEXT))
