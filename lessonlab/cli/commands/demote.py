"""`lessonlab demote`."""

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS
from lessonlab.cli.options import Texts, command
from lessonlab.views.context_cost import outcome_view


class DemotionJson(Struct):
    lesson: str
    file: str
    section: str
    keywords: list[str]
    tokens: int
    tokens_saved: float | None
    sessions: int
    injected_sessions: int
    searched: int
    relevant_sessions: int
    reached: int
    missed: int
    missed_sessions: list[str]


@command("demote", writes=True)
@click.argument("section")
@click.option("--name", default="", metavar="NAME", help="The lesson's. Default: from the heading.")
@click.option(
    "--keyword", "given", multiple=True, metavar="TEXT", help="Repeatable. Default: from history."
)
def demote(call: Invocation, section: str, name: str, given: Texts) -> None:
    """Turn a section of an always-loaded file into a lesson, and replay it.

    SECTION is a heading, FILE:HEADING or FILE:LINE. Its subsections go with it.

    \b
    lessonlab demote Accessibility --dry-run
    lessonlab demote CLAUDE.md:112 --name go/errors --keyword SilentError
    """
    history = call.study.history
    demotion = call.workbench.demotion(section)
    keywords = list(given) or demotion.chosen_keywords(name)
    planned = call.workbench.demoting(demotion, name, keywords)
    outcome = demotion.outcome(planned)
    reply = DemotionJson(
        lesson=planned.lesson,
        file=demotion.source.file,
        section=demotion.title,
        keywords=keywords,
        tokens=outcome.tokens,
        tokens_saved=outcome.tokens_saved,
        sessions=outcome.sessions,
        injected_sessions=outcome.injected,
        searched=outcome.need.searched,
        relevant_sessions=len(outcome.need.relevant),
        reached=outcome.reached,
        missed=len(outcome.missed),
        missed_sessions=[history.sessions[number].id for number in outcome.missed[:ROWS]],
    )

    def view() -> RenderableType:
        return outcome_view(outcome, history)

    call.write(planned.change, reply, view)
