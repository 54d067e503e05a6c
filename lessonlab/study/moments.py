"""Turns a line of a past session into a moment to label."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.arrays import Numbers
from lessonlab.matching.channels import Channel
from lessonlab.matching.corpus import Corpus, Kind
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.relevance.english import STOP_WORDS
from lessonlab.matching.terms import words
from lessonlab.replay.history import Segment
from lessonlab.replay.shard import SessionInfo
from lessonlab.scenarios.labels import (
    LabelledMoment,
    LabelledStep,
    LessonMark,
    MomentKind,
    StepPart,
)
from lessonlab.study.precision import Recalibration
from lessonlab.study.relevance.sampling import hashes
from lessonlab.study.study import Study
from lessonlab.study.triggers import by_overlap_alone
from lessonlab.transcripts.session import Source
from lessonlab.workspace.storage import digest

_LONGEST_STEM = 60
_STOP_WORDS = frozenset(STOP_WORDS.split())


class _Reading(NamedTuple):
    """A piece, within the first step that reads it."""

    piece: int
    step: int
    text: str
    passage: StepPart


class ScoredMoment(NamedTuple):
    """A moment, and its relevance before any label is taken into account."""

    moment: LabelledMoment
    relevance: float | None


def _telling_words(lesson: Lesson) -> list[str]:
    text = " ".join([lesson.title, lesson.text_field("description"), *lesson.keywords])
    return [word for word in words(text) if word not in _STOP_WORDS and len(word) > 2]


def case_session_name(session: SessionInfo) -> str:
    """Name a session in a case's id. Two can have one name, so its first prompt counts too."""
    return digest(session.id, session.raw_opening)[:10]


def shuffle_injections(study: Study, rows: Numbers) -> Numbers:
    """Put rows of `tally.injections` in a random order that new sessions leave alone."""
    tally = study.tally
    keys = (
        f"{tally.names[lesson]} {case_session_name(study.history.sessions[session])} {time}"
        for lesson, session, time in tally.injections[["lesson", "session", "time"]][rows].tolist()
    )
    shuffled: Numbers = rows[np.argsort(hashes(keys), kind="stable")]
    return shuffled


class Moments:
    """Makes one lesson's moments."""

    def __init__(self, study: Study, lesson: Lesson) -> None:
        self.lesson = lesson
        self._study = study
        self._injections = study.tally.injections_of(lesson.name)
        longest_first = sorted(set(_telling_words(lesson)), key=lambda word: (-len(word), word))
        self._words = [Query("spellings", (word,)) for word in longest_first]

    def at(self, session: int, line: int) -> ScoredMoment | None:
        """Make the moment at a line, if a step reads it. Of several calls, one that fires wins."""
        segment = self._study.history.segment_of(session)
        readings = list(_readings(segment, session, line))
        if not readings:
            return None
        triggers = [own.query for own in self._study.triggers(self.lesson.name, segment.runtime)]
        for reading in readings:
            if hit := _trigger_hit(segment.corpus, reading, triggers):
                return self._moment(session, reading, "hit", hit)
        injections = self._injections[self._injections["session"] == session]
        for reading in readings:
            here = injections[injections["piece"] == reading.step]
            if by_overlap_alone(here).any():
                return self._moment(session, reading, "overlap", self._shared_word(reading))
            if Channel.CHECK.is_among(int(here["channels"].max(initial=0))):
                return self._moment(session, reading, "hit", self._shared_word(reading))
        closest = max(readings, key=lambda reading: _length(self._shared_word(reading)))
        return self._moment(session, closest, "near", self._shared_word(closest))

    def _shared_word(self, reading: _Reading) -> StepPart:
        return _first_hit(reading.text, reading.passage, self._words) or _start_of(reading)

    def _relevance(self, session: int, piece: int) -> float:
        triggers = self._study.triggers(self.lesson.name, self._study.history.runtime_of(session))
        uncalibrated = self._study.relevance.recalibrated(Recalibration())
        scored = uncalibrated.at(self.lesson.name, np.array([session]), np.array([piece]), triggers)
        return float(scored.probabilities[0])

    def _moment(
        self, session: int, reading: _Reading, kind: MomentKind, hit: StepPart
    ) -> ScoredMoment:
        info = self._study.history.sessions[session]
        segment = self._study.history.segment_of(session)
        corpus = segment.corpus
        line = int(corpus.pieces["line"][reading.piece])
        place = f"{case_session_name(info)}-{line}"
        step = LabelledStep(
            runtime=segment.runtime,
            kind=Kind(int(corpus.pieces["kind"][reading.step])),
            text=reading.text,
            tools=_tools_read(corpus, reading.step),
            category=self._category(session),
        )
        offset = max(hit.start - reading.passage.start, 0)
        moment = LabelledMoment(
            id=f"{lesson_key(self.lesson)}-{place}",
            lesson=LessonMark.of(self.lesson),
            kind=kind,
            place=place,
            session=info.id,
            line=line,
            source=Source(corpus.source_at(reading.piece, offset)),
            step=step,
            passage=StepPart(
                min(reading.passage.start, hit.start), max(reading.passage.end, hit.end)
            ),
            hit=hit,
        )
        return ScoredMoment(moment, self._relevance(session, reading.piece))

    def _category(self, session: int) -> str | None:
        """The question is whether the text fits, so the lesson's own gate is held open."""
        actual = self._study.categories[session]
        allowed = [category.lower() for category in self.lesson.items("session_categories")]
        if allowed and (actual or "").lower() not in allowed:
            return allowed[0]
        return actual


def lesson_key(lesson: Lesson) -> str:
    """Name a lesson in a case's id. Two can have one stem, so its path counts too."""
    stem = re.sub(r"[^a-z0-9]+", "-", lesson.stem.lower()).strip("-") or "lesson"
    return f"{stem[:_LONGEST_STEM]}-{digest(lesson.name)[:4]}"


def _readings(segment: Segment, session: int, line: int) -> Iterator[_Reading]:
    corpus = segment.corpus
    number = session - segment.first
    first = int(corpus.session_piece[number])
    last = int(corpus.session_piece[number + 1])
    on_the_line = first + np.flatnonzero(corpus.pieces["line"][first:last] == line)
    for piece in on_the_line.tolist():
        if steps := corpus.steps_reading(piece):
            text = corpus.step_text(steps[0])
            own = corpus.text(piece)
            start = text.rfind(own)
            # A lone surrogate cannot be stored. Its stand-in has the same length.
            storable = text.encode(errors="replace").decode()
            yield _Reading(piece, steps[0], storable, StepPart(start, start + len(own)))


def _trigger_hit(corpus: Corpus, reading: _Reading, triggers: Sequence[Query]) -> StepPart | None:
    """Find a trigger's hit in the piece, across its joint, or by a tool that it calls."""
    passage = reading.passage
    if hit := _first_hit(reading.text, passage, triggers):
        return hit
    if passage.start:
        window = StepPart(0, passage.end)
        hits = (_first_hit(reading.text, window, [trigger]) for trigger in triggers)
        if across := [hit for hit in hits if hit and hit.end > passage.start]:
            return across[0]
    tools = (trigger.texts[0] for trigger in triggers if trigger.kind == "tool")
    if any(reading.piece in corpus.tools.get(tool, ()) for tool in tools):
        return _start_of(reading)
    return None


def _first_hit(text: str, within: StepPart, queries: Sequence[Query]) -> StepPart | None:
    # İ is the one letter whose lower case is longer, which would shift every offset.
    lowered = text[within.start : within.end].replace("İ", "I").lower()
    for query in queries:
        if span := finder(query).span(lowered):
            return StepPart(within.start + span[0], within.start + span[1])
    return None


def _tools_read(corpus: Corpus, step: int) -> tuple[str, ...]:
    window = range(corpus.pieces["opens"][step], step)
    return tuple(name for name, pieces in corpus.tools.items() if any(p in window for p in pieces))


def _start_of(reading: _Reading) -> StepPart:
    return StepPart(reading.passage.start, reading.passage.start)


def _length(stretch: StepPart) -> int:
    return stretch.end - stretch.start
