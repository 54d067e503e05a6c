"""`lessonlab new`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


@command("new", writes=True)
@click.argument("name")
@click.option("--keyword", "keywords", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option("--title", default="")
@click.option("--rule", default="")
def new(call: Invocation, name: str, keywords: Texts, title: str, rule: str) -> None:
    """Create a lesson from the template.

    \b
    lessonlab new git/pull-first --keyword "fetch first" --rule "Pull before you push."
    """
    from lessonlab.changes.authoring import new_lesson

    plan = call.workbench.plan()
    created = new_lesson(plan, name, keywords, title, rule)
    call.write(plan.change(f"Create {created}"), {"lesson": created})
