"""`lessonlab new`."""

import click
from msgspec import Struct

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command


class NewJson(Struct):
    lesson: str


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
    created = call.workbench.creating(name, keywords, title=title, rule=rule)
    call.write(created.change, NewJson(lesson=created.lesson))
