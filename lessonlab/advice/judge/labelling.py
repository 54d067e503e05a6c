"""Makes labels from verdicts, and finds those that exist."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from lessonlab.advice.judge.excerpts import shown_excerpt
from lessonlab.advice.judge.moments import moment_with_id
from lessonlab.errors import LabError, did_you_mean
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.labels import Label, LabelledMoment, LessonFinder, SamplingDraw
from lessonlab.study.moments import ScoredMoment
from lessonlab.study.study import Study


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
    """A shared label counts as its scenario, so a new verdict would have no effect."""
    for scenario in study.suite.files.shared:
        if scenario.id == moment.id and bool(scenario.expected) != should_fire:
            raise LabError(
                f"{moment.id} was shared with the other verdict. "
                f"Run `lessonlab scenario {moment.id} --remove` first."
            )
