"""`lessonlab preview`."""

import io
import sys
from pathlib import Path

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.advice.why_not import NearestMiss, explain_lesson
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.shape import Shape
from lessonlab.matching.pattern_guard import guard
from lessonlab.study.caveats import runtime_label, slow_pattern_notes
from lessonlab.study.estimates import relevance_of
from lessonlab.study.followed import find_session_breaches
from lessonlab.transcripts.reader import read_input
from lessonlab.transcripts.session import Session
from lessonlab.views.elements import sections
from lessonlab.views.estimates import ScoredFiring, relevance_table
from lessonlab.views.followed import session_breaches_view
from lessonlab.views.timeline import timeline_view, why_view


class FiringJson(Shape):
    line: int
    lesson: str
    point: str
    score: float
    tokens: int
    matched_by: list[str]
    held_back: str | None
    delivery: str | None


class InjectionJson(FiringJson):
    relevance: float
    relevant_words: list[str]


class NearestMissJson(Struct):
    trigger: str
    line: int
    text: str
    read: bool


class SessionBreachJson(Shape):
    line: int
    lesson: str
    evidence: str


class PreviewJson(Struct):
    runtime: str
    steps: int
    damaged_lines: int
    injections: list[InjectionJson]
    held_back: list[FiringJson]
    breaches: list[SessionBreachJson]
    why: str | None
    nearest_miss: NearestMissJson | None


@command("preview")
@click.argument("file")
@click.option("--why", metavar="LESSON", help="Say why this lesson fires, or why not.")
@all_rows
def preview(call: Invocation, file: str, why: str | None, everything: bool) -> None:
    """Show what a transcript or a text would trigger.

    FILE may also be - for standard input, or the start or end of a past session's id.

    \b
    echo "git push was rejected" | lessonlab preview -
    lessonlab preview session.jsonl --runtime claude-hook --why force-with-lease
    """
    study = call.study
    session = _open(call, file)
    timeline = study.timeline(session)
    label = runtime_label(study, timeline.runtime.name, [session.harness])
    answer = explain_lesson(timeline, study.library.find(why).name) if why else None
    scored = [
        ScoredFiring(firing, relevance_of(study, timeline, firing))
        for firing in timeline.injections
    ]
    breaches = find_session_breaches(session, study.library)
    reply = PreviewJson(
        runtime=timeline.runtime.name,
        steps=timeline.steps,
        damaged_lines=session.damaged,
        injections=[
            InjectionJson.of(firing, relevance=score.probability, relevant_words=score.words)
            for firing, score in scored
        ],
        held_back=[FiringJson.of(firing) for firing in timeline.firings if firing.held_back],
        breaches=list(map(SessionBreachJson.of, breaches)),
        why=timeline.why(answer.lesson) if answer else None,
        nearest_miss=_nearest_json(answer.nearest) if answer and answer.nearest else None,
    )
    call.note(timeline.notes)
    call.note(slow_pattern_notes(sorted(guard.runaways)))

    def view() -> RenderableType:
        steps = timeline_view(timeline, label, everything=everything)
        broken = session_breaches_view(breaches)
        explained = why_view(answer, call.console.width) if answer else None
        return sections(steps, relevance_table(scored), broken, explained)

    call.reply(reply, view)


def _nearest_json(miss: NearestMiss) -> NearestMissJson:
    return NearestMissJson(miss.closest.trigger, miss.passage.line, miss.excerpt.hit, miss.is_read)


def _open(call: Invocation, file: str) -> Session:
    if file != "-":
        return call.workbench.open_session(file)
    piped = io.BytesIO(sys.stdin.buffer.read())
    return read_input(piped, Path("stdin"), call.workspace.settings.scaffold_markers)
