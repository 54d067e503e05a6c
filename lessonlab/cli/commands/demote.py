"""`lessonlab demote`."""

import click

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.shape import Shape
from lessonlab.views.context_cost import outcome_view


class DemotionJson(Shape):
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
    reply = DemotionJson.of(
        outcome,
        lesson=planned.lesson,
        file=demotion.source.file,
        section=demotion.title,
        keywords=keywords,
        injected_sessions=outcome.injected,
        searched=outcome.relevance.searched,
        relevant_sessions=len(outcome.relevance.relevant),
        missed=len(outcome.missed),
        missed_sessions=[history.sessions[number].id for number in outcome.missed[:ROWS]],
    )
    call.write(planned.change, reply, lambda: outcome_view(outcome, history))
