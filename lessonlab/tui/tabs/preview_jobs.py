"""What the Preview tab works out in the background."""

from dataclasses import dataclass

from lessonlab.advice.judge.labelling import label_of, moment_from, moved_note
from lessonlab.replay.session_names import SessionLine
from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.labels import Label
from lessonlab.study.caveats import runtime_label
from lessonlab.study.estimates import relevance_of
from lessonlab.study.followed import SessionBreach, find_session_breaches
from lessonlab.study.relevance import Explained
from lessonlab.study.study import Study
from lessonlab.transcripts.reader import from_turns
from lessonlab.transcripts.session import Outcome, Session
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
    breaches: list[SessionBreach]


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
        failed_lines=_failed_lines(timeline.session),
        breaches=find_session_breaches(timeline.session, study.library.checked),
    )


def _failed_lines(session: Session) -> set[int]:
    """Find the lines that tell of a call that failed, or that the user stopped."""
    return {
        message.line
        for message in session.messages
        if any(part.failed and part.outcome is not Outcome.SKIPPED for part in message.parts)
    }


def score(replayed: Replayed) -> dict[int, Explained]:
    """Estimate whether each injection is right. The keys are the firings' `id`s."""
    timeline = replayed.timeline
    return {id(each): relevance_of(replayed.study, timeline, each) for each in timeline.injections}


def should_fire_at(study: Study, lesson: str, place: SessionLine) -> tuple[Label, str]:
    """Make the label that a lesson belongs at a line, and a note if it had to move."""
    moment = moment_from(study, study.library.find(lesson), place)
    return label_of(study, moment, should_fire=True, is_chosen=True), moved_note(place, moment)
