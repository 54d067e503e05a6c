"""`lessonlab promote`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command, local

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


@command("promote", writes=True)
@click.argument("lesson")
@click.option("--section", metavar="NAME", help="Default: Behavioral Pull in SOUL.md, else Rules.")
@click.option("--to", "target", metavar="FILE", default="SOUL.md", show_default=True)
@click.option("--text", "rule", metavar="RULE", help="Default: the lesson's `## Rule` section.")
@local
def promote(
    call: Invocation, lesson: str, section: str | None, target: str, rule: str | None, local: bool
) -> None:
    """Move a lesson's rule to SOUL.md, and archive the lesson.

    \b
    lessonlab promote follow-through --section "Behavioral Pull" --dry-run
    lessonlab promote quote-paths --to AGENTS.md --text "Quote every path."
    """
    call.write(
        call.workbench.promoting(lesson, target=target, section=section, rule=rule, local=local)
    )
