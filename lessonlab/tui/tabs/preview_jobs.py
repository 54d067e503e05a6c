"""What the Preview tab works out in the background."""

from dataclasses import dataclass
from typing import NamedTuple

from lessonlab.advice.judge.labelling import label_of
from lessonlab.advice.judge.moments import moment_from, moved_note
from lessonlab.replay.session_names import SessionLine
from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.labels import Label
from lessonlab.study.caveats import runtime_label
from lessonlab.study.estimates import relevance_of
from lessonlab.study.relevance import Explained
from lessonlab.study.study import Study
from lessonlab.transcripts.reader import from_turns
from lessonlab.views import timeline as views
from lessonlab.workbench import Workbench


@dataclass(frozen=True)
class PreviewRequest:
    """What to replay, and how."""

    source: str | Scenario | None = None
    """A file or a scenario; None for the typed text."""
    runtime: str | None = None
    asked: str | None = None
    """The lesson to explain."""
    only_firings: bool = False


@dataclass(frozen=True)
class Replayed:
    """A timeline, ready to show."""

    source: str | Scenario | None
    study: Study
    timeline: Timeline
    label: str
    entries: list[Passage | Firing]
    failed_lines: set[int]


class FiringKey(NamedTuple):
    """What tells one firing of a timeline from the others."""

    step: int
    lesson: str


def replay(workbench: Workbench, request: PreviewRequest, text: str) -> Replayed:
    study = workbench.current
    source = request.source
    if isinstance(source, Scenario):
        runtime = request.runtime or study.suite.runtime
        timeline = study.timeline(source.session, runtime, source.category)
    elif source:
        timeline = study.timeline(workbench.open_session(source), request.runtime)
    else:
        timeline = study.timeline(from_turns([("user", text)]), request.runtime)
    return Replayed(
        source=source,
        study=study,
        timeline=timeline,
        label=runtime_label(study, timeline.runtime.name, [timeline.session.harness]),
        entries=views.entries(timeline, everything=not request.only_firings),
        failed_lines=views.failed_lines(timeline.session),
    )


def scored(replayed: Replayed) -> dict[FiringKey, Explained]:
    timeline = replayed.timeline
    return {
        FiringKey(firing.step, firing.lesson): relevance_of(replayed.study, timeline, firing)
        for firing in timeline.injections
    }


class Pointed(NamedTuple):
    """A label that is not yet saved."""

    label: Label
    note: str

    @property
    def to_save(self) -> list[Label]:
        return [self.label]


def should_fire_at(study: Study, lesson: str, place: SessionLine) -> Pointed:
    moment = moment_from(study, study.library.find(lesson), place)
    label = label_of(study, moment, should_fire=True, is_chosen=True)
    return Pointed(label, moved_note(place, moment))
