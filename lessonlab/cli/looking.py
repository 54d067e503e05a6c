"""list, show, preview and status."""

from __future__ import annotations

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation

_SORTS = ("match", "inject", "precision", "use", "loo", "verdict", "tokens", "last", "name")


@command("list")
@click.argument("words", nargs=-1)
@click.option("--sort", type=click.Choice(_SORTS), default="match", show_default=True)
def list_lessons(call: Invocation, words: tuple[str, ...], sort: str) -> None:
    """List lessons with their match rate, precision and evidence.

    \b
    lessonlab list --since 7d
    lessonlab list --sort tokens status:active category:git '!worktree'
    """
    from lessonlab.cli.replies import iso
    from lessonlab.evidence.table import caveats, fits_filter, runtime_labels, sort_rows, table_rows

    study = call.study
    rows = sort_rows((r for r in table_rows(study, study) if fits_filter(r, " ".join(words))), sort)
    sessions, labels, warnings = len(study.history), runtime_labels(study), caveats(study)
    call.note([*study.scenario_problems, *warnings])

    def view() -> RenderableType:
        from lessonlab.views.elements import WARN, heading, notes, stack
        from lessonlab.views.lessons import display_names, lesson_table
        from lessonlab.views.overview import needs

        title = heading(
            " · ".join([count(len(rows), "lesson"), count(sessions, "session"), *labels])
        )
        listed = lesson_table(rows, display_names(list(study.library.lessons)), call.console.width)
        return stack(title, listed if rows else None, notes(needs(study), WARN))

    lessons = [vars(row) | {"last_fired": iso(row.last_fired)} for row in rows]
    call.reply(
        {"sessions": sessions, "runtimes": labels, "caveats": warnings, "lessons": lessons}, view
    )


@command("show")
@click.argument("lesson")
@click.option(
    "--hits", default=10, type=click.IntRange(0), show_default=True, help="How many to show."
)
def show(call: Invocation, lesson: str, hits: int) -> None:
    """Show a lesson's triggers, rates, evidence and hits.

    \b
    lessonlab show worktree-per-task --hits 30
    """
    from lessonlab.advice.profile import profile_of
    from lessonlab.cli.measuring import effect_reply, pairs_reply
    from lessonlab.cli.replies import iso
    from lessonlab.evidence.table import caveats, table_rows

    study = call.study
    found = study.library.find(lesson)
    row = next(row for row in table_rows(study, study) if row.lesson == found.name)
    profile, effect = profile_of(study, found.name, hits), study.effects.by_name.get(found.name)
    pairs = study.recall.by_lesson[study.recall.main_group].get(found.name)
    journal = next((proxy for proxy in study.proxies if proxy.lesson == found.name), None)
    call.note(caveats(study))

    def view() -> RenderableType:
        from lessonlab.views import lesson_detail as detail
        from lessonlab.views.elements import example_lines, heading, plain, sections, stack

        rule = found.section("Rule")
        return sections(
            stack(detail.title_block(row), detail.silence(profile)),
            plain(rule) if rule else None,
            stack(heading("Triggers"), detail.trigger_table(profile)),
            detail.figures(study, row, profile),
            stack(heading("Latest hits"), example_lines(profile.hits, full=True))
            if profile.hits
            else None,
        )

    evidence = {
        "effect": effect_reply(effect) if effect else None,
        "recall": pairs_reply(pairs) if pairs else None,
        "journal": journal,
    }
    own = {
        "sessions": len(study.history),
        "last_fired": iso(row.last_fired),
        "text": found.text,
    }
    call.reply(vars(profile) | vars(row) | evidence | own, view)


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


@command("status")
def status(call: Invocation) -> None:
    """Show what was found, and where: folders, runtimes, sessions, logs.

    \b
    lessonlab status --all-sessions
    """
    from lessonlab.cli.replies import inputs_reply
    from lessonlab.views.overview import needs, overview

    study, history = call.study, call.study.history
    reply = {
        "workspace": str(call.workspace.root),
        "lesson_folders": list(map(call.workspace.name_of, study.library.folders)),
        "lessons": len(study.library),
        "runtimes_in_use": study.snapshot.in_use,
        "sessions": history.runtimes,
        "session_folders": list(map(str, history.roots)),
        "scenarios": len(study.suite.files.scenarios),
        "inputs": inputs_reply(study.ledger.inputs),
        "needs": needs(study),
    }
    call.reply(reply, lambda: overview(study))
