"""`lessonlab search`."""

from itertools import islice
from typing import Self

import click
from msgspec import Struct

from lessonlab.advice.search import SearchHit, SearchText, rank_hits, search_sessions
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import all_rows, command
from lessonlab.text import day
from lessonlab.views.hits import sightings_view
from lessonlab.views.overview import needs


class SightingJson(Struct):
    session: str
    day: str
    line: int
    source: str
    text: str
    lines: list[int]

    @classmethod
    def of(cls, sighting: SearchHit) -> Self:
        excerpt = sighting.first.excerpt
        return cls(
            session=sighting.first.session.id,
            day=day(sighting.first.session.ended),
            line=excerpt.line,
            source=excerpt.source.label,
            text=excerpt.before + excerpt.hit + excerpt.after,
            lines=sighting.lines,
        )


class SearchJson(Struct):
    sessions: int
    found: list[SightingJson]
    more: bool


@command("search")
@click.argument("text")
@click.option(
    "--limit",
    default=20,
    type=click.IntRange(1),
    show_default=True,
    metavar="N",
    help="Stop after N sessions that hold it.",
)
@click.option(
    "--sort",
    default="newest",
    type=click.Choice(["newest", "best"]),
    show_default=True,
    help="`best` reads every session, and ranks those that hold it by BM25.",
)
@all_rows
def search(call: Invocation, text: str, limit: int, sort: str, everything: bool) -> None:
    """Find a text in past sessions, tool output included, newest first. Letter case is ignored.

    \b
    lessonlab search "address already in use"
    lessonlab search rebase --sort best
    """
    needle = SearchText(text)
    history = call.study.history
    found = search_sessions(history, needle, call.study.progress)
    if sort == "best":
        found = iter(rank_hits(list(found), text))
    sightings = list(found if everything else islice(found, min(limit, len(history))))
    more = next(found, None) is not None
    if not len(history):
        call.note(needs(call.study))
    reply = SearchJson(len(history), list(map(SightingJson.of, sightings)), more)
    call.reply(reply, lambda: sightings_view(sightings, len(history), more=more))
