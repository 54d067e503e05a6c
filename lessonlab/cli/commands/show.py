"""`lessonlab show`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation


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
