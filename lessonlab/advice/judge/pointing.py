"""Finds the case that a user means by pointing at a line of a past session."""

import os

from lessonlab.advice.judge.moments import Moments, ScoredMoment
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.session_names import SessionLine, session_named
from lessonlab.study.study import Study
from lessonlab.transcripts.gptme import LOG_NAMES


def moment_from(study: Study, lesson: Lesson, place: SessionLine) -> ScoredMoment:
    """The first step from that line on. A runtime may not read an output until the next call."""
    number = _session_number(study, place.session)
    segment = study.history.segment_of(number)
    pieces = segment.corpus.pieces
    lines = pieces["line"][pieces["session"] == number - segment.first]
    moments = Moments(study, lesson)
    for line in sorted(set(lines[lines >= place.line].tolist())):
        if scored := moments.at(number, line):
            return scored
    raise LabError(
        f"{segment.runtime} reads nothing from line {place.line} on, so no lesson can fire there."
    )


def _session_number(study: Study, given: str) -> int:
    path = os.path.realpath(os.path.expanduser(given))
    in_folder = (os.path.join(path, name) for name in LOG_NAMES)
    for name in (path, *in_folder, given):
        if (number := session_named(study.history, name)) is not None:
            return number
    raise LabError(f"{given} is not among the past sessions. Name its folder with --sessions.")


def moved_note(place: SessionLine, scored: ScoredMoment) -> str:
    """Empty unless the label is for a later line than the one that was named."""
    moment = scored.moment
    if moment.line == place.line:
        return ""
    return f"{moment.step.runtime} has no step at line {place.line}. Its next is at {moment.line}."
