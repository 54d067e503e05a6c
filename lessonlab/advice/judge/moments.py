"""Finds the moment that a case's id names, or a line of a session."""

import os
import re

from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.session_names import SessionLine, session_named
from lessonlab.study.moments import Moments, ScoredMoment, lesson_key, session_key
from lessonlab.study.study import Study
from lessonlab.transcripts.gptme import LOG_NAMES

_ID = re.compile(r"(?P<lesson>.+)-(?P<session>[0-9a-f]{10})-(?P<line>\d{1,9})")


def moment_with_id(study: Study, moment_id: str) -> ScoredMoment | None:
    """Find the moment with an id, which spells out its lesson, session and line."""
    if not (parts := _ID.fullmatch(moment_id)):
        return None
    lessons = (lesson for lesson in study.library if lesson_key(lesson) == parts["lesson"])
    keys = map(session_key, study.history.sessions)
    sessions = (number for number, key in enumerate(keys) if key == parts["session"])
    lesson = next(lessons, None)
    session = next(sessions, None)
    if lesson is None or session is None:
        return None
    return Moments(study, lesson).at(session, int(parts["line"]))


def moment_from(study: Study, lesson: Lesson, place: SessionLine) -> ScoredMoment:
    """Find the first step from a line on. A runtime may not read an output until the next call."""
    number = _session_number(study, place.session)
    moments = Moments(study, lesson)
    for line in study.history.lines_of(number):
        if line >= place.line and (scored := moments.at(number, line)):
            return scored
    runtime = study.history.runtime_of(number)
    raise LabError(
        f"{runtime} reads nothing from line {place.line} on, so no lesson can fire there."
    )


def _session_number(study: Study, given: str) -> int:
    path = os.path.realpath(os.path.expanduser(given))
    in_folder = (os.path.join(path, name) for name in LOG_NAMES)
    for name in (path, *in_folder, given):
        if (number := session_named(study.history, name)) is not None:
            return number
    raise LabError(f"{given} is not among the past sessions. Name its folder with --sessions.")


def moved_note(place: SessionLine, scored: ScoredMoment) -> str:
    """Say that a label is for a later line than the one that was named, if it is."""
    moment = scored.moment
    if moment.line == place.line:
        return ""
    return f"{moment.step.runtime} has no step at line {place.line}. Its next is at {moment.line}."
