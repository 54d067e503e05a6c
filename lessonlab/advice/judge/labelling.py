"""Finds the moment that a case's id or a session's line names, and makes labels of answers."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from lessonlab.advice.judge.excerpts import shown_excerpt
from lessonlab.errors import LabError, did_you_mean
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import Excerpt
from lessonlab.replay.session_names import SessionLine, session_named
from lessonlab.scenarios.labels import Label, LabelledMoment, LessonFinder, SamplingDraw
from lessonlab.study.moments import Moments, ScoredMoment, case_session_name, lesson_key
from lessonlab.study.study import Study
from lessonlab.transcripts.gptme import LOG_NAMES

_ID = re.compile(r"(?P<lesson>.+)-(?P<session>[0-9a-f]{10})-(?P<line>\d{1,9})")


def moment_with_id(study: Study, moment_id: str) -> ScoredMoment | None:
    """Find the moment with an id, which spells out its lesson, session and line."""
    if not (parts := _ID.fullmatch(moment_id)):
        return None
    lessons = (lesson for lesson in study.library if lesson_key(lesson) == parts["lesson"])
    keys = map(case_session_name, study.history.sessions)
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


@dataclass(frozen=True)
class ListedLabel:
    """A label as it stands today."""

    label: Label
    lesson: str | None
    """The lesson's present name; None if it has gone."""
    excerpt: Excerpt
    is_shared: bool


def listed_labels(study: Study, lessons: Sequence[Lesson]) -> list[ListedLabel]:
    """Those about these lessons, or with none given, all. Oldest first."""
    files = study.suite.files
    follower = LessonFinder(study.library)
    wanted = {lesson.name for lesson in lessons}
    shared = {scenario.id for scenario in files.shared}
    listed = []
    for label in files.labels.by_id.values():
        name = follower.name_now(label.moment.lesson)
        if not wanted or name in wanted:
            excerpt = shown_excerpt(label.moment, study.library[name].keywords if name else ())
            listed.append(ListedLabel(label, name, excerpt, label.id in shared))
    return listed


def labels_with_ids(study: Study, ids: Sequence[str]) -> list[Label]:
    known = study.suite.files.labels.by_id
    for label_id in ids:
        if label_id not in known:
            raise LabError(f"No label has the id {label_id!r}.{did_you_mean(label_id, known, 0.9)}")
    return [known[label_id] for label_id in dict.fromkeys(ids)]


def label_by_id(study: Study, moment_id: str, *, should_fire: bool) -> Label:
    """Label a listed case. An earlier label's id serves even when its transcript has gone."""
    if earlier := study.suite.files.labels.by_id.get(moment_id):
        scored = ScoredMoment(earlier.moment, earlier.relevance)
        return label_of(study, scored, should_fire=should_fire)
    if found := moment_with_id(study, moment_id):
        return label_of(study, found, should_fire=should_fire)
    raise LabError(f"No case has the id {moment_id!r}. List them with the same options.")


def label_of(
    study: Study, scored: ScoredMoment, *, should_fire: bool, is_chosen: bool = False
) -> Label:
    """Make a label. `is_chosen` says that the user pointed at the moment, and was not asked.

    A second verdict on a moment takes the first one's id and draw, and replaces it when saved.
    """
    moment = scored.moment
    is_drawn = moment.kind != "near" and not is_chosen
    draw = SamplingDraw("fair", "lesson") if is_drawn else SamplingDraw()
    if earlier := _earlier_label(study, moment):
        moment = msgspec.structs.replace(moment, id=earlier.id)
        draw = earlier.draw
    _refuse_to_contradict(study, moment, should_fire)
    return Label(moment, should_fire, draw, scored.relevance, time.time())


def _earlier_label(study: Study, moment: LabelledMoment) -> Label | None:
    follower = LessonFinder(study.library)
    labels = study.suite.files.labels.by_id
    here = (label for label in labels.values() if label.moment.place == moment.place)
    renamed = (x for x in here if follower.name_now(x.moment.lesson) == moment.lesson.name)
    return labels.get(moment.id) or next(renamed, None)


def _refuse_to_contradict(study: Study, moment: LabelledMoment, should_fire: bool) -> None:
    """Refuse a new verdict on a shared label, which counts as its scenario."""
    for scenario in study.suite.files.shared:
        if scenario.id == moment.id and bool(scenario.expected) != should_fire:
            raise LabError(
                f"{moment.id} was shared with the other verdict. "
                f"Run `lessonlab scenario {moment.id} --remove` first."
            )
