"""`lessonlab demote`."""

import click

from lessonlab.advice.demote import replay_demotion
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.shape import Shape
from lessonlab.views.context_cost import demotion_view


class DemotionJson(Shape):
    lesson: str
    file: str
    section: str
    keywords: list[str]
    paths: list[str]
    tokens: int
    tokens_saved: float | None
    sessions: int
    injected_sessions: int
    occasions: int | None
    in_time: int | None


@command("demote", writes=True)
@click.argument("section")
@click.option("--name", default="", metavar="NAME", help="The new file's. Default: the heading.")
@click.option("--keyword", "keywords", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option(
    "--path", "paths", multiple=True, metavar="GLOB", help="Make a scoped rule. Repeatable."
)
def demote(call: Invocation, section: str, name: str, keywords: Texts, paths: Texts) -> None:
    """Turn a section of an always-loaded file into a lesson or a scoped rule, and replay it.

    SECTION is a heading, FILE#HEADING or FILE:LINE. Its subsections and checks go with it.
    A lesson needs a keyword or a check.

    \b
    lessonlab demote CLAUDE.md:112 --name go/errors --keyword SilentError
    lessonlab demote "Go style" --path "**/*.go" --dry-run
    """
    source = call.workbench.find_section(section)
    planned = call.workbench.demoting(source, name, keywords, paths)
    outcome = replay_demotion(call.study, planned)
    reply = DemotionJson.of(
        outcome,
        lesson=planned.lesson,
        file=source.file,
        section=source.section.title,
        keywords=list(keywords),
        paths=list(paths),
    )
    call.write(planned.change, reply, lambda: demotion_view(outcome))
