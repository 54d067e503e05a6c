"""`lessonlab preview`."""

from __future__ import annotations

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation


@command("preview")
@click.argument("file")
@click.option("--why", metavar="LESSON", help="Say why this lesson fires, or why not.")
@all_rows
def preview(call: Invocation, file: str, why: str | None, everything: bool) -> None:
    """Show what a transcript or a text would trigger.

    FILE may also be - for standard input, or the start of a past session's id.

    \b
    echo "git push was rejected" | lessonlab preview -
    lessonlab preview session.jsonl --runtime claude-hook --why force-with-lease
    """
    from lessonlab.evidence.table import runtime_label
    from lessonlab.matching.pattern_guard import guard
    from lessonlab.transcripts.reader import read_input

    study, markers = call.study, call.workspace.settings.scaffold_markers
    if file == "-":
        session = read_input(io.BytesIO(sys.stdin.buffer.read()), Path("stdin"), markers)
    else:
        session = study.past.open_session(file)
    timeline = study.timeline(session)
    label = runtime_label(study, timeline.runtime.name, [session.harness])
    answer = timeline.why(study.library.find(why).name) if why else None
    call.note(
        f"{name} crashes {label}: {reason}." for name, reason in timeline.loaded.crashes.items()
    )
    call.note(
        f"The pattern {pattern!r} ran away and was stopped." for pattern in sorted(guard.runaways)
    )

    def view() -> RenderableType:
        from lessonlab.views.elements import heading, sections
        from lessonlab.views.timeline import timeline_view

        return sections(
            timeline_view(timeline, label, everything=everything),
            heading(answer) if answer else None,
        )

    held_back = [firing for firing in timeline.firings if firing.held_back]
    facts = {
        "runtime": timeline.runtime.name,
        "steps": timeline.steps,
        "damaged_lines": session.damaged,
    }
    call.reply(
        facts | {"injections": timeline.injections, "held_back": held_back, "why": answer}, view
    )
